"""Between the caller's kind of frame and Arrow."""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from . import _columns

# The compiler reads the types that Parquet lacks from this key of a file's metadata.
_NOTE = "specgen.types"


def is_frame_of(library: str, frame: Any) -> bool:
    """A library that was never imported made no frame, and need not be installed."""
    return library in sys.modules and isinstance(frame, sys.modules[library].DataFrame)


def _with_index(frame: Any) -> Any:
    """A named index is a column, as after `groupby`."""
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(levels) if levels else frame


def _from_list(values: list[Any]) -> pa.Array:
    pandas = sys.modules.get("pandas")
    if pandas and {pandas.Timestamp, pandas.Timedelta} & set(map(type, values)):
        # One by one they would lose their nanoseconds.
        return pa.array(pandas.Series(values))
    try:
        return pa.array(values)
    except (pa.ArrowException, TypeError, ValueError):
        # Among values that are no floats, a NaN is a missing one.
        return pa.array(values, from_pandas=True)


def to_arrow(frame: Any, wanted: Iterable[str] | None = None) -> pa.Table:
    """Columns that are not `wanted` may be left out."""
    if is_frame_of("pandas", frame):
        frame = _with_index(frame)
        if wanted is not None:
            names = {name.lower() for name in wanted}
            # A table with no columns would lose the count of rows.
            kept = [str(name).lower() in names for name in frame.columns]
            frame = frame.loc[:, kept] if any(kept) else frame
        return pa.Table.from_pandas(frame, preserve_index=False)
    if isinstance(frame, list) and frame and isinstance(frame[0], Mapping):
        keys = dict.fromkeys(key for row in frame for key in row)
        if not keys:
            return pa.Table.from_struct_array(pa.array(frame))
        frame = {key: [row.get(key) for row in frame] for key in keys}
    if isinstance(frame, dict):
        lists = {key: _from_list(it) for key, it in frame.items() if isinstance(it, list)}
        return pa.table(frame | lists)
    if any(hasattr(frame, export) for export in ("__arrow_c_stream__", "__arrow_c_array__")):
        return pa.table(frame)
    raise TypeError(
        f"expected a frame with named columns, not {type(frame).__name__}; in a pipeline, "
        'call set_output(transform="pandas") on the steps before this one'
    )


def from_arrow(rows: Any, like: Any, keeps_rows: bool) -> Any:
    """`keeps_rows` says that each row is that of the request at its position."""
    table = pa.table(rows)
    if not (is_frame_of("pandas", like) or is_frame_of("polars", like)):
        return table
    # Neither has a type for intervals.
    columns = [_columns.change_leaves(it, _columns.as_duration) for it in table.columns]
    table = pa.table(columns, table.column_names)
    if is_frame_of("polars", like):
        return sys.modules["polars"].DataFrame(table)
    frame = table.to_pandas()
    for name, column in zip(table.column_names, columns, strict=True):
        if _is_too_long_for_floats(column):
            dtype = "Int64" if pa.types.is_signed_integer(column.type) else "UInt64"
            frame[name] = sys.modules["pandas"].array(column.to_pylist(), dtype)
    return frame.set_axis(like.index) if keeps_rows else frame


def _is_too_long_for_floats(column: pa.ChunkedArray) -> bool:
    """pandas makes floats of integers among which one is missing."""
    if not (pa.types.is_integer(column.type) and column.null_count):
        return False
    return any(abs(end or 0) > 2**53 for end in pc.min_max(column).as_py().values())


def to_parquet(frame: Any) -> bytes:
    """A file in which the compiler finds what DuckDB's own client finds in the frame."""
    # Without pandas' notes, so that the same values give the same fingerprint.
    table = to_arrow(frame).replace_schema_metadata()
    note: dict[str, Any] = {}
    is_pandas = is_frame_of("pandas", frame)
    dtypes = list(_with_index(frame).dtypes) if is_pandas else []
    # The client reads all of a frame as Arrow if one column is.
    is_numpy = is_pandas and not any(hasattr(it, "pyarrow_dtype") for it in dtypes)
    for at, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        stored = _columns.change_leaves(column, _columns.as_in_pandas) if is_pandas else column
        if is_numpy and dtypes[at] == "category":
            stored, labels = _columns.store_categories(stored, dtypes[at])
            note |= {name: labels} if labels else {}
        is_objects = dtypes[at] == "object" if is_numpy else isinstance(frame, list | dict)
        split = "Days" if is_objects else "Months" if is_numpy else "Hours"
        if entry := _columns.durations_note(stored.type, split):
            stored, note[name] = _columns.store_durations(stored, split), entry
        table = table if stored is column else table.set_column(at, name, stored)
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, table.schema, store_schema=False) as writer:
        writer.write_table(table)
        if note:
            writer.add_key_value_metadata({_NOTE: json.dumps(note)})
    return bytes(sink.getvalue())
