"""Train small models of many kinds, and record their own libraries' answers in data/trained.

    pip install lightgbm==4.7.0 xgboost-cpu==3.2.0 scikit-learn==1.9.1 skl2onnx==1.20.0 \
        onnxruntime==1.32.0 pandas pyarrow
    python tests/train_models.py

Each folder has the layout of an edge case. All data is synthetic and seeded.
"""

import shutil
import warnings
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xgboost
from numpy.typing import NDArray
from skl2onnx import to_onnx
from sklearn import ensemble, linear_model, naive_bayes, neural_network, preprocessing, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

Array = NDArray[Any]
ROOT = Path(__file__).parent / "data" / "trained"
FEATURES = ["a", "b", "c", "code"]
RANDOM = np.random.default_rng(6)


def sample(rows: int, missing: float) -> Array:
    x = np.c_[RANDOM.normal(size=(rows, 3)).round(2), RANDOM.integers(0, 12, rows)]
    return np.where(RANDOM.random(x.shape) < missing, np.nan, x)


TRAIN, REQUESTS = sample(300, 0.1), sample(40, 0.1)
FILLED = np.nan_to_num(TRAIN)
SIGNAL = FILLED[:, 0] + FILLED[:, 1] * FILLED[:, 2] + (FILLED[:, 3] % 3 == 0)
LABELS = {
    "real": SIGNAL,
    "positive": np.exp(SIGNAL / 2),
    "binary": (SIGNAL > 0.5).astype(int),
    "classes": np.digitize(SIGNAL, [-0.3, 1.0]),
    "pair": np.c_[SIGNAL, FILLED[:, 1]],
}


class Case:
    """One query that calls every model of a library."""

    def __init__(self, name: str, requests: Array, tolerance: float) -> None:
        self.folder, self.requests, self.tolerance = ROOT / name, requests, tolerance
        shutil.rmtree(self.folder, ignore_errors=True)
        self.models = self.folder / "models"
        self.models.mkdir(parents=True)
        self.calls: list[str] = []
        self.answers: dict[str, list[Any]] = {}

    def expect(self, function: str, model: str, scores: Array, args: list[str] = FEATURES) -> None:
        column = model + function.removeprefix("predict")
        self.calls.append(f"    {function}('{model}', {', '.join(args)}) AS {column}")
        self.answers[column] = np.squeeze(np.asarray(scores, dtype=np.float64)).tolist()

    def write(self) -> None:
        texts = {
            "query.sql": "SELECT\n" + ",\n".join(self.calls) + "\nFROM __THIS__",
            "input.txt": ", ".join(f"{name} DOUBLE" for name in FEATURES),
            "tolerance.txt": str(self.tolerance),
        }
        for file, text in texts.items():
            (self.folder / file).write_text(text + "\n")
        columns = [pa.array(column, from_pandas=True) for column in self.requests.T]
        pq.write_table(pa.table(columns, names=FEATURES), self.folder / "requests.parquet")
        pq.write_table(pa.table(self.answers), self.folder / "expected.parquet")


def train_lightgbm() -> None:
    bagged = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6}
    kinds: dict[str, tuple[str, dict[str, Any]]] = {
        "sloped": ("binary", {"objective": "binary", "sigmoid": 0.7}),
        "rooted": ("real", {"objective": "regression", "reg_sqrt": True}),
        "huber": ("real", {"objective": "huber", "zero_as_missing": True}),
        "gamma": ("positive", {"objective": "gamma"}),
        "softmax": ("classes", {"objective": "multiclass", "num_class": 3}),
        "each": ("classes", {"objective": "multiclassova", "num_class": 3}),
        "entropy": ("binary", {"objective": "cross_entropy"}),
        "intensity": ("binary", {"objective": "cross_entropy_lambda"}),
        "bagged": ("binary", {"objective": "binary", **bagged}),
        "own": ("real", {"objective": lambda p, data: (p - data.get_label(), np.ones_like(p))}),
    }
    case = Case("lightgbm", REQUESTS, 1e-12)
    for name, (label, options) in kinds.items():
        data = lightgbm.Dataset(TRAIN, LABELS[label], categorical_feature=[3])
        shared = {"num_leaves": 6, "min_data_per_group": 5, "verbose": -1, "num_threads": 1}
        path = case.models / f"{name}.txt"
        lightgbm.train(shared | options, data, 3).save_model(path)
        booster = lightgbm.Booster(model_file=path)
        case.expect("predict", name, np.asarray(booster.predict(REQUESTS)))
        case.expect("predict_raw", name, np.asarray(booster.predict(REQUESTS, raw_score=True)))
    case.write()


