"""Other engines for a workload's largest forest, on one thread, with its features ready.

One-row calls are made from a C loop, except those of ONNX Runtime. Every engine must be installed.
"""

import ctypes
import hashlib
import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import lightgbm
import lleaves  # type: ignore[import-untyped]
import numpy as np
import onnxmltools  # type: ignore[import-untyped]
import onnxruntime  # type: ignore[import-untyped]
import tl2cgen
import treelite
import xgboost
from numpy.typing import NDArray
from onnxmltools.convert.common.data_types import FloatTensorType  # type: ignore[import-untyped]

Array = NDArray[Any]
BATCH = 1024

LOOPS = r"""
#include <math.h>
#include <stdint.h>
#include <string.h>
#define EACH_ROW for (int i = 0; i < rows; i++, x += cols)

void lleaves(double *x, double *out, int rows, int cols, void (*f)(double *, double *, int, int)) {
    EACH_ROW f(x, out + i, 0, 1);
}
void lightgbm(double *x, double *out, int rows, int cols,
              int (*f)(void *, double *, int64_t *, double *), void *config) {
    int64_t len;
    EACH_ROW f(config, x, &len, out + i);
}
void xgboost(float *x, float *out, int rows, int cols,
             int (*f)(void *, char *, char *, void *, uint64_t **, uint64_t *, float **),
             void *booster, float *row, char *interface, char *config) {
    uint64_t *shape, dims;
    float *result;
    EACH_ROW {
        memcpy(row, x, cols * sizeof *x);
        out[i] = f(booster, interface, config, 0, &shape, &dims, &result) ? NAN : *result;
    }
}
#define TL2CGEN(T) \
    void tl2cgen_##T(T *x, T *out, int rows, int cols, void (*f)(void *, int, T *)) { \
        union { int missing; T value; } row[cols]; \
        EACH_ROW { \
            for (int j = 0; j < cols; j++) \
                if (isnan(x[j])) row[j].missing = -1; else row[j].value = x[j]; \
            out[i] = 0; \
            f(row, 0, out + i); \
        } \
    }
TL2CGEN(double)
TL2CGEN(float)
"""


@dataclass
class Peer:
    """Two ways to score every row: one row a call, and BATCH rows a call."""

    single: Callable[[], Array]
    batched: Callable[[], Array]


@dataclass
class Task:
    path: Path
    booster: Any
    x: Array
    cache: Path
    loops: ctypes.CDLL

    @property
    def is_lightgbm(self) -> bool:
        return self.path.suffix == ".txt"

    def in_c(self, loop: str, *args: object) -> Callable[[], Array]:
        def run() -> Array:
            out = np.empty(len(self.x), self.x.dtype)
            self.loops[loop](self.x.ctypes, out.ctypes, *self.x.shape, *args)
            return out

        return run

    def in_python(
        self, predict: Callable[[Any], Array], size: int, wrap: Any = np.asarray
    ) -> Callable[[], Array]:
        chunks = [wrap(self.x[i : i + size]) for i in range(0, len(self.x), size)]
        return lambda: np.concatenate([predict(chunk) for chunk in chunks]).ravel()

    def artefact(self, suffix: str) -> Path:
        """Where a compiled model is kept between runs."""
        return self.cache / f"{hashlib.sha256(self.path.read_bytes()).hexdigest()[:16]}-{suffix}"


def lightgbm_peer(task: Task) -> Peer:
    lib, config = lightgbm.libpath._LIB, ctypes.c_void_p()
    normal, all_trees, float64 = 0, (0, -1), 1
    if lib.LGBM_BoosterPredictForMatSingleRowFastInit(
        task.booster._handle,
        normal,
        *all_trees,
        float64,
        task.x.shape[1],
        b"num_threads=1",
        ctypes.byref(config),
    ):
        raise RuntimeError(lib.LGBM_GetLastError().decode())
    single = task.in_c("lightgbm", lib.LGBM_BoosterPredictForMatSingleRowFast, config)
    return Peer(single, task.in_python(partial(task.booster.predict, num_threads=1), BATCH))


