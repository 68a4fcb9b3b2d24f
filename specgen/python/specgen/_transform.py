"""The estimator."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from . import _state
from ._bundle import Bundle, is_saved_from_pandas
from ._compiler import Refusal
from ._frames import from_arrow, is_frame_of, to_arrow
from ._models import clone_with_models
from ._sources import Sources
from ._state import State

StrPath = str | os.PathLike[str]

# The options that are passed on as they are.
_PLAIN = (
    "input",
    "output",
    "this",
    "key",
    "group",
    "stream",
    "lateness",
    "shape",
    "time_zone",
    "data",
)

_NAN_IN_RUST = " // Fitted on pandas, where NaN is missing: pass Opt::NULL for it."


class SpecializedTransform(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A DuckDB query over `__THIS__`, as a scikit-learn transformer that compiles itself to serve.

    Args:
        sql: The query's text, or a `Path` to it.
        statics: A path, a dict from table names to frames or paths, or a list of those.
        models: The same for `predict`, with estimators, boosters or ONNX models for frames.
        input: The request's columns in DuckDB's DDL. By default they are the training frame's.
        output: The output's columns in the same DDL, which pins their types.
        this: Another name for `__THIS__`.
        key: The input columns in which no two requests have the same values, between commas.
        group: The same, but the rows that share those values are one request.
        stream: The input column that is an event's time. Windows in its order then see earlier events.
        lateness: How far behind the stream an event may be, such as "10 minutes".
        shape: "map", "filter" or "many". A join that can match two rows needs "many".
        time_zone: The zone that training ran in, such as "Europe/Paris". UTC unless given.
        data: "pack", with which a refit keeps the compiled module, or "embedded". Unless it is
            given, the module reads a pack if the query allows, and `rust_macro` embeds.
    """

    # For a pickle from before there were these arguments.
    time_zone: str | None = None
    data: str | None = None
    key: str | None = None
    group: str | None = None
    stream: str | None = None
    lateness: str | float | None = None

    def __init__(
        self,
        sql: StrPath,
        statics: Any = None,
        models: Any = None,
        *,
        input: str | None = None,
        output: str | None = None,
        this: str | None = None,
        key: str | None = None,
        group: str | None = None,
        stream: str | None = None,
        lateness: str | float | None = None,
        shape: str | None = None,
        time_zone: str | None = None,
        data: str | None = None,
    ) -> None:
        self.sql = sql
        self.statics = statics
        self.models = models
        self.input = input
        self.output = output
        self.this = this
        self.key = key
        self.group = group
        self.stream = stream
        self.lateness = lateness
        self.shape = shape
        self.time_zone = time_zone
        self.data = data

    def fit(self, frame: Any = None, y: Any = None) -> "SpecializedTransform":
        """Freezes the aggregates over `__THIS__` from a frame or a file, and checks the query.

        No training row is kept. `y` is ignored: a label that the query reads is a column of `frame`.
        If that is a pandas frame, every method takes NaN for a missing value from then on.
        """
        sources = Sources(self.sql)
        sources.add_statics(self.statics)
        sources.add_models(self.models)
        if frame is not None:
            sources.add_training(frame)
        plain = {name: str(it) for name in _PLAIN if (it := getattr(self, name)) is not None}
        is_pandas = is_frame_of("pandas", frame) or is_saved_from_pandas(frame)
        bundle = Bundle.fit(sources.options | plain, sources.files, is_pandas)
        earlier: Bundle | None = vars(self).get("bundle_")
        self.bundle_ = bundle.reusing(earlier) if earlier else bundle
        return self

    @property
    def module_(self) -> ModuleType:
        """The compiled module, with its exceptions, `COLUMNS` and `FINGERPRINT`.

        Its first use compiles the query, which needs `cargo`. A refit on the same columns keeps it.
        """
        return self._fitted().module

    def transform(self, frame: Any) -> Any:
        """Gives a pandas or a Polars frame for one, and else a pyarrow table. It needs no `cargo`.

        With `stream`, each row gets the answer that serving would have given, from an empty state.
        """
        bundle = self._fitted()
        # Only the command orders events as DuckDB does, and finds the ties that a frame counts.
        module = bundle.uncompiled if "stream" in bundle.options else bundle.runner
        table = to_arrow(frame, module.INPUT_COLUMNS)
        rows = module.infer_arrow(table)
        return from_arrow(rows, frame, module.SHAPE != "many" and len(rows) == len(table))

    def infer(self, row: object, state: State | None = None) -> Any:
        """Gives one request's dict: `None` if it is dropped, and a list if the shape is "many".

        With `group`, a request is a list of its rows. With `stream`, it is recorded in `state`.
        """
        if state is None and "stream" not in self._fitted().options:
            return self.bundle_.module.infer(row)
        return _state.call(self.module_, "infer", row, state)

    def peek(self, row: object, state: State) -> Any:
        """With `stream`, gives what `infer` would, and records nothing."""
        return _state.call(self.module_, "peek", row, state)

    def infer_batch(
        self, rows: Iterable[object], state: State | None = None
    ) -> list[dict[str, Any]]:
        """Gives the rows of all the requests, in order."""
        answers: list[dict[str, Any]] = self._infer_all("infer_batch", rows, state)
        return answers

    def infer_arrow(self, table: Any, state: State | None = None) -> Any:
        """Gives them as a table that pyarrow, Polars and pandas take without a copy."""
        return self._infer_all("infer_arrow", table, state)

    def new_state(self, limit: int | None = None) -> State:
        """With `stream`, a state with no events, which holds `limit` bytes or else 1 GiB."""
        return State(_state.class_of(self.module_)(limit))

    def load_state(self, saved: bytes) -> State:
        """Reads what a state's `save` gave, in any host. It may raise `StateError`."""
        return State(_state.class_of(self.module_).load(saved))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The output's SQL names."""
        return np.array(self._fitted().runner.COLUMNS, dtype=object)

    def save(self, folder: StrPath) -> None:
        """Writes the query, its statics and models, what was frozen, and the compiled module.

        It replaces an earlier save. Only you can read a new folder.
        """
        check_is_fitted(self)
        self.bundle_.save(Path(folder))

    @classmethod
    def load(cls, folder: StrPath) -> "SpecializedTransform":
        """Reads what `save` wrote. Like a pickle, it runs code from there, so it must be trusted.

        If the module has to be built again and this release refuses to, the transform still opens,
        with a warning, so that it can be corrected and fitted. Until then it raises `BuildError`.
        """
        folder = Path(folder).absolute()
        bundle = Bundle.load(folder)
        options = _rebased(bundle.options, folder)
        sql = bundle.sources[bundle.options["file"]].decode()
        loaded = cls(sql, **{name: options.get(name) for name in ("statics", "models", *_PLAIN)})
        loaded.bundle_ = bundle
        try:
            # Now, so that no request waits for a build.
            _ = bundle.module
        except Refusal as refusal:
            warnings.warn(str(refusal), RuntimeWarning, stacklevel=2)
        return loaded

    def rust_macro(self, folder: StrPath) -> str:
        """The `specialize!` call for what was saved in `folder`, a path from a crate's manifest."""
        check_is_fitted(self)
        options = _rebased(self.bundle_.pinned_options, Path(folder))
        lines = "".join(f"    {name} = {_rust(value)},\n" for name, value in options.items())
        note = _NAN_IN_RUST if self.bundle_.is_pandas else ""
        return f"specgen_macros::specialize!({note}\n{lines});\n"

    def _fitted(self) -> Bundle:
        # The check takes longer than a request does.
        if "bundle_" not in vars(self):
            check_is_fitted(self)
        return self.bundle_

    def _infer_all(self, function: str, requests: Any, state: State | None) -> Any:
        if state is None and "stream" not in self._fitted().options:
            return getattr(self.module_, function)(requests)
        return _state.call(self.module_, function, requests, state)

    def __sklearn_clone__(self) -> Any:
        return clone_with_models(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _rebased(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The options, with their paths starting from `folder`."""

    def entry(text: str, option: str) -> str:
        name, _, path = ("", "", text) if text.startswith(f"{option}/") else text.rpartition("=")
        return (f"{name}=" if name else "") + (folder / path).as_posix()

    moved = {it: (folder / options[it]).as_posix() for it in ("file", "fit") if it in options}
    lists = {it: options[it] for it in ("statics", "models") if it in options}
    return options | moved | {it: [entry(text, it) for text in lists[it]] for it in lists}


def _rust(value: str | list[str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_rust, value))}]"
    escaped = (c if c.isprintable() and c not in '"\\' else f"\\u{{{ord(c):x}}}" for c in value)
    return f'"{"".join(escaped)}"'
