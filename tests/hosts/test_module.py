"""The Python module as its callers meet it, on `flights`."""

import collections
import dataclasses
import pickle
import shutil
import subprocess
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pydantic
import pytest
from support import ROOT, assert_answer, build, expected, load, requests, run

REQUESTS = requests("flights")
ROWS = REQUESTS.to_pylist()
NAMES = REQUESTS.column_names


@pytest.fixture
def flights(workload):
    return workload("flights")


def replaced(name, change):
    return REQUESTS.set_column(NAMES.index(name), name, change(REQUESTS[name].combine_chunks()))


def test_objects_and_mappings(flights):
    kinds = [
        dataclasses.make_dataclass("Flight", NAMES, slots=True),
        pydantic.create_model("Flight", **dict.fromkeys(NAMES, (object, ...))),
        collections.namedtuple("Flight", NAMES),
        types.SimpleNamespace,
        collections.OrderedDict,
        lambda **row: types.MappingProxyType(row | {"unknown": object()}),
    ]
    rows = (kinds[at % len(kinds)](**row) for at, row in enumerate(ROWS))
    assert_answer("flights", flights.infer_batch(rows))


def test_the_values_of_a_frame(flights):
    frame = REQUESTS.to_pandas().convert_dtypes()
    assert_answer("flights", flights.infer_batch(row for _, row in frame.iterrows()))
    assert_answer("flights", flights.infer_batch(frame.itertuples()))


@pytest.mark.parametrize(
    "table",
    [
        REQUESTS.to_pandas(),
        pl.from_arrow(REQUESTS),
        REQUESTS.select(NAMES[::-1]).append_column("other", pa.nulls(len(REQUESTS))),
        REQUESTS.rename_columns([name.upper() for name in NAMES]),
        pa.Table.from_batches(REQUESTS.to_batches(max_chunksize=37)),
        pa.concat_tables([REQUESTS[:3], REQUESTS]).combine_chunks().to_batches()[0][3:],
        pa.concat_tables([REQUESTS[:3], REQUESTS]).to_struct_array().combine_chunks()[3:],
        replaced("tailnum", lambda it: it.cast(pa.large_string())),
        replaced("tailnum", lambda it: it.cast(pa.string_view())),
        replaced("tailnum", lambda it: it.dictionary_encode()),
        replaced("tailnum", lambda it: it.dictionary_encode(null_encoding="encode")),
        replaced("month", lambda it: it.cast(pa.int64())),
        replaced("month", pc.run_end_encode),
        replaced("tailnum", lambda it: pc.run_end_encode(pa.concat_arrays([it[:3], it]))[3:]),
        REQUESTS.to_pandas().assign(other=[object(), 1, "a", *[None] * (len(REQUESTS) - 3)]),
        pl.from_arrow(REQUESTS).with_columns(other=pl.lit(1, pl.Int128)),
        replaced("month", lambda it: it.cast(pa.float64()).dictionary_encode()),
        pl.from_arrow(REQUESTS).with_columns(pl.col("tailnum").cast(pl.Categorical)),
    ],
)
def test_tables(flights, table):
    assert pa.table(flights.infer_arrow(table)).to_pydict() == expected("flights").to_pydict()


def test_an_input_of_a_type_that_arrow_lacks_is_named(flights):
    with pytest.raises(flights.Error, match="month"):
        flights.infer_arrow(pl.from_arrow(REQUESTS).with_columns(pl.col("month").cast(pl.Int128)))


def test_the_result_goes_into_any_frame(flights):
    result, wanted = flights.infer_arrow(REQUESTS), expected("flights")
    assert len(result) == len(wanted)
    assert pa.schema(result).names == wanted.column_names == list(flights.COLUMNS)
    assert pa.record_batch(result).to_pydict() == wanted.to_pydict()
    assert pl.DataFrame(result).equals(pl.from_arrow(wanted))
    assert pd.DataFrame.from_arrow(result).equals(wanted.to_pandas())


