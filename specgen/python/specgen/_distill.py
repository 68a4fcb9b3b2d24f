"""Teaches a small model, which `predict` serves quickly, the answers of a large one."""

import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ._students import Array, Fitted, Kind, fit, take

# The rows that a student learns from by default, real and made up together.
ROWS = 40_000
FEWEST_ROWS = 20


@dataclass(frozen=True)
class Report:
    """How the two do on rows that the student did not learn from."""

    rows: int
    # The share of rows for which both give one class, or for numbers the R² against the teacher.
    agreement: float
    # The mean distance between their numbers or their chances.
    difference: float
    # `accuracy`, `RMSE` or `scaled MAE`, and each one's against the truth, if that is known.
    measure: str
    teacher: float | None
    student: float | None

    def __str__(self) -> str:
        text = (
            f"On {self.rows:,} held-out rows: agreement {self.agreement:.4f}, "
            f"mean difference {self.difference:.4g}"
        )
        if self.teacher is None:
            return text
        return f"{text}; {self.measure} {self.teacher:.4f} (teacher), {self.student:.4f} (student)"


@dataclass(frozen=True)
class Student:
    """What `distill` gives."""

    report: Report
    _fitted: Fitted = field(repr=False)

    def predict(self, rows: Any) -> Array:
        """What SQL's `predict` gives, from the library that trained it."""
        answers = self._fitted.answer(_table(rows))
        return answers[:, 0] if answers.shape[1] == 1 else answers

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes the model, and gives its file: `path`, with the suffix of its format."""
        file, suffix = Path(path), self._fitted.suffix
        if file.suffix in {".txt", ".onnx", ".json"} - {suffix}:
            raise ValueError(f"this student is saved as {suffix}, and not as {file.suffix}")
        file = file.with_name(file.name.removesuffix(suffix) + suffix)
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            whole = Path(folder, file.name)
            whole.write_bytes(self._fitted.contents)
            whole.replace(file)
        return file


def distill(
    teacher: Any,
    rows: Any,
    labels: Any = None,
    *,
    student: Kind = "trees",
    held_out: float | tuple[Any, Any] = 0.2,
    made_up: int | None = None,
    seed: int = 0,
    **settings: Any,
) -> Student:
    """Fits a student to a teacher's answers for a frame or an array of rows.

    The teacher has `predict_proba` or `predict`, or is a function of rows, or is the answers
    themselves. `held_out` is the share of the rows for the report, or else other rows and their
    labels. `made_up` is how many more rows the teacher is asked about. The settings go to LightGBM,
    or to scikit-learn's MLP.
    """
    rows, rng = _table(rows), np.random.default_rng(seed)
    ask = _question(teacher)
    answers = checked_answers(ask(rows) if callable(ask) else ask, len(rows))
    is_chances = hasattr(teacher, "classes_") or _are_chances(answers)
    if isinstance(held_out, tuple):
        if not callable(ask):
            raise TypeError("only a teacher that can be called has answers for other rows")
        tested, truth = _table(held_out[0]), held_out[1]
        theirs = checked_answers(ask(tested), len(tested))
    else:
        out, kept = _split(len(rows), held_out, rng)
        truth = None if labels is None else _same_length(np.asarray(labels), len(rows))[out]
        tested, theirs, rows, answers = (
            take(rows, out),
            answers[out],
            take(rows, kept),
            answers[kept],
        )
    count = max(ROWS - len(rows), 0) if made_up is None else made_up
    if callable(ask) and count > 0:
        rows, real = _with_mixed_rows(rows, count, rng), len(rows)
        answers = np.vstack(
            [answers, checked_answers(ask(take(rows, np.arange(real, len(rows)))), count)]
        )
    fitted = _fit_on_categories(student, rows, answers, is_chances, settings, seed)
    classes = getattr(teacher, "classes_", np.arange(answers.shape[1])) if is_chances else None
    return Student(_report(theirs, fitted.answer(tested), truth, classes), fitted)


def _question(teacher: Any) -> Any:
    """The function that gives the teacher's answers, or else the answers."""
    if hasattr(teacher, "predict_proba"):
        return teacher.predict_proba
    if hasattr(teacher, "classes_"):
        return lambda rows: np.asarray(teacher.predict(rows))[:, None] == teacher.classes_
    return getattr(teacher, "predict", teacher)


