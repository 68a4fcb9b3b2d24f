"""With `stream`, every host records an event once, and never loses its answer unsaid."""

import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from support import assert_stubs_are_true, build, hide_cargo, load, macro_arguments, run
from test_c import VALGRIND, WARNINGS

import specgen
from specgen import BuildError, SpecializedTransform

COLUMNS = "id BIGINT NOT NULL, second BIGINT NOT NULL, card VARCHAR, amount BIGINT"
OPTIONS = ["--stream=second", "--lateness=5"]
SPENT = """(sum(amount) OVER (PARTITION BY card ORDER BY second
    RANGE 20 PRECEDING EXCLUDE TIES))::BIGINT AS spent"""
SQL = f"""SELECT id, {SPENT}, row_number() OVER own AS place, lag(amount) OVER own AS last,
    amount * 2 AS twice, DATE '2000-01-01' + (amount % 100000000)::INTEGER AS day,
    to_hours(amount % 100000000) AS span
    FROM __THIS__ WINDOW own AS (PARTITION BY card ORDER BY second, id DESC)"""
# With the first `twice` overflows, and with the second `day` and `span` are past Python and Arrow.
TOO_DEAR, TOO_LONG = 2**62, 99_999_999


def events(count):
    """In the stream's order. Many of a card's events tie."""
    draw = random.Random(1)
    return [
        {
            "id": count - at,
            "second": at // 4,
            "card": draw.choice(["a", "b", "c", "d", None]),
            "amount": draw.choice([None, *range(9)]),
        }
        for at in range(count)
    ]


def table(rows):
    kinds = {"id": pa.int64(), "second": pa.int64(), "card": pa.string(), "amount": pa.int64()}
    whole = pa.Table.from_pylist(rows, pa.schema(kinds))
    return pa.Table.from_batches(whole.to_batches(max_chunksize=300), whole.schema)


def answers(rows, sql=SQL):
    """DuckDB's for all the events together, in their order."""
    with duckdb.connect() as db:
        db.register("__THIS__", table(rows))
        found = db.sql(sql)
        by_id = {it[0]: dict(zip(found.columns, it, strict=True)) for it in found.fetchall()}
    return [by_id[row["id"]] for row in rows if row["id"] in by_id]


def plain(rows):
    """Dicts or a table, without the column whose type differs between them."""
    rows = rows if isinstance(rows, list) else pa.table(rows).to_pylist()
    return [{name: it for name, it in row.items() if name != "span"} for row in rows]