def train_xgboost() -> None:
    classes = {"objective": "multi:softprob", "num_class": 3}
    kinds: dict[str, tuple[str, dict[str, Any]]] = {
        "dart.json": ("real", {"booster": "dart", "rate_drop": 0.5}),
        "linear.ubj": ("classes", {"booster": "gblinear", **classes}),
        "bagged.json": ("classes", {"num_parallel_tree": 2, "subsample": 0.6, **classes}),
        "pruned.json": ("real", {"tree_method": "exact", "gamma": 20}),
        "winner.ubj": ("classes", {"objective": "multi:softmax", "num_class": 3}),
        "wide.ubj": ("pair", {"multi_strategy": "multi_output_tree"}),
        "pair.json": ("pair", {}),
        "quantiles.json": (
            "real",
            {"objective": "reg:quantileerror", "quantile_alpha": [0.4, 0.6]},
        ),
        "hinge.json": ("binary", {"objective": "binary:hinge"}),
        "logit.json": ("binary", {"objective": "binary:logitraw"}),
        "tweedie.json": ("positive", {"objective": "reg:tweedie"}),
        "cox.json": ("positive", {"objective": "survival:cox"}),
        "ranking.json": ("classes", {"objective": "rank:ndcg"}),
        "sets.ubj": ("binary", {"objective": "binary:logistic"}),
    }
    case = Case("xgboost", REQUESTS, 1e-6)
    for file, (label, options) in kinds.items():
        path = case.models / file
        types = ["q", "q", "q", "c" if path.stem == "sets" else "q"]
        data = xgboost.DMatrix(TRAIN, LABELS[label], feature_types=types, enable_categorical=True)
        xgboost.train({"max_depth": 3, "nthread": 1} | options, data, 3).save_model(path)
        booster = xgboost.Booster(model_file=path)
        rows = xgboost.DMatrix(REQUESTS, feature_types=types, enable_categorical=True)
        case.expect("predict", path.stem, booster.predict(rows))
        case.expect("predict_raw", path.stem, booster.predict(rows, output_margin=True))
    case.write()


