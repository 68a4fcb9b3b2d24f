"""A refit keeps the compiled module, and gives it a new pack."""

import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
import support
from sklearn.base import clone
from support import WORKLOADS, fit_workload, hide_cargo, run

import specgen
from specgen import BuildError, LoadError, SpecializedTransform

SQL = """SELECT x - avg(x) OVER (PARTITION BY g) AS extra, label, predict('m', x, y) AS score
FROM __THIS__ LEFT JOIN labels USING (g)"""


class Day:
    """Each has more rows, more keys and a larger forest. The first forest never reads `y`."""

    def __init__(self, day):
        count, keys = 64 << day, [f"key {'+' * at}" for at in range(2 << day)]
        x = np.arange(count) * 1.0
        self.rows = pd.DataFrame({"g": np.resize(keys, count), "x": x, "y": x % 4 * day})
        self.labels = pd.DataFrame({"g": keys, "label": [f"{it} on {day}" for it in keys]})
        rows = lightgbm.Dataset(self.rows[["x", "y"]], x + self.rows["y"] * 100)
        self.model = lightgbm.train({"verbose": -1}, rows, 2 + day * 5)

    def fit(self, transform):
        transform.set_params(statics={"labels": self.labels}, models={"m": self.model})
        return transform.fit(self.rows)

    def assert_served_by(self, served):
        wanted = {
            "extra": self.rows["x"] - self.rows.groupby("g")["x"].transform("mean"),
            "label": self.rows.merge(self.labels, how="left")["label"],
            "score": self.model.predict(self.rows[["x", "y"]]),
        }
        assert served.infer_batch(self.rows.itertuples()) == pd.DataFrame(wanted).to_dict("records")


DAYS = [Day(day) for day in range(3)]
# More rows than a build for a pack reads.
LARGE = 2**18 + 1


@pytest.fixture
def first(tmp_path):
    """It is compiled, and saved as `saved`."""
    transform = DAYS[0].fit(SpecializedTransform(SQL))
    transform.save(tmp_path / "saved")
    return transform


def test_a_refit_serves_and_saves_without_cargo(first, tmp_path, monkeypatch):
    hide_cargo(monkeypatch, tmp_path)
    earlier, folder = first.module_, tmp_path / "saved"
    for transform in [pickle.loads(pickle.dumps(first)), SpecializedTransform.load(folder), first]:
        for day in DAYS[1:]:
            day.assert_served_by(day.fit(transform))
            day.assert_served_by(pickle.loads(pickle.dumps(transform)))
            transform.save(folder)
            day.assert_served_by(SpecializedTransform.load(folder))
            assert transform.module_.FINGERPRINT in transform.rust_macro(folder)
    DAYS[0].assert_served_by(earlier)


def test_a_clone_finds_the_module_in_the_cache(first, monkeypatch):
    monkeypatch.setenv("CARGO", "no-such-program")
    DAYS[1].assert_served_by(DAYS[1].fit(clone(first)))


@pytest.mark.parametrize(
    "refit",
    [
        lambda it, rows: it.fit(rows.astype({"x": "float32"})),
        lambda it, rows: it.fit(rows.to_dict("list")),
        lambda it, rows: it.set_params(shape="many").fit(rows),
        lambda it, rows: it.set_params(sql=SQL.replace("x -", "x +")).fit(rows),
        lambda it, rows: it.set_params(data="embedded").fit(rows),
    ],
    ids=["a type", "not pandas", "the shape", "the query", "embedded"],
)
def test_other_code_is_compiled_anew(first, refit, tmp_path, monkeypatch):
    hide_cargo(monkeypatch, tmp_path)
    with pytest.raises(BuildError, match="install Rust"):
        refit(first, DAYS[0].rows).infer({})


def test_a_refit_that_fails_leaves_the_earlier_fit(first):
    twice = pd.concat([DAYS[0].labels, DAYS[1].labels])
    with pytest.raises(BuildError, match="two rows of `labels`"):
        first.set_params(statics={"labels": twice}).fit(DAYS[0].rows)
    DAYS[0].assert_served_by(first)


def test_the_inputs_do_not_depend_on_values(first):
    for transform in [first, DAYS[0].fit(clone(first))]:
        with pytest.raises(specgen.MissingColumn, match="`y`"):
            transform.transform(DAYS[0].rows.drop(columns="y"))


def test_a_changed_pack_is_refused(first, tmp_path):
    (tmp_path / "saved/data.pack").write_bytes(b"")
    with pytest.raises(LoadError, match="data.pack has changed"):
        SpecializedTransform.load(tmp_path / "saved")
    with pytest.raises(specgen.Error, match="not a pack"):
        first.module_.load(tmp_path / "saved/data.pack")


def test_the_saved_pack_opens_in_what_the_macro_builds(first, tmp_path):
    folder = tmp_path / "saved"
    assert "data =" not in first.rust_macro(folder)
    DAYS[0].fit(first.set_params(data="pack")).save(folder)
    arguments = support.macro_arguments(first.rust_macro(folder))
    assert "--data=pack" in arguments
    run("specgen", "build", *arguments, "--target=pandas", "--name=query", "-o", tmp_path)
    DAYS[1].fit(SpecializedTransform.load(folder)).save(folder)
    assert SpecializedTransform.load(folder).data == "pack"
    DAYS[1].assert_served_by(support.load(tmp_path, "query").load(folder / "data.pack"))


def test_what_a_pack_cannot_serve_is_embedded(tmp_path):
    sql = "SELECT regexp_matches(s, (SELECT max(pattern) FROM rules)) AS hit FROM __THIS__"
    transform = SpecializedTransform(sql, {"rules": {"pattern": ["^a+b"]}}, input="s VARCHAR")
    with pytest.raises(BuildError, match="pattern"):
        clone(transform).set_params(data="pack").fit()
    transform.fit().save(tmp_path)
    assert not (tmp_path / "data.pack").exists()
    assert SpecializedTransform.load(tmp_path).infer({"s": "aab"}) == {"hit": True}
    transform.set_params(statics={"rules": {"pattern": ["^b"]}}).fit()
    assert transform.transform([{"s": "aab"}]).to_pylist() == [{"hit": False}]


@pytest.mark.parametrize("name", sorted(it.name for it in WORKLOADS.iterdir() if it.is_dir()))
def test_a_pack_is_chosen_unless_it_would_lose_a_kernel(name):
    chosen, packed = (fit_workload(name, data=data).bundle_.code for data in [None, "pack"])
    assert packed
    assert chosen == ("" if name == "matvec" else packed)


def test_a_large_static_is_read_and_checked_without_cargo(tmp_path, monkeypatch):
    hide_cargo(monkeypatch, tmp_path)
    squares = pd.DataFrame({"k": np.arange(LARGE), "square": np.arange(LARGE) ** 2})
    transform = SpecializedTransform("SELECT square FROM __THIS__ JOIN squares USING (k)")
    transform.set_params(statics={"squares": squares}, input="k BIGINT", data="pack").fit()
    assert transform.transform([{"k": 12_345}]).to_pylist() == [{"square": 12_345**2}]
    with pytest.raises(BuildError, match="two rows of `squares`"):
        transform.set_params(statics={"squares": pd.concat([squares, squares[-1:]])}).fit()
