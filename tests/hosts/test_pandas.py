"""A pandas row has one answer, however it is passed: the one that DuckDB gives for its frame."""

import datetime as dt
import io
import pickle
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.base import clone
from support import hide_cargo

from specgen import SpecializedTransform

NAN = float("nan")
UNITS = ["s", "ms", "us", "ns"]
SPANS = [pd.Timedelta(hours=74), None, pd.Timedelta(days=45, hours=1), pd.Timedelta("-400 days 1s")]
MOMENTS = ["2024-02-29 23:30:01", None, "1969-12-31 23:59:59", "2024-07-01 00:00:00"]
DAYS = [dt.date(2024, 1, 31), NAN, None, dt.date(1969, 12, 31)]
PRICES = [Decimal("1.50"), NAN, None, Decimal("-100.125")]


def objects(*values):
    return pd.Series(values, dtype=object)


def of_numpy():
    floats, whole, words = [0.1, None, 150.0, -2.5], [7, None, 0, 120], ["b", None, "", "größe"]
    columns = {
        **{kind: pd.Series(floats, dtype=kind) for kind in ["float32", "float64"]},
        **{f"masked_{it}": pd.Series(floats, dtype=it) for it in ["Float32", "Float64"]},
        **{f"masked_{it}": pd.Series(whole, dtype=it) for it in ["Int8", "UInt16", "Int64"]},
        **{f"text_{kind}": pd.Series(words, dtype=kind) for kind in ["str", "string", "category"]},
        **{f"span_{it}": pd.Series(SPANS, dtype=f"timedelta64[{it}]") for it in UNITS},
        **{f"naive_{it}": pd.Series(MOMENTS, dtype=f"datetime64[{it}]") for it in UNITS},
        **{f"zoned_{it}": pd.Series(MOMENTS, dtype=f"datetime64[{it}, Japan]") for it in UNITS},
        "masked_nan": pd.arrays.FloatingArray(np.array([1, NAN, 2, 3]), np.arange(4) == 2),
        "masked_long": pd.Series([2**53 + 1, None, 0, -1], dtype="Int64"),
        "masked_flag": pd.Series([True, None, False, True], dtype="boolean"),
        "span_fine": pd.to_timedelta([1500, None, -1500, -86_400 * 10**9 - 1]),
        "span_objects": objects(*(it and it.to_pytimedelta() for it in SPANS)),
        "span_category": pd.Series(SPANS).astype("category"),
        "zoned_fine": pd.to_datetime([1500, None, -1500, 0], utc=True),
        "codes": pd.Categorical([10, None, 20, 10]),
        "whole_codes": pd.Categorical([10, 30, 20, 10]),
        "ranks": pd.Categorical(["low", None, "high", "mid"], ["low", "mid", "high"], ordered=True),
        "words": objects("a", NAN, pd.NA, None),
        "flags": objects(True, NAN, None, False),
        "counts": objects(1, NAN, None, 2),
        "reals": objects(1.5, NAN, None, pd.NA),
        "days": objects(*DAYS),
        "clocks": objects(dt.time(1, 2), NAN, None, pd.NaT),
        "prices": objects(*PRICES),
        "blobs": objects(b"a", NAN, None, b""),
        "ids": objects(uuid.UUID(int=1), NAN, None, uuid.UUID(int=2)),
        "all_none": objects(None, None, None, None),
        "all_nan": [NAN] * 4,
        "all_nat": [pd.NaT] * 4,
        "all_text": pd.Series([None] * 4, dtype="str"),
        "list_floats": objects([1.0, NAN, None], NAN, None, []),
        "list_arrays": objects(np.array([1.0, NAN]), NAN, None, np.array([2.0])),
        "list_words": objects(["a", NAN], NAN, None, []),
        "list_spans": objects(SPANS, NAN, None, []),
        "pairs": objects(
            {"x": NAN, "w": "a", "d": SPANS[2]}, NAN, None, {"x": 1.0, "w": NAN, "d": None}
        ),
    }
    return pd.DataFrame(columns, index=range(4))


def of_arrow():
    """One such column makes DuckDB's client read all the frame in another way."""
    frame = of_numpy().filter(
        regex="^(float|masked_[FIUf]|text|span_.?s$|naive|zoned_m|days|prices|list_f)"
    )
    # Through lists, since DuckDB overflows on the number that stands behind a NaT.
    table = pa.table(frame)
    table = pa.table(table.to_pydict(), table.schema.remove_metadata())
    backed = table.to_pandas(types_mapper=pd.ArrowDtype)
    return backed.assign(span_numpy=frame["span_ns"], codes=pd.Categorical([10, None, 20, 10]))


