"""Modules and libraries that are built with `--data pack`."""

import functools
import gc
import json
import os
import pickle
import struct
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import support
from support import run
from test_c import VALGRIND, WARNINGS

QUERY = """SELECT seg, label, age - avg(age) OVER (PARTITION BY seg) AS extra, age * weight AS score
FROM __THIS__ LEFT JOIN segments USING (seg)"""
OPTIONS = ["--statics", "segments.parquet", "--fit", "train.parquet"]

# Each day's static and training rows. The second has more rows, longer keys and a NULL.
DAYS = [
    ("('new', 'first day', 2), ('old', 'first too', 3)", "('new', 20), ('new', 30), ('old', 61)"),
    (
        "('new', 'second day', 5), ('old', NULL, 7), ('a rather longer key', 'long', 11)",
        "('new', 18), ('old', 70), ('old', 80), ('a rather longer key', NULL)",
    ),
]
REQUESTS = [{"seg": seg, "age": 40} for seg in ["new", "old", "a rather longer key", None]]


def write_day(folder, segments, train):
    """Writes a day's files and its pack, and gives DuckDB's rows for the requests."""
    folder.mkdir()
    (folder / "features.sql").write_text(QUERY)
    db = duckdb.connect()
    db.register("requests", pa.Table.from_pylist(REQUESTS).append_column("n", [range(4)]))
    db.execute(f"""CREATE TABLE segments AS FROM (VALUES {segments}) t(seg, label, weight);
        CREATE TABLE train AS FROM (VALUES {train}) t(seg, age);
        COPY segments TO '{folder}/segments.parquet'; COPY train TO '{folder}/train.parquet'""")
    run("specgen", "pack", "features.sql", *OPTIONS, "-o", "features.pack", cwd=folder)
    rows = db.sql("""SELECT seg, label, age - (SELECT avg(age) FROM train WHERE seg = r.seg) AS extra,
        age * weight AS score FROM requests r LEFT JOIN segments USING (seg) ORDER BY n""")
    return pa.table(rows).to_pylist()


def build(folder, target, *options, name="features", **settings):
    arguments = [f"{name}.sql", *options, "--data", "pack", "--target", target, "-o", target]
    run("specgen", "build", *arguments, cwd=folder, **settings)
    return folder / target


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    """Each day's pack, and the rows that it must give."""
    folders = [tmp_path_factory.mktemp("packs") / "day" for _ in DAYS]
    return [
        (it / "features.pack", write_day(it, *day)) for it, day in zip(folders, DAYS, strict=True)
    ]


@pytest.fixture(scope="module")
def folder(days):
    return build(days[0][0].parent, "python", *OPTIONS)


@pytest.fixture(scope="module")
def module(folder):
    return support.load(folder, "features")


@pytest.mark.parametrize("form", [str, Path, Path.read_bytes])
def test_two_packs_are_open_at_once(module, days, form):
    packs = [module.load(form(path)) for path, _ in days]
    for pack, (_, rows) in zip(packs, days, strict=True):
        assert [pack.infer(request) for request in REQUESTS] == rows
        assert pack.infer_batch(REQUESTS) == rows
        assert pa.table(pack.infer_arrow(pa.Table.from_pylist(REQUESTS))).to_pylist() == rows


def test_a_pack_has_the_fingerprint_that_embedding_would(module, days):
    for path, _ in days:
        source = run("specgen", "emit", "features.sql", *OPTIONS, cwd=path.parent)
        assert f'FINGERPRINT: &str = "{module.load(path).FINGERPRINT}"' in source


def test_a_pack_has_the_constants_and_exceptions(module, days):
    pack = module.load(days[0][0])
    assert isinstance(pack, module.Pack)
    for name in set(module.__all__) - {"Pack", "RowIn", "RowOut", "Table", "load"}:
        assert getattr(pack, name) is getattr(module, name)
    assert (pack.INPUT_COLUMNS, pack.SHAPE) == (("seg", "age"), "map")
    with pytest.raises(pack.Trap) as raised:
        pack.infer_batch([*REQUESTS, {"seg": "new", "age": 2**31 - 1}])
    assert (raised.value.row, raised.value.column) == (4, "score")


def test_a_pack_outlasts_its_file_and_a_result_its_pack(module, days, tmp_path):
    (path, rows), copy = days[1], tmp_path / "copy.pack"
    copy.write_bytes(path.read_bytes())
    pack = module.load(copy)
    copy.write_bytes(bytes(copy.stat().st_size))
    table = pack.infer_arrow(pa.Table.from_pylist(REQUESTS))
    del pack
    gc.collect()
    assert pa.table(table).to_pylist() == rows


