"""Calls a query's module from wasmtime, as a Go or Java host would: JSON in, JSON out.

echo '{"row_id": 1, "species": "Adelie", "body_mass_g": 4000}' | python host.py zscore.wasm
"""

import struct
import sys
from typing import Any

import wasmtime

store = wasmtime.Store()
module = wasmtime.Module.from_file(store.engine, sys.argv[1])
exports: Any = wasmtime.Instance(store, module, []).exports(store)
memory = exports["memory"]


def call(name: str, *arguments: int) -> Any:
    return exports[f"specgen_{name}"](store, *arguments)


def read(start: int, length: int) -> bytes:
    return bytes(memory.read(store, start, start + length))


def ended_text(start: int) -> str:
    return read(start, 1024).partition(b"\0")[0].decode()


arena, result, answer = call("arena_new", 0), call("alloc", 20), call("alloc", 8)
for line in sys.stdin.buffer:
    request = call("alloc", len(line))
    memory.write(store, line, request)
    call("run_json", result, request, len(line), answer, arena)
    call("free", request, len(line))
    status, _count, _request, column, cause = struct.unpack("<5I", read(result, 20))
    if status != 0:
        sys.exit(f"{ended_text(column)}: {ended_text(cause)}")
    print(read(*struct.unpack("<2I", read(answer, 8))).decode())
