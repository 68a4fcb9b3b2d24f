"""Train CatBoost, linear trees and text models, and record the libraries' answers and SHAP values.

It needs the packages of train_models.py, and catboost==1.2.10 and onnxmltools. With the argument
`expectiles`, it trains only that model, which needs XGBoost 3.4.
"""

import json
import sys
import tempfile
import warnings
from typing import Any

import catboost
import lightgbm
import numpy as np
import onnx
import onnxmltools
import onnxruntime
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xgboost
from onnx import TensorProto, helper, numpy_helper
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from skl2onnx.common.data_types import StringTensorType
from sklearn import linear_model, naive_bayes, neural_network
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from train_models import FEATURES, FILLED, LABELS, REQUESTS, SIGNAL, TRAIN, Array, Case

# The hash of a category works in six ways, by its length.
CODE = "coalesce(code, 12)::INTEGER"
WORD = f"repeat('é', {CODE} % 2) || repeat('x', {CODE} * {CODE})"
MIXED = ["a", WORD, "b", "coalesce(c * 2, -9)::BIGINT", "CASE WHEN b > 0 THEN 'up' ELSE '' END"]


def mixed(x: Array) -> pd.DataFrame:
    codes = np.nan_to_num(x[:, 3], nan=12).astype(int)
    return pd.DataFrame(
        {
            "first": x[:, 0],
            "word": pd.Series(["é" * (code % 2) + "x" * code**2 for code in codes], dtype=object),
            "second": x[:, 1],
            "number": np.rint(np.nan_to_num(x[:, 2] * 2, nan=-9)).astype(np.int64),
            "side": pd.Series(np.where(x[:, 1] > 0, "up", ""), dtype=object),
        }
    )


def flat(scores: Any) -> Array:
    return np.asarray(scores).reshape(len(REQUESTS), -1)


def train_catboost() -> None:
    labels = LABELS | {"tags": np.c_[LABELS["binary"], FILLED[:, 1] > 0].astype(int)}
    counters = ["Borders:TargetBorderCount=2", "Buckets", "BinarizedTargetMeanValue", "Counter"]
    kinds: dict[str, tuple[str, bool, dict[str, Any]]] = {
        "plain": ("real", False, {}),
        "nan_above": ("real", True, {"nan_mode": "Max", "loss_function": "MAE"}),
        "stumps": ("binary", False, {"loss_function": "Logloss", "depth": 1, "iterations": 70}),
        "deep": ("real", False, {"depth": 9, "iterations": 2}),
        "binary": ("binary", True, {"loss_function": "Logloss", "iterations": 200, "depth": 3}),
        "entropy": ("binary", True, {"loss_function": "CrossEntropy", "one_hot_max_size": 20}),
        "ordered": ("binary", True, {"loss_function": "Logloss", "boosting_type": "Ordered"}),
        "classes": ("classes", True, {"loss_function": "MultiClass"}),
        "each": ("classes", True, {"loss_function": "MultiClassOneVsAll"}),
        "tags": ("tags", False, {"loss_function": "MultiLogloss"}),
        "pair": ("pair", True, {"loss_function": "MultiRMSE"}),
        "poisson": ("positive", True, {"loss_function": "Poisson"}),
        "tweedie": ("positive", False, {"loss_function": "Tweedie:variance_power=1.5"}),
        "uncertain": ("real", True, {"loss_function": "RMSEWithUncertainty"}),
        "quantiles": ("real", False, {"loss_function": "MultiQuantile:alpha=0.1,0.9"}),
        "counters": (
            "real",
            True,
            {"simple_ctr": counters, "combinations_ctr": counters, "max_ctr_complexity": 4},
        ),
        "depthwise": ("binary", True, {"loss_function": "Logloss", "grow_policy": "Depthwise"}),
        "leafwise": ("classes", False, {"loss_function": "MultiClass", "grow_policy": "Lossguide"}),
        "leafwise_mixed": ("real", True, {"grow_policy": "Lossguide", "one_hot_max_size": 3}),
        "shrunk": ("real", True, {"model_shrink_rate": 0.2, "max_ctr_complexity": 3}),
        "scaled": ("real", True, {}),
    }
    in_json = {"nan_above", "entropy", "classes", "counters", "leafwise", "depthwise", "scaled"}
    case = Case("catboost", REQUESTS, 1e-12)
    for name, (label, has_categories, options) in kinds.items():
        is_classifier = label in ("binary", "classes", "tags")
        kind = catboost.CatBoostClassifier if is_classifier else catboost.CatBoostRegressor
        shared = {"iterations": 8, "depth": 4, "verbose": 0, "allow_writing_files": False}
        model = kind(thread_count=1, **(shared | options))
        train, rows = (mixed(TRAIN), mixed(REQUESTS)) if has_categories else (TRAIN, REQUESTS)
        categories, args = ([1, 3, 4], MIXED) if has_categories else (None, FEATURES)
        model.fit(train, labels[label], cat_features=categories)
        if name == "scaled":
            model.set_scale_and_bias(1.5, [0.25])
        for key in ("train_finish_time", "model_guid", "training", "catboost_version_info"):
            del model.get_metadata()[key]
        path = case.models / f"{name}.{'json' if name in in_json else 'cbm'}"
        model.save_model(str(path), format=path.suffix[1:])
        if name in in_json:
            path.write_text(json.dumps(json.loads(path.read_text()), separators=(",", ":")))
        scores = model.predict_proba(rows) if is_classifier else model.predict(rows)
        case.expect("predict", name, scores[:, 1] if label == "binary" else scores, args)
        margins = model.predict(rows, prediction_type="RawFormulaVal", ntree_end=2)
        case.expect("predict_raw", name, margins, [*args, "rounds := 2"])
        pool = catboost.Pool(rows, cat_features=categories)
        # CatBoost's own SHAP values miss the empty leaves of asymmetric trees, unless it read JSON.
        if "grow_policy" in options:
            with tempfile.NamedTemporaryFile() as file:
                model.save_model(file.name, format="json")
                model.load_model(file.name, format="json")
        # It explains no model that has a scale.
        if name != "scaled":
            reasons = model.get_feature_importance(pool, "ShapValues")
            case.expect("predict_contrib", name, flat(reasons), args)
    case.write()


