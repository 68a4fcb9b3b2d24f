"""Train models on pandas frames as notebooks do, and record their answers in data/trained.

It needs the packages of train_models.py. Each column of a case is one call, and its library's
prediction for the frame of requests.
"""

import warnings
from typing import Any

import lightgbm
import numpy as np
import onnx
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xgboost
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType, StringTensorType
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from train_models import Case

RANDOM = np.random.default_rng(11)
ROWS, TRAINED = 340, 300
CATEGORIES: dict[str, list[Any]] = {
    "hue": ["red", "NaN", "it's", ""],
    "city": ["Bern", "Genève", "Zürich"],
    "far": ["大阪", "東京", "札幌"],
    "shop": [30, -1, 2, 1],
    "stars": [1, 2, 3, 4, 5],
    "hashed": [2**60 + 1, 2**60, 3],
    "zip": ["10", "2", "1"],
    "member": [True, False],
    "rate": [2.5, 1.0, np.inf],
}
CODES = {name: RANDOM.integers(-1, len(all), ROWS) for name, all in CATEGORIES.items()}
FRAME = pd.DataFrame(
    {
        "Net pay": np.where(RANDOM.random(ROWS) < 0.1, np.nan, RANDOM.integers(-2, 3, ROWS) / 10),
        "kids": RANDOM.integers(0, 5, ROWS),
        "offset": RANDOM.normal(size=ROWS),
    }
    | {
        name: pd.Categorical.from_codes(codes, CATEGORIES[name], ordered=name == "stars")
        for name, codes in CODES.items()
    }
)
EFFECTS = {name: RANDOM.permutation(6)[codes] for name, codes in CODES.items()} | {
    "Net pay": FRAME["Net pay"].fillna(0.5).to_numpy() * 10,
    "kids": FRAME["kids"].to_numpy() % 2,
}
REQUESTS = FRAME[TRAINED:].reset_index(drop=True)
# LightGBM takes these for missing, and XGBoost for an error.
UNSEEN = REQUESTS.assign(
    hue=REQUESTS["hue"].cat.rename_categories({"red": "pink"}),
    shop=REQUESTS["shop"].cat.rename_categories({2: 0}),
    stars=REQUESTS["stars"].cat.rename_categories({5: 9}),
)
LIGHTGBM = {"verbose": -1, "num_threads": 1, "num_leaves": 7, "min_data_per_group": 5}
XGBOOST = {"n_jobs": 1, "max_depth": 3, "learning_rate": 1}


def split(*columns: str) -> tuple[Any, ...]:
    """Features and labels, to train on and to stop early by."""
    x = FRAME[list(columns)]
    y = sum(EFFECTS[name] for name in columns) + RANDOM.normal(size=ROWS) * 2
    return x[:200], y[:200], x[200:TRAINED], y[200:TRAINED]


class FrameCase(Case):
    """Its requests are a frame, and each call is written out."""

    def add(self, column: str, call: str, scores: Any) -> None:
        self.calls.append(f"    {call} AS {column}")
        self.answers[column] = np.asarray(scores, dtype=np.float64).tolist()

    def write(self) -> None:
        calls = ",\n".join(self.calls)
        (self.folder / "query.sql").write_text(f"SELECT\n{calls}\nFROM __THIS__ AS t\n")
        (self.folder / "tolerance.txt").write_text(f"{self.tolerance}\n")
        rows = self.requests.astype(object)
        columns = {name: pa.array(list(rows[name]), from_pandas=True) for name in rows}
        pq.write_table(pa.table(columns), self.folder / "requests.parquet")
        pq.write_table(pa.table(self.answers), self.folder / "expected.parquet")