def _table(rows: Any) -> Any:
    table = (
        rows
        if hasattr(rows, "iloc")
        else rows.to_pandas()
        if hasattr(rows, "to_pandas")
        else np.asarray(rows)
    )
    if table.ndim != 2:
        raise ValueError("the rows are a frame, or an array with a column for each feature")
    return table


def _same_length(values: Array, count: int) -> Array:
    if values.ndim == 0 or len(values) != count:
        raise ValueError(
            f"there are {count} rows, but the answers or the labels have the shape {values.shape}"
        )
    return values


def checked_answers(given: Any, count: int) -> Array:
    answers = _same_length(np.asarray(given), count)
    if answers.dtype.kind not in "biuf" or not np.isfinite(answers).all():
        raise ValueError("the teacher must give finite numbers, or each class's probability")
    return answers.astype(float).reshape(count, -1)


def _are_chances(answers: Array) -> bool:
    return (
        answers.shape[1] > 1
        and bool((answers >= 0).all())
        and np.allclose(answers.sum(axis=1), 1, atol=1e-4)
    )


def _split(count: int, share: float, rng: np.random.Generator) -> list[Array]:
    if not 0 < round(count * share) <= count - FEWEST_ROWS:
        raise ValueError(
            f"holding out {share} of {count} rows leaves too few to test or to learn from"
        )
    return np.split(rng.permutation(count), [round(count * share)])


def _with_mixed_rows(rows: Any, count: int, rng: np.random.Generator) -> Any:
    """Adds rows that take each feature from a real row or from one near it.

    On its own training rows a teacher mostly repeats their labels. Between them it shows what it
    has learnt.
    """
    is_frame = hasattr(rows, "iloc")
    numbers = np.asarray(rows.select_dtypes("number") if is_frame else rows, float)
    own = rng.integers(len(rows), size=count)
    other = rng.integers(len(rows), size=count)
    if numbers.size:
        known = np.ma.masked_invalid(numbers)
        points = ((known - known.mean(axis=0)) / known.std(axis=0)).filled(0)
        near = (
            NearestNeighbors(n_neighbors=min(10, len(rows)))
            .fit(points)
            .kneighbors(points, return_distance=False)
        )
        other = near[own, rng.integers(near.shape[1], size=count)]
    mixed = np.where(rng.random((rows.shape[1], count)) < 0.5, own, other)
    sources = [np.hstack([np.arange(len(rows)), it]) for it in mixed]
    if not is_frame:
        return np.column_stack([rows[it, at] for at, it in enumerate(sources)])
    columns = {
        name: rows[name].iloc[it].reset_index(drop=True)
        for name, it in zip(rows, sources, strict=True)
    }
    return type(rows)(columns)


def _fit_on_categories(kind: Kind, rows: Any, *rest: Any) -> Fitted:
    """LightGBM takes text only as a category, and keeps its values in the model."""
    if kind != "trees" or not hasattr(rows, "iloc"):
        return fit(kind, rows, *rest)
    texts = dict.fromkeys((name for name in rows if rows[name].dtype.kind in "OSU"), "category")
    fitted = fit(kind, rows.astype(texts), *rest)
    return Fitted(
        fitted.suffix, fitted.contents, lambda it: fitted.answer(it[list(rows)].astype(texts))
    )


def r_squared(theirs: Array, ours: Array) -> float:
    return float(1 - ((theirs - ours) ** 2).mean() / (theirs.var(axis=0).mean() or 1))


def _report(theirs: Array, ours: Array, truth: Any, classes: Any) -> Report:
    if classes is not None and ours.shape[1] == 1:
        ours = np.hstack([1 - ours, ours])
    truth = None if truth is None else _same_length(np.asarray(truth), len(ours))

    def score(answers: Array) -> float | None:
        if truth is None:
            return None
        if classes is None:
            return float(np.sqrt(((answers - truth.reshape(answers.shape)) ** 2).mean()))
        return float((np.asarray(classes)[answers.argmax(axis=1)] == truth.ravel()).mean())

    alike = float((theirs.argmax(axis=1) == ours.argmax(axis=1)).mean())
    agreement, measure = (
        (r_squared(theirs, ours), "RMSE") if classes is None else (alike, "accuracy")
    )
    return Report(
        len(ours),
        agreement,
        float(np.abs(theirs - ours).mean()),
        measure,
        score(theirs),
        score(ours),
    )
