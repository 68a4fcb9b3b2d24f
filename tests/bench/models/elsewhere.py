"""Times queries in DuckDB, SQLite and Node beside what each could do otherwise.

It needs what `main.py` does, npm, the wasm target of Rust, and the system's own Python for SQLite.
"""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import lightgbm
import onnxmltools  # type: ignore[import-untyped]
import peers
from main import CACHE, ROUNDS, WORKLOADS, compiled, options, timed
from onnxmltools.convert.common.data_types import FloatTensorType  # type: ignore[import-untyped]

FOREST = WORKLOADS / "delay_lightgbm"
IN_SQLITE = """
import json, sqlite3, time
db, rows = sqlite3.connect(":memory:"), json.load(open("requests.json"))
db.enable_load_extension(True)
db.load_extension("./q")
db.execute(f"CREATE TABLE t ({', '.join(rows[0])})")
db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(rows[0]))})", [[*it.values()] for it in rows])
call = f"q({', '.join(f't.{name}' for name in rows[0])}) f"
outputs = [it[0] for it in db.execute(f"SELECT f.* FROM t, {call} LIMIT 0").description]
def once():
    start = time.thread_time_ns()
    db.execute(f"SELECT {', '.join(f'max(f.{it})' for it in outputs)} FROM t, {call}").fetchall()
    return (time.thread_time_ns() - start) / len(rows)
print(min(once() for _ in range(30)))
"""


def build(folder: Path, target: str, scratch: Path) -> None:
    command = [
        "specgen",
        "build",
        *options(folder),
        "--name=q",
        f"--target={target}",
        f"-o={scratch}",
    ]
    subprocess.check_output(command)


def race(host: str, engines: dict[str, Callable[[], float]]) -> None:
    """The engines take turns, and the first is ours."""
    rounds = [[engine() for engine in engines.values()] for _ in range(ROUNDS)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    for name, figure in list(zip(engines, best, strict=True))[1:]:
        print(f"| {host} | {best[0]:,.0f} | {name} | {figure / best[0]:.2f} |", flush=True)


def in_duckdb(scratch: Path) -> None:
    folder, copies = WORKLOADS / "flights", 256
    build(folder, "duckdb", scratch)
    db = duckdb.connect(config={"threads": 1, "allow_unsigned_extensions": True})
    db.execute(f"LOAD '{scratch}/q.duckdb_extension'")
    for path in folder.glob("statics/*.parquet"):
        db.read_parquet(str(path)).create(path.stem)
    requests = db.read_parquet(str(folder / "requests.parquet"))
    db.execute(
        f"CREATE TABLE __THIS__ AS SELECT r.* FROM range({copies}), '{folder}/requests.parquet' r"
    )
    count = copies * len(requests.fetchall())

    def engine(sql: str) -> Callable[[], float]:
        def run() -> float:
            start = time.process_time_ns()
            db.execute(f"EXPLAIN ANALYZE {sql}").fetchall()
            return (time.process_time_ns() - start) / count

        return run

    ours = engine(f"SELECT unnest(q({', '.join(requests.columns)})) FROM __THIS__")
    theirs = engine((folder / "query.sql").read_text())
    race("DuckDB, `flights`", {"specgen": ours, "The same SQL": theirs})


def write_requests(scratch: Path) -> None:
    requests = duckdb.read_parquet(str(FOREST / "requests.parquet"))
    rows = [dict(zip(requests.columns, it, strict=True)) for it in requests.fetchall()]
    (scratch / "requests.json").write_text(json.dumps(rows))


def printed(scratch: Path, *command: str) -> Callable[[], float]:
    return lambda: float(subprocess.check_output(command, cwd=scratch))


def in_sqlite(scratch: Path) -> None:
    build(FOREST, "sqlite", scratch)
    write_requests(scratch)
    library = timed(peers.lightgbm_peer(peers.task(FOREST, CACHE)))
    ours = printed(scratch, "/usr/bin/python3", "-c", IN_SQLITE)
    engines = {
        "specgen": ours,
        "LightGBM's call for one row, from C": lambda: library()[0],
    }
    race("SQLite, `delay_lightgbm`", engines)


def in_node(scratch: Path) -> None:
    build(FOREST, "wasm", scratch)
    write_requests(scratch)
    x, booster = peers.features(FOREST), lightgbm.Booster(model_file=FOREST / "models/delay.txt")
    types = [("x", FloatTensorType([None, x.shape[1]]))]
    graph = onnxmltools.convert_lightgbm(booster, initial_types=types, zipmap=False)
    (scratch / "model.onnx").write_bytes(graph.SerializeToString())
    x.astype("float32").tofile(scratch / "features.bin")
    subprocess.check_output(["npm", "install", "--no-audit", "onnxruntime-web"], cwd=scratch)
    shutil.copy(Path(__file__).with_name("in_node.mjs"), scratch)
    native = compiled(FOREST, "avx2")
    engines = {
        "specgen": printed(scratch, "node", "in_node.mjs", "specgen"),
        "Native `run_one`, with AVX2": lambda: native()[0],
        "onnxruntime-web, the model alone": printed(scratch, "node", "in_node.mjs", "onnx"),
    }
    race("Node, `delay_lightgbm`", engines)


if __name__ == "__main__":
    CACHE.mkdir(parents=True, exist_ok=True)
    print("| Host | specgen, ns | Beside | Times as long |\n|---|--:|---|--:|")
    for part in (in_duckdb, in_sqlite, in_node):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
