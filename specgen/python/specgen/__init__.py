"""Fits a DuckDB query on a frame, and compiles it for serving."""

from ._compiler import BuildError
from ._errors import (
    BadValue,
    Error,
    LateEvent,
    MissingColumn,
    StateError,
    StateFull,
    Trap,
    WrongType,
)
from ._folder import FORMAT_VERSION, LoadError
from ._state import State
from ._transform import SpecializedTransform

__all__ = [
    "FORMAT_VERSION",
    "BadValue",
    "BuildError",
    "Error",
    "LateEvent",
    "LoadError",
    "MissingColumn",
    "SpecializedTransform",
    "State",
    "StateError",
    "StateFull",
    "Trap",
    "WrongType",
]
