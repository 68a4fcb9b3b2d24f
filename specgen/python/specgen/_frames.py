"""Between the caller's kind of frame and Arrow."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq


def _is_frame_of(library: str, frame: Any) -> bool:
    """A library that was never imported made no frame, and need not be installed."""
    return library in sys.modules and isinstance(frame, sys.modules[library].DataFrame)


def to_arrow(frame: Any, wanted: Iterable[str] | None = None) -> pa.Table:
    """Columns that are not `wanted` may be left out."""
    if _is_frame_of("pandas", frame):
        # A named index is a column, as after `groupby`.
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        frame = frame.reset_index(levels) if levels else frame
        if wanted is not None:
            names = {name.lower() for name in wanted}
            # A table with no columns would lose the count of rows.
            kept = [str(name).lower() in names for name in frame.columns]
            frame = frame.loc[:, kept] if any(kept) else frame
        return pa.Table.from_pandas(frame, preserve_index=False)
    if isinstance(frame, list) and frame and isinstance(frame[0], Mapping):
        return pa.Table.from_struct_array(pa.array(frame))
    exports = ("__arrow_c_stream__", "__arrow_c_array__")
    if isinstance(frame, dict) or any(hasattr(frame, export) for export in exports):
        return pa.table(frame)
    raise TypeError(
        f"expected a frame with named columns, not {type(frame).__name__}; in a pipeline, "
        'call set_output(transform="pandas") on the steps before this one'
    )


def from_arrow(rows: Any, like: Any, keeps_rows: bool) -> Any:
    """`keeps_rows` says that each row is that of the request at its position."""
    if _is_frame_of("polars", like):
        return sys.modules["polars"].DataFrame(rows)
    table = pa.table(rows)
    if not _is_frame_of("pandas", like):
        return table
    frame = table.to_pandas()
    return frame.set_axis(like.index) if keeps_rows else frame


def to_parquet(frame: Any) -> bytes:
    # Without pandas' notes, so that the same values give the same fingerprint.
    table = to_arrow(frame).replace_schema_metadata()
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, store_schema=False)
    return bytes(sink.getvalue())
