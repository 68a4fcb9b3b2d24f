"""Teaches a small model the forecasts of a large one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ._distill import FEWEST_ROWS, ROWS, Report, Student, checked_answers, r_squared
from ._students import Array, Fitted, Kind, fit, take

# A window that is flat, or nearly, is scaled by this share of its mean.
_LEAST_SCALE = 1e-9


@dataclass(frozen=True)
class Forecaster(Student):
    """What `distill_forecaster` gives. Its model takes a normalised window."""

    window: int
    horizon: int

    def predict(self, rows: Any) -> Array:
        """The forecasts of some series, of which the last `window` values count."""
        windows = np.array([np.asarray(it, float)[-self.window :] for it in rows])
        mean, scale = _scales(windows)
        return np.asarray(
            _ahead(self._fitted, (windows - mean) / scale, self.horizon) * scale + mean
        )

    def sql(self, model: str, series: str) -> str:
        """The expression that forecasts from the list `series`, which is SQL, with the saved model."""
        name, last = "'" + model.replace("'", "''") + "'", f"({series})[-{self.window}:]::DOUBLE[]"
        mean = f"list_avg({last})"
        scale = f"greatest(list_stddev_pop({last}), {_LEAST_SCALE} * abs({mean}), 1e-300)"
        window = f"[(_x - {mean}) / {scale} FOR _x IN {last}]"
        if _is_stepwise(self._fitted, self.horizon):
            step = f"predict({name}, list_append({window}, _step))"
            return f"[{step} * {scale} + {mean} FOR _step IN range({self.horizon})]"
        return f"[_y * {scale} + {mean} FOR _y IN predict({name}, {window})]"


def distill_forecaster(
    teacher: Callable[[Array, int], Any],
    series: Iterable[Any],
    window: int,
    horizon: int,
    *,
    student: Kind = "network",
    held_out: float = 0.2,
    windows: int = ROWS,
    seed: int = 0,
    **settings: Any,
) -> Forecaster:
    """Fits a student to `teacher(windows, horizon)`, which gives a row for each row of windows.

    The latest share `held_out` of each series' windows is for the report. At most `windows` are
    used, and none with a gap.
    """
    if window < 2 or horizon < 1:
        raise ValueError("the window must be 2 or more, and the horizon 1 or more")
    rng, every = np.random.default_rng(seed), [np.asarray(it, float) for it in series]
    views = [
        sliding_window_view(it, window + horizon) for it in every if len(it) >= window + horizon
    ]
    share = min(windows / max(sum(map(len, views)), 1), 1)
    picks = [np.flatnonzero(rng.random(len(view)) < share) for view in views]
    spans = np.vstack([np.empty((0, window + horizon)), *map(take, views, picks)])
    is_late = (
        np.hstack(
            [[], *(at >= len(it) * (1 - held_out) for it, at in zip(views, picks, strict=True))]
        )
        > 0
    )
    is_whole = np.isfinite(spans).all(axis=1)
    (x, truth), is_late = np.hsplit(spans[is_whole], [window]), is_late[is_whole]
    if not 0 < is_late.sum() <= len(x) - FEWEST_ROWS:
        raise ValueError(
            f"the series have too few stretches of {window + horizon} values with no gap"
        )
    mean, scale = _scales(x)
    theirs = checked_answers(teacher(x, horizon), len(x))
    if theirs.shape[1] != horizon:
        raise ValueError(f"the teacher gave {theirs.shape[1]} steps, and not {horizon}")
    x, theirs, truth = ((it - mean) / scale for it in (x, theirs, truth))
    rows, answers = x[~is_late], theirs[~is_late]
    if student == "trees" or horizon == 1:
        rows, answers = _with_steps(rows, horizon), answers.reshape(-1, 1)
    if student == "trees":
        # Each tree must first tell the steps apart, which random thresholds seldom do.
        settings = {"extra_trees": False} | settings
    fitted = fit(student, rows, answers, False, settings, seed)
    theirs, ours, truth = theirs[is_late], _ahead(fitted, x[is_late], horizon), truth[is_late]
    errors = (float(np.abs(it - truth).mean()) for it in (theirs, ours))
    report = Report(
        len(ours),
        r_squared(theirs, ours),
        float(np.abs(theirs - ours).mean()),
        "scaled MAE",
        *errors,
    )
    return Forecaster(report, fitted, window, horizon)


def _scales(windows: Array) -> tuple[Array, Array]:
    mean = windows.mean(axis=1, keepdims=True)
    least = np.maximum(_LEAST_SCALE * np.abs(mean), 1e-300)
    return mean, np.maximum(windows.std(axis=1, keepdims=True), least)


def _is_stepwise(fitted: Fitted, horizon: int) -> bool:
    """Whether the model gives one number, for the step that is its last feature."""
    return fitted.suffix == ".txt" or horizon == 1


def _with_steps(windows: Array, horizon: int) -> Array:
    return np.column_stack(
        [windows.repeat(horizon, axis=0), np.tile(np.arange(horizon), len(windows))]
    )


def _ahead(fitted: Fitted, windows: Array, horizon: int) -> Array:
    rows = _with_steps(windows, horizon) if _is_stepwise(fitted, horizon) else windows
    return fitted.answer(rows).reshape(len(windows), horizon)
