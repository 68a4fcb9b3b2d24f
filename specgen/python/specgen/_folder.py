"""The folder of a saved transform: files, and a manifest with the hash of each."""

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# Version 1 has the training rows where version 2 may have what was frozen from them.
FORMAT_VERSION = 2

MANIFEST = "specgen.json"


class LoadError(ValueError):
    """The folder is not a saved transform that this release can read."""


def digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    """They hold private data, so only their owner may read them. `folder` is a temporary one or
    lies in one, which others cannot enter meanwhile."""
    for path, contents in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(contents)
    for made in [folder, *folder.rglob("*")]:
        made.chmod(made.stat().st_mode & ~0o077)


def save(folder: Path, fields: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    """Replaces an earlier save whole, or leaves it as it was."""
    folder = folder.resolve()
    check_replaceable(folder)
    hashes = {path: digest(contents) for path, contents in files.items()}
    manifest = {"format_version": FORMAT_VERSION, **fields, "files": hashes}
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder.parent) as work:
        new, old = Path(work, "new"), Path(work, "old")
        write(new, {**files, MANIFEST: f"{json.dumps(manifest, indent=2)}\n".encode()})
        try:
            if folder.exists():
                _copy_access(folder, new)
                folder.rename(old)
            new.rename(folder)
        except BaseException:
            if old.exists():
                old.rename(folder)
            raise


def _copy_access(old: Path, new: Path) -> None:
    """Whoever was let read the earlier save may read what takes its place."""
    for path in [*new.rglob("*"), new]:
        earlier = old / path.relative_to(new)
        # A file that is new, or cannot be given to the same group, stays private.
        with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            if earlier.stat().st_gid != path.stat().st_gid:
                os.chown(path, -1, earlier.stat().st_gid)
            if earlier.is_dir() == path.is_dir():
                shutil.copymode(earlier, path)


def read(folder: Path, path: str, expected_hash: str) -> bytes:
    if Path(path).anchor or ".." in Path(path).parts:
        raise LoadError(f"{folder / MANIFEST} names {path}, which is outside its folder")
    if not (folder / path).is_file():
        raise LoadError(f"{folder / path} is missing")
    contents = (folder / path).read_bytes()
    if digest(contents) != expected_hash:
        raise LoadError(f"{folder / path} has changed since it was saved")
    return contents


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as cause:
        raise LoadError(f"{path} is damaged: {cause}") from cause
    match manifest:
        case {"format_version": version} if version not in range(1, FORMAT_VERSION + 1):
            raise LoadError(
                f"{path} has the format version {version!r}, and this release of specgen "
                f"reads up to version {FORMAT_VERSION}"
            )
        case {"format_version": _, "options": {"file": str()}, "platform": str(), "files": dict()}:
            return dict(manifest)
    raise LoadError(f"{path} is damaged: it lacks a field")


def check_replaceable(folder: Path) -> None:
    """Only what an earlier `save` wrote may be removed."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file, and a transform is saved as a folder")
    saved = [MANIFEST, *read_manifest(folder)["files"]] if (folder / MANIFEST).exists() else []
    found = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}
    if others := found.difference(saved):
        raise FileExistsError(f"{folder} holds {min(others)}, which `save` did not write")
