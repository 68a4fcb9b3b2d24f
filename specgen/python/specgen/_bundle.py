"""A fitted query: its sources, and its module once that is compiled."""

import contextlib
import json
import os
import sysconfig
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from . import _compiler, _folder, _module, _progress
from ._compiler import BuildError, Refusal
from ._uncompiled import Uncompiled

PLATFORM = sysconfig.get_platform()
FITTED = "train.fitted"
PACK = "data.pack"

# What names no zone was fitted at UTC, wherever it is used.
_AT_UTC = {"TZ": "UTC"}


# Pickles call it by this name, with its fields in this order. The oldest have only four.
@dataclass(frozen=True)
class Bundle:
    options: dict[str, Any]
    sources: dict[str, bytes]
    # Empty if the module was not kept.
    library: bytes
    # Empty if there has never been a module.
    platform: str
    # Whether it was fitted on a pandas frame.
    is_pandas: bool = False
    # If the module reads a pack, a digest of its source, which no value enters.
    code: str = ""
    # What that module reads. It is written with the module.
    pack: bytes = b""

    @classmethod
    def fit(cls, options: dict[str, Any], sources: dict[str, bytes], is_pandas: bool) -> "Bundle":
        """Checks the query, and keeps what it freezes in place of the training rows."""
        rows = options.get("fit", FITTED)
        flags = [] if _is_fitted(rows) else [f"--out={FITTED}"]
        more = ["--pandas"] * is_pandas + ["--prefer-pack"] * ("data" not in options)
        with _compiler.workspace(sources) as work:
            described = _compiler.run(_arguments("describe", options, *flags, *more), work, {})
            if flags:
                kept = {path: it for path, it in sources.items() if path.split("/")[0] != rows}
                sources = kept | {FITTED: (work / FITTED).read_bytes()}
                options = options | {"fit": FITTED}
        found = json.loads(described)
        options = options | {"fingerprint": found["fingerprint"]}
        bundle = cls(options, sources, b"", "", is_pandas, found["code"])
        vars(bundle)["_described"] = described
        return bundle

    def reusing(self, earlier: "Bundle") -> "Bundle":
        """With the module of an earlier fit, if that has one and it is the same. It needs no cargo."""
        earlier = earlier._so_far
        if not self.code or earlier.code != self.code or earlier._obstacle:
            return self
        return replace(self, library=earlier.library, platform=PLATFORM, pack=self._packed())

    @property
    def runner(self) -> ModuleType | Uncompiled:
        """What answers tables without cargo: the module if there is one that runs here."""
        return self.uncompiled if self._so_far._obstacle else self.module

    @property
    def uncompiled(self) -> Uncompiled:
        return Uncompiled(self._described, self._transform)

    @cached_property
    def module(self) -> ModuleType:
        if self._obstacle:
            return self._usable.module
        module = _module.load(self.library)
        return _module.with_pack(module, self.pack) if self.code else module

    @property
    def _so_far(self) -> "Bundle":
        """With the module that has been built for it, if any has."""
        built: Bundle = vars(self).get("_usable", self)
        return built

    def _run(self, command: str, work: Path, *flags: str, given: bytes | memoryview = b"") -> bytes:
        options = self.options | {"data": "pack"} if self.code else self.options
        return _compiler.run(_arguments(command, options, *flags), work, _AT_UTC, given)

    @cached_property
    def _described(self) -> bytes:
        with self._advice("the transform cannot be run"), _compiler.workspace(self.sources) as work:
            described = self._run("describe", work, *["--pandas"] * self.is_pandas)
            self._check(json.loads(described)["fingerprint"])
        return described

    def _transform(self, requests: memoryview) -> bytes:
        with _compiler.workspace(self.sources) as work:
            return self._run("transform", work, *["--pandas"] * self.is_pandas, given=requests)

    def _packed(self) -> bytes:
        with _compiler.workspace(self.sources) as work:
            self._run("pack", work, f"--out={PACK}")
            return (work / PACK).read_bytes()

    @cached_property
    def _obstacle(self) -> str:
        """Why the module does not run on this machine. It is empty if it does."""
        if not self.library:
            return "is missing"
        if self.platform != PLATFORM:
            return f"was built for {self.platform}"
        try:
            _module.load(self.library)
        except ImportError as cause:
            # The platform's name does not tell which C library it has, or how old that is.
            return f"does not load here ({cause})"
        return ""

    @cached_property
    def _usable(self) -> "Bundle":
        """With a module that runs on this machine."""
        if not self._obstacle:
            return self
        failure = f"the transform's compiled module {self._obstacle}, and cannot be built again"
        with self._advice(failure if self.platform else "the transform cannot be compiled"):
            with _progress.shown("compiling the query with cargo"):
                built = self._compiled()
            self._check(built.module.FINGERPRINT)
        return built

    def _compiled(self) -> "Bundle":
        flags = [f"--target={'pandas' if self.is_pandas else 'python'}", f"--name={_module.NAME}"]
        with _compiler.workspace(self.sources) as work:
            self._run("build", work, *flags, "--out=module")
            built = replace(self, library=(work / _module.FILE).read_bytes(), platform=PLATFORM)
        if not self.code:
            return built
        # What another release saved has that release's code and pack.
        return replace(built, code=json.loads(self._described)["code"], pack=self._packed())

    def _check(self, found: str) -> None:
        if (saved := self.options.get("fingerprint", found)) != found:
            raise Refusal(
                f"the fingerprint would be {found}, and not {saved}: the options were "
                "changed, or this release finds other types in the training file"
            )

    @contextlib.contextmanager
    def _advice(self, failure: str) -> Iterator[None]:
        try:
            yield
        except Refusal as cause:
            fit = self.options.get("fit", FITTED)
            rows = f"; the training rows are {fit} in the folder that `save` writes"
            raise Refusal(
                f"{failure}: {cause}\n"
                "help: to keep its answers, load it with the release of specgen that saved it\n"
                "help: or make any change that is asked for above, and call `fit` again"
                + ("" if _is_fitted(fit) else rows)
            ) from None
        except BuildError as cause:
            raise BuildError(f"{failure}: {_compiler.without_cargo(str(cause))}") from None

    @property
    def pinned_options(self) -> dict[str, Any]:
        """They build this very query, or fail. One that cannot be built stays as it is."""
        if "fingerprint" not in self.options:
            with contextlib.suppress(BuildError):
                return self.options | {"fingerprint": self.runner.FINGERPRINT}
        return self.options

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle is likely to be served where there is no cargo, so it gets a module if it can."""
        if not self.platform and _compiler.has_cargo():
            with contextlib.suppress(BuildError):
                _ = self._usable
        return Bundle, astuple(self._so_far)

    def __deepcopy__(self, memo: object) -> "Bundle":
        return self

    def save(self, folder: Path) -> None:
        _folder.check_replaceable(folder)
        try:
            kept = self._usable
        except BuildError:
            # What was saved before can be saved again as it is.
            if not self.platform:
                raise
            kept = self
        options = kept.pinned_options
        fields = {"options": options, "platform": kept.platform, "pandas": kept.is_pandas}
        made = {_module.FILE: kept.library, PACK: kept.pack}
        files = kept.sources | {path: contents for path, contents in made.items() if contents}
        _folder.save(folder, fields | {"code": kept.code}, files)

    @classmethod
    def load(cls, folder: Path) -> "Bundle":
        manifest = _folder.read_manifest(folder)
        hashes, platform = manifest["files"], manifest["platform"]
        paths = [path for path in hashes if not path.startswith("module/")]
        sources = {path: _folder.read(folder, path, hashes[path]) for path in paths}
        library = b""
        if _module.FILE in hashes and (folder / _module.FILE).exists():
            try:
                library = _folder.read(folder, _module.FILE, hashes[_module.FILE])
            except _folder.LoadError:
                # Another platform's is never run.
                if platform == PLATFORM:
                    raise
        is_pandas, code = manifest.get("pandas") is True, manifest.get("code", "")
        pack = sources.pop(PACK, b"")
        return cls(manifest["options"], sources, library, platform, is_pandas, code, pack)


def _is_fitted(path: str) -> bool:
    return path.lower().endswith(".fitted")


def _arguments(command: str, options: dict[str, Any], *more: str) -> list[str]:
    flags = [
        f"--{option.replace('_', '-')}={value}"
        for option, values in options.items()
        if option not in ("file", "fingerprint")
        for value in (values if isinstance(values, list) else [values])
    ]
    return [command, *flags, *more, "--", options["file"]]


def is_saved_from_pandas(rows: object) -> bool:
    """Whether they are the `fit` file of a saved transform that was fitted on pandas."""
    if not isinstance(rows, str | os.PathLike):
        return False
    with contextlib.suppress(OSError, _folder.LoadError):
        manifest = _folder.read_manifest(Path(rows).parent)
        return manifest.get("pandas") is True and manifest["options"].get("fit") == Path(rows).name
    return False
