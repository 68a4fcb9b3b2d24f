"""Without cargo, `fit` and `transform` work, and give exactly what the module gives."""

import copy
import datetime as dt
import pickle
import sys
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from support import ROOT, WORKLOADS, assert_answer, fit_workload, hide_cargo, requests

import specgen
from specgen import BuildError, SpecializedTransform

# Enough for DuckDB to take over from the interpreter.
MANY = 5000


@pytest.fixture
def no_cargo(monkeypatch, tmp_path):
    hide_cargo(monkeypatch, tmp_path)


@pytest.mark.parametrize("name", sorted(it.name for it in WORKLOADS.iterdir() if it.is_dir()))
def test_each_workload(name, no_cargo):
    assert_answer(name, fit_workload(name).transform(requests(name)).to_pylist())


def test_a_notebook(no_cargo, tmp_path):
    frame = pd.DataFrame({"g": list("abc") * 20, "x": np.arange(60.0)}, index=range(100, 160))
    sql = "SELECT x - avg(x) OVER (PARTITION BY g) AS extra, x AS extra FROM __THIS__"
    step = SpecializedTransform(sql).fit(frame)
    wanted = frame["x"] - frame.groupby("g")["x"].transform("mean")
    for it in [step, pickle.loads(pickle.dumps(step)), copy.deepcopy(step), clone(step).fit(frame)]:
        assert it.transform(frame)["extra"].equals(wanted)
        assert list(it.get_feature_names_out()) == ["extra", "extra_1"]
        assert 'fit = "saved/train.fitted"' in it.rust_macro("saved")
    assert min(cross_val_score(make_pipeline(step, Ridge()), frame, frame["x"], cv=2)) > 0.9

    for call in [lambda: step.infer({}), lambda: step.module_, lambda: step.save(tmp_path / "new")]:
        with pytest.raises(BuildError, match="(?s)`cargo` is not on the PATH.*rustup.rs"):
            call()
    assert not (tmp_path / "new").exists()
    assert step.transform(frame)["extra"].equals(wanted)


def test_pip_says_that_it_needs_cargo(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "specgen/python")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SystemExit, match="(?s)needs Rust.*rustup.rs"):
        __import__("hatch_build").build_compiler()
    del sys.modules["hatch_build"]


def test_a_large_frame_keeps_its_order(no_cargo):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"id": range(MANY), "k": random.integers(0, 50, MANY)})
    sizes = pd.DataFrame({"k": range(0, 50, 2), "size": range(25)})
    for sql in [
        "SELECT id, size, count(*) OVER (PARTITION BY k) AS n FROM __THIS__ LEFT JOIN sizes USING (k)",
        "WITH a AS (FROM __THIS__ JOIN sizes USING (k)) SELECT * FROM a WHERE size > 3",
        "SELECT id, size FROM __THIS__ t JOIN sizes s ON s.k > t.k AND s.k < t.k + 4",
    ]:
        with duckdb.connect() as db:
            db.register("__THIS__", frame)
            db.register("sizes", sizes)
            wanted = db.sql(f"FROM ({sql}) ORDER BY id, size").fetchall()
        shape = "many" if "s.k" in sql else None
        transform = SpecializedTransform(sql, {"sizes": sizes}, shape=shape).fit(frame)
        table = pa.Table.from_batches(pa.table(frame).to_batches(700))
        assert [tuple(it.values()) for it in transform.transform(table).to_pylist()] == wanted


COLUMNS = """n INTEGER NOT NULL, d DECIMAL(4, 1), e ENUM('b', 'a'), t TIMESTAMP, v FLOAT[2],
    s STRUCT(a TINYINT, b VARCHAR[]), u UUID, h HUGEINT"""
SQL = """SELECT *, n * 1000 AS large, (n, e) AS pair, h * 10 AS huge, to_hours(n) AS span, NULL AS no,
    [s, NULL] AS both_, n::UHUGEINT AS unsigned FROM __THIS__ WHERE n <> 13"""
ROW = {
    "n": 1,
    "d": Decimal("1.25"),
    "e": "a",
    "t": dt.datetime.fromisoformat("2024-02-29 01:02:03"),
    "v": [1.5, None],
    "s": {"b": ["x", None], "a": 2},
    "u": "00112233-4455-6677-8899-aabbccddeeff",
    "h": Decimal(10**36),
}
# The first three are none.
MISTAKES = [
    {},
    dict.fromkeys(ROW) | {"n": 0},
    {"n": 13},
    {"n": None},
    {"n": 2**40},
    {"n": 2**30},
    {"n": -1},
    {"n": 1.5},
    {"d": Decimal("999.99")},
    {"e": "c"},
    {"v": [1.0]},
    {"s": {"a": 300, "b": []}},
    {"u": "no id"},
    {"h": Decimal(10**37)},
]


def outcome(transform, table):
    try:
        answer = transform.transform(table)
    except specgen.Error as error:
        return type(error).__name__, str(error), error.row, error.column
    return answer.schema, answer


@pytest.fixture(scope="module")
def twins():
    """One is never compiled."""
    plain, compiled = (SpecializedTransform(SQL, input=COLUMNS).fit() for _ in range(2))
    assert compiled.module_.SHAPE == "filter"
    return plain, compiled


@pytest.mark.parametrize("count", [3, MANY])
@pytest.mark.parametrize("mistake", MISTAKES, ids=str)
def test_values_and_errors_are_the_modules(twins, count, mistake, no_cargo):
    rows = [ROW | {"n": at} for at in range(count - 2)] + [ROW | mistake, ROW]
    table = pa.Table.from_pylist(rows)
    found = outcome(twins[0], table)
    assert found == outcome(twins[1], table)
    assert isinstance(found[0], pa.Schema) if mistake in MISTAKES[:3] else found[2] is not None


def test_so_are_those_of_whole_columns(twins, no_cargo):
    table = pa.Table.from_pylist([ROW])
    for odd in [
        table.slice(0, 0),
        table.drop_columns("e"),
        table.drop_columns("e").slice(0, 0),
        table.set_column(0, "N", pa.array(["1"])),
        table.set_column(1, "d", pa.array([0.25])),
        table.set_column(2, "e", pa.array(["b"]).dictionary_encode()),
        table.set_column(2, "e", pa.array(["b"], pa.string_view())),
        table.set_column(3, "t", pa.array([0], pa.timestamp("s", "Japan"))),
        table.append_column("n", table["n"]),
        table.append_column("other", pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8()))),
    ]:
        assert outcome(twins[0], odd) == outcome(twins[1], odd)


def test_the_modules_classes_catch_what_was_raised_without_it(twins):
    plain, compiled = twins
    for transform in twins:
        for caught in [compiled.module_.Trap, compiled.module_.Error, specgen.Trap, ValueError]:
            with pytest.raises(caught, match="row 0, column `large`"):
                transform.transform([ROW | {"n": 2**30}])
    with pytest.raises(KeyError, match=r"^column `n`"):
        plain.transform([{"other": 1}])


def test_a_long_compilation_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(specgen._progress, "_TICK_SECONDS", 0.01)
    transform = SpecializedTransform("SELECT x + 1 AS y FROM __THIS__", input="x INT").fit()
    assert capsys.readouterr().err == ""
    assert transform.infer({"x": 1}) == {"y": 2}
    assert capsys.readouterr().err.startswith("specgen: compiling the query with cargo ..")
