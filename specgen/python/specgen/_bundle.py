"""A fitted query: its sources and its compiled module, in memory and as a folder."""

import hashlib
import importlib.machinery
import importlib.util
import json
import os
import sysconfig
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from . import _compiler

FORMAT_VERSION = 1

MANIFEST = "specgen.json"
MODULE_NAME = "query"
MODULE_FILE = f"module/{MODULE_NAME}" + (".pyd" if os.name == "nt" else ".abi3.so")
PLATFORM = sysconfig.get_platform()

# Python never unloads an extension, so each is loaded once. The keys are hashes of the files.
_loaded: dict[str, ModuleType] = {}


class LoadError(ValueError):
    """The folder is not a saved transform that this release can read."""


@dataclass(frozen=True)
class Bundle:
    options: dict[str, Any]
    sources: dict[str, bytes]
    library: bytes
    platform: str

    @classmethod
    def build(cls, options: dict[str, Any], sources: dict[str, bytes]) -> "Bundle":
        flags = [
            f"--{option}={value}"
            for option, values in options.items()
            if option != "file"
            for value in (values if isinstance(values, list) else [values])
        ]
        with tempfile.TemporaryDirectory() as work:
            _write(Path(work), sources)
            target = ["--target=python", f"--name={MODULE_NAME}", "--out=module"]
            _compiler.run(["build", *flags, *target, "--", options["file"]], Path(work))
            return cls(options, sources, Path(work, MODULE_FILE).read_bytes(), PLATFORM)

    @cached_property
    def module(self) -> ModuleType:
        if self.platform != PLATFORM:
            return self.build(self.options, self.sources).module
        key = _hash(self.library)
        if key not in _loaded:
            _loaded[key] = _import(self.library)
        return _loaded[key]

    def __reduce__(self) -> tuple[Any, ...]:
        """A module cannot be pickled, and is loaded again."""
        return Bundle, (self.options, self.sources, self.library, self.platform)

    @property
    def pinned_options(self) -> dict[str, Any]:
        """They build this very query, or fail."""
        return {**self.options, "fingerprint": self.module.FINGERPRINT}

    def save(self, folder: Path) -> None:
        folder = folder.resolve()
        _check_replaceable(folder)
        files = {**self.sources, MODULE_FILE: self.library}
        manifest = {
            "format_version": FORMAT_VERSION,
            "options": self.pinned_options,
            "platform": self.platform,
            "files": {path: _hash(contents) for path, contents in files.items()},
        }
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".specgen-", dir=folder.parent) as work:
            new, old = Path(work, "new"), Path(work, "old")
            _write(new, {**files, MANIFEST: f"{json.dumps(manifest, indent=2)}\n".encode()})
            if folder.exists():
                folder.rename(old)
            try:
                new.rename(folder)
            except BaseException:
                if old.exists():
                    old.rename(folder)
                raise

    @classmethod
    def load(cls, folder: Path) -> "Bundle":
        manifest = _read_manifest(folder)
        hashes = manifest["files"]
        sources = {path: _read(folder, path, hashes[path]) for path in hashes if _is_source(path)}
        is_usable = manifest["platform"] == PLATFORM and MODULE_FILE in hashes
        if not (is_usable and (folder / MODULE_FILE).exists()):
            return cls.build(manifest["options"], sources)
        library = _read(folder, MODULE_FILE, hashes[MODULE_FILE])
        return cls(manifest["options"], sources, library, PLATFORM)


def _hash(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


def _is_source(path: str) -> bool:
    return not path.startswith("module/")


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for path, contents in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(contents)


def _read(folder: Path, path: str, expected_hash: str) -> bytes:
    if Path(path).anchor or ".." in Path(path).parts:
        raise LoadError(f"{folder / MANIFEST} names {path}, which is outside its folder")
    if not (folder / path).is_file():
        raise LoadError(f"{folder / path} is missing")
    contents = (folder / path).read_bytes()
    if _hash(contents) != expected_hash:
        raise LoadError(f"{folder / path} has changed since it was saved")
    return contents


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as cause:
        raise LoadError(f"{path} is damaged: {cause}") from cause
    match manifest:
        case {"format_version": version} if version != FORMAT_VERSION:
            raise LoadError(
                f"{path} has the format version {version!r}, and this release of specgen "
                f"reads version {FORMAT_VERSION}"
            )
        case {"format_version": _, "options": {"file": str()}, "platform": str(), "files": dict()}:
            return dict(manifest)
    raise LoadError(f"{path} is damaged: it lacks a field")


def _check_replaceable(folder: Path) -> None:
    """Only what an earlier `save` wrote may be removed."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file, and a transform is saved as a folder")
    saved = [MANIFEST, *_read_manifest(folder)["files"]] if (folder / MANIFEST).exists() else []
    found = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}
    if others := found.difference(saved):
        raise FileExistsError(f"{folder} holds {min(others)}, which `save` did not write")


def _import(library: bytes) -> ModuleType:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        _write(Path(work), {MODULE_FILE: library})
        path = str(Path(work, MODULE_FILE))
        loader = importlib.machinery.ExtensionFileLoader(MODULE_NAME, path)
        spec = importlib.machinery.ModuleSpec(MODULE_NAME, loader, origin=path)
        module = importlib.util.module_from_spec(spec)
        loader.exec_module(module)
    return module