def test_a_bad_pack_says_why(module, days, tmp_path):
    whole = days[0][0].read_bytes()
    (tmp_path / "other.sql").write_text("SELECT age FROM __THIS__")
    run("specgen", "pack", "other.sql", "--input", "age INT", "-o", "other.pack", cwd=tmp_path)
    for pack, message in [
        (tmp_path / "absent.pack", "cannot open .*absent.pack"),
        (tmp_path, "it is not a file"),
        ("nul\0", "cannot open"),
        (tmp_path / "other.sql", "not a pack"),
        (tmp_path / "other.pack", "the query's text differs"),
        (b"", "not a pack"),
        (whole[:-1], "damaged"),
        (whole.replace(b"first day", b"first dab"), "damaged"),
    ]:
        with pytest.raises(module.PackError, match=message) as raised:
            module.load(pack)
        assert isinstance(raised.value, module.Error)
        assert (raised.value.row, raised.value.column) == (None, None)
    with pytest.raises(module.WrongType, match="path or its bytes, not int"):
        module.load(3)


def test_a_pack_error_crosses_processes(module, monkeypatch):
    monkeypatch.setitem(sys.modules, "features", module)
    with pytest.raises(module.PackError) as raised:
        module.load(b"")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy)) == (module.PackError, str(raised.value))


def test_the_module_says_to_load(module):
    for name in ["infer", "infer_batch", "infer_arrow"]:
        function = getattr(module, name)
        with pytest.raises(module.PackError, match=rf"features\.load\(PATH\)\.{name}`"):
            function(REQUESTS)
    with pytest.raises(AttributeError, match=r"features\.load\(PATH\)\.FINGERPRINT"):
        _ = module.FINGERPRINT
    assert not hasattr(module, "absent")


def test_threads_load_and_share_packs(module, days):
    shared = [module.load(path) for path, _ in days]

    def is_right(turn):
        (path, rows), table = days[turn % 2], pa.Table.from_pylist(REQUESTS)
        packs = [module.load(path), shared[turn % 2]]
        return all(pa.table(pack.infer_arrow(table)).to_pylist() == rows for pack in packs)

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(is_right, range(200)))


@pytest.mark.parametrize("form", [Path, Path.read_bytes])
def test_loading_releases_the_gil(module, days, form):
    pack, is_loading, seen = form(days[0][0]), threading.Event(), []
    watcher = threading.Thread(target=lambda: seen.append(is_loading.wait()))
    interval = sys.getswitchinterval()
    # The watcher then runs only if this thread lets it.
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        is_loading.set()
        assert any(module.load(pack) and seen for _ in range(1_000_000))
    finally:
        sys.setswitchinterval(interval)
        watcher.join()


def test_the_stubs_are_true_and_type_a_caller(folder):
    support.assert_stubs_are_true(folder, "features")
    (folder / "caller.py").write_text("""import features
pack: features.Pack = features.load("day.pack")
try:
    extra: float | None = pack.infer({"seg": "new", "age": 1})["extra"]
except (pack.Trap, features.PackError) as error:
    print(error.column, pack.FINGERPRINT.upper(), pack.COLUMNS[0])
features.infer({})  # type: ignore[attr-defined]
""")
    run("mypy", "--strict", "caller.py", cwd=folder)


@pytest.mark.parametrize("target", ["python", "c"])
def test_a_refit_builds_the_same_files_without_cargo(days, target, tmp_path):
    cargo = tmp_path / "cargo"
    first = build(days[0][0].parent, target, *OPTIONS)
    second = build(days[1][0].parent, target, *OPTIONS, env=os.environ | {"CARGO": str(cargo)})
    files = [it for it in second.iterdir() if it.suffix != ".whl"]
    assert len(files) >= 2
    for file in files:
        assert file.read_bytes() == (first / file.name).read_bytes()
        assert b"first day" not in file.read_bytes()


def test_a_pack_must_split_durations_as_the_module_does(tmp_path):
    (tmp_path / "spans.sql").write_text(
        "SELECT span::VARCHAR AS shown, max(span) OVER () AS most FROM __THIS__"
    )
    for split in ["Months", "Days"]:
        note = {"specgen.types": f'{{"span": "{split}"}}'}
        pq.write_table(pa.table({"span": ["1 day"]}, metadata=note), tmp_path / f"{split}.parquet")
        run("specgen", "pack", "spans.sql", f"--fit={split}.parquet", "-o", split, cwd=tmp_path)
    spans = support.load(build(tmp_path, "pandas", "--fit=Months.parquet", name="spans"), "spans")
    frame = pd.DataFrame({"span": [pd.Timedelta(days=45)]})
    [(shown,)] = duckdb.from_df(frame).select("span::VARCHAR").fetchall()
    assert spans.load(tmp_path / "Months").infer({"span": timedelta(45)})["shown"] == shown
    with pytest.raises(spans.PackError, match="the durations in `span` differs"):
        spans.load(tmp_path / "Days")


def compile_c(source, library, program):
    source = Path(__file__).parent / "c" / source
    flags = ["-std=c11", "-g", *WARNINGS, "-iquote", library.parent]
    run("cc", *flags, source, library, "-lm", "-lpthread", "-o", program)
    return program


