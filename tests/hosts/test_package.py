"""The training package, as it is installed from a wheel."""

import json
import pickle
import shutil
import sys
import tarfile

import duckdb
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from support import ROOT, WORKLOADS, assert_answer, hide_cargo, macro_arguments, requests, run

from specgen import BuildError, LoadError, SpecializedTransform

PENGUINS = WORKLOADS / "penguins_fit"
TRAIN, REQUESTS = pq.read_table(PENGUINS / "train.parquet"), requests("penguins_fit")


@pytest.fixture(scope="module")
def penguins():
    return SpecializedTransform((PENGUINS / "query.sql").read_text()).fit(TRAIN.to_pandas())


@pytest.fixture
def saved(penguins, tmp_path):
    penguins.save(tmp_path / "saved")
    return tmp_path / "saved"


def edit_manifest(folder, **changes):
    path = folder / "specgen.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def assert_rust_builds_the_same(transform, folder):
    """The macro's options are the command's, and the fingerprint is among them."""
    arguments = macro_arguments(transform.rust_macro(folder))
    assert f"--fingerprint={transform.module_.FINGERPRINT}" in arguments
    assert "pub fn run_one" in run("specgen", "emit", *arguments)


def test_a_frame_comes_back_as_its_own_kind(penguins):
    assert_answer("penguins_fit", penguins.transform(REQUESTS).to_pylist())
    assert_answer("penguins_fit", penguins.transform(REQUESTS.to_pylist()).to_pylist())
    assert_answer("penguins_fit", penguins.transform(pl.from_arrow(REQUESTS)).to_dicts())
    frame = REQUESTS.to_pandas().set_index("row_id").assign(notes=[object()] * len(REQUESTS))
    features = penguins.transform(frame)
    assert features.index.equals(frame.index)
    assert features.reset_index(drop=True).equals(penguins.transform(REQUESTS).to_pandas())


def test_a_saved_transform_serves_without_rust(penguins, saved, monkeypatch):
    pickled = pickle.dumps(clone(penguins).fit(TRAIN))
    hide_cargo(monkeypatch, saved.parent)
    for served in [SpecializedTransform.load(saved), pickle.loads(pickled)]:
        assert_answer("penguins_fit", served.infer_batch(REQUESTS.to_pylist()))
        assert_answer("penguins_fit", map(served.infer, REQUESTS.to_pylist()))
    with pytest.raises(BuildError, match="install Rust"):
        clone(penguins).fit(TRAIN).infer({})


def test_no_training_row_is_kept(tmp_path):
    frame = pd.DataFrame({"g": ["a", "b"] * 50, "name": [f"secret {at}" for at in range(100)]})
    sql = "SELECT name, count(DISTINCT name) OVER (PARTITION BY g) AS n FROM __THIS__"
    frame.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "parts").mkdir()
    frame.to_csv(tmp_path / "parts/part-0.csv", index=False)
    for rows in [frame, tmp_path / "rows.csv", tmp_path / "parts"]:
        transform = SpecializedTransform(sql).fit(rows)
        transform.save(tmp_path / "saved")
        files = [it for it in (tmp_path / "saved").rglob("*") if it.is_file()]
        assert {it.name for it in files if it.parent.name != "module"} == {
            "data.pack",
            "query.sql",
            "specgen.json",
            "train.fitted",
        }
        for contents in [pickle.dumps(transform), *(it.read_bytes() for it in files)]:
            assert b"secret" not in contents
        assert transform.infer({"g": "a", "name": "x"}) == {"name": "x", "n": 50}


def test_what_was_frozen_stands_for_the_rows(tmp_path):
    sql = "SELECT (SELECT max(x) FROM __THIS__) * rate AS y FROM __THIS__, rates"
    transform = SpecializedTransform(sql, {"rates": pd.DataFrame({"rate": [2]})})
    transform.fit(pd.DataFrame({"x": [1, 5]})).save(tmp_path)
    loaded = SpecializedTransform.load(tmp_path)
    loaded.set_params(statics={"rates": pd.DataFrame({"rate": [3]})})
    assert loaded.fit(tmp_path / "train.fitted").transform([{"x": 0}]).to_pylist() == [{"y": 15}]
    with pytest.raises(BuildError, match="fitted for another query"):
        loaded.set_params(sql=sql.replace("max", "min")).fit(tmp_path / "train.fitted")


def test_what_is_saved_builds_in_rust(penguins, saved):
    assert_rust_builds_the_same(penguins, saved)


def test_another_platforms_module_is_built_again(saved):
    edit_manifest(saved, platform="elsewhere")
    (saved / "module/query.abi3.so").write_bytes(b"foreign")
    assert_answer("penguins_fit", SpecializedTransform.load(saved).transform(REQUESTS).to_pylist())


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda it: edit_manifest(it, format_version=3), "format version 3"),
        (lambda it: edit_manifest(it, files=None), "damaged"),
        (lambda it: edit_manifest(it, files={"../other": ""}), "outside its folder"),
        (lambda it: (it / "specgen.json").write_text("{"), "damaged"),
        (lambda it: (it / "query.sql").write_text("SELECT 1"), "query.sql has changed"),
        (lambda it: (it / "train.fitted").unlink(), "train.fitted is missing"),
    ],
)
def test_a_damaged_folder_is_refused(saved, damage, message):
    damage(saved)
    with pytest.raises(LoadError, match=message):
        SpecializedTransform.load(saved)