def test_no_requests(flights):
    assert flights.infer_batch([]) == []
    for table in [REQUESTS[:0], pa.RecordBatchReader.from_batches(REQUESTS.schema, [])]:
        assert pa.table(flights.infer_arrow(table)).shape == (0, len(flights.COLUMNS))


@pytest.mark.parametrize("frame", [pa.table, pd.DataFrame, pl.DataFrame])
def test_a_column_of_nothing_but_nulls(flights, frame):
    row = ROWS[0] | {"tailnum": None, "dep_delay": None}
    table = frame({name: [value] for name, value in row.items()})
    assert pa.table(flights.infer_arrow(table)).to_pylist() == [flights.infer(row)]


@pytest.mark.parametrize(
    ("change", "kind", "builtin", "column", "message"),
    [
        ({"month": None}, "BadValue", ValueError, "month", "NOT NULL"),
        ({"month": float("nan")}, "BadValue", ValueError, "month", "NOT NULL"),
        ({"month": 2**31}, "BadValue", ValueError, "month", "out of range"),
        ({"month": 1.5}, "WrongType", TypeError, "month", "cannot take"),
        ({"hour": 2**31 - 1}, "Trap", ValueError, "dep_minute_of_day", "Out of Range"),
    ],
)
def test_a_bad_value_names_its_row_and_column(flights, change, kind, builtin, column, message):
    rows = [*ROWS[:700], ROWS[0] | change]
    for call in [
        lambda: flights.infer_batch(rows),
        lambda: flights.infer_arrow(pa.Table.from_pylist(rows)),
    ]:
        with pytest.raises(builtin, match=f"^row 700, column `{column}`.*{message}") as raised:
            call()
        assert isinstance(raised.value, flights.Error)
        assert type(raised.value) is getattr(flights, kind)
        assert (raised.value.row, raised.value.column) == (700, column)


@pytest.mark.parametrize(
    "change",
    [{"month": "1"}, {"month": True}, {"carrier": 1}, {"carrier": b"UA"}, {"dep_delay": [1]}],
)
def test_a_wrong_type_names_its_column(flights, change):
    row, message = ROWS[0] | change, f"row 0, column `{next(iter(change))}`"
    with pytest.raises(flights.WrongType, match=message):
        flights.infer(row)
    with pytest.raises(flights.WrongType, match=message):
        flights.infer_arrow(pa.Table.from_pylist([row]))


def test_a_missing_column(flights):
    row = {name: value for name, value in ROWS[0].items() if name != "tailnum"}
    for bad in [row, types.SimpleNamespace(**row), types.MappingProxyType(row)]:
        with pytest.raises(KeyError, match=r"^row 1, column `tailnum` \(VARCHAR\): it is missing"):
            flights.infer_batch([ROWS[0], bad])
    with pytest.raises(flights.MissingColumn, match="`tailnum`"):
        flights.infer_arrow(REQUESTS.drop_columns("tailnum"))


def test_text_that_is_not_unicode(flights):
    with pytest.raises(flights.BadValue, match="row 0, column `carrier`"):
        flights.infer(ROWS[0] | {"carrier": "\ud800"})
    # Together the two are a character.
    halves = pa.array([b"UA", b"\xc3", b"\xa9"]).view(pa.string())
    with pytest.raises(flights.BadValue, match="row 1, column `dest`.*not UTF-8"):
        flights.infer_arrow(REQUESTS[:3].set_column(NAMES.index("dest"), "dest", halves))


def test_what_is_no_request(flights):
    for rows in [[None], [(1, 2)], ROWS[0], REQUESTS.to_pandas()]:
        with pytest.raises(flights.WrongType, match="row 0: expected a dict or an object"):
            flights.infer_batch(rows)
    for table in [ROWS, pa.array([1])]:
        with pytest.raises(flights.WrongType, match="expected an Arrow table"):
            flights.infer_arrow(table)


