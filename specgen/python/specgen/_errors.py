"""Why a call has no result. They are the same whether or not the query has been compiled."""

from types import ModuleType
from typing import Any


class Error(Exception):
    """Why a call has no result. `row` and `column` say where, or are None."""

    row: int | None = None
    column: str | None = None
    # With `stream`, how many events the call recorded, and their rows.
    recorded: int = 0
    answers: Any = None

    # `KeyError` would put the message in quotes.
    __str__ = Exception.__str__


class MissingColumn(Error, KeyError):
    """A request lacks a column."""


class WrongType(Error, TypeError):
    """A value has the wrong type."""


class BadValue(Error, ValueError):
    """A value does not fit its column."""


class Trap(Error, ValueError):
    """A SQL run-time error, such as an overflow."""


class LateEvent(Trap):
    """An event is further behind the stream than `lateness` allows."""


class StateFull(Trap):
    """The state cannot hold an event within its limit."""


class StateError(Error, ValueError):
    """A saved state is damaged, or is for other windows."""


BY_NAME: dict[str, type[Error]] = {
    it.__name__: it for it in [*Error.__subclasses__(), *Trap.__subclasses__()]
}


def share_with(module: ModuleType) -> None:
    """Has `except module.Trap` catch what was raised before there was a module, and
    `except specgen.Trap` what the module raises."""
    # Only a module with `stream` has them all.
    both = {name: it for name, it in BY_NAME.items() if name in vars(module)}
    for name, shared in both.items():
        own = getattr(module, name)
        own.__bases__ = (shared, *own.__bases__)
    if own := vars(module).get("PackError"):
        own.__bases__ = (Error, *own.__bases__)
    vars(module).update(both, Error=Error)
