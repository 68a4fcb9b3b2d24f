"""Train the same models three times over on other data, and record their answers in data/trained.

It needs the packages of train_models.py. The three cases of a library have one query. They differ
in all that a pack may change: sizes, categories, early stopping, and which features matter.
"""

import json
import warnings
from typing import Any

import lightgbm
import numpy as np
import onnx
import pandas as pd
import xgboost
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType, StringTensorType
from sklearn import ensemble, linear_model, neural_network
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from train_frame_models import FrameCase

ROWS, FITTED, TRAINED = 330, 200, 300
# The categories of each training. A column that is not listed is a plain number.
CATEGORIES: list[dict[str, list[Any]]] = [
    {"hue": ["red", "blue"], "shop": [30, -1, 2, 1], "zip": ["10", "2"]},
    {"hue": ["Bern", "Genève", "Zürich"], "zip": [7, 5, 3], "kids": [0, 1, 2, 3]},
    {"hue": ["teal"], "shop": [2**60 + 1, 2**60, 3], "zip": [0.5, 2.0]},
]


class Training:
    """Rows and labels, in which other features matter each time."""

    def __init__(self, number: int) -> None:
        self.number, random = number, np.random.default_rng(number)
        pay = np.where(random.random(ROWS) < 0.1, np.nan, random.integers(-3, 4, ROWS) / 4)
        columns: dict[str, Any] = {"pay": pay, "noise": random.normal(size=ROWS).round(1)}
        y = [np.nan_to_num(pay) * 4, columns["noise"] * 2, np.zeros(ROWS)][number]
        for name in ["kids", "shop", "hue", "zip"]:
            known = CATEGORIES[number].get(name)
            codes = random.integers(-(len(known) > 1), len(known), ROWS) if known else None
            codes = random.integers(0, 4, ROWS) if codes is None else codes
            columns[name] = pd.Categorical.from_codes(codes, known) if known else codes
            y = y + random.permutation(5)[codes]
        self.frame, self.y = pd.DataFrame(columns), y + random.normal(size=ROWS)
        self.is_high = (self.y > np.median(self.y)).astype(int)
        self.requests = self.frame[TRAINED:].reset_index(drop=True)

    def pick(self, *choices: Any) -> Any:
        return choices[self.number]

    def case(self, library: str, tolerance: float, requests: Any = None) -> FrameCase:
        rows = self.requests if requests is None else requests
        rows = rows.assign(zip=rows["zip"].cat.rename_categories(str))
        return FrameCase(f"retrained_{library}_{self.number + 1}", rows, tolerance)

    def split(self, columns: list[str], y: Any) -> tuple[Any, ...]:
        x = self.frame[columns]
        return x[:FITTED], y[:FITTED], x[FITTED:TRAINED], y[FITTED:TRAINED]


def train_lightgbm(training: Training) -> None:
    case, pick = training.case("lightgbm", 1e-12), training.pick

    def train(name: str, columns: list[str], y: Any, options: dict[str, Any]) -> Any:
        shared = {"verbose": -1, "num_threads": 1, "min_data_per_group": 5, "learning_rate": 1}
        data = lightgbm.Dataset(*training.split(columns, y)[:2])
        options = shared | {"num_leaves": pick(3, 7, 4)} | options
        booster = lightgbm.train(options, data, pick(2, 4, 3))
        booster.save_model(case.models / f"{name}.txt")
        return lambda **how: booster.predict(training.requests[columns], **how)

    bagged = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6}
    options = {"objective": "binary"} | pick({}, {"sigmoid": 0.7}, bagged)
    scores = train("odds", ["pay", "noise", "kids", "shop", "hue"], training.is_high, options)
    case.add("odds", "predict('odds', t)", scores())
    case.add("two", "predict('odds', t, rounds := 2)", scores(num_iteration=2))
    case.add("best", "predict_raw('odds', t, rounds := 'best')", scores(raw_score=True))
    scores = train("listed", ["pay", "kids"], training.y, {})
    call = "predict('listed', list_reverse([kids, pay]), categories := 'values')"
    case.add("listed", call, scores())
    scores = train("spelt", ["zip", "pay"], training.y, {})
    case.add("spelt", "predict('spelt', zip, pay, categories := 'values')", scores())
    call = "predict('spelt', list_reverse([pay, zip::DOUBLE]), categories := 'values')"
    case.add("unspelt", call, scores())
    options = pick({}, {"max_depth": 1}, {"min_gain_to_split": 1e9})
    scores = train("numbers", ["pay", "noise"], training.y, options)
    case.add("numbers", "predict('numbers', pay, noise)", scores())
    case.write()


