"""Stands in for a module that has not been compiled, as far as `transform` needs one."""

import json
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from . import _errors
from ._compiler import Finding


class Uncompiled:
    """`described` is what `specgen describe` printed, and `transform` runs that command."""

    def __init__(self, described: bytes, transform: Callable[[memoryview], bytes]) -> None:
        signature = json.loads(described)
        self.INPUT_COLUMNS: tuple[str, ...] = tuple(signature["inputs"])
        self.COLUMNS: tuple[str, ...] = tuple(signature["columns"])
        self.SHAPE: str = signature["shape"]
        self.FINGERPRINT: str = signature["fingerprint"]
        self._transform = transform

    def infer_arrow(self, table: pa.Table) -> pa.Table:
        try:
            return pa.ipc.open_stream(self._transform(self._requests(table))).read_all()
        except Finding as finding:
            raise _error(json.loads(finding.printed)) from None

    def _requests(self, table: pa.Table) -> memoryview:
        names = {name.lower() for name in self.INPUT_COLUMNS}
        table = table.select(
            [at for at, it in enumerate(table.column_names) if it.lower() in names]
        )
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return memoryview(sink.getvalue())


def _error(mistake: dict[str, Any]) -> _errors.Error:
    error = _errors.BY_NAME[mistake["class"]](mistake["message"])
    error.row, error.column = mistake["row"], mistake["column"]
    return error