def train_lightgbm() -> None:
    case = FrameCase("frames_lightgbm", UNSEEN, 0)

    x, y, *held = split("Net pay", "hue", "shop")
    stop = [lightgbm.early_stopping(2, verbose=False)]
    model = lightgbm.LGBMRegressor(learning_rate=1, **LIGHTGBM)
    model.fit(x, y, eval_set=[tuple(held)], callbacks=stop).booster_.save_model(
        case.models / "stopped.txt"
    )
    rows = UNSEEN[x.columns]
    scores = model.predict(rows)
    case.add("by_row", "predict('stopped', t)", scores)
    enum = "hue::ENUM('pink', 'it''s', '', 'NaN')"
    call = f"predict('stopped', {{SHOP: shop::DOUBLE, net_pay: \"Net pay\", hue: {enum}}})"
    case.add("by_name", call, scores)
    call = "predict('stopped', \"Net pay\", hue, shop, categories := 'values', rounds := 'best')"
    case.add("by_value", call, scores)
    call = "predict_raw('stopped', [\"Net pay\", 2, 1], rounds := 1, categories := 'codes')"
    codes = np.c_[rows["Net pay"], np.full((len(rows), 2), [2, 1])]
    case.add("by_code", call, model.predict(codes, num_iteration=1))
    marked = rows.assign(**{"Net pay": rows["Net pay"].replace(0, np.nan)})
    case.add("marked", "predict('stopped', t, missing := 0)", model.predict(marked))

    def train(name: str, columns: list[str], declared: Any = "auto", **options: Any) -> Any:
        data = lightgbm.Dataset(*split(*columns)[:2], categorical_feature=declared)
        booster = lightgbm.train(LIGHTGBM | {"learning_rate": 1} | options, data, 3)
        booster.save_model(case.models / f"{name}.txt")
        return lambda **how: booster.predict(UNSEEN[columns], **how)

    scores = train("typed", ["hashed", "zip", "member", "rate"])
    case.add("typed", "predict('typed', t)", scores())
    call = "predict('typed', hashed, zip::INTEGER, member, rate::FLOAT, categories := 'values')"
    case.add("retyped", call, scores())
    spelt = ", ".join(f"{name}::VARCHAR" for name in ["hashed", "zip", "member", "rate"])
    case.add("spelt", f"predict('typed', {spelt}, categories := 'values')", scores())
    scores = train("declared", ["kids", "far", "shop"], ["kids", "shop"])
    case.add("declared", "predict('declared', t)", scores())
    scores = train("ordered", ["kids", "stars"])
    call = "predict('ordered', kids, stars::VARCHAR, categories := 'values')"
    case.add("ordered", call, scores())
    scores = train("bagged", ["shop", "stars"], boosting="rf", bagging_freq=1, bagging_fraction=0.6)
    call = "predict('bagged', list_reverse([stars, shop]), categories := 'values', rounds := 2)"
    case.add("bagged", call, scores(num_iteration=2))
    case.write()