def of_numbers():
    """pandas makes floats of all of such a row."""
    return pd.DataFrame({"n": [1, 2, 3], "float32": np.float32([0.1, NAN, 3]), "x": [NAN, 1, 200]})


def query(frame):
    items = []
    for name in frame:
        items += [name, f"{name} IS NULL AS {name}_null", f"count({name}) OVER () AS {name}_count"]
        if name.startswith("span"):
            items += [f"max({name}) OVER ()::VARCHAR AS {name}_most"]
            items += [f"TIMESTAMP '2024-01-31' + {name} AS {name}_later"]
        if name.startswith(("float", "x")):
            items += [f"{name} > 100 AS {name}_over", f"coalesce({name}, -1) AS {name}_filled"]
        if name == "ranks":
            items += ["max(ranks) OVER () AS top"]
        items += [f"{name}::VARCHAR AS {name}_text"]
    return f"SELECT {', '.join(items)} FROM __THIS__"


def duckdb_rows(sql, zone="UTC", **frames):
    with duckdb.connect() as db:
        db.execute(f"SET TimeZone = '{zone}'")
        for name, frame in frames.items():
            db.register(name, frame)
        relation = db.sql(sql)
        return [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]


def plain(value, in_pandas=False):
    """As DuckDB's client gives it. Only in a pandas frame does NaN pass for NULL."""
    if isinstance(value, dict):
        return {key: plain(it, in_pandas) for key, it in value.items()}
    if isinstance(value, pa.MonthDayNano):
        return dt.timedelta(value.months * 30 + value.days, 0, value.nanoseconds // 1000)
    if isinstance(value, list | np.ndarray):
        return [plain(it, in_pandas) for it in value]
    if isinstance(value, uuid.UUID):
        return str(value)
    return None if in_pandas and pd.isna(value) else value


def assert_same(rows, wanted):
    for row, right in zip(plain(rows), wanted, strict=True):
        assert list(row) == list(right)
        assert not {name: (row[name], it) for name, it in right.items() if row[name] != it}


def records(frame):
    return plain(frame.to_dict("records"), in_pandas=True)


def arrow_rows(table):
    return pa.table(table).to_pylist()


ROWS = {
    "iloc": lambda frame: [frame.iloc[at] for at in range(len(frame))],
    "records": lambda frame: frame.to_dict("records"),
    "itertuples": lambda frame: list(frame.itertuples()),
    "iterrows": lambda frame: [row for _, row in frame.iterrows()],
}
CALLS = {
    "transform": lambda it, frame: records(it.transform(frame)),
    "transform of records": lambda it, frame: arrow_rows(it.transform(frame.to_dict("records"))),
    "infer_arrow": lambda it, frame: arrow_rows(it.infer_arrow(frame)),
    "the module's infer_arrow": lambda it, frame: arrow_rows(it.module_.infer_arrow(frame)),
    "pyarrow": lambda it, frame: arrow_rows(
        it.transform(pa.table(frame).replace_schema_metadata())
    ),
    "polars": lambda it, frame: it.transform(pl.from_arrow(pa.table(frame))).to_dicts(),
}


@pytest.fixture(scope="module", params=[of_numpy, of_arrow, of_numbers])
def fitted(request):
    frame = request.param()
    transform = SpecializedTransform(query(frame), time_zone="UTC").fit(frame)
    assert transform.module_.SHAPE == "map"
    return transform, frame, plain(duckdb_rows(query(frame), __THIS__=frame))


@pytest.mark.parametrize("rows", ROWS)
def test_rows(fitted, rows):
    transform, frame, wanted = fitted
    requests = ROWS[rows](frame)
    assert_same([transform.infer(row) for row in requests], wanted)
    assert_same([transform.module_.infer(row) for row in requests], wanted)
    assert_same(transform.infer_batch(requests), wanted)


@pytest.mark.parametrize("call", [it for it in CALLS if "infer" not in it])
def test_tables_before_it_is_compiled(fitted, call, monkeypatch, tmp_path):
    compiled, frame, wanted = fitted
    hide_cargo(monkeypatch, tmp_path)
    assert_same(CALLS[call](clone(compiled).fit(frame), frame), wanted)


def test_a_large_frame_before_it_is_compiled(fitted):
    compiled, frame, _ = fitted
    large = pd.concat([frame] * 800)
    pd.testing.assert_frame_equal(
        clone(compiled).fit(frame).transform(large), compiled.transform(large), check_exact=True
    )


@pytest.mark.parametrize("call", CALLS)
def test_tables(fitted, call):
    transform, frame, wanted = fitted
    assert_same(CALLS[call](transform, frame), wanted)
    # A row alone, in which a column may have nothing to show its type.
    for at, row in enumerate(wanted):
        assert_same(CALLS[call](transform, frame[at : at + 1]), [row])


def test_saving_changes_nothing(fitted, tmp_path):
    transform, frame, wanted = fitted
    transform.save(tmp_path)
    kept = [SpecializedTransform.load(tmp_path), pickle.loads(pickle.dumps(transform))]
    kept.append(clone(transform).fit(tmp_path / "train.fitted"))
    (tmp_path / "module/query.abi3.so").unlink()
    for served in [*kept, SpecializedTransform.load(tmp_path)]:
        assert_same(served.infer_batch(frame.to_dict("records")), wanted)
        assert "pass Opt::NULL" in served.rust_macro(tmp_path)


def test_the_nan_of_arrow_and_polars_is_missing_too():
    sql = "SELECT x > 100 AS over, list_count(xs) AS n, s.x IS NULL AS lacks FROM __THIS__"
    columns = {"x": [NAN, 200.0], "xs": [[NAN, 1.0], [2.0]], "s": [{"x": NAN}, {"x": 1.0}]}
    frame, table = pd.DataFrame(columns), pa.table(columns)
    transform, wanted = SpecializedTransform(sql).fit(frame), duckdb_rows(sql, __THIS__=frame)
    assert transform.transform(pl.DataFrame(columns)).to_dicts() == wanted
    for x in [table["x"], table["x"].cast(pa.float32()), table["x"].dictionary_encode()]:
        assert transform.transform(table.set_column(0, "x", x)).to_pylist() == wanted

    # Without pandas it is a number.
    transform = SpecializedTransform(sql).fit(table)
    assert transform.infer_batch(table.to_pylist()) == duckdb_rows(sql, __THIS__=table) != wanted
    assert "NaN" not in transform.rust_macro("saved")


@pytest.mark.parametrize("kind", [pd.DataFrame, pa.table])
def test_durations_in_statics_and_labels(kind):
    sql = """SELECT (wait + allowed)::VARCHAR AS total, DATE '2024-01-31' + allowed AS due,
        max(took) OVER ()::VARCHAR AS slowest FROM __THIS__ LEFT JOIN limits USING (id)"""
    spans = pd.Series(SPANS)
    train = kind({"id": range(4), "wait": spans, "took": spans * 2})
    limits = kind({"id": [3, 2, 1, 0], "allowed": spans})
    transform = SpecializedTransform(sql, {"limits": limits}, input="id INT, wait INTERVAL")
    ordered = f"{sql} ORDER BY id"
    wanted = duckdb_rows(ordered, __THIS__=train, limits=limits)
    assert arrow_rows(transform.fit(train).infer_arrow(train)) == wanted
    for waits in [SPANS, spans.to_numpy(), [it and it.to_pytimedelta() for it in SPANS]]:
        requests = [{"id": at, "wait": wait} for at, wait in enumerate(waits)]
        assert transform.infer_batch(requests) == wanted


def test_a_frame_of_ordinary_types_is_stored_as_it_always_was(tmp_path):
    """The fingerprint has the hash of this file."""
    frame, written = of_numbers(), io.BytesIO()
    pq.write_table(pa.table(frame).replace_schema_metadata(), written, store_schema=False)
    (tmp_path / "rows.parquet").write_bytes(written.getvalue())
    transform = SpecializedTransform(query(frame), time_zone="UTC")
    fingerprints = [
        transform.fit(rows).rust_macro("saved").split("fingerprint")[1]
        for rows in [frame, tmp_path / "rows.parquet"]
    ]
    assert fingerprints[0] == fingerprints[1]


def test_the_time_zone(tmp_path, monkeypatch):
    sql, frame = "SELECT hour(zoned_us) AS h FROM __THIS__", of_numpy()[["zoned_us"]]
    transform = SpecializedTransform(sql, time_zone="America/New_York").fit(frame)
    transform.save(tmp_path)
    (tmp_path / "module/query.abi3.so").unlink()
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    served = SpecializedTransform.load(tmp_path)
    wanted = duckdb_rows(sql, "America/New_York", __THIS__=frame)
    assert served.infer_batch(frame.itertuples()) == wanted == records(transform.transform(frame))
    assert served.time_zone == "America/New_York"
    assert '    time_zone = "America/New_York",\n' in served.rust_macro(tmp_path)
