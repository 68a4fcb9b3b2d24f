"""Writes a model as the file that scores as the object does. No model library is imported."""

import json
import tempfile
from pathlib import Path
from typing import Any

from sklearn.base import clone


def serialize_model(model: Any) -> tuple[str, bytes]:
    """The file's extension and contents."""
    if hasattr(model, "best_estimator_"):
        return serialize_model(model.best_estimator_)
    if hasattr(model, "get_booster"):
        return serialize_model(_xgboost_booster(model))
    # Until it is fitted, `booster_` raises an error that says so, which `hasattr` would hide.
    if hasattr(model, "booster_") or hasattr(type(model), "booster_"):
        return serialize_model(_lightgbm_booster(model))
    if hasattr(model, "model_to_string"):
        return ".txt", model.model_to_string().encode()
    if hasattr(model, "save_raw"):
        return ".json", bytes(model.save_raw("json"))
    if hasattr(model, "get_cat_feature_indices"):
        return ".cbm", _catboost_file(model)
    if hasattr(model, "SerializeToString"):
        return ".onnx", model.SerializeToString()
    raise TypeError(
        "a model is a path, an estimator or a Booster of LightGBM, XGBoost or CatBoost, or an ONNX "
        f"ModelProto, and not {type(model).__name__}; `skl2onnx.to_onnx` converts scikit-learn's own"
    )


def clone_with_models(transform: Any) -> Any:
    """As `sklearn.clone`, but the models stay fitted: they are data, and no steps to fit again."""
    params = transform.get_params(deep=False)
    models = params.pop("models")
    copy = type(transform)(models=models, **clone(params, safe=False))
    if hasattr(transform, "_sklearn_output_config"):
        copy.set_output(**transform._sklearn_output_config)
    return copy


def _xgboost_booster(estimator: Any) -> Any:
    """The attribute marks the file as an estimator's, which stops at its best iteration."""
    booster = estimator.get_booster().copy()
    missing = None if estimator.missing is None else float(estimator.missing)
    booster.set_attr(scikit_learn=json.dumps({"missing": missing}))
    return booster


def _lightgbm_booster(estimator: Any) -> Any:
    if estimator.get_params().get("pred_early_stop"):
        raise ValueError(
            "with `pred_early_stop`, LightGBM leaves out trees that specgen would add; "
            "`set_params(pred_early_stop=False)` makes both use them all"
        )
    return estimator.booster_


def _catboost_file(estimator: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.cbm")
        estimator.save_model(str(path))
        return path.read_bytes()
