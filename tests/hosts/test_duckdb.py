"""The extension of DuckDB, in three of its releases."""

import os
import sys

import foreign
import pytest
import support
from support import WORKLOADS, assert_answer, build, build_workload, requests
from test_values import COLUMNS, FLAT, FLAT_COLUMNS, FLAT_QUERY, TYPES, flat_rows, quoted

RELEASES = ["1.5.6", "2.0.0", "2.0.1"]
EVERY_TYPE = (
    "SELECT *, tiny, [id, NULL] AS ids, {size: size, near: [vector]} AS nested FROM __THIS__"
)
STEPS = "SELECT unnest(range(n)) AS step, repeat('ab', n) AS text, [[n, NULL], NULL] AS nested FROM __THIS__"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("duckdb")
    for name in foreign.ROW_WISE:
        build_workload(name, "duckdb", folder)
    build(folder, "every_type", EVERY_TYPE, COLUMNS, "duckdb")
    build(folder, "flat", FLAT_QUERY, FLAT_COLUMNS, "duckdb")
    build(folder, "Checked", foreign.CHECKED, foreign.CHECKED_COLUMNS, "duckdb")
    build(folder, "ahead", foreign.AHEAD, "v DOUBLE[]", "duckdb")
    build(folder, "steps", STEPS, "n INTEGER", "duckdb")
    return folder


@pytest.fixture(scope="module")
def packs(folder):
    return foreign.priced(folder, "duckdb")


@pytest.fixture(scope="module", params=RELEASES)
def db(request, folder, packs, tmp_path_factory):
    release, place = request.param, tmp_path_factory.mktemp("release")
    support.run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-compile",
        "--no-deps",
        "--target",
        place,
        f"duckdb=={release}",
    )
    with foreign.Database(
        sys.executable, "duckdb", release, env=os.environ | {"PYTHONPATH": str(place)}
    ) as db:
        for extension in folder.glob("*.duckdb_extension"):
            db.rows(f"LOAD '{extension}'")
        yield db


@pytest.mark.parametrize("name", foreign.ROW_WISE)
def test_a_workload(db, name):
    call = f"{name}({', '.join(requests(name).column_names)})"
    rows = f"SELECT {f'unnest({call})' if name == 'matvec' else call} AS r FROM '{WORKLOADS / name}/requests.parquet'"
    assert_answer(name, db.rows(f"SELECT unnest(r) FROM ({rows}) WHERE r IS NOT NULL"))


def test_every_type_comes_back_as_the_sql_gives_it(db):
    values = ", ".join(f"CASE WHEN i % 3 > 0 THEN {value} END" for _, value in TYPES.values())
    db.rows(
        f"CREATE TABLE __THIS__ ({COLUMNS}); INSERT INTO __THIS__ SELECT {values} FROM range(5000) t(i)"
    )
    # An extension's JSON is text.
    theirs = f"SELECT * REPLACE (document::VARCHAR AS document) FROM ({EVERY_TYPE})"
    ours = f"SELECT unnest(every_type({', '.join(map(quoted, TYPES))})) FROM __THIS__"
    for shown in ["SELECT t::VARCHAR FROM ({}) t", "SELECT typeof(t) FROM ({}) t LIMIT 1"]:
        assert db.rows(shown.format(ours)) == db.rows(shown.format(theirs))


def test_flat_columns_come_back_as_the_sql_gives_them(db):
    db.rows(flat_rows("flats"))
    call = f"flat(n, {', '.join(map(quoted, FLAT))})"
    ours = f"SELECT unnest(r) FROM (SELECT {call} AS r FROM flats) WHERE r IS NOT NULL"
    theirs, shown = FLAT_QUERY.replace("__THIS__", "flats"), "SELECT t::VARCHAR FROM ({}) t"
    assert db.rows(shown.format(ours)) == db.rows(shown.format(theirs))
    assert db.value(f"SELECT count({call}.third) FROM flats") == len(db.rows(shown.format(theirs)))
    null = f"SELECT {call.replace('(n,', '(nullif(n, 2700),')} FROM flats"
    assert "column `n` (INTEGER): it is NOT NULL" in db.error(null)