def train_lightgbm() -> None:
    case = Case("lightgbm_leaves", REQUESTS, 1e-12)
    bagged = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6}
    kinds: dict[str, tuple[str, dict[str, Any]]] = {
        "linear": ("real", {"linear_tree": True}),
        "linear_classes": (
            "classes",
            {"linear_tree": True, "objective": "multiclass", "num_class": 3},
        ),
        "deep": ("real", {"num_leaves": 60, "min_data_in_leaf": 2}),
        "classes": ("classes", {"objective": "multiclass", "num_class": 3}),
        "bagged": ("binary", {"objective": "binary", **bagged}),
        "constant": ("real", {"min_data_in_leaf": 1000}),
    }
    shared = {"num_leaves": 6, "min_data_per_group": 5, "verbose": -1, "num_threads": 1}
    for name, (label, options) in kinds.items():
        data = lightgbm.Dataset(TRAIN, LABELS[label], categorical_feature=[3])
        booster = lightgbm.train(shared | options, data, 4)
        booster.save_model(case.models / f"{name}.txt")
        case.expect("predict", name, np.asarray(booster.predict(REQUESTS)))
        if "linear_tree" not in options:
            case.expect("predict_contrib", name, flat(booster.predict(REQUESTS, pred_contrib=True)))
    # Each of its splits sets a few rows aside, so one path has more features than one pass takes.
    random = np.random.default_rng(1)
    wide = np.eye(24)[random.integers(0, 24, 600)]
    data = lightgbm.Dataset(wide, wide @ 1.5 ** np.arange(24) / 1000)
    booster = lightgbm.train(shared | {"num_leaves": 24, "min_data_in_leaf": 1}, data, 1)
    booster.save_model(case.models / "chain.txt")
    rows = (REQUESTS[:, 3:] == np.arange(24)).astype(float)
    args = ["[(code IS NOT DISTINCT FROM n)::DOUBLE FOR n IN range(24)]"]
    case.expect("predict_contrib", "chain", flat(booster.predict(rows, pred_contrib=True)), args)
    case.write()


