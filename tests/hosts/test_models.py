"""`models=` takes the estimators themselves, and serves what their `predict` gives."""

import pickle

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from support import macro_arguments, run

from specgen import SpecializedTransform

RANDOM = np.random.default_rng(3)
FRAME = pd.DataFrame(
    {
        "net pay": RANDOM.choice([-999, np.nan, 1, 2, 3], 400),
        "hue": pd.Categorical(RANDOM.choice(["red", "blue", "tan", None], 400)),
        "shop": pd.Categorical(RANDOM.choice([7, 3, 12], 400)),
    }
)
LABELS = (FRAME["net pay"] < 0) * 3 + FRAME["hue"].cat.codes + (FRAME["shop"] == 7) * 2
LABELS += RANDOM.normal(size=400) * 2
SQL = "SELECT predict('amount', t) AS amount, predict('risk', t) AS risk FROM __THIS__ AS t"


@pytest.fixture(scope="module")
def models():
    amount = xgboost.XGBRegressor(enable_categorical=True, missing=-999, early_stopping_rounds=3)
    amount.fit(FRAME[:300], LABELS[:300], eval_set=[(FRAME[300:], LABELS[300:])], verbose=False)
    assert amount.best_iteration + 1 < amount.get_booster().num_boosted_rounds()
    flags, stop = LABELS > 2, [lightgbm.early_stopping(3, verbose=False)]
    risk = lightgbm.LGBMClassifier(learning_rate=0.5, min_data_per_group=5, verbose=-1)
    risk.fit(FRAME[:300], flags[:300], eval_X=FRAME[300:], eval_y=flags[300:], callbacks=stop)
    return {"amount": amount, "risk": risk}


@pytest.fixture(scope="module")
def transform(models):
    """It is cloned first, as a grid search does."""
    return clone(SpecializedTransform(SQL, models=models)).fit(FRAME)


def assert_the_notebooks(scores, models):
    assert list(scores["amount"]) == list(models["amount"].predict(FRAME))
    assert list(scores["risk"]) == pytest.approx(models["risk"].predict_proba(FRAME)[:, 1], 1e-12)


def test_an_estimator_gives_its_own_predictions(transform, models):
    assert_the_notebooks(transform.transform(FRAME), models)
    assert_the_notebooks(pickle.loads(pickle.dumps(transform)).transform(FRAME), models)
    assert models["amount"].get_booster().attr("scikit_learn") is None


def test_what_is_saved_gives_them_in_python_and_in_rust(transform, models, tmp_path):
    transform.save(tmp_path / "saved")
    loaded = SpecializedTransform.load(tmp_path / "saved")
    assert_the_notebooks(loaded.transform(FRAME), models)

    arguments = macro_arguments(loaded.rust_macro(tmp_path / "saved"))
    scores = tmp_path / "scores.parquet"
    FRAME.to_parquet(tmp_path / "rows.parquet")
    rows = f"--rows={tmp_path / 'rows.parquet'}"
    run("specgen", "run", *arguments, rows, "--backend=interpreter", f"--out={scores}")
    assert_the_notebooks(pd.read_parquet(scores), models)


@pytest.mark.parametrize(
    ("model", "error", "words"),
    [
        (xgboost.XGBRegressor(), NotFittedError, "fit"),
        (lightgbm.LGBMRegressor(), NotFittedError, "fit"),
        (lightgbm.LGBMClassifier(pred_early_stop=True), ValueError, "pred_early_stop"),
        (Ridge(), TypeError, "skl2onnx"),
    ],
)
def test_what_cannot_be_served_says_why(model, error, words):
    with pytest.raises(error, match=words):
        SpecializedTransform(SQL, models={"amount": model}).fit(FRAME)


def test_catboost_gives_its_probabilities_and_their_reasons():
    frame = FRAME.assign(
        hue=FRAME["hue"].astype(object).fillna("none"), shop=FRAME["shop"].astype(int)
    )
    pool = catboost.Pool(frame, (LABELS > 2).astype(int), cat_features=["hue", "shop"])
    risk = catboost.CatBoostClassifier(20, depth=3, verbose=False, allow_writing_files=False).fit(
        pool
    )
    sql = "SELECT predict('risk', t) AS p, predict_contrib('risk', t) AS why FROM __THIS__ AS t"
    scores = SpecializedTransform(sql, models={"risk": risk}).fit(frame).transform(frame)
    assert list(scores["p"]) == pytest.approx(risk.predict_proba(frame)[:, 1], 1e-12)
    reasons = risk.get_feature_importance(pool, type="ShapValues")
    assert np.stack(scores["why"]) == pytest.approx(reasons, abs=1e-12)