EVENTS = events(1000)
ANSWERS = answers(EVENTS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    build(folder, "paid", SQL, COLUMNS, "python", *OPTIONS)
    return folder


@pytest.fixture(scope="module")
def module(folder):
    return load(folder, "paid")


@pytest.fixture(scope="module")
def transform():
    return SpecializedTransform(SQL, input=COLUMNS, stream="second", lateness=5).fit()


def batch_calls(module):
    return [module.infer_batch, lambda rows, state: module.infer_arrow(table(rows), state)]


def test_one_state_serves_every_function_across_restarts(module, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "paid", module)
    state = module.State(limit=1 << 20)
    for event, answer in zip(EVENTS[:100], ANSWERS, strict=False):
        assert module.peek(event, state) == module.infer(event, state) == answer
    state = module.State.load(state.save())
    assert module.infer_batch(iter(EVENTS[100:300]), state) == ANSWERS[100:300]
    state = pickle.loads(pickle.dumps(state))
    assert plain(module.infer_arrow(table(EVENTS[300:]), state)) == plain(ANSWERS[300:])
    assert (state.events, state.limit) == (1000, 1 << 20)
    assert 0 < state.bytes < state.limit
    assert module.ORDER == (("second", False, False), ("id", True, False))
    assert module.PARTITION == ("card",)
    with pytest.raises(TypeError, match="state"):
        module.infer(EVENTS[0])
    assert_stubs_are_true(folder, "paid")


@pytest.mark.parametrize(
    ("change", "kind"),
    [({"second": 0}, "LateEvent"), ({"amount": TOO_DEAR}, "Trap"), ({"id": None}, "BadValue")],
)
def test_a_batch_goes_on_after_its_bad_event(module, change, kind):
    rows = [*EVENTS[:700], EVENTS[700] | change, *EVENTS[700:]]
    for call in batch_calls(module):
        state = module.State()
        with pytest.raises(module.Error, match="row 700.*; 700 events were recorded") as raised:
            call(rows, state)
        error = raised.value
        assert (type(error).__name__, error.recorded, state.events) == (kind, 700, 700)
        assert plain(error.answers) + plain(call(rows[error.row + 1 :], state)) == plain(ANSWERS)


def test_an_answer_that_does_not_convert_is_said_to_be_recorded(module):
    rows = [*EVENTS[:200], EVENTS[200] | {"amount": TOO_LONG}, *EVENTS[201:]]
    for call in batch_calls(module):
        state = module.State()
        with pytest.raises(module.BadValue, match="row 200.*; 201 events were recorded") as raised:
            call(rows, state)
        assert raised.value.recorded == state.events == 201
    with pytest.raises(module.BadValue, match="1 event was recorded"):
        module.infer(rows[200], module.State())
    with pytest.raises(module.BadValue, match="no event was recorded"):
        module.peek(rows[200], module.State())


def test_the_callers_own_code_may_read_the_state_and_fail(module):
    state = module.State()

    def rows():
        while state.events < 50:
            yield EVENTS[state.events]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as raised:
        module.infer_batch(rows(), state)
    assert (raised.value.recorded, raised.value.answers) == (50, ANSWERS[:50])


def test_a_full_state_and_a_damaged_one(module):
    state = module.State(limit=1)
    with pytest.raises(module.StateFull, match="no event was recorded") as raised:
        module.infer(EVENTS[0], state)
    assert isinstance(raised.value, module.Trap)
    state.limit = 1 << 20
    assert module.infer(EVENTS[0], state) == ANSWERS[0]
    saved = state.save()
    for damaged in [saved[:-1], saved + b"\0", saved[:-20] + b"?" + saved[-19:]]:
        with pytest.raises(module.StateError, match="damaged"):
            module.State.load(damaged)
    with pytest.raises(module.WrongType, match="bytes, not str"):
        module.State.load("paid.state")


def test_threads_share_a_state(module):
    state, rows = module.State(), [EVENTS[0] | {"id": 0}] * 500
    with ThreadPoolExecutor(4) as pool:
        done = pool.map(lambda call: plain(call(rows, state)), batch_calls(module) * 4)
        assert sorted(row["place"] for part in done for row in part) == list(range(1, 4001))


def test_transform_replays_a_table_without_cargo(monkeypatch, tmp_path):
    hide_cargo(monkeypatch, tmp_path)
    rows = random.Random(2).sample(events(3000), 3000)
    frame = table(rows).to_pandas().set_axis(range(3000, 0, -1))
    fitted = SpecializedTransform(SQL, stream="second").fit(
        table(rows).append_column("label", [[1] * 3000])
    )
    for it in [fitted, pickle.loads(pickle.dumps(fitted))]:
        assert plain(it.transform(table(rows))) == plain(answers(rows))
    assert fitted.transform(frame).index.equals(frame.index)
    assert len(fitted.transform(table([]))) == 0
    rows[2000] |= {"amount": TOO_DEAR}
    with pytest.raises(specgen.Trap, match="row 2000, column `twice`"):
        fitted.transform(table(rows))


def test_ties_that_a_frame_would_count_are_refused(monkeypatch, tmp_path):
    hide_cargo(monkeypatch, tmp_path)
    sql = f"SELECT id, {SPENT.replace('EXCLUDE TIES', '')} FROM __THIS__ QUALIFY id % 3 > 0"
    apart, unfitted = EVENTS[::4], SpecializedTransform(sql, stream="second")
    fitted = unfitted.fit(table(apart))
    assert fitted.transform(table(apart)).to_pylist() == answers(apart, sql)
    for call, rows in [(fitted.transform, "the table"), (unfitted.fit, "the training rows")]:
        with pytest.raises(BuildError, match=f"(?s)in {rows}, several have .*EXCLUDE TIES"):
            call(table(EVENTS))


def test_a_transform_is_saved_and_goes_on_with_its_state(transform, tmp_path):
    state = transform.new_state()
    assert transform.infer_batch(EVENTS[:500], state) == ANSWERS[:500]
    transform.save(tmp_path / "saved")
    loaded = SpecializedTransform.load(tmp_path / "saved")
    assert (loaded.stream, loaded.lateness) == ("second", "5")
    unpickled = pickle.loads(pickle.dumps((transform, state)))
    for served, own in [(loaded, loaded.load_state(state.save())), unpickled]:
        assert own.events == 500
        assert served.peek(EVENTS[500], own) == served.infer(EVENTS[500], own) == ANSWERS[500]
        assert plain(served.infer_arrow(table(EVENTS[501:]), own)) == plain(ANSWERS[501:])
        assert plain(served.transform(table(EVENTS[::-1]))) == plain(ANSWERS[::-1])
        with pytest.raises(specgen.LateEvent) as raised:
            served.infer(EVENTS[0], own)
        assert isinstance(raised.value, specgen.Trap)
    with pytest.raises(TypeError, match="needs a state from `new_state`"):
        loaded.infer(EVENTS[0])
    with pytest.raises(specgen.StateError, match="damaged"):
        loaded.load_state(b"")
    source = run("specgen", "emit", *macro_arguments(loaded.rust_macro("saved")), cwd=tmp_path)
    assert loaded.module_.FINGERPRINT in source
    assert "lateness 5" in source


def test_a_state_outlasts_a_pack_but_not_its_windows(module, transform, tmp_path):
    sql = f"SELECT id, {SPENT}, count(*) OVER (ORDER BY second ROWS 3 PRECEDING) FROM __THIS__"
    build(tmp_path, "other", sql, COLUMNS, "python", *OPTIONS, "--data=pack")
    run("specgen", "pack", "other.sql", "--input", COLUMNS, *OPTIONS, "-o", "p.pack", cwd=tmp_path)
    other = load(tmp_path, "other")
    state = other.State()
    served = [other.load(tmp_path / "p.pack").infer(event, state) for event in EVENTS[:50]]
    assert [it["spent"] for it in served] == [it["spent"] for it in ANSWERS[:50]]
    assert other.PARTITION == ()
    with pytest.raises(other.PackError, match=r"load\(PATH\).peek"):
        other.peek(EVENTS[0], state)
    assert_stubs_are_true(tmp_path, "other")
    with pytest.raises(module.StateError, match="other windows"):
        module.State.load(state.save())
    with pytest.raises(TypeError, match="State"):
        module.infer(EVENTS[0], state)
    assert transform.load_state(module.State().save()).events == 0


@pytest.mark.parametrize(("copies", "data"), [(1, "embedded"), (2, "pack")])
def test_c(tmp_path, copies, data):
    sql = f"SELECT id, {SPENT} FROM __THIS__"
    served = sql if copies == 1 else f"SELECT *, unnest([1, 2]) AS copy FROM ({sql})"
    build(tmp_path, "paid", served, COLUMNS, "c", *OPTIONS, f"--data={data}")
    if data == "pack":
        run(
            "specgen",
            "pack",
            "paid.sql",
            "--input",
            COLUMNS,
            *OPTIONS,
            "-o",
            "paid.pack",
            cwd=tmp_path,
        )
    source = Path(__file__).parent / "c/streams.c"
    run(
        "cc",
        "-std=c11",
        *WARNINGS,
        "-I.",
        source,
        "libpaid.a",
        "-lm",
        "-o",
        "streams",
        cwd=tmp_path,
    )
    run("c++", "-std=c++11", *WARNINGS, "-fsyntax-only", "-xc++", "paid.h", cwd=tmp_path)
    rows = [it for it in EVENTS[:200] if None not in it.values()]
    lines = "".join(" ".join(map(str, it.values())) + "\n" for it in rows)
    printed = run(*VALGRIND, "./streams", input=lines, cwd=tmp_path)
    assert printed == "".join(f"{it['id']} {it['spent']}\n" * copies for it in answers(rows, sql))