def train_xgboost() -> None:
    case = Case("xgboost_explained", REQUESTS, 1e-5)
    kinds: dict[str, tuple[str, dict[str, Any]]] = {
        "binary": ("binary", {"objective": "binary:logistic", "max_depth": 6}),
        "classes": ("classes", {"objective": "multi:softprob", "num_class": 3}),
        "dart": ("real", {"booster": "dart", "rate_drop": 0.5}),
        "forest": ("pair", {"num_parallel_tree": 2, "subsample": 0.7}),
        "offset": ("real", {}),
    }
    types = {"feature_types": ["q", "q", "q", "c"], "enable_categorical": True}
    for name, (label, options) in kinds.items():
        data = xgboost.DMatrix(TRAIN, LABELS[label], **types)
        booster = xgboost.train({"max_depth": 3, "nthread": 1} | options, data, 3)
        booster.save_model(case.models / f"{name}.ubj")
        rows, args = xgboost.DMatrix(REQUESTS, **types), FEATURES
        if name == "offset":
            rows.set_base_margin(np.nan_to_num(REQUESTS[:, 0]))
            args = [*args, "base_margin := coalesce(a, 0)"]
        case.expect("predict_contrib", name, flat(booster.predict(rows, pred_contribs=True)), args)
    case.write()


def train_expectiles() -> None:
    case = Case("xgboost_expectiles", REQUESTS, 1e-6)
    for name, alphas in {"one": [0.8], "three": [0.1, 0.5, 0.9], "near": [0.5, 0.5000001]}.items():
        options = {"objective": "reg:expectileerror", "expectile_alpha": alphas, "max_depth": 2}
        booster = xgboost.train(options, xgboost.DMatrix(TRAIN, SIGNAL), 3)
        booster.save_model(case.models / f"{name}.ubj")
        case.expect("predict", name, booster.predict(xgboost.DMatrix(REQUESTS)))
        margins = booster.predict(xgboost.DMatrix(REQUESTS), output_margin=True)
        case.expect("predict_raw", name, margins)
    case.write()


def graph_of(nodes: list[onnx.NodeProto], constants: dict[str, Array]) -> onnx.ModelProto:
    ports = [helper.make_tensor_value_info("X", TensorProto.FLOAT, [None, 4])]
    results = [helper.make_tensor_value_info("Y", TensorProto.FLOAT, [None, None])]
    stored = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    sets = [helper.make_opsetid("", 26), helper.make_opsetid("ai.onnx.ml", 5)]
    graph = helper.make_graph(nodes, "graph", ports, results, stored)
    return helper.make_model(graph, opset_imports=sets, ir_version=11)


def ensemble(targets: int, **options: int) -> onnx.ModelProto:
    def tensor(values: list[float], kind: type = np.float32) -> TensorProto:
        return numpy_helper.from_array(np.array(values, dtype=kind))

    node = helper.make_node(
        "TreeEnsemble",
        ["X"],
        ["Y"],
        domain="ai.onnx.ml",
        n_targets=targets,
        tree_roots=[0, 3],
        nodes_featureids=[0, 3, 1, 3, 2],
        nodes_modes=tensor([0, 6, 3, 6, 1], np.uint8),
        nodes_splits=tensor([0.1, 0, -0.2, 0, 0.5]),
        membership_values=tensor([1, 4, 7, np.nan, 2, 3, np.nan]),
        nodes_missing_value_tracks_true=[1, 0, 0, 0, 1],
        nodes_truenodeids=[1, 0, 2, 4, 5],
        nodes_trueleafs=[0, 1, 1, 1, 1],
        nodes_falsenodeids=[2, 1, 3, 4, 6],
        nodes_falseleafs=[0, 1, 1, 0, 1],
        leaf_targetids=[at % targets for at in range(7)],
        leaf_weights=tensor([0.5, -1, 2, 0.25, 3, -0.75, 1.5]),
        **options,
    )
    return graph_of([node], {})