def train_xgboost() -> None:
    case = FrameCase("frames_xgboost", REQUESTS, 0)
    shared = XGBOOST | {"enable_categorical": True}

    x, y, *held = split("Net pay", "hue", "shop", "city")
    model = xgboost.XGBRegressor(early_stopping_rounds=2, missing=0.1, **shared)
    model.fit(x, y, eval_set=[tuple(held)], verbose=False).save_model(case.models / "estimator.ubj")
    model.get_booster().save_model(case.models / "booster.json")
    rows = REQUESTS[x.columns]
    case.add("estimator", "predict('estimator', t, missing := 0.1)", model.predict(rows))
    call = "predict('booster', t, rounds := 'best', missing := 0.1)"
    case.add("best", call, model.predict(rows))
    call = (
        "predict_raw('booster', \"Net pay\", hue, shop, city, base_margin := t.offset, "
        "missing := 0, categories := 'values', rounds := 'all')"
    )
    data = xgboost.DMatrix(rows, missing=0, base_margin=REQUESTS["offset"], enable_categorical=True)
    case.add("everything", call, model.get_booster().predict(data))

    def train(name: str, columns: list[str], outputs: int, **options: Any) -> None:
        x, y, *_ = split(*columns)
        labels = y.round() % 3 if "num_class" in options else np.c_[y, -y, y % 2][:, :outputs]
        data = xgboost.DMatrix(x, labels, enable_categorical=True)
        booster = xgboost.train(XGBOOST | {"max_depth": 2} | options, data, 3)
        booster.save_model(case.models / f"{name}.ubj")
        margins = REQUESTS["offset"].to_numpy()[:, None] * np.arange(1, outputs + 1)
        rows = xgboost.DMatrix(REQUESTS[columns], base_margin=margins, enable_categorical=True)
        margin = "t.offset" if outputs == 1 else "[t.offset, t.offset * 2, t.offset * 3]"
        rounds, word = (0, "'all'") if name == "linear" else (2, "2")
        call = f"predict_raw('{name}', t, base_margin := {margin}, rounds := {word})"
        scores = booster.predict(rows, output_margin=True, iteration_range=(0, rounds))
        case.add(name, call, scores)

    classes = {"objective": "multi:softprob", "num_class": 3}
    train("dart", ["hashed", "stars"], 1, booster="dart", rate_drop=0.5)
    train("bagged", ["kids", "zip"], 3, num_parallel_tree=2, subsample=0.6, **classes)
    train("wide", ["Net pay", "kids"], 3, multi_strategy="multi_output_tree")
    train("linear", ["Net pay", "kids"], 3, booster="gblinear", **classes)

    x, y, *_ = split("Net pay", "kids")
    model = xgboost.XGBRegressor(n_estimators=2, booster="dart", **XGBOOST).fit(x, y)
    model.save_model(case.models / "dart_estimator.ubj")
    model = xgboost.XGBRegressor(n_estimators=2, missing=0, **XGBOOST).fit(x.to_numpy(), y)
    model.save_model(case.models / "unnamed.ubj")
    scores = model.predict(REQUESTS[x.columns].to_numpy())
    call = "predict('unnamed', list_reverse([kids, \"Net pay\"]), missing := 0)"
    case.add("sparse", call, scores)
    case.add("numbered", "predict('unnamed', {f1: kids, f0: \"Net pay\"}, missing := 0)", scores)

    x, y, *_ = split("far")
    xgboost.XGBRegressor(n_estimators=1, **shared).fit(x, y).save_model(case.models / "cut.ubj")
    x, y, *_ = split("city")
    enum = pl.Enum(CATEGORIES["city"])
    arrow = [
        pl.DataFrame(
            {"city": pl.Series([None if pd.isna(it) else it for it in column], dtype=enum)}
        )
        for column in (x["city"], REQUESTS["city"])
    ]
    model = xgboost.XGBRegressor(n_estimators=2, **shared).fit(arrow[0], y)
    model.save_model(case.models / "arrow.ubj")
    case.add("arrow", "predict('arrow', city)", model.predict(arrow[1]))
    case.write()


def train_onnx() -> None:
    """The answers are the pipelines' own, since ONNX Runtime cannot be given missing text."""
    case = FrameCase("frames_onnx", UNSEEN, 2e-6)

    def train(name: str, encoder: Any, column: str, kind: Any, fill: Any, call: str = "t") -> None:
        def frame(rows: pd.DataFrame) -> pd.DataFrame:
            values = [fill(at) if pd.isna(it) else it for at, it in enumerate(rows[column])]
            values = pd.Series(values, dtype=object if kind is StringTensorType else float)
            return pd.DataFrame({"Net pay": rows["Net pay"], column: values})

        x, y, *_ = split("Net pay", column)
        columns = [("x", SimpleImputer(), ["Net pay"]), ("y", encoder, [column])]
        pipeline = make_pipeline(ColumnTransformer(columns), Ridge()).fit(frame(x), y)
        types = [("Net pay", FloatTensorType([None, 1])), (column, kind([None, 1]))]
        graph = to_onnx(pipeline, initial_types=types)
        graph.graph.name = name
        onnx.save(graph, case.models / f"{name}.onnx")
        rows = frame(UNSEEN)
        if call != "t":
            rows[column] = rows[column].where(rows[column].notna(), np.nan)
        case.add(name, f"predict('{name}', {call})", pipeline.predict(rows))

    one_hot = OneHotEncoder(handle_unknown="ignore")
    ordinal = OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=7
    )
    train("text_none", one_hot, "hue", StringTensorType, lambda _: None)
    train("text_nan", ordinal, "hue", StringTensorType, lambda _: np.nan)
    train("text_cast", one_hot, "hue", StringTensorType, lambda _: "nan")
    train("integers", one_hot, "shop", Int64TensorType, lambda _: np.nan)
    train("reals", ordinal, "shop", FloatTensorType, lambda _: np.nan)
    filled = make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot)
    train("filled", filled, "shop", Int64TensorType, lambda _: np.nan)
    call = "\"Net pay\", coalesce(hue, 'nan')"
    train("text_both", one_hot, "hue", StringTensorType, lambda at: [None, np.nan][at % 2], call)
    case.write()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    train_lightgbm()
    train_xgboost()
    train_onnx()
