"""Builds queries with the `specgen` on the PATH, and compares answers."""

import importlib.util
import json
import math
import os
import subprocess
from pathlib import Path

import pyarrow.parquet as pq

from specgen import SpecializedTransform

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "tests/data/workloads"

# The columns that the workloads' README does not hold to the bit.
TOLERANCES = {
    "penguins_fit": dict.fromkeys(["mass_z", "bill_length_z", "bill_shape_residual"], 1e-12),
    "flights_stream": dict.fromkeys(
        ["plane_delay_10", "airport_delay_1h", "delay_z_24h", "route_delay_7d", "carrier_drift"],
        1e-9,
    ),
    "delay_xgboost": {"outcome_proba": 1e-6},
    "mlp_onnx": {"proba": 2e-6},
    "search_rank": {"choice_probability": 1e-12},
    "matvec": {"activation": 1e-12},
}


def run(*command, **settings):
    """Gives what the command prints, which must succeed."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False, **settings)
    assert done.returncode == 0, f"{words}\n{done.stdout[-2000:]}{done.stderr[-6000:]}"
    return done.stdout


def hide_cargo(monkeypatch, folder):
    """Also what it has built."""
    monkeypatch.setenv("CARGO", "no-such-program")
    monkeypatch.setenv("SPECGEN_CACHE_DIR", str(folder / "empty"))


def workload_options(name):
    """Those that are not paths."""
    folder = WORKLOADS / name
    flags = (
        (folder / "options.txt").read_text().split() if (folder / "options.txt").exists() else []
    )
    names = [flag.removeprefix("--").replace("-", "_") for flag in flags[::2]]
    return {"input": (folder / "input.txt").read_text()} | dict(
        zip(names, flags[1::2], strict=True)
    )


def workload_arguments(name):
    folder = WORKLOADS / name
    paths = {"statics": "statics", "models": "models", "fit": "train.parquet"}
    options = [
        f"--{key}={folder / path}" for key, path in paths.items() if (folder / path).exists()
    ]
    options += [
        f"--{key.replace('_', '-')}={value}" for key, value in workload_options(name).items()
    ]
    return [folder / "query.sql", *options]


def fit_workload(name, **options):
    folder = WORKLOADS / name
    statics, models, train = (
        it if (it := folder / part).exists() else None
        for part in ["statics", "models", "train.parquet"]
    )
    options |= workload_options(name)
    return SpecializedTransform(folder / "query.sql", statics, models, **options).fit(train)


def build_workload(name, target, folder):
    run(
        "specgen",
        "build",
        *workload_arguments(name),
        "--name",
        name,
        "--target",
        target,
        "-o",
        folder,
    )


def build(folder, name, sql, columns, target, *options):
    (folder / f"{name}.sql").write_text(sql)
    run(
        "specgen",
        "build",
        f"{name}.sql",
        "--input",
        columns,
        "--target",
        target,
        *options,
        "-o",
        ".",
        cwd=folder,
    )


def macro_arguments(macro):
    """The options of what `rust_macro` gave, as the command takes them."""
    pairs = (line.strip().removesuffix(",").split(" = ", 1) for line in macro.splitlines()[1:-1])
    options = {key.replace("_", "-"): json.loads(text) for key, text in pairs}
    file = options.pop("file")
    lists = {key: it if isinstance(it, list) else [it] for key, it in options.items()}
    return [file, *(f"--{key}={it}" for key, values in lists.items() for it in values)]


def load(folder, name):
    spec = importlib.machinery.PathFinder.find_spec(name, [str(folder)])
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def assert_stubs_are_true(folder, name):
    # The rows are `dict` itself at run time.
    allowed = folder / "allowed.txt"
    allowed.write_text(rf"{name}\.Row(In|Out).*")
    paths = os.environ | {"PYTHONPATH": str(folder), "MYPYPATH": str(folder)}
    run("stubtest", name, "--allowlist", allowed, env=paths, cwd=folder)


def requests(name):
    return pq.read_table(WORKLOADS / name / "requests.parquet")


def expected(name):
    return pq.read_table(WORKLOADS / name / "expected.parquet")


def is_close(actual, wanted, tolerance):
    if isinstance(wanted, list):
        return all(is_close(*pair, tolerance) for pair in zip(actual, wanted, strict=True))
    if tolerance and isinstance(wanted, float):
        return math.isclose(actual, wanted, rel_tol=tolerance, abs_tol=tolerance)
    # This tells 1 from 1.0 and True, 0.0 from -0.0, and the scales of decimals apart.
    return repr(actual) == repr(wanted)


def assert_answer(name, rows):
    """`rows` are the dicts that a workload gave for its requests."""
    tolerances = TOLERANCES.get(name, {})
    for row, wanted in zip(rows, expected(name).to_pylist(), strict=True):
        assert list(row) == list(wanted)
        for column, value in wanted.items():
            assert is_close(row[column], value, tolerances.get(column)), (column, row, wanted)