def train_xgboost(training: Training) -> None:
    case, pick = training.case("xgboost", 1e-6), training.pick
    shared = {"n_jobs": 1, "max_depth": pick(1, 3, 2), "enable_categorical": True}

    columns = ["pay", "noise", "kids", "shop", "hue"]
    x, y, *held = training.split(columns, training.is_high)
    missing, rows = pick(np.nan, 0.25, np.nan), training.requests[columns]
    rate, rounds = pick(0.1, 2, 0.5), pick(2, 6, 3)
    model = xgboost.XGBClassifier(
        n_estimators=rounds, early_stopping_rounds=2, learning_rate=rate, missing=missing, **shared
    ).fit(x, y, eval_set=[tuple(held)], verbose=False)
    assert (model.best_iteration + 1 < model.get_booster().num_boosted_rounds()) == (rate == 2)
    booster = model.get_booster().copy()
    # This is how specgen's Python package saves an estimator.
    booster.set_attr(scikit_learn=json.dumps({"missing": missing}))
    booster.save_model(case.models / "stopped.ubj")
    case.add("stopped", "predict('stopped', t)", model.predict_proba(rows)[:, 1])
    for column, word, end in [("every", "'all'", booster.num_boosted_rounds()), ("two", "2", 2)]:
        scores = model.predict(rows, output_margin=True, iteration_range=(0, end))
        case.add(column, f"predict_raw('stopped', t, rounds := {word})", scores)

    def train(name: str, columns: list[str], call: str, margin: Any, **options: Any) -> None:
        data = xgboost.DMatrix(*training.split(columns, training.y)[:2], enable_categorical=True)
        booster = xgboost.train({"nthread": 1, "max_depth": 2} | options, data, pick(1, 3, 2))
        booster.save_model(case.models / f"{name}.ubj")
        rows = training.requests[columns]
        rows = xgboost.DMatrix(rows, base_margin=margin, enable_categorical=True)
        case.add(name, f"predict('{name}', {call})", booster.predict(rows))

    options = pick({}, {"booster": "dart", "rate_drop": 0.5}, {"gamma": 1e9})
    train(
        "offset", ["pay", "hue"], "t, base_margin := noise", training.requests["noise"], **options
    )
    call = "list_reverse([kids, noise]), categories := 'values'"
    train("listed", ["noise", "kids"], call, None, num_parallel_tree=pick(1, 2, 1))
    options = {"booster": "gblinear", "base_score": pick(0, 1, 0.5)}
    train("linear", ["pay", "noise"], "list_reverse([noise, pay])", None, **options)
    case.write()


def train_onnx(training: Training) -> None:
    """The answers are the pipelines' own."""
    pick, frame = training.pick, training.frame.copy()
    # The second training has missing categories, and the others have none.
    hue, shop = frame["hue"].astype(object), frame["shop"].astype(float) % 7
    frame["hue"] = hue.where(hue.notna(), pick("grey", np.nan, "grey"))
    frame["shop"] = shop.where(frame["pay"] != 0, pick(5, np.nan, 5)).fillna(pick(6, np.nan, 6))
    frame["kids"] = frame["kids"].astype(float).fillna(0).astype(int)
    requests = frame[TRAINED:].reset_index(drop=True)
    case = training.case("onnx", 2e-5, requests)

    def train(name: str, y: Any, *steps: Any, types: Any = None) -> None:
        columns = [name for name, _ in types] if types else ["pay", "kids", "noise"]
        x, rows = frame[columns][:TRAINED], requests[columns]
        if not types:
            x, rows = x.to_numpy(np.float32), rows.to_numpy(np.float32)
            steps = (SimpleImputer(), *steps)
        pipeline = make_pipeline(*steps).fit(x, y[:TRAINED])
        graph = to_onnx(pipeline, initial_types=types or [("x", FloatTensorType([None, 3]))])
        graph.graph.name = name
        onnx.save(graph, case.models / f"{name}.onnx")
        scores = getattr(pipeline, "predict_proba", pipeline.predict)(rows)
        case.add(name, f"predict('{name}', {', '.join(columns)})", scores)

    y, is_high = training.y, training.is_high
    trees = {"n_estimators": pick(1, 4, 2), "max_depth": pick(1, 3, 2), "random_state": 0}
    train("boosted", is_high, ensemble.GradientBoostingClassifier(**trees))
    train("forest", is_high, ensemble.RandomForestClassifier(**trees))
    layers = {"hidden_layer_sizes": pick([3], [5], [4, 2]), "max_iter": 20, "random_state": 0}
    train("network", is_high, StandardScaler(), neural_network.MLPClassifier(**layers))
    ridge = linear_model.Ridge(fit_intercept=pick(True, False, True))
    train("selected", y, SelectKBest(f_regression, k=2), ridge)
    ordinal = OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=7
    )
    encoders = [
        ("a", ordinal, ["hue"]),
        ("b", ordinal, ["shop"]),
        ("c", OneHotEncoder(handle_unknown="ignore"), ["kids"]),
    ]
    kinds = {"hue": StringTensorType, "shop": FloatTensorType, "kids": Int64TensorType}
    types = [(name, kind([None, 1])) for name, kind in kinds.items()]
    forest = ensemble.RandomForestRegressor(**trees)
    train("encoded", y, ColumnTransformer(encoders), forest, types=types)
    case.write()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for number in range(len(CATEGORIES)):
        for train_library in (train_lightgbm, train_xgboost, train_onnx):
            train_library(Training(number))
