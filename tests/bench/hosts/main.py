"""Times `flights` from Python, beside plain Python and Rust. It needs `specgen` and pyarrow."""

import importlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from by_hand import Flights

FLIGHTS = Path(__file__).resolve().parents[3] / "tests/data/workloads/flights"
BATCH = 1024
ROUNDS = 3
SECONDS = 0.5


def specgen(command: str, *arguments: str) -> bytes:
    options = [f"--statics={FLIGHTS / 'statics'}", f"--input={(FLIGHTS / 'input.txt').read_text()}"]
    return subprocess.check_output(
        ["specgen", command, FLIGHTS / "query.sql", *options, *arguments]
    )


def rust() -> float:
    rows = f"--rows={FLIGHTS / 'requests.parquet'}"
    results = json.loads(specgen("bench", rows, "--backend=compiled", "--json"))["results"]
    return float(next(it["ns_per_row"] for it in results if it["n"] == BATCH))


def best_pass(call: Callable[[Any], object], arguments: Sequence[Any]) -> int:
    """In nanoseconds. Each result is freed within the time."""
    times, end = [], time.monotonic() + SECONDS
    while time.monotonic() < end:
        start = time.perf_counter_ns()
        for argument in arguments:
            call(argument)
        times.append(time.perf_counter_ns() - start)
    return min(times)


def main(folder: str) -> None:
    specgen("build", "--target=python", "--name=flights", f"--out={folder}")
    sys.path.insert(0, folder)
    flights, by_hand = importlib.import_module("flights"), Flights(FLIGHTS / "statics")
    table = pq.read_table(FLIGHTS / "requests.parquet")
    rows, batches = table.to_pylist(), table.to_batches(BATCH)
    lists = [batch.to_pylist() for batch in batches]
    expected = pq.read_table(FLIGHTS / "expected.parquet").to_pylist()
    if not by_hand.infer_batch(rows) == flights.infer_batch(rows) == expected:
        sys.exit("a contender gives a wrong answer")

    def passes(call: Callable[[Any], object], arguments: Sequence[Any]) -> Callable[[], float]:
        return lambda: best_pass(call, arguments) / len(rows)

    contenders = {
        "Plain Python with dicts": passes(by_hand.infer_batch, lists),
        "`infer`, one request a call": passes(flights.infer, rows),
        "`infer_batch`": passes(flights.infer_batch, lists),
        "`infer_arrow`": passes(flights.infer_arrow, batches),
        "`infer_arrow`, 4,096 requests a call": passes(flights.infer_arrow, table.to_batches()),
        "`infer_arrow`, then `pyarrow.table`": passes(
            lambda it: pa.table(flights.infer_arrow(it)), batches
        ),
        "Rust's `run`": rust,
    }
    rounds = [[measure() for measure in contenders.values()] for _ in range(ROUNDS)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    print("| Contender | ns a request | Times faster than plain Python | Times Rust's time |")
    print("|---|--:|--:|--:|")
    for name, ns in list(zip(contenders, best, strict=True))[:-1]:
        print(f"| {name} | {ns:,.0f} | {best[0] / ns:.1f} | {ns / best[-1]:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
