"""Why a call has no result. They are the same whether or not the query has been compiled."""

from types import ModuleType


class Error(Exception):
    """Why a call has no result. `row` and `column` say where, or are None."""

    row: int | None = None
    column: str | None = None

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


BY_NAME: dict[str, type[Error]] = {it.__name__: it for it in Error.__subclasses__()}


def share_with(module: ModuleType) -> None:
    """Has `except module.Trap` catch what was raised before there was a module, and
    `except specgen.Trap` what the module raises."""
    for name, shared in BY_NAME.items():
        own = getattr(module, name)
        own.__bases__ = (shared, *own.__bases__)
    if own := vars(module).get("PackError"):
        own.__bases__ = (Error, *own.__bases__)
    vars(module).update(BY_NAME, Error=Error)
