"""Each type crosses to the query and back as it does in DuckDB's own Python client."""

import datetime as dt
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import support

# A column's type, and a value of it in SQL.
TYPES = {
    "flag": ("BOOLEAN", "true"),
    "tiny": ("TINYINT", "-128"),
    "unsigned": ("UBIGINT", "18446744073709551615"),
    "huge": ("HUGEINT", "-99999999999999999999999999999999999999"),
    "uhuge": ("UHUGEINT", "7"),
    "single": ("FLOAT", "0.1"),
    "double": ("DOUBLE", "'-0.0'"),
    "price": ("DECIMAL(6,2)", "-0.50"),
    "wide": ("DECIMAL(38,30)", "'12345678.000000000000000000000000000001'"),
    'a "b" */ é': ("VARCHAR", "'größe' || chr(0) || '🐧'"),
    "size": ("ENUM('small', 'large')", "'large'"),
    "blob": ("BLOB", r"'\x00\xFF'"),
    "id": ("UUID", "'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'"),
    "day": ("DATE", "'1969-12-31'"),
    "clock": ("TIME", "'23:59:59.999999'"),
    "moment": ("TIMESTAMP", "'1969-12-31 23:59:59.5'"),
    "seconds": ("TIMESTAMP_S", "'0001-01-01 00:00:01'"),
    "nanos": ("TIMESTAMP_NS", "'2024-02-29 12:00:00.000001'"),
    "span": ("INTERVAL", "'3 days 04:05:06.7'"),
    "words": ("VARCHAR[][]", "[['a', NULL], NULL, []]"),
    "vector": ("FLOAT[2]", "[1.5, NULL]"),
    "points": ('STRUCT(x INTEGER, "class" VARCHAR[])[]', "[{x: 1, class: ['c']}, NULL]"),
    "counts": ("MAP(VARCHAR, INTEGER)", "MAP {'a': 1, 'b': NULL}"),
    "document": ("JSON", "'[1, 2.50]'"),
    "zoned": ("TIMESTAMPTZ", "'2024-02-29 12:00:00+00'"),
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


COLUMNS = ", ".join(f"{quoted(name)} {ty}" for name, (ty, _) in TYPES.items())
QUERY = """SELECT *, (tiny, size) AS pair, tiny, day + 366 AS later, span + INTERVAL 1 MONTH AS longer,
span::VARCHAR AS shown FROM __THIS__"""
NULLS = dict.fromkeys(TYPES)

# With no list or struct, a query runs straight from columns to columns.
FLAT = {name: it for name, it in TYPES.items() if not it[0].endswith("]") and name != "counts"} | {
    "small": ("DECIMAL(4,1)", "-999.9"),
    "long": ("DECIMAL(18,0)", "999999999999999999"),
}
FLAT_COLUMNS = "n INTEGER NOT NULL, " + ", ".join(f"{quoted(it)} {FLAT[it][0]}" for it in FLAT)
FLAT_QUERY = """SELECT * REPLACE (size::VARCHAR AS size, document::VARCHAR AS document), n % 3 = 0 AS third,
CASE WHEN n % 5 > 0 THEN left(repeat('abcdefg', 6), n % 41) END AS text FROM __THIS__ WHERE n % 7 <> 3"""


def flat_rows(table):
    values = (
        f"CASE WHEN hash(i, {at}) % 4 > 0 THEN {it[1]} END" for at, it in enumerate(FLAT.values())
    )
    rows = f"SELECT i, {', '.join(values)} FROM range(4500) t(i)"
    return f"CREATE TABLE {table} ({FLAT_COLUMNS}); INSERT INTO {table} {rows}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("values")
    support.build(folder, "every-type", QUERY, COLUMNS, "python")
    return folder


@pytest.fixture(scope="module")
def module(folder):
    return support.load(folder, "every_type")


@pytest.fixture(scope="module")
def db():
    db = duckdb.connect()
    db.execute(f"SET TimeZone = 'UTC'; CREATE TABLE __THIS__ ({COLUMNS})")
    for _ in range(70):
        db.execute(
            f"INSERT INTO __THIS__ VALUES ({', '.join(value for _, value in TYPES.values())})"
        )
        db.execute("INSERT INTO __THIS__ DEFAULT VALUES")
    return db


def dicts(relation):
    # DuckDB's client gives an array as a tuple.
    rows = [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]
    return [row | {"vector": row["vector"] and list(row["vector"])} for row in rows]


def test_dicts(module, db):
    answer = module.infer_batch(dicts(db.table("__THIS__")))
    assert answer == dicts(db.sql(f"FROM ({QUERY})"))
    assert repr((answer[0]["double"], answer[0]["price"])) == "(-0.0, Decimal('-0.50'))"


def test_arrow(module, db):
    table = pa.table(module.infer_arrow(pa.table(db.table("__THIS__"))[1:]))
    table.validate(full=True)
    # Arrow has no type for these three, and no names for a tuple's fields.
    casts = "huge::HUGEINT AS huge, uhuge::UHUGEINT AS uhuge, id::UUID AS id"
    ours = db.from_arrow(table.drop_columns("pair")).select(f"* REPLACE ({casts})")
    assert dicts(ours) == dicts(db.sql(f"SELECT * EXCLUDE (pair) FROM ({QUERY}) OFFSET 1"))
    assert [it[1].as_py() for it in table["pair"].combine_chunks().flatten()] == [-128, "large"]


def test_arrow_of_flat_columns(folder):
    support.build(folder, "flat", FLAT_QUERY, FLAT_COLUMNS, "python")
    module, db = support.load(folder, "flat"), duckdb.connect()
    db.execute(f"SET TimeZone = 'UTC'; {flat_rows('__THIS__')}")
    given = pa.table(db.table("__THIS__")).combine_chunks()
    table = pa.table(module.infer_arrow(pa.concat_tables([given[:3], given[3:3], given[3:]])))
    table.validate(full=True)
    casts = "huge::HUGEINT AS huge, uhuge::UHUGEINT AS uhuge, id::UUID AS id"
    ours = db.from_arrow(table).select(f"* REPLACE ({casts})").fetchall()
    assert ours == db.sql(FLAT_QUERY).fetchall()

    durations = pa.array([None] * 3001 + [2600000 * 3600] + [None] * 1498, pa.duration("s"))
    with pytest.raises(ValueError, match=r"row 3001, column `span`.*more nanoseconds"):
        module.infer_arrow(given.drop_columns("span").append_column("span", durations))


@pytest.mark.parametrize(
    ("column", "given", "taken"),
    [
        ("flag", np.True_, True),
        ("tiny", np.int64(5), 5),
        ("tiny", 5.0, 5),
        ("tiny", pd.NA, None),
        ("uhuge", 2**128 - 1, 2**128 - 1),
        ("double", np.float32(0.5), 0.5),
        ("double", 10**40, 1e40),
        ("double", Decimal("0.1"), 0.1),
        ("double", float("nan"), float("nan")),
        ("price", 0.1, Decimal("0.10")),
        ("price", 3, Decimal("3.00")),
        ("price", Decimal("1.005"), Decimal("1.01")),
        ("price", Decimal("1E+2"), Decimal("100.00")),
        ("blob", bytearray(b"a"), b"a"),
        ("id", f"{1:032}", uuid.UUID(int=1)),
        ("day", pd.Timestamp("2024-02-29"), dt.date(2024, 2, 29)),
        ("moment", pd.NaT, None),
        ("moment", dt.date(2024, 2, 29), dt.datetime(2024, 2, 29)),
        (
            "zoned",
            pd.Timestamp("2024-02-29 01:00+01:00"),
            dt.datetime(2024, 2, 29, tzinfo=dt.timezone.utc),
        ),
        ("span", dt.timedelta(microseconds=-1), dt.timedelta(microseconds=-1)),
        ("vector", np.array([1, 2]), [1.0, 2.0]),
        ("vector", [float("nan"), None], [float("nan"), None]),
        ("words", [["a", float("nan")], float("nan")], [["a", None], None]),
        ("price", Decimal("NaN"), None),
        ("moment", np.datetime64("2024-02-29T12:00", "ns"), dt.datetime(2024, 2, 29, 12)),
        ("moment", np.datetime64("NaT"), None),
        ("day", np.datetime64("2024-02-29"), dt.date(2024, 2, 29)),
        ("span", np.timedelta64(74, "h"), dt.timedelta(hours=74)),
        ("span", np.timedelta64("NaT", "s"), None),
    ],
)
def test_a_value_that_keeps_its_meaning_converts(module, column, given, taken):
    assert repr(module.infer(NULLS | {column: given})[column]) == repr(taken)


@pytest.mark.parametrize(
    ("column", "given"),
    [
        ("flag", 1),
        ("tiny", 128),
        ("huge", 2**127),
        ("unsigned", -1),
        ("single", 1e39),
        ("double", "1"),
        ("price", Decimal(10000)),
        ("price", Decimal("Infinity")),
        ("tiny", float("inf")),
        ("day", 1.0),
        ("price", 0.125),
        ("size", "medium"),
        ("blob", "text"),
        ("id", "f"),
        ("day", dt.datetime(2024, 1, 1, 12)),
        ("moment", pd.Timestamp("2024-01-01 00:00:00.000000001")),
        ("moment", pd.Timestamp("2024-01-01 00:00+01:00")),
        ("zoned", dt.datetime(2024, 1, 1)),
        ("words", "text"),
        ("vector", [1.0]),
        ("points", [{"x": 1}]),
        ("points", [5]),
    ],
)
def test_any_other_is_refused(module, column, given):
    with pytest.raises(module.Error) as raised:
        module.infer_batch([NULLS, NULLS | {column: given}])
    assert (raised.value.row, raised.value.column) == (1, column)


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
def test_nan_is_null_in_a_column_that_is_no_float(module, kind):
    others = [name for name in TYPES if name not in ("single", "double")]
    row = NULLS | dict.fromkeys(others, kind("nan"))
    table = pa.table({name: np.array([it]) if it else [it] for name, it in row.items()})
    assert module.infer(row) == module.infer(NULLS)
    nulls = pa.table(module.infer_arrow(pa.Table.from_pylist([NULLS])))
    assert pa.table(module.infer_arrow(table)) == nulls

    numbers = {"tiny": np.array([1, 2, "nan"], kind), "double": np.array([1, "nan", 3], kind)}
    table = pa.table(dict.fromkeys(TYPES, pa.nulls(3)) | numbers)[1:]
    answer = pa.table(module.infer_arrow(table)).select(list(numbers)).to_pydict()
    assert repr(answer) == "{'tiny': [2, None], 'double': [nan, 3.0]}"


@pytest.mark.parametrize("hours", [74, -74, 45 * 24 + 1, -400 * 24])
def test_a_duration_is_what_duckdb_makes_of_its_kind(module, hours):
    def ours(row):
        return module.infer(NULLS | row)["shown"]

    span = pd.Timedelta(hours=hours)
    frame = pd.DataFrame([NULLS | {"span": span}])
    table = pa.table(frame).replace_schema_metadata()
    ask = "SELECT span::VARCHAR FROM"
    for rows, given in [(frame, frame), (frame, pa.table(frame)), (table, table)]:
        with duckdb.connect() as db:
            wanted = db.register("rows", rows).sql(f"{ask} rows").fetchall()[0][0]
        assert pa.table(module.infer_arrow(given))["shown"].to_pylist() == [wanted]
        assert rows is table or ours({"span": span}) == wanted
    span = span.to_pytimedelta()
    wanted = duckdb.execute(f"{ask} (SELECT ? AS span)", [span]).fetchall()[0][0]
    assert ours({"span": span}) == wanted


@pytest.mark.parametrize("zone", ["UTC", "utc", "Etc/GMT", "Etc/UTC", "+00:00"])
def test_a_timestamp_takes_each_name_of_utc(module, zone):
    columns = {name: pa.nulls(1) for name in TYPES} | {
        "moment": pa.array([1], pa.timestamp("s", zone))
    }
    answer = pa.table(module.infer_arrow(pa.table(columns)))
    assert answer["moment"].to_pylist() == [dt.datetime(1970, 1, 1, 0, 0, 1)]


def test_a_result_that_the_host_cannot_hold(module):
    with pytest.raises(module.BadValue, match="row 1, column `later`.*outside the range"):
        module.infer_batch([NULLS, NULLS | {"day": dt.date.max}])
    table = pa.Table.from_pylist([NULLS, NULLS]).drop_columns("span")
    spans = pa.array([0, 2**62 // 1000], pa.duration("ms"))
    with pytest.raises(module.BadValue, match="row 1, column `span`.*Arrow"):
        module.infer_arrow(table.append_column("span", spans))


def test_the_stubs_are_true(folder):
    support.assert_stubs_are_true(folder, "every_type")


@pytest.mark.parametrize(
    ("column", "text", "value"),
    [
        ("day", "2024-02-29", dt.date(2024, 2, 29)),
        ("clock", "13:45", dt.time(13, 45)),
        ("moment", "2024-02-29T13:45:01.25Z", dt.datetime(2024, 2, 29, 13, 45, 1, 250000)),
        (
            "zoned",
            "2024-02-29 13:45:00-05:30",
            dt.datetime(2024, 2, 29, 19, 15, tzinfo=dt.timezone.utc),
        ),
    ],
)
def test_iso_text_is_a_time(module, column, text, value):
    assert module.infer(NULLS | {column: text})[column] == value


@pytest.mark.parametrize(
    ("column", "text"),
    [
        ("day", "01/02/2024"),
        ("day", "2023-02-29"),
        ("day", "2024-02-29T18:30:00"),
        ("moment", "2024-02-29T13:45:00+02:00"),
        ("zoned", "2024-02-29T13:45:00"),
    ],
)
def test_text_is_neither_guessed_at_nor_cut(module, column, text):
    with pytest.raises(module.BadValue, match=column):
        module.infer(NULLS | {column: text})
