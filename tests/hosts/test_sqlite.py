"""The extension of SQLite, in the system's Python, since others are often built without extensions."""

import ctypes
import datetime as dt
import json

import foreign
import pytest
from support import build, build_workload, requests
from test_values import COLUMNS, TYPES

WIDE = [f"c{at}" for at in range(20)]
# Each type as SQLite has it, in both directions.
VALUES = {
    "flag": 1,
    "tiny": -128,
    "unsigned": "18446744073709551615",
    "huge": "-99999999999999999999999999999999999999",
    "uhuge": 7,
    "single": 0.5,
    "double": float("-inf"),
    "price": -0.1,
    "wide": "12345678.000000000000000000000000000001",
    'a "b" */ é': "größe\0🐧",
    "size": "large",
    "blob": b"\x00\xff",
    "id": "f81d4fae-7dec-11d0-a765-00a0c91e6bf6",
    "day": "1969-12-31",
    "clock": "23:59:59.999999",
    "moment": "1969-12-31 23:59:59.5",
    "seconds": "infinity",
    "nanos": "2024-02-29 12:00:00.000000001",
    "span": "3 days 04:05:06.7",
    "words": '[["a",null],null,[]]',
    "vector": '["NaN",null]',
    "points": '[{"x":1,"class":["c"]},null]',
    "counts": '{"a":1,"b":null}',
    "document": "[1, 2.50]",
    "zoned": "2024-02-29 12:00:00+00:00",
}
EVERY_TYPE = f"SELECT * FROM every_type(every_type_row({', '.join('?' * len(TYPES))}))"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sqlite")
    for name in foreign.ROW_WISE:
        build_workload(name, "sqlite", folder)
    build(folder, "every_type", "FROM __THIS__", COLUMNS, "sqlite")
    build(folder, "checked", foreign.CHECKED, foreign.CHECKED_COLUMNS, "sqlite")
    build(
        folder,
        "steps",
        "SELECT unnest(range(n)) / (n - 1) AS step FROM __THIS__",
        "n INTEGER",
        "sqlite",
    )
    build(folder, "ahead", foreign.AHEAD, "v DOUBLE[]", "sqlite")
    total = f"SELECT list_sum([{', '.join(WIDE)}]) AS total FROM __THIS__"
    build(folder, "wide", total, ", ".join(f"{it} INTEGER" for it in WIDE), "sqlite")
    return folder


@pytest.fixture(scope="module")
def packs(folder):
    return foreign.priced(folder, "sqlite")


@pytest.fixture(scope="module")
def db(folder, packs):
    with foreign.Database("/usr/bin/python3", "sqlite") as db:
        for extension in folder.glob("*.so"):
            db.rows("SELECT load_extension(?)", (str(extension),))
        yield db


def stored(value):
    if isinstance(value, list):
        return json.dumps(value)
    return str(value) if isinstance(value, dt.date) or hasattr(value, "as_tuple") else value


@pytest.mark.parametrize("name", foreign.ROW_WISE)
def test_a_workload(db, name):
    table = requests(name)
    db.rows(f"CREATE TABLE of_{name} ({', '.join(table.column_names)})")
    rows = [tuple(map(stored, row.values())) for row in table.to_pylist()]
    db.rows(f"INSERT INTO of_{name} VALUES ({', '.join('?' * table.num_columns)})", rows)
    arguments = ", ".join(f"t.{column}" for column in table.column_names)
    foreign.assert_answer(name, db.rows(f"SELECT f.* FROM of_{name} t, {name}({arguments}) AS f"))