@pytest.mark.parametrize("extension", ["a", "so"])
def test_c_serves_two_packs(module, days, extension, tmp_path):
    folder = build(days[0][0].parent, "c", *OPTIONS)
    run("c++", "-std=c++11", *WARNINGS, "-fsyntax-only", "-x", "c++", folder / "features.h")
    program = compile_c("packs.c", folder / f"libfeatures.{extension}", tmp_path / "packs")
    printed = run(*VALGRIND, program, *(path for path, _ in days))
    assert [json.loads(line) for line in printed.splitlines()] == [
        line for path, rows in days for line in [module.load(path).FINGERPRINT, *rows]
    ]


def checksum(fields):
    """That of a pack of less than a megabyte."""
    golden = 0x9E3779B97F4A7C15

    def mix(state, word):
        return (((state << 29 | state >> 35) ^ word) * golden) % 2**64

    lanes = [golden] * 8
    for line in struct.iter_unpack("<8Q", fields + bytes(64 - len(fields) % 64)):
        lanes = list(map(mix, lanes, line))
    return functools.reduce(mix, lanes, mix(0, len(fields))).to_bytes(8, "little")


def number(value, size):
    return value.to_bytes(size, "little", signed=True)


def extremes(value, size):
    most = 2 ** (8 * size - 1) - 1
    return [(number(value, size), number(it, size)) for it in [-most - 1, 1 - most, -1, most - 1]]


ODD = """SELECT 1 AS id, 'large'::ENUM('small', 'large') AS size,
    [1001, 1002, 1003]::SMALLINT[3] AS vector, 1234.56::DECIMAL(6,2) AS price,
    7654.32::DECIMAL(38,2) AS wide, TIME '00:00:00.234567' AS clock,
    DATE '1970-01-01' + 345678 AS day, make_timestamp(456789) AS moment,
    {times: [TIME '00:00:00.567891']} AS data"""
ODD_OPTIONS = ["--statics", "things.sql", "--input", "id INTEGER NOT NULL"]

# A column, and bytes of its value with what is put in their place.
FORGERIES = [
    ("size", b"large", b"lurge"),
    # Two elements and their flags, in the room of three.
    (
        "vector",
        struct.pack("<I?3h", 3, False, 1001, 1002, 1003),
        struct.pack("<I??h?h", 2, True, True, 1001, True, 1002),
    ),
    *(("price", *pair) for pair in extremes(123456, 8)),
    *(("wide", *pair) for pair in extremes(765432, 16)),
    *(("clock", *pair) for pair in extremes(234567, 8)),
    *(("day", *pair) for pair in extremes(345678, 4)),
    *(("moment", *pair) for pair in extremes(456789, 8)),
    *(("data", *pair) for pair in extremes(567891, 8)),
]


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A folder with a query's true pack, and the forged ones by their number."""
    folder = tmp_path_factory.mktemp("odd")
    (folder / "odd.sql").write_text("SELECT * FROM __THIS__ JOIN things USING (id)")
    (folder / "things.sql").write_text(f"CREATE TABLE things AS {ODD}")
    run("specgen", "pack", "odd.sql", *ODD_OPTIONS, "-o", "true.pack", cwd=folder)
    fields = (folder / "true.pack").read_bytes()[:-8]
    for at, (_, true, forged) in enumerate(FORGERIES):
        before, found, after = fields.rpartition(true)
        assert found
        changed = before + forged + after
        (folder / f"{at}.pack").write_bytes(changed + checksum(changed))
    return folder


def test_a_forged_value_gives_python_an_error_or_a_value(odd):
    module = support.load(build(odd, "python", *ODD_OPTIONS, name="odd"), "odd")
    requests = [{"id": 1}] * 3
    table = pa.Table.from_pylist(requests)
    true = module.load(odd / "true.pack")
    assert true.infer_batch(requests) == pa.table(duckdb.sql(ODD)).to_pylist() * 3
    true_row, true_table = true.infer(requests[0]), pa.table(true.infer_arrow(table))
    for at, (column, _, _) in enumerate(FORGERIES):
        pack = module.load(odd / f"{at}.pack")
        try:
            row = pack.infer(requests[0])
            assert [name for name in row if row[name] != true_row[name]] == [column]
        except module.BadValue as error:
            assert (error.row, error.column) == (0, column)
        try:
            answer = pa.table(pack.infer_arrow(table))
            answer.validate()
            assert column != "vector"
            assert answer.drop_columns(column) == true_table.drop_columns(column)
        except module.BadValue as error:
            assert (error.row, error.column) == (0, column)


def test_a_forged_value_gives_c_a_value(odd, tmp_path):
    library = build(odd, "c", *ODD_OPTIONS, name="odd") / "libodd.a"
    packs = [odd / f"{name}.pack" for name in ["true", *range(len(FORGERIES))]]
    printed = run(*VALGRIND, compile_c("forged.c", library, tmp_path / "forged"), *packs)
    assert printed.splitlines()[:3] == [
        "large 1001 1002 1003",
        "lurge 1001 1002 1003",
        "large 1001 1002",
    ]
    assert len(printed.splitlines()) == len(packs)