def test_the_callers_code_may_raise_or_call_back(flights):
    class Nested(types.SimpleNamespace):
        @property
        def dest(self):
            return flights.infer(self.other)["route_key"][-3:].upper()

    row = {name: value for name, value in ROWS[0].items() if name != "dest"}
    assert flights.infer(Nested(**row, other=ROWS[0])) == flights.infer(ROWS[0])
    with pytest.raises(ZeroDivisionError):
        flights.infer_batch(ROWS[1 // at] for at in [1, 0])


def test_an_exception_crosses_processes(flights, monkeypatch):
    monkeypatch.setitem(sys.modules, "flights", flights)
    with pytest.raises(flights.Error) as raised:
        flights.infer({})
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy), copy.column) == (
        flights.MissingColumn,
        str(raised.value),
        "row_id",
    )


def test_the_limit_of_work(tmp_path):
    build(
        tmp_path, "edits", "SELECT levenshtein(a, b) AS n FROM __THIS__", "a TEXT, b TEXT", "python"
    )
    edits, rows = load(tmp_path, "edits"), [{"a": "a" * 2000, "b": "b" * 2000}]
    edits.set_work_limit(100)
    with pytest.raises(edits.Trap, match="limit of work"):
        edits.infer_batch(rows)
    with ThreadPoolExecutor(1) as pool, pytest.raises(edits.Trap, match="limit of work"):
        pool.submit(edits.infer_arrow, pa.Table.from_pylist(rows)).result()
    edits.set_work_limit(None)
    assert edits.infer_batch(rows) == [{"n": 2000}]


def test_threads_share_the_module(flights):
    calls = [
        lambda: flights.infer_batch(ROWS),
        lambda: pa.table(flights.infer_arrow(REQUESTS)).to_pylist(),
    ]
    wanted = expected("flights").to_pylist()
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda call: call() == wanted, calls * 6))


def test_infer_arrow_releases_the_gil(flights):
    # Exported beforehand, since pyarrow may release the GIL itself.
    stream = pa.concat_tables([REQUESTS] * 200).__arrow_c_stream__()
    table = types.SimpleNamespace(__arrow_c_stream__=lambda: stream)
    results, interval = [], sys.getswitchinterval()
    worker = threading.Thread(target=lambda: results.append(flights.infer_arrow(table)))
    # So long that this thread runs again only once the worker lets go.
    sys.setswitchinterval(1000)
    try:
        worker.start()
        was_running = not results
    finally:
        sys.setswitchinterval(interval)
    worker.join()
    assert was_running and len(results[0]) == 200 * len(expected("flights"))


def test_calls_keep_no_references(flights):
    row = ROWS[0] | {"tailnum": f"N{len(ROWS)}"}
    before = (sys.getrefcount(row), sys.getrefcount(row["tailnum"]), sys.getallocatedblocks())
    for _ in range(200):
        flights.infer_batch([row] * 100)
    assert (sys.getrefcount(row), sys.getrefcount(row["tailnum"])) == before[:2]
    assert sys.getallocatedblocks() < before[2] + 150


@pytest.mark.usefixtures("flights")
def test_the_wheel_runs_alone_and_has_true_stubs(built, tmp_path):
    (wheel,) = built.glob("flights-*.whl")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(python, "-m", "pip", "install", "--no-index", wheel)
    script = tmp_path / "use.py"
    script.write_text(
        f"import flights\nrow = flights.infer({ROWS[0]})\nassert row\n"
        "code: str = row['flight_code']\nprint(code)\n"
    )
    assert run(python, script, env={}) == "AA2279\n"
    assert "duckdb" not in run("ldd", built / "flights.abi3.so")
    run("mypy", "--strict", "--python-executable", python, script, cwd=tmp_path)


def test_the_example():
    assert "'relative_mass': None" in run(sys.executable, ROOT / "examples/python/serve.py")


def test_a_failed_build_leaves_the_last_one_whole(flights, built, tmp_path):
    out = shutil.copytree(built, tmp_path / "out")
    before = {path: path.read_bytes() for path in out.iterdir()}
    (tmp_path / "flights.sql").write_text("SELECT random() FROM __THIS__")
    command = ["specgen", "build", "flights.sql", "--input=x INT", "--target=python", "-o", out]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode == 3
    assert {path: path.read_bytes() for path in out.iterdir()} == before
