"""Small models that LightGBM or scikit-learn fits to a teacher's answers."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

Array = NDArray[Any]
Kind = Literal["trees", "network"]

# A class that the teacher gives less chance than this adds no row.
_LEAST_CHANCE = 1e-3


@dataclass(frozen=True)
class Fitted:
    """A model's file, and its answers by its own library: a row of numbers for each row."""

    suffix: str
    contents: bytes
    answer: Callable[[Any], Array]


def take(rows: Any, positions: Array) -> Any:
    return rows.iloc[positions] if hasattr(rows, "iloc") else rows[positions]


def fit(
    kind: Kind, rows: Any, answers: Array, is_chances: bool, settings: dict[str, Any], seed: int
) -> Fitted:
    """`answers` has a column for each output, or with `is_chances` for each class."""
    if kind not in ("trees", "network"):
        raise ValueError(f'the student is "trees" or "network", and not {kind!r}')
    return (_trees if kind == "trees" else _network)(rows, answers, is_chances, settings, seed)


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(f"this student needs {name}: install specgen[distill]") from error


def _as_weighted_labels(rows: Any, chances: Array) -> tuple[Any, Array, Array]:
    """Each row once for each class, weighted by its chance, which has the same loss."""
    is_kept = chances >= _LEAST_CHANCE
    # The model has an output only for a class that it has seen.
    is_kept[chances.argmax(axis=0), np.arange(chances.shape[1])] = True
    positions, labels = np.nonzero(is_kept)
    return take(rows, positions), labels, np.maximum(chances[positions, labels], 1e-9)


def _trees(
    rows: Any, answers: Array, is_chances: bool, settings: dict[str, Any], seed: int
) -> Fitted:
    lightgbm, width = _library("lightgbm"), answers.shape[1]
    labels, weights = answers[:, -1], None
    if is_chances and width > 2:
        goal = {"objective": "multiclass", "num_class": width}
        rows, labels, weights = _as_weighted_labels(rows, answers)
    elif is_chances or width == 1:
        goal = {"objective": "cross_entropy" if is_chances else "regression"}
    else:
        raise ValueError(f'trees give one number, and the teacher gives {width}: use "network"')
    usual = {"num_leaves": 31, "learning_rate": 0.15, "seed": seed, "deterministic": True}
    # Random thresholds follow a smooth teacher better, and its answers have no noise to avoid.
    chosen = usual | {"extra_trees": True, "force_row_wise": True, "verbose": -1} | goal | settings
    rounds = max(600 // width, 40) if is_chances else 300
    booster = lightgbm.train(chosen, lightgbm.Dataset(rows, labels, weight=weights), rounds)

    def answer(rows: Any) -> Array:
        return np.asarray(booster.predict(rows)).reshape(len(rows), -1)

    return Fitted(".txt", booster.model_to_string().encode(), answer)


def _network(
    rows: Any, answers: Array, is_chances: bool, settings: dict[str, Any], seed: int
) -> Fitted:
    onnx = _library("onnx")
    x = _numbers(rows)
    # A missing value counts as the mean.
    centre = np.ma.masked_invalid(x).mean(axis=0).filled(0).astype(np.float32)
    spread = np.where(np.isnan(x), centre, x).std(axis=0)
    factor = (1 / np.where(spread > 0, spread, 1)).astype(np.float32)

    def scaled(x: Array) -> Array:
        return np.asarray((np.where(np.isnan(x), centre, x) - centre) * factor, np.float64)

    chosen = {"hidden_layer_sizes": (64, 32), "max_iter": 80, "random_state": seed} | settings
    if chosen.get("activation", "relu") != "relu":
        raise ValueError('a network\'s activation is "relu"')
    shift, size = (0, 1) if is_chances else (answers.mean(), answers.std() or 1)
    with warnings.catch_warnings():
        # The report says how well it learnt.
        warnings.simplefilter("ignore", ConvergenceWarning)
        if is_chances:
            net = MLPClassifier(**chosen).fit(*_as_weighted_labels(scaled(x), answers))
        else:
            net = MLPRegressor(**chosen).fit(scaled(x), np.squeeze((answers - shift) / size))
    layers = list(zip(net.coefs_, net.intercepts_, strict=True))
    layers[-1] = (layers[-1][0] * size, layers[-1][1] * size + shift)
    last = {"identity": "Identity", "logistic": "Sigmoid", "softmax": "Softmax"}
    graph = _graph(onnx, centre, factor, layers, last[net.out_activation_])

    def answer(rows: Any) -> Array:
        x = scaled(_numbers(rows))
        given = net.predict_proba(x) if is_chances else net.predict(x) * size + shift
        return np.asarray(given).reshape(len(x), -1)[:, -len(layers[-1][1]) :]

    return Fitted(".onnx", graph.SerializeToString(), answer)


def _numbers(rows: Any) -> Array:
    try:
        return np.asarray(rows, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise ValueError('a network takes only numbers: encode the rest, or use "trees"') from error


def _graph(
    onnx: Any, centre: Array, factor: Array, layers: list[tuple[Array, Array]], last: str
) -> Any:
    helper, ml = onnx.helper, "ai.onnx.ml"
    nodes: list[Any] = []
    constants: list[Any] = []

    def then(op: str, operand: Array | None = None, **attributes: Any) -> None:
        inputs = [f"v{len(nodes)}"]
        if operand is not None:
            inputs.append(f"c{len(nodes)}")
            constants.append(onnx.numpy_helper.from_array(operand.astype(np.float32), inputs[1]))
        nodes.append(helper.make_node(op, inputs, [f"v{len(nodes) + 1}"], **attributes))

    then("Imputer", domain=ml, imputed_value_floats=centre.tolist(), replaced_value_float=np.nan)
    then("Scaler", domain=ml, offset=centre.tolist(), scale=factor.tolist())
    for number, (weights, bias) in enumerate(layers, 1):
        then("MatMul", weights)
        then("Add", bias)
        then("Relu" if number < len(layers) else last)
    inputs, outputs = (
        [helper.make_tensor_value_info(f"v{at}", onnx.TensorProto.FLOAT, [None, width])]
        for at, width in [(0, len(centre)), (len(nodes), len(layers[-1][1]))]
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(ml, 3)]
    graph = helper.make_graph(nodes, "student", inputs, outputs, constants)
    return helper.make_model(graph, opset_imports=versions, ir_version=8)
