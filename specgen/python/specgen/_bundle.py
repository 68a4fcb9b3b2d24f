"""A fitted query: its sources and its compiled module."""

import contextlib
import importlib.machinery
import importlib.util
import os
import sysconfig
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from . import _compiler, _folder
from ._compiler import BuildError, Refusal

MODULE_NAME = "query"
MODULE_FILE = f"module/{MODULE_NAME}" + (".pyd" if os.name == "nt" else ".abi3.so")
PLATFORM = sysconfig.get_platform()

# Python never unloads an extension, so each is loaded once. The keys are hashes of the files.
_loaded: dict[str, ModuleType] = {}


# Pickles call it by this name, with its fields in this order. The oldest have only four.
@dataclass(frozen=True)
class Bundle:
    options: dict[str, Any]
    sources: dict[str, bytes]
    # Empty if the module was not kept.
    library: bytes
    platform: str
    # Whether it was fitted on a pandas frame.
    is_pandas: bool = False

    @classmethod
    def build(cls, options: dict[str, Any], sources: dict[str, bytes], is_pandas: bool) -> "Bundle":
        return cls(options, sources, b"", PLATFORM, is_pandas)._compiled({})

    def _compiled(self, variables: Mapping[str, str]) -> "Bundle":
        """With a new module, and its fingerprint among the options."""
        flags = [
            f"--{option.replace('_', '-')}={value}"
            for option, values in self.options.items()
            if option not in ("file", "fingerprint")
            for value in (values if isinstance(values, list) else [values])
        ]
        flags += [f"--target={'pandas' if self.is_pandas else 'python'}", f"--name={MODULE_NAME}"]
        with tempfile.TemporaryDirectory() as work:
            _folder.write(Path(work), self.sources)
            arguments = ["build", *flags, "--out=module", "--", self.options["file"]]
            _compiler.run(arguments, Path(work), variables)
            library = Path(work, MODULE_FILE).read_bytes()
        options = self.options | {"fingerprint": _import(library).FINGERPRINT}
        return replace(self, options=options, library=library, platform=PLATFORM)

    @cached_property
    def _usable(self) -> "Bundle":
        """With a module that runs on this machine."""
        if self.platform != PLATFORM:
            return self._rebuilt(f"was built for {self.platform}")
        if not self.library:
            return self._rebuilt("is missing")
        try:
            fingerprint = _import(self.library).FINGERPRINT
        except ImportError as cause:
            # The platform's name does not tell which C library it has, or how old that is.
            return self._rebuilt(f"does not load here ({cause})")
        return replace(self, options=self.options | {"fingerprint": fingerprint})

    def _rebuilt(self, why: str) -> "Bundle":
        start = f"the transform's compiled module {why}, and cannot be built again"
        try:
            # What names no zone was fitted at UTC, wherever it is loaded.
            built = self._compiled({"TZ": "UTC"})
            found = built.options["fingerprint"]
            if (saved := self.options.get("fingerprint", found)) != found:
                raise Refusal(
                    f"the fingerprint would be {found}, and not {saved}: the options were "
                    "changed, or this release finds other types in the training file"
                )
        except Refusal as cause:
            fit = self.options.get("fit")
            rows = f"; the training rows are {fit} in the folder that `save` writes" if fit else ""
            raise Refusal(
                f"{start}: {cause}\n"
                "help: to keep its answers, load it with the release of specgen that saved it\n"
                f"help: or make any change that is asked for above, and call `fit` again{rows}"
            ) from None
        except BuildError as cause:
            raise BuildError(f"{start}: {cause}") from None
        return built

    @cached_property
    def module(self) -> ModuleType:
        return _import(self._usable.library)

    def __reduce__(self) -> tuple[Any, ...]:
        """A module cannot be pickled, and is loaded again."""
        kept = vars(self).get("_usable", self)
        return Bundle, (kept.options, kept.sources, kept.library, kept.platform, kept.is_pandas)

    @property
    def pinned(self) -> "Bundle":
        """Its options build this very query, or fail. One that cannot be built stays as it is."""
        with contextlib.suppress(BuildError):
            return self._usable
        return self

    def save(self, folder: Path) -> None:
        kept = self.pinned
        fields = {"options": kept.options, "platform": kept.platform, "pandas": kept.is_pandas}
        module = {MODULE_FILE: kept.library} if kept.library else {}
        _folder.save(folder, fields, kept.sources | module)

    @classmethod
    def load(cls, folder: Path) -> "Bundle":
        manifest = _folder.read_manifest(folder)
        hashes, platform = manifest["files"], manifest["platform"]
        paths = [path for path in hashes if not path.startswith("module/")]
        sources = {path: _folder.read(folder, path, hashes[path]) for path in paths}
        library = b""
        if MODULE_FILE in hashes and (folder / MODULE_FILE).exists():
            try:
                library = _folder.read(folder, MODULE_FILE, hashes[MODULE_FILE])
            except _folder.LoadError:
                # Another platform's is never run.
                if platform == PLATFORM:
                    raise
        return cls(manifest["options"], sources, library, platform, manifest.get("pandas") is True)


def is_saved_from_pandas(rows: object) -> bool:
    """Whether they are the training file of a saved transform that was fitted on pandas."""
    if not isinstance(rows, str | os.PathLike):
        return False
    with contextlib.suppress(OSError, _folder.LoadError):
        manifest = _folder.read_manifest(Path(rows).parent)
        return manifest.get("pandas") is True and manifest["options"].get("fit") == Path(rows).name
    return False


def _import(library: bytes) -> ModuleType:
    key = _folder.digest(library)
    if key not in _loaded:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
            _folder.write(Path(work), {MODULE_FILE: library})
            path = str(Path(work, MODULE_FILE))
            loader = importlib.machinery.ExtensionFileLoader(MODULE_NAME, path)
            spec = importlib.machinery.ModuleSpec(MODULE_NAME, loader, origin=path)
            module = importlib.util.module_from_spec(spec)
            loader.exec_module(module)
        _loaded[key] = module
    return _loaded[key]
