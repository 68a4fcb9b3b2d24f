"""Imports a compiled module from its bytes."""

import importlib.machinery
import importlib.util
import os
import tempfile
from pathlib import Path
from types import ModuleType

from . import _errors, _folder

NAME = "query"
FILE = f"module/{NAME}" + (".pyd" if os.name == "nt" else ".abi3.so")

# Python never unloads an extension, so each is loaded once. The keys are hashes of the files.
_loaded: dict[str, ModuleType] = {}


def load(library: bytes) -> ModuleType:
    key = _folder.digest(library)
    if key not in _loaded:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
            _folder.write(Path(work), {FILE: library})
            path = str(Path(work, FILE))
            loader = importlib.machinery.ExtensionFileLoader(NAME, path)
            spec = importlib.machinery.ModuleSpec(NAME, loader, origin=path)
            module = importlib.util.module_from_spec(spec)
            loader.exec_module(module)
        _errors.share_with(module)
        _loaded[key] = module
    return _loaded[key]


def with_pack(module: ModuleType, pack: bytes) -> ModuleType:
    """What the module would be if the pack's data were embedded."""
    loaded, whole = module.load(pack), ModuleType(NAME)
    names = ("infer", "peek", "infer_batch", "infer_arrow", "FINGERPRINT")
    own = {it: getattr(loaded, it) for it in names if hasattr(loaded, it)}
    vars(whole).update(vars(module) | own, __all__=[*module.__all__, *own])
    return whole
