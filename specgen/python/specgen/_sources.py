"""Takes a copy of all that a query is built from, as files with the options that name them."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ._compiler import BuildError
from ._frames import to_parquet
from ._models import serialize_model

# A file's extension and contents, for a value that is not a path.
Serializer = Callable[[Any], tuple[str, bytes]]


class Sources:
    """The options have the names of `specialize!`'s, and their paths are keys of `files`."""

    def __init__(self, sql: str | os.PathLike[str]) -> None:
        if isinstance(sql, str) and sql.lower().endswith(".sql") and os.path.isfile(sql):
            raise BuildError(f"a str is the query's text: to read the file, pass Path({sql!r})")
        text = sql.encode() if isinstance(sql, str) else Path(sql).read_bytes()
        self.files = {"query.sql": text}
        self.options: dict[str, Any] = {"file": "query.sql"}

    def add_training(self, frame: Any) -> None:
        if _is_path(frame):
            self.options["fit"] = self._copy(Path(frame), "train" + _extension(Path(frame)))
        else:
            self.options["fit"] = self._put("train.parquet", to_parquet(frame))

    def add_statics(self, statics: Any) -> None:
        self._add("statics", statics, lambda frame: (".parquet", to_parquet(frame)))

    def add_models(self, models: Any) -> None:
        self._add("models", models, serialize_model)

    def _add(self, option: str, given: Any, serialize: Serializer) -> None:
        for name, value in _entries(option, given):
            if name is None:
                source = Path(os.path.abspath(value))
                is_whole = source.name == option
                path = self._copy(source, option if is_whole else f"{option}/{source.name}")
            elif _is_path(value):
                target = f"{option}/{_stem(name)}{_extension(Path(value))}"
                path = f"{name}={self._copy(Path(value), target)}"
            else:
                extension, contents = serialize(value)
                path = f"{name}={self._put(f'{option}/{_stem(name)}{extension}', contents)}"
            self.options.setdefault(option, []).append(path)

    def _copy(self, source: Path, target: str) -> str:
        if not source.is_dir():
            # A database that is still open keeps its last changes beside it.
            log = source.with_name(f"{source.name}.wal")
            if log.is_file():
                self._put(f"{target}.wal", log.read_bytes())
            return self._put(target, source.read_bytes())
        children = sorted(it for it in source.iterdir() if not it.name.startswith("."))
        if not children:
            # Only files are kept, and the folder must be there.
            self._put(f"{target}/.keep", b"")
        for child in children:
            self._copy(child, f"{target}/{child.name}")
        return target

    def _put(self, path: str, contents: bytes) -> str:
        if self.files.setdefault(path, contents) != contents:
            raise ValueError(f"two different files would both be saved as {path}; rename one")
        return path


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _entries(option: str, given: Any) -> Iterator[tuple[str | None, Any]]:
    """Each path or object, with its name if it has one."""
    if isinstance(given, Mapping):
        yield from given.items()
    elif isinstance(given, list | tuple):
        for item in given:
            yield from _entries(option, item)
    elif _is_path(given):
        name, equals, path = os.fspath(given).partition("=")
        yield (name, path) if equals and not os.path.exists(given) else (None, given)
    elif given is not None:
        raise TypeError(f"`{option}` needs a name for its {type(given).__name__}: pass a dict")


def _stem(name: str) -> str:
    """A file's name for a table or a model."""
    if not name or any(mark in name for mark in "=/\\"):
        raise ValueError(f"{name!r} cannot name a table or a model")
    return "".join(c if c.isalnum() or c == "_" else f"-{ord(c):x}" for c in name)


def _extension(path: Path) -> str:
    return "".join(path.suffixes[-2:] if path.suffix.lower() in (".gz", ".zst") else path.suffix)