def xgboost_peer(task: Task) -> Peer:
    row = task.x[:1].copy()
    config = {"type": 0, "training": False, "missing": np.nan, "strict_shape": False, "cache_id": 0}
    all_trees = {"iteration_begin": 0, "iteration_end": 0}
    texts = [json.dumps(value).encode() for value in (row.__array_interface__, config | all_trees)]
    single = task.in_c(
        "xgboost",
        xgboost.core._LIB.XGBoosterPredictFromDense,
        task.booster.handle,
        row.ctypes,
        *texts,
    )
    return Peer(single, task.in_python(task.booster.inplace_predict, BATCH))


def lleaves_peer(task: Task) -> Peer:
    model = lleaves.Model(str(task.path))
    model.compile(cache=str(task.artefact("lleaves.o")))
    batched = task.in_python(partial(model.predict, n_jobs=1), BATCH)
    return Peer(task.in_c("lleaves", model._c_entry_func), batched)


def lleaves_seconds(model: Path) -> float:
    start = time.process_time()
    lleaves.Model(str(model)).compile()
    return time.process_time() - start


def tl2cgen_peer(task: Task, quantize: bool) -> Peer:
    path, frontend = task.artefact(f"tl2cgen{int(quantize)}.so"), treelite.frontend
    if not path.exists():
        read = frontend.from_lightgbm if task.is_lightgbm else frontend.from_xgboost
        # export_lib passes -O3 to gcc.
        tl2cgen.export_lib(read(task.booster), "gcc", path, {"quantize": int(quantize)}, nthread=1)
    loop = "tl2cgen_double" if task.is_lightgbm else "tl2cgen_float"
    batched = task.in_python(tl2cgen.Predictor(path, nthread=1).predict, BATCH, tl2cgen.DMatrix)
    return Peer(task.in_c(loop, ctypes.CDLL(str(path)).predict), batched)


def session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def onnxruntime_peer(task: Task) -> Peer:
    convert = (
        partial(onnxmltools.convert_lightgbm, zipmap=False)
        if task.is_lightgbm
        else onnxmltools.convert_xgboost
    )
    graph = convert(task.booster, initial_types=[("x", FloatTensorType([None, task.x.shape[1]]))])
    runner = session(graph.SerializeToString())
    outputs = [runner.get_outputs()[-1].name]

    def predict(x: Array) -> Array:
        return np.asarray(runner.run(outputs, {"x": x})[0])[:, -1]

    narrow = partial(np.asarray, dtype=np.float32)
    return Peer(task.in_python(predict, 1, narrow), task.in_python(predict, BATCH, narrow))


def features(folder: Path) -> Array:
    """The f_* columns of reference.sql over the requests, with NULL as NaN."""
    con = duckdb.connect(config={"threads": 1})
    for path in folder.glob("statics/*.parquet"):
        con.read_parquet(str(path)).create(path.stem)
    con.read_parquet(str(folder / "requests.parquet")).create("__THIS__")
    rows = (
        con.sql((folder / "reference.sql").read_text())
        .order("row_id")
        .select("COLUMNS('^f_')")
        .fetchall()
    )
    return np.array(rows, dtype=np.float64)


def task(folder: Path, cache: Path) -> Task:
    path = max(folder.glob("models/*"), key=lambda model: model.stat().st_size)
    loops = cache / "loops.so"
    gcc = ["gcc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", str(loops)]
    subprocess.run(gcc, input=LOOPS, text=True, check=True)
    x, library = features(folder), ctypes.CDLL(str(loops))
    if path.suffix == ".txt":
        return Task(path, lightgbm.Booster(model_file=path), x, cache, library)
    booster = xgboost.Booster({"nthread": 1}, model_file=path)
    return Task(path, booster, x.astype(np.float32), cache, library)


def load(folder: Path, cache: Path) -> dict[str, Peer]:
    """The engines by name. The first is the library that trained the model."""
    it = task(folder, cache)
    if it.is_lightgbm:
        own = {"LightGBM": lightgbm_peer(it), "lleaves": lleaves_peer(it)}
    else:
        own = {"XGBoost": xgboost_peer(it)}
    return own | {
        "tl2cgen": tl2cgen_peer(it, quantize=False),
        "tl2cgen, quantized": tl2cgen_peer(it, quantize=True),
        "ONNX Runtime": onnxruntime_peer(it),
    }
