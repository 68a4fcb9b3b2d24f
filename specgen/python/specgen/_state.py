"""A stream's state, which outlasts the module that made it."""

import threading
from dataclasses import dataclass
from types import ModuleType
from typing import Any

# In a class with the attribute `bytes`, the plain name would be that.
_Bytes = bytes


# Pickles call it by this name, with its fields in this order.
@dataclass
class _Saved:
    """Stands for a module's state until a transform uses it."""

    contents: _Bytes
    events: int
    bytes: int
    limit: int

    def save(self) -> _Bytes:
        return self.contents


class State:
    """The earlier events that a transform's windows can still reach. Threads can share it.

    `new_state` and `load_state` make one. It can be pickled, and goes on after a refit that keeps
    the windows.
    """

    def __init__(self, held: Any) -> None:
        self._held = held
        # No event may go to a module's state while it is copied for another module.
        self._lock = threading.RLock()

    @property
    def events(self) -> int:
        """How many events it has recorded."""
        return int(self._held.events)

    @property
    def bytes(self) -> int:
        """The bytes that count towards its limit."""
        return int(self._held.bytes)

    @property
    def limit(self) -> int:
        """The most bytes that it may hold. To change that drops nothing."""
        return int(self._held.limit)

    @limit.setter
    def limit(self, limit: int) -> None:
        with self._lock:
            self._held.limit = limit

    def save(self) -> _Bytes:
        """Its bytes, with a version and checksums. Every host of the same query reads them."""
        return _Bytes(self._held.save())

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            return State, (_Saved(self.save(), self.events, self.bytes, self.limit),)

    def __repr__(self) -> str:
        return f"<state of {self.events} events>"


def class_of(module: ModuleType) -> Any:
    """The module's own `State`."""
    if "State" not in vars(module):
        raise TypeError("a transform without `stream` has no state")
    return module.State


def call(module: ModuleType, function: str, events: Any, state: State | None) -> Any:
    """Calls one of the module's functions with the state, as that module has it."""
    own = class_of(module)
    if not isinstance(state, State):
        raise TypeError(
            f"with `stream`, `{function}` needs a state from `new_state` or `load_state`"
        )
    with state._lock:
        if not isinstance(state._held, own):
            loaded = own.load(state._held.save())
            loaded.limit = state._held.limit
            state._held = loaded
        return getattr(module, function)(events, state._held)