def test_save_replaces_only_its_own_files(penguins, saved):
    SpecializedTransform.load(saved).save(saved)
    (saved / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError, match="notes.txt"):
        penguins.save(saved)
    assert (saved / "notes.txt").read_text() == "mine"
    assert [it.name for it in saved.parent.iterdir()] == ["saved"]


def test_mistakes():
    with pytest.raises(NotFittedError):
        SpecializedTransform("FROM __THIS__").infer({})
    with pytest.raises(BuildError, match="(?s)body_mas_g.*body_mass_g"):
        SpecializedTransform("SELECT body_mas_g FROM __THIS__").fit(TRAIN)
    with pytest.raises(BuildError, match="pass Path"):
        SpecializedTransform(str(PENGUINS / "query.sql")).fit(TRAIN)
    with pytest.raises(TypeError, match="set_output"):
        SpecializedTransform("FROM __THIS__").fit(np.zeros((2, 2)))
    with pytest.raises(TypeError, match="pass a dict"):
        SpecializedTransform("FROM __THIS__", statics=TRAIN).fit(TRAIN)
    with pytest.raises(ValueError, match="cannot name a table"):
        SpecializedTransform("FROM __THIS__", statics={"../a": TRAIN}).fit(TRAIN)


def test_the_user_may_name_another_duckdb(tmp_path, monkeypatch):
    (tmp_path / "libduckdb.so").write_text("no library")
    monkeypatch.setenv("DUCKDB_LIB_DIR", str(tmp_path))
    with pytest.raises(BuildError, match=tmp_path.name):
        SpecializedTransform("FROM __THIS__").fit(TRAIN)


def test_a_pipeline_with_frames_a_model_and_a_label(tmp_path):
    train = TRAIN.to_pandas().dropna(subset="body_mass_g")
    label, columns = train["body_mass_g"], ["bill_length_mm", "bill_depth_mm"]
    model = lightgbm.train({"verbose": -1}, lightgbm.Dataset(train[columns], label), 5)
    statics = {
        "island sizes": train.groupby("island").size().to_frame("birds"),
        "names": ROOT / "examples/service/data/names.csv",
    }
    sql = """SELECT birds, length(latin_name) AS letters, predict('mass', bill_length_mm, bill_depth_mm) AS guess,
        max(body_mass_g) OVER (PARTITION BY species) AS heaviest
        FROM __THIS__ LEFT JOIN "island sizes" USING (island) LEFT JOIN names USING (species)"""
    step = SpecializedTransform(sql, statics=statics, models={"mass": model})
    pipeline = clone(make_pipeline(step, SimpleImputer(), Ridge())).fit(train, label)
    step = pipeline[0]

    # Requests have neither the label nor the columns that the query does not read.
    birds = train[["species", "island", *columns]]
    assert pipeline.score(birds, label) > 0.5
    assert list(pipeline[:-1].get_feature_names_out()) == ["birds", "letters", "guess", "heaviest"]
    features = step.transform(birds)
    assert list(features["guess"]) == list(model.predict(train[columns]))
    assert features["heaviest"].equals(train.groupby("species")["body_mass_g"].transform("max"))
    assert features["birds"].equals(train.groupby("island")["island"].transform("size"))

    step.save(tmp_path / "one")
    shutil.move(tmp_path / "one", tmp_path / "two")
    assert_rust_builds_the_same(step, tmp_path / "two")
    refitted = clone(SpecializedTransform.load(tmp_path / "two")).fit(train)
    assert refitted.module_.FINGERPRINT == step.module_.FINGERPRINT


def test_statics_in_a_folder_and_a_database(tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as db:
        db.execute(
            "CREATE TABLE matches AS FROM (VALUES ('Adelie', 1), ('Adelie', 2)) t(species, n)"
        )
    sql = "SELECT n FROM __THIS__ JOIN matches USING (species) SEMI JOIN species_stats USING (species)"
    statics = [WORKLOADS / "zscore/statics", tmp_path / "shop.duckdb"]
    transform = SpecializedTransform(sql, statics, input="species VARCHAR", shape="many").fit()
    assert transform.infer({"species": "Adelie"}) == [{"n": 1}, {"n": 2}]
    birds = pd.DataFrame({"species": ["Adelie", "Gentoo"]}, index=[8, 9])
    assert transform.transform(birds).to_dict() == {"n": {0: 1, 1: 2}}
    transform.save(tmp_path / "saved")
    assert_rust_builds_the_same(transform, tmp_path / "saved")


def test_the_sdist_holds_a_whole_workspace(tmp_path):
    run(
        sys.executable, "-m", "build", "--sdist", "--no-isolation", "-o", tmp_path, ROOT / "specgen"
    )
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        archive.extractall(tmp_path / "out", filter="data")
    tree = run(
        "cargo", "tree", "--offline", "--depth=1", cwd=next(tmp_path.glob("out/*/workspace"))
    )
    assert "specgen-runtime" in tree


def test_the_example_runs_from_a_git_url(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python, url = tmp_path / "venv/bin/python", f"git+{ROOT.as_uri()}#subdirectory=specgen"
    run(python, "-m", "pip", "install", "--no-compile", url)
    run(python, ROOT / "examples/python/train.py", "saved", cwd=tmp_path)
    served = SpecializedTransform.load(tmp_path / "saved")
    assert_answer("penguins_fit", pa.table(served.transform(REQUESTS)).to_pylist())