def train_onnx() -> None:
    trees = {"n_estimators": 3, "max_depth": 3, "random_state": 0}
    network = {"hidden_layer_sizes": (6, 5), "max_iter": 30, "random_state": 0}
    power, shallow = preprocessing.PowerTransformer(), tree.DecisionTreeClassifier(max_depth=2)
    logistic, scale = linear_model.LogisticRegression, preprocessing.StandardScaler
    columns = [
        ("x", scale(), [0, 2]),
        ("y", preprocessing.MinMaxScaler(), [3]),
        ("z", "passthrough", [1]),
    ]
    kinds: dict[str, tuple[str, list[Any]]] = {
        "forest": ("classes", [ensemble.RandomForestClassifier(**trees)]),
        "extra": ("pair", [ensemble.ExtraTreesRegressor(**trees)]),
        "boosted": ("binary", [ensemble.GradientBoostingClassifier(**trees)]),
        "boosted3": ("classes", [scale(), ensemble.GradientBoostingClassifier(**trees)]),
        "single": ("binary", [tree.DecisionTreeClassifier(max_depth=4, random_state=0)]),
        "ridge": ("pair", [preprocessing.RobustScaler(), linear_model.Ridge()]),
        "poisson": ("positive", [preprocessing.Normalizer(), linear_model.PoissonRegressor()]),
        "margins": ("classes", [preprocessing.Binarizer(), linear_model.RidgeClassifier()]),
        "descent": ("binary", [scale(), linear_model.SGDClassifier("log_loss", random_state=0)]),
        "mixed": ("binary", [ColumnTransformer(columns), logistic()]),
        "rest": ("classes", [PCA(3), OneVsRestClassifier(logistic())]),
        "network": ("binary", [neural_network.MLPClassifier(activation="tanh", **network)]),
        "curve": ("real", [neural_network.MLPRegressor(activation="logistic", **network)]),
        "bagged": ("classes", [ensemble.BaggingClassifier(shallow, 3, random_state=0)]),
        "adaptive": ("classes", [ensemble.AdaBoostClassifier(n_estimators=3, random_state=0)]),
        "bayes": ("classes", [PCA(3, whiten=True), naive_bayes.GaussianNB()]),
        "coins": ("binary", [naive_bayes.BernoulliNB()]),
        "isotonic": ("classes", [CalibratedClassifierCV(logistic(), method="isotonic", cv=2)]),
        "squares": ("binary", [scale(), preprocessing.PolynomialFeatures(), logistic()]),
        "skewed": ("binary", [SimpleImputer(missing_values=0.0), power, logistic()]),
        "binned": (
            "binary",
            [preprocessing.KBinsDiscretizer(3, encode="onehot-dense"), logistic()],
        ),
        "double_network": ("classes", [scale(), neural_network.MLPClassifier(**network)]),
        "double_forest": ("classes", [ensemble.RandomForestClassifier(**trees)]),
        "double_linear": ("classes", [logistic()]),
    }
    case = Case("onnx", np.nan_to_num(REQUESTS), 2e-6)
    gaps = Case("onnx_gaps", REQUESTS, 2e-6)
    kinds["gaps_filled"] = ("real", [SimpleImputer(), linear_model.LinearRegression()])
    kinds["gaps_forest"] = ("binary", [ensemble.RandomForestClassifier(**trees)])
    for name, (label, steps) in kinds.items():
        into, x = (gaps, TRAIN) if name.startswith("gaps") else (case, FILLED)
        real = np.float64 if name.startswith("double") else np.float32
        # ZipMap takes only floats.
        options = {"zipmap": False} if (real, label) == (np.float64, "classes") else None
        pipeline = make_pipeline(*steps).fit(x, LABELS[label])
        graph = to_onnx(pipeline, x[:1].astype(real), options=options)
        graph.graph.name = name
        onnx.save(graph, into.models / f"{name}.onnx")
        session = onnxruntime.InferenceSession(graph.SerializeToString())
        scores = session.run(None, {"X": into.requests.astype(real)})[-1]
        if isinstance(scores, list):
            scores = [list(row.values()) for row in scores]
        into.expect("predict", name, np.array(scores))
    train_encoders(case)
    case.write()
    gaps.write()


def train_encoders(case: Case) -> None:
    """Pipelines over a data frame, whose categories are text and integers."""

    def frame(x: Array) -> pd.DataFrame:
        codes = x[:, 3].astype(np.int64)
        words = pd.Series([f"{code}é" for code in codes], dtype=object)
        return pd.DataFrame({"a": x[:, 0].astype(np.float32), "code": codes, "word": words})

    one_hot, ordinal = preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder
    lenient = ordinal(handle_unknown="use_encoded_value", unknown_value=-1)
    # All but the first are trained without one of the categories.
    kinds: dict[str, tuple[int, Any, Any]] = {
        "strict": (-1, one_hot(drop="first"), one_hot()),
        "one_hot": (5, one_hot(handle_unknown="ignore"), one_hot(handle_unknown="ignore")),
        "ordinal": (5, lenient, lenient),
    }
    rows = frame(case.requests)
    for name, (unseen, codes, words) in kinds.items():
        columns = [("x", "passthrough", ["a"]), ("y", codes, ["code"]), ("z", words, ["word"])]
        pipeline = make_pipeline(ColumnTransformer(columns), linear_model.Ridge())
        is_seen = FILLED[:, 3] != unseen
        graph = to_onnx(pipeline.fit(frame(FILLED[is_seen]), SIGNAL[is_seen]), rows[:1])
        graph.graph.name = name
        onnx.save(graph, case.models / f"{name}.onnx")
        session = onnxruntime.InferenceSession(graph.SerializeToString())
        [scores] = session.run(None, {column: rows[[column]].to_numpy() for column in rows})
        case.expect("predict", name, scores, ["a", "code", "code::INTEGER || 'é'"])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    train_lightgbm()
    train_xgboost()
    train_onnx()