def train_onnx() -> None:
    case = Case("onnx_graphs", REQUESTS, 2e-6)
    options = {"num_leaves": 6, "min_data_per_group": 5, "cat_smooth": 1, "verbose": -1}
    booster = lightgbm.train(options, lightgbm.Dataset(TRAIN, SIGNAL, categorical_feature=[3]), 5)
    pieces = [
        helper.make_node("Split", ["X", "sizes"], ["front", "back"], axis=1),
        helper.make_node("Split", ["back"], ["most", "last"], axis=1, num_outputs=2),
        helper.make_node(
            "FeatureVectorizer",
            ["last", "front", "most"],
            ["Y"],
            domain="ai.onnx.ml",
            inputdimensions=[1, 2, 1],
        ),
    ]
    singles, counts = FILLED.astype(np.float32), np.abs(FILLED).astype(np.int64) % 3
    network = neural_network.MLPRegressor(hidden_layer_sizes=(8,), max_iter=20, random_state=0).fit(
        singles, SIGNAL
    )
    bayes = naive_bayes.CategoricalNB().fit(counts, LABELS["classes"])
    filled = [f"coalesce({name}, 0)" for name in FEATURES]
    numbers, whole = REQUESTS.astype(np.float32), np.nan_to_num(REQUESTS)
    sets = onnxmltools.convert_lightgbm(booster, initial_types=[("X", FloatTensorType([None, 4]))])
    graphs: dict[str, tuple[onnx.ModelProto, Array, list[str]]] = {
        "sets": (sets, numbers, FEATURES),
        "ensemble": (ensemble(1, aggregate_function=0), numbers, FEATURES),
        "ensemble_classes": (ensemble(3), numbers, FEATURES),
        "pieces": (graph_of(pieces, {"sizes": np.array([1, 3])}), numbers, FEATURES),
        "outside": (to_onnx(network, singles[:1]), whole.astype(np.float32), filled),
        "bayes": (
            to_onnx(bayes, counts[:1], options={"zipmap": False}),
            np.abs(whole).astype(np.int64) % 3,
            [f"trunc(abs({arg})) % 3" for arg in filled],
        ),
    }
    for name, (graph, rows, args) in graphs.items():
        graph.graph.name = name
        scores = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"X": rows})[-1]
        if name == "outside":
            for stored in graph.graph.initializer:
                stored.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(stored), stored.name))
            onnx.external_data_helper.convert_model_to_external_data(
                graph, location="outside.data", size_threshold=64
            )
        onnx.save(graph, case.models / f"{name}.onnx")
        case.expect("predict", name, scores, args)
    case.write()


def train_text() -> None:
    random = np.random.default_rng(2)
    words = [
        "Late",
        "late,",
        "parcel",
        "a",
        "broken!",
        "great",
        "İs",
        "café",
        "x_1",
        "\n",
        "42",
        "KELVIN",
    ]
    texts = [" ".join(random.choice(words, random.integers(0, 9))) for _ in range(140)]
    signal = [text.count("late") - text.count("great") + len(text) / 30 for text in texts[:100]]
    kinds: dict[str, tuple[Any, dict[str, Any]]] = {
        "weighted": (TfidfVectorizer(), {}),
        "runs": (TfidfVectorizer(ngram_range=(2, 3), sublinear_tf=True), {}),
        "bounded": (CountVectorizer(lowercase=False), {"tokenexp": r"\b\w\w+\b"}),
        "letters": (CountVectorizer(analyzer="char", ngram_range=(1, 2), binary=True), {}),
        "separated": (CountVectorizer(), {"separators": [" ", "[,!]"]}),
    }
    case = Case("onnx_text", REQUESTS, 2e-6)
    for name, (counter, options) in kinds.items():
        pipeline = make_pipeline(counter, linear_model.Ridge()).fit(texts[:100], signal)
        types = [("note", StringTensorType([None, 1]))]
        graph = to_onnx(pipeline, initial_types=types, options={id(counter): options})
        graph.graph.name = name
        for node in graph.graph.node:
            if node.op_type == "StringNormalizer":
                node.attribute.append(helper.make_attribute("locale", "C.UTF-8"))
        onnx.save(graph, case.models / f"{name}.onnx")
        session = onnxruntime.InferenceSession(graph.SerializeToString())
        scores = [session.run(None, {"note": np.array([[text]])})[0] for text in texts[100:]]
        case.expect("predict", name, np.array(scores), ["note"])
    case.write()
    (case.folder / "input.txt").write_text("note VARCHAR\n")
    pq.write_table(pa.table({"note": texts[100:]}), case.folder / "requests.parquet")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:] == ["expectiles"]:
        train_expectiles()
    else:
        for train in (train_catboost, train_lightgbm, train_xgboost, train_onnx, train_text):
            train()