def test_many_rows_are_a_list(db):
    theirs = "[{step: i, text: repeat('ab', n), nested: [[n, NULL], NULL]} FOR i IN range(coalesce(n, 0))]"
    rows = "SELECT nullif(i % 11, 4)::INTEGER AS n FROM range(50000) t(i)"
    assert (
        db.value(f"SELECT count(*) FROM ({rows}) WHERE steps(n) IS NOT DISTINCT FROM {theirs}")
        == 50000
    )


def test_a_dropped_request_is_null(db):
    assert db.value("SELECT checked(1, NULL, 1, NULL)") is None
    assert db.value("SELECT checked(1, 'a', 3, NULL).long") == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("2147483647, 'a', 1, NULL", "column `twice`: Out of Range Error"),
        ("NULL, 'a', 1, NULL", "column `n` (INTEGER): it is NOT NULL"),
        ("1, 'a', 1, [1, 2, 3]", "column `vector` (FLOAT[2]): the list has another length"),
        ("1, 'a', 2000000000, NULL", "column `long`: Out of Memory Error"),
        ("1.5::DOUBLE, 'a', 1, NULL", "No function matches"),
    ],
)
def test_an_error_names_its_column(db, arguments, message):
    assert message in db.error(f"SELECT checked({arguments})")


def test_text_that_is_not_utf8_is_an_error(folder):
    script = f"""
import duckdb, pyarrow as pa
db = duckdb.connect(config={{"allow_unsigned_extensions": True}})
db.execute("LOAD '{folder}/Checked.duckdb_extension'")
db.register("t", pa.table({{"name": pa.array([b"\\xff"]).view(pa.string())}}))
try:
    db.sql("SELECT checked(1, name, 1, NULL) IS NULL FROM t").fetchall()
except duckdb.Error as error:
    print(error)
"""
    assert "the text is not UTF-8" in support.run(sys.executable, "-c", script)


def test_packs(db, folder, packs):
    assert "no pack is loaded: run SELECT priced_load" in db.error("SELECT priced('tea')")
    for (path, fingerprint), price in zip(packs, [1.5, 2.5], strict=True):
        assert db.value("SELECT priced_load(?)", (path,)) == fingerprint
        assert "damaged" in db.error(f"SELECT priced_load('{folder}/cut.pack')")
        assert "NULL" in db.error("SELECT priced_load(NULL)")
        assert db.value("SELECT (priced('tea').price, priced_fingerprint())") == (
            price,
            fingerprint,
        )


def test_the_fingerprint(db):
    assert db.value("SELECT zscore_fingerprint()") in support.run(
        "specgen", "emit", *support.workload_arguments("zscore")
    )


@pytest.mark.parametrize("target", ["duckdb", "sqlite"])
@pytest.mark.parametrize("option", ["group", "stream"])
def test_what_a_function_cannot_serve_is_refused(tmp_path, target, option):
    sql = f"SELECT count(*) OVER ({'PARTITION BY t' if option == 'group' else 'ORDER BY t ROWS 3 PRECEDING'}) FROM __THIS__"
    code, message = foreign.refusal(tmp_path, target, sql, "t INTEGER", f"--{option}=t")
    assert code == 3
    assert f"cannot serve a query with `{option}`" in message


def test_a_table_of_series(db):
    series = "SELECT i % 2 AS id, list(i // 2 % 3 + i % 2 ORDER BY i) AS v FROM range(48) t(i) GROUP BY id"
    rows = db.rows(f"SELECT unnest(ahead(v)) FROM ({series}) ORDER BY id")
    assert [row["mean"] for row in rows] == [
        pytest.approx(it, abs=1e-9) for it in ([0, 1, 2], [1, 2, 3])
    ]
