"""Times models inside queries beside other engines. `docs/models.md` gives the method.

It needs `specgen` on the PATH, gcc, Python 3.11 and the packages of `requirements.txt`.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import catboost  # type: ignore[import-untyped]
import duckdb
import lightgbm
import numpy as np
import peers
import synthetic
from peers import BATCH, Array, Peer

ROOT = Path(__file__).resolve().parents[3]
WORKLOADS = ROOT / "tests/data/workloads"
CACHE = ROOT / "target/tmp/peers"
LEVELS = {"avx512": "AVX-512", "avx2": "AVX2", "portable": "portable"}
ROUNDS = 3
PASSES = 5

Engine = Callable[[], tuple[float, float]]
"""Gives the nanoseconds a row, in calls of one row and in calls of `BATCH`."""


def options(folder: Path, **changed: Path) -> list[str]:
    """The query of a workload and its options, with some of them changed."""
    paths = {name: folder / name for name in ("statics", "models") if (folder / name).exists()}
    paths |= {"query": folder / "query.sql"} | changed
    query, columns = paths.pop("query"), (folder / "input.txt").read_text()
    return [str(query), f"--input={columns}", *(f"--{key}={it}" for key, it in paths.items())]


def compiled(folder: Path, level: str = "", **changed: Path) -> Engine:
    command = ["specgen", "bench", *options(folder, **changed), "--backend=compiled", "--json"]
    command.append(f"--rows={folder / 'requests.parquet'}")

    def run() -> tuple[float, float]:
        printed = subprocess.check_output(command, env=os.environ | {"SPECGEN_SIMD": level})
        by_size = {it["n"]: it["ns_per_row"] for it in json.loads(printed)["results"]}
        return by_size[1], by_size[BATCH]

    return run


def on_each_level(folder: Path) -> dict[str, Engine]:
    """A level that the processor lacks gives the figures of its fastest."""
    return {f"**specgen**, {name}": compiled(folder, level) for level, name in LEVELS.items()}


def timed(peer: Peer) -> Engine:
    def once(run: Callable[[], Array]) -> float:
        start = time.thread_time_ns()
        rows = len(run())
        return (time.thread_time_ns() - start) / rows

    def best(run: Callable[[], Array]) -> float:
        return min(once(run) for _ in range(PASSES))

    return lambda: (best(peer.single), best(peer.batched))


def race(workload: str, ours: dict[str, Engine], theirs: dict[str, Engine]) -> list[str]:
    """The engines take turns. Each of ours is compared with the fastest of theirs."""
    engines = ours | theirs
    best = np.min([[engine() for engine in engines.values()] for _ in range(ROUNDS)], axis=0)
    to_beat = best[len(ours) :].min(axis=0)
    rows = []
    for name, figures in zip(engines, best, strict=True):
        ratios = [f"{it:.1f}" if name in ours else "" for it in to_beat / figures]
        cells = [f"`{workload}`", name, *(f"{it:,.0f}" for it in figures), *ratios]
        rows.append(f"| {' | '.join(cells)} |")
    return rows


def forest(workload: str) -> list[str]:
    folder = WORKLOADS / workload
    theirs = {name: timed(peer) for name, peer in peers.load(folder, CACHE).items()}
    return race(workload, on_each_level(folder), theirs)


def mlp_onnx(_: Path) -> list[str]:
    folder = WORKLOADS / "mlp_onnx"
    session = peers.session((folder / "models/digits.onnx").read_bytes())
    pixels = duckdb.read_parquet(str(folder / "requests.parquet")).select("pixels").fetchall()
    x, name = np.array(pixels, np.float32)[:, 0], session.get_inputs()[0].name

    def calls(size: int) -> Callable[[], Array]:
        feeds = [{name: x[at : at + size]} for at in range(0, len(x), size)]
        return lambda: np.concatenate([session.run(["probabilities"], it)[0] for it in feeds])

    theirs = {"ONNX Runtime": timed(Peer(calls(1), calls(BATCH)))}
    return race("mlp_onnx", on_each_level(folder), theirs)


def symmetric(scratch: Path) -> list[str]:
    """CatBoost's wheel does not export its evaluator. The time of that is taken as a call's with
    its rows already in a pool, less that of the same call with one tree, which flatters it."""
    folder = WORKLOADS / "delay_lightgbm"
    x = peers.features(folder)
    labels = lightgbm.Booster(model_file=folder / "models/delay.txt").predict(x)
    model = catboost.CatBoostClassifier(1000, verbose=False, allow_writing_files=False)
    model.fit(x, labels > np.median(labels)).save_model(str(scratch / "delay.cbm"))

    stump = model.copy()
    stump.shrink(1)

    def calls(model: catboost.CatBoostClassifier, size: int) -> Callable[[], Array]:
        pools = [catboost.Pool(x[at : at + size]) for at in range(0, len(x), size)]
        return lambda: np.concatenate([model.predict_proba(it, thread_count=1) for it in pools])

    whole, call = (timed(Peer(calls(it, 1), calls(it, BATCH))) for it in (model, stump))

    def trees() -> tuple[float, float]:
        least = [np.min([engine() for _ in range(ROUNDS)], axis=0) for engine in (whole, call)]
        one, batch = least[0] - least[1]
        return one, batch

    ours = {"**specgen**": compiled(folder, models=scratch / "delay.cbm")}
    return race("delay_catboost", ours, {"CatBoost": whole, "CatBoost, its trees alone": trees})


def reasons(scratch: Path) -> list[str]:
    folder, query = WORKLOADS / "delay_lightgbm", scratch / "query.sql"
    query.write_text((folder / "query.sql").read_text().replace("predict(", "predict_contrib("))
    booster, x = lightgbm.Booster(model_file=folder / "models/delay.txt"), peers.features(folder)

    def calls(size: int) -> Callable[[], Array]:
        chunks = [x[at : at + size] for at in range(0, BATCH, size)]
        explain = partial(booster.predict, pred_contrib=True, num_threads=1)
        return lambda: np.concatenate([explain(it) for it in chunks])

    ours = {"**specgen**, `predict_contrib`": compiled(folder, query=query)}
    theirs = {"LightGBM, `pred_contrib`": timed(Peer(calls(1), calls(BATCH)))}
    return race("delay_lightgbm", ours, theirs)


def orbital_gbt(scratch: Path) -> list[str]:
    folder = WORKLOADS / "orbital_gbt"
    query, model = scratch / "query.sql", scratch / "twin.txt"
    synthetic.twin(folder, query, model)
    theirs = {"specgen, through `predict`": compiled(folder, query=query, models=model)}
    return race("orbital_gbt", {"**specgen**, as SQL": compiled(folder)}, theirs)


def matvec(scratch: Path) -> list[str]:
    folder, statics = WORKLOADS / "matvec", scratch / "weights.parquet"
    # Two rows for one cell rule the kernel out.
    weights = duckdb.read_parquet(str(folder / "statics/weights.parquet"))
    weights.union(weights.limit(1)).write_parquet(str(statics))
    theirs = {"specgen, general join": compiled(folder, statics=statics)}
    return race("matvec", {"**specgen**, dense kernel": compiled(folder)}, theirs)


def build(scratch: Path) -> list[str]:
    """From the model's file to a program that has answered a request."""
    trees, leaves, features = 5000, 255, 28
    query, model, rows = scratch / "query.sql", scratch / "large.txt", scratch / "rows.csv"
    synthetic.forest(model, trees, leaves, features)
    names = ",".join(f"x{at}" for at in range(features))
    rows.write_text(f"{names}\n{','.join(['0.5'] * features)}\n")

    def seconds(sql: str) -> float:
        query.write_text(f"SELECT {sql} FROM __THIS__")
        command = ["specgen", "run", str(query), f"--rows={rows}"]
        command += [f"--models={model}"] if "predict" in sql else []
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.check_output(command, env=os.environ | {"SPECGEN_CACHE_DIR": str(scratch)})
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])

    # The first build also compiles the runtime.
    seconds("x0")
    ours = seconds(f"predict('large', {names})")
    theirs = peers.lleaves_seconds(WORKLOADS / "delay_lightgbm/models/delay.txt")
    return [
        "",
        "| Engine | Forest | CPU seconds to build |",
        "|---|---|--:|",
        f"| **specgen** and rustc | {trees:,} trees of {leaves} leaves | {ours:.1f} |",
        f"| lleaves | 300 trees of 31 leaves | {theirs:.1f} |",
    ]


PARTS: dict[str, Callable[[Path], list[str]]] = {
    "delay_lightgbm": lambda _: forest("delay_lightgbm"),
    "delay_xgboost": lambda _: forest("delay_xgboost"),
    "symmetric": symmetric,
    "reasons": reasons,
    "mlp_onnx": mlp_onnx,
    "orbital_gbt": orbital_gbt,
    "matvec": matvec,
    "build": build,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="by default, all")
    asked = parser.parse_args().part or PARTS
    CACHE.mkdir(parents=True, exist_ok=True)
    print("| Workload | Engine | n = 1 | n = 1024 | Speed-up, n = 1 | n = 1024 |")
    print("|---|---|--:|--:|--:|--:|")
    for part in (part for name, part in PARTS.items() if name in asked):
        with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
            rows = part(Path(scratch))
        print("\n".join(rows), flush=True)


if __name__ == "__main__":
    main()
