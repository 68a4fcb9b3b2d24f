"""Changes to Arrow's columns, for the types in which pandas, Parquet and DuckDB differ."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_NANOS_IN = {"day": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 1000, "ns": 1}


def _is_list(kind: pa.DataType) -> bool:
    return type(kind) in (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def change_leaves(array: Any, change: Callable[[pa.Array], pa.Array]) -> Any:
    """Changes the values in lists and structs too. If none changes, it gives `array` itself."""
    if isinstance(array, pa.ChunkedArray):
        chunks = array.chunks or [pa.nulls(0, array.type)]
        changed = [change_leaves(chunk, change) for chunk in chunks]
        if _are_same(changed, chunks):
            return array
        # A list that changed is a large one.
        kind = next(new.type for new, old in zip(changed, chunks, strict=True) if new is not old)
        return pa.chunked_array([chunk.cast(kind) for chunk in changed])
    if pa.types.is_struct(array.type):
        fields = array.flatten()
        changed = [change_leaves(field, change) for field in fields]
        if _are_same(changed, fields):
            return array
        names = [field.name for field in array.type]
        return pa.StructArray.from_arrays(changed, names, mask=array.is_null())
    if _is_list(array.type):
        elements = array.flatten()
        if (values := change_leaves(elements, change)) is elements:
            return array
        ends = np.cumsum(pc.list_value_length(array).fill_null(0).to_numpy(), dtype=np.int64)
        return pa.LargeListArray.from_arrays(np.append(0, ends), values, mask=array.is_null())
    return change(array)


def _are_same(ones: list[Any], others: list[Any]) -> bool:
    return all(one is other for one, other in zip(ones, others, strict=True))


def as_in_pandas(array: pa.Array) -> pa.Array:
    """NaN is NULL even where the column has another mark for that, and a time with a zone has no
    nanoseconds."""
    kind = array.type
    if kind in (pa.float32(), pa.float64()) and pc.any(pc.is_nan(array)).as_py():
        return pc.if_else(pc.is_nan(array), pa.scalar(None, kind), array)
    if pa.types.is_timestamp(kind) and kind.tz and kind.unit == "ns":
        return array.cast(pa.timestamp("us", kind.tz), safe=False)
    return array


def store_categories(column: pa.ChunkedArray, dtype: Any) -> tuple[pa.ChunkedArray, list[str]]:
    """With the labels of its ENUM, if text would not do: text takes a new label too, but has
    only the order of the alphabet."""
    kind = column.type.value_type
    if pa.types.is_integer(kind) and column.null_count:
        # DuckDB's client takes them as NumPy does.
        return column.cast(kind).cast(pa.float64(), safe=False), []
    if pa.types.is_temporal(kind):
        return change_leaves(column.cast(kind), as_in_pandas), []
    labels = list(dtype.categories)
    is_text = all(isinstance(label, str) for label in labels)
    return column, labels if dtype.ordered and is_text and labels != sorted(labels) else []


def durations_note(kind: pa.DataType, split: str) -> Any:
    """A column's entry in the note of its file. It is empty if the column holds no duration."""
    if pa.types.is_struct(kind):
        return {it.name: entry for it in kind if (entry := durations_note(it.type, split))}
    if _is_list(kind):
        return durations_note(kind.value_type, split)
    return split if pa.types.is_duration(kind) else None


def store_durations(column: pa.ChunkedArray, split: str) -> pa.ChunkedArray:
    """As the text of intervals whose largest unit is `split`. The runtime's `Split` does the same
    to a request."""

    def text(array: pa.Array) -> pa.Array:
        if not pa.types.is_duration(array.type):
            return array
        ticks, tick = array.cast(pa.int64()).fill_null(0).to_numpy(), _NANOS_IN[array.type.unit]
        in_day = _NANOS_IN["day"] // tick
        remainder = {"Months": np.fmod, "Days": np.mod}.get(split)
        rest = remainder(ticks, in_day) if remainder else ticks
        days = ticks // in_day - rest // in_day
        months = np.sign(days) * (abs(days) // 30) * (split == "Months")
        micros = pc.divide(rest, 1000) if tick == 1 else pc.multiply_checked(rest, tick // 1000)
        parts = [pc.cast(it, pa.string()) for it in (months, days - 30 * months, micros)]
        words = [parts[0], "months", parts[1], "days", parts[2], "microseconds"]
        return pc.if_else(array.is_valid(), pc.binary_join_element_wise(*words, " "), None)

    return change_leaves(column, text)


def as_duration(array: pa.Array) -> pa.Array:
    """A month is 30 days, as it is in `infer`."""
    if array.type != pa.month_day_nano_interval():
        return array
    layout = np.dtype([("months", "i4"), ("days", "i4"), ("nanos", "i8")])
    parts = np.frombuffer(array.buffers()[1] or b"", layout, len(array), array.offset * 16)
    is_null = array.is_null().to_numpy(zero_copy_only=False)
    days = pa.array(parts["months"].astype(np.int64) * 30 + parts["days"], mask=is_null)
    whole = pc.multiply_checked(days, _NANOS_IN["day"] // 1000)
    return pc.add_checked(whole, parts["nanos"] // 1000).cast(pa.duration("us"))