def test_every_type_comes_back(db):
    assert list(VALUES) == list(TYPES)
    for values in [VALUES, dict.fromkeys(VALUES)]:
        assert repr(db.rows(EVERY_TYPE, tuple(values.values()))) == repr([values])


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("flag", 2, "neither 0 nor 1"),
        ("tiny", "5", "cannot take a value of type TEXT"),
        ("tiny", 1.5, "cannot take a value of type REAL"),
        ("tiny", 128, "out of range"),
        ("single", 1e300, "out of range"),
        ("price", 0.001, "finer than the type"),
        ("price", "1e-3", "finer than the type"),
        ("price", "12345", "out of range"),
        ("size", "huge", "not one of the ENUM's labels"),
        ("document", 5, "cannot take a value of type INTEGER"),
        ("blob", "text", "cannot take a value of type TEXT"),
        ("day", 20240229, "cannot take a value of type INTEGER"),
        ("day", "2024-02-29 10:00:00", "finer than the type"),
        ("day", "02/03/2024", "not in ISO 8601"),
        ("zoned", "2024-02-29 10:00:00", "has no time zone"),
        ("words", "[", "not JSON"),
        ("points", '[{"x": "1", "class": null}]', "field `x`: cannot take a value of type string"),
    ],
)
def test_a_value_that_would_change_is_an_error(db, column, value, message):
    error = db.error(EVERY_TYPE, tuple((VALUES | {column: value}).values()))
    assert f"every_type: column `{column}`" in error
    assert message in error


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("checked(2147483647, 'a', 1, NULL)", "column `twice`: Out of Range Error"),
        ("checked(NULL, 'a', 1, NULL)", "column `n` (INTEGER): it is NOT NULL"),
        ("checked(1, CAST(x'ff' AS TEXT), 1, NULL)", "the text is not UTF-8"),
        ("checked(1, 'a', 2000000000, NULL)", "column `long`: Out of Memory Error"),
        ("checked(1, 'a')", "it takes 4 arguments (n, name, size, vector), and was given 2"),
        ("checked", "and was given 0"),
        ("steps(1)", "column `step` (DOUBLE): it is NaN"),
    ],
)
def test_an_error_says_why(db, call, message):
    assert message in db.error(f"SELECT * FROM {call}")


def test_one_output_is_also_a_scalar(db):
    assert db.value(f"SELECT wide({', '.join(['1'] * 19)}, NULL)") == 19
    assert db.value("SELECT steps(3)") == "[0.0,0.5,1.0]"
    assert "no such function" in db.error("SELECT checked(1, 'a', 1, NULL)")


def test_a_late_null_never_drops_its_row(db):
    ones = ", ".join(["1"] * 19)
    assert db.value(f"SELECT total FROM wide(NULL, {ones})") == 19
    assert db.value(f"SELECT total FROM wide({ones}, 2.0) WHERE total > 0") == 21
    assert "write wide(wide_row(...))" in db.error(f"SELECT total FROM wide({ones}, NULL)")
    assert db.value(f"SELECT total FROM wide(wide_row({ones}, NULL))") == 19
    conditions = " AND ".join(f"twice > -{at}" for at in range(14))
    assert "checked_row" in db.error(f"SELECT * FROM checked(1, 'a', 1, NULL) WHERE {conditions}")


def test_a_left_join_keeps_a_dropped_request(db):
    names = "SELECT 'a' AS name UNION ALL SELECT NULL"
    rows = db.rows(f"SELECT shout FROM ({names}) t LEFT JOIN checked(1, t.name, 1, NULL)")
    assert rows == [{"shout": "a!"}, {"shout": None}]


def test_packs(db, folder, packs):
    assert "no pack is loaded" in db.error("SELECT priced('tea')")
    sources = [packs[0][0], (folder / "2.5.pack").read_bytes()]
    for source, (_, fingerprint), price in zip(sources, packs, [1.5, 2.5], strict=True):
        assert db.value("SELECT priced_load(?)", (source,)) == fingerprint
        assert "damaged" in db.error(f"SELECT priced_load('{folder}/cut.pack')")
        row = {"a": price, "price": price, "b": fingerprint}
        assert db.rows(
            "SELECT priced('tea') AS a, price, priced_fingerprint() AS b FROM priced('tea')"
        ) == [row]
    db.rows(f"CREATE VIEW sly AS SELECT priced_load('{packs[0][0]}')")
    assert "unsafe use" in db.error("SELECT * FROM sly")


def test_an_old_sqlite_gets_an_error(folder):
    said = []
    version = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 3_022_000)
    printer = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int, ctypes.c_int)
    mprintf = printer(lambda text, *numbers: said.append(text.decode() % numbers))
    routines = (ctypes.c_void_p * 70)()
    routines[67], routines[69] = (ctypes.cast(it, ctypes.c_void_p) for it in (version, mprintf))
    start = ctypes.CDLL(str(folder / "checked.so")).sqlite3_extension_init
    assert start(None, ctypes.byref(ctypes.c_char_p()), routines) == 1
    assert said == ["this extension needs SQLite 3.31 or later, and this is 3.22"]


def test_a_table_of_series(db):
    db.rows("CREATE TABLE readings (sensor, value)")
    db.rows(
        "INSERT INTO readings VALUES (?, ?)", [(at % 2, at // 2 % 3 + at % 2) for at in range(48)]
    )
    series = "SELECT sensor, json_group_array(value) AS v FROM readings GROUP BY sensor"
    rows = db.rows(f"SELECT mean FROM ({series}) s, ahead(s.v) ORDER BY sensor")
    assert [json.loads(row["mean"]) for row in rows] == [
        pytest.approx(it, abs=1e-9) for it in ([0, 1, 2], [1, 2, 3])
    ]
