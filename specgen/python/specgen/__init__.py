"""Fits a DuckDB query on a frame, and compiles it for serving."""

from ._compiler import BuildError
from ._distill import Report, Student, distill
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
from ._forecaster import Forecaster, distill_forecaster
from ._state import State
from ._transform import SpecializedTransform

__all__ = [
    "FORMAT_VERSION",
    "BadValue",
    "BuildError",
    "Error",
    "Forecaster",
    "LateEvent",
    "LoadError",
    "MissingColumn",
    "Report",
    "SpecializedTransform",
    "State",
    "StateError",
    "StateFull",
    "Student",
    "Trap",
    "WrongType",
    "distill",
    "distill_forecaster",
]
