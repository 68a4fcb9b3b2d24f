"""With `group`, a request is several rows, and no host splits one."""

import pickle
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from support import assert_stubs_are_true, build, hide_cargo, load, macro_arguments, run

from specgen import BuildError, SpecializedTransform

COLUMNS = "basket VARCHAR, line INTEGER NOT NULL, price BIGINT"
SQL = """SELECT line, price * 2 AS twice, count(*) OVER basket AS size,
    row_number() OVER (basket ORDER BY price DESC, line) AS place
    FROM __THIS__ WINDOW basket AS (PARTITION BY basket)"""
TOO_DEAR = 2**62


def lines(count, dear=None):
    """A third of them are the basket NULL, and the others' lines are far apart."""
    return pa.table(
        {
            "basket": [f"basket {at * 7 % 101}" if at % 3 else None for at in range(count)],
            "line": pa.array(range(count), pa.int32()),
            "price": [TOO_DEAR if at == dear else at * 13 % 10 for at in range(count)],
        },
        pa.schema({"basket": pa.string(), "line": pa.int32(), "price": pa.int64()}),
    )


def answers(table):
    """DuckDB's for all the rows together, in the order of each request's first row."""
    with duckdb.connect() as db:
        db.register("__THIS__", table)
        order = "ORDER BY min(line) OVER (PARTITION BY basket), line"
        return pa.table(db.sql(f"{SQL} {order}")).to_pylist()


def chunked(table):
    return pa.Table.from_batches(table.to_batches(max_chunksize=700))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("groups")
    build(folder, "baskets", SQL, COLUMNS, "python", "--group=basket")
    return folder


@pytest.fixture(scope="module")
def module(folder):
    return load(folder, "baskets")


def test_infer_takes_the_rows_of_one_request(module, folder):
    rows = lines(30).to_pylist()[::3]
    wanted = answers(pa.Table.from_pylist(rows, lines(0).schema))
    assert module.infer(rows) == module.infer(iter(rows)) == wanted
    assert module.infer([]) == []
    assert (module.GROUP, module.SHAPE) == (("basket",), "many")
    with pytest.raises(module.Trap, match="not one request"):
        module.infer(lines(2).to_pylist())
    for request in [rows[0], 5]:
        with pytest.raises(module.WrongType, match="a list of its rows"):
            module.infer(request)
    assert_stubs_are_true(folder, "baskets")


def test_batches_and_tables(module):
    table = lines(3000)
    assert module.infer_batch(iter(table.to_pylist())) == answers(table)
    assert pa.table(module.infer_arrow(chunked(table))).to_pylist() == answers(table)
    assert module.infer_batch([]) == pa.table(module.infer_arrow(lines(0))).to_pylist() == []


def test_an_error_has_the_row_of_the_whole_table(module, monkeypatch, tmp_path):
    hide_cargo(monkeypatch, tmp_path)
    transform = SpecializedTransform(SQL, input=COLUMNS, group="basket").fit()
    dear, baskets = lines(3000, dear=2900), lines(3000)["basket"].to_pylist()
    blank = lines(3000).set_column(1, "line", pa.array([*range(2999), None]))
    for table, kind, row in [
        (dear, "Trap", baskets.index(baskets[2900])),
        (blank, "BadValue", 2999),
    ]:
        for call in [
            module.infer_arrow,
            transform.transform,
            lambda it: module.infer_batch(it.to_pylist()),
        ]:
            with pytest.raises(ValueError, match=f"row {row}") as raised:
                call(chunked(table))
            assert (type(raised.value).__name__, raised.value.row) == (kind, row)


def test_a_transform_without_cargo(monkeypatch, tmp_path):
    hide_cargo(monkeypatch, tmp_path)
    table = lines(3000)
    transform = SpecializedTransform(SQL, key="line", group="basket").fit(table)
    for it in [transform, pickle.loads(pickle.dumps(transform))]:
        assert it.transform(chunked(table)).to_pylist() == answers(table)
    assert transform.transform(table.to_pandas()).to_dict("records") == answers(table)
    assert len(transform.transform(lines(0))) == 0
    with pytest.raises(BuildError, match="several have `price` = 0"):
        SpecializedTransform(SQL, key="price", group="basket").fit(table)


def test_each_row_is_answered_alone_even_if_its_key_repeats(monkeypatch, tmp_path):
    hide_cargo(monkeypatch, tmp_path)
    sql = "SELECT price FROM __THIS__ QUALIFY row_number() OVER (PARTITION BY line) = 1"
    transform = SpecializedTransform(sql, key="line").fit(lines(10))
    assert len(transform.transform(pa.concat_tables([lines(1000)] * 3))) == 3000


def test_a_transform_is_saved_and_served(tmp_path):
    table = lines(300)
    SpecializedTransform(SQL, key="line", group="basket").fit(table).save(tmp_path / "saved")
    loaded = SpecializedTransform.load(tmp_path / "saved")
    assert (loaded.key, loaded.group) == ("line", "basket")
    assert loaded.transform(table).to_pylist() == answers(table)
    assert loaded.infer(table.to_pylist()[::3]) == answers(table)[:100]
    source = run("specgen", "emit", *macro_arguments(loaded.rust_macro("saved")), cwd=tmp_path)
    assert loaded.module_.FINGERPRINT in source
    assert "group::one(" in source


def test_a_pack_for_another_group_is_refused(tmp_path):
    sql = "SELECT line FROM __THIS__"
    build(tmp_path, "plain", sql, COLUMNS, "python", "--group=basket", "--data=pack")
    module = load(tmp_path, "plain")
    for options, name in [
        ([], "group"),
        (["--group=price"], "group"),
        (["--group=basket", "--key=line"], "key"),
    ]:
        run(
            "specgen",
            "pack",
            "plain.sql",
            "--input",
            COLUMNS,
            *options,
            "-o",
            "p.pack",
            cwd=tmp_path,
        )
        with pytest.raises(module.PackError, match=f"the option `{name}` differs"):
            module.load(tmp_path / "p.pack")


def test_c(tmp_path):
    build(tmp_path, "baskets", SQL, COLUMNS, "c", "--group=basket")
    source, program = Path(__file__).parent / "c/groups.c", tmp_path / "groups"
    flags = ["-std=c11", "-Wall", "-Werror", "-I", tmp_path]
    run("cc", *flags, source, tmp_path / "libbaskets.a", "-lm", "-o", program)
    run(program)
