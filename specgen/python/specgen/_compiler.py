"""Runs the `specgen` program that the package carries."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import _folder

FOLDER = Path(__file__).with_name("_bin")
PROGRAM = FOLDER / ("specgen.exe" if os.name == "nt" else "specgen")
# The exit codes.
_FINDING, _REFUSED = 1, 3


class BuildError(RuntimeError):
    """The query was refused, or could not be built. The message says why."""


class Refusal(BuildError):
    """It is the query or its data that was refused, so trying again does not help."""


class Finding(BuildError):
    """The program ran, and found fault with a request."""

    def __init__(self, said: str, printed: bytes) -> None:
        super().__init__(said)
        self.printed = printed


def _environment() -> dict[str, str]:
    """Has the program load the DuckDB that is beside it, unless the user names another."""
    return {**os.environ, "DUCKDB_LIB_DIR": os.environ.get("DUCKDB_LIB_DIR") or str(FOLDER)}


@contextlib.contextmanager
def workspace(files: Mapping[str, bytes]) -> Iterator[Path]:
    """A private folder that holds them."""
    with tempfile.TemporaryDirectory() as work:
        _folder.write(Path(work), files)
        yield Path(work)


def run(
    arguments: list[str],
    folder: Path,
    variables: Mapping[str, str],
    given: bytes | memoryview = b"",
) -> bytes:
    """Gives what the program prints, with `given` as its standard input."""
    command, environment = [str(PROGRAM), *arguments], {**_environment(), **variables}
    done = subprocess.run(
        command, cwd=folder, env=environment, input=given, capture_output=True, check=False
    )
    if done.returncode == 0:
        return done.stdout
    said = done.stderr.decode(errors="replace").removeprefix("error: ").rstrip()
    if done.returncode == _FINDING and done.stdout:
        raise Finding(said, done.stdout)
    kind = Refusal if done.returncode == _REFUSED else BuildError
    raise kind(said or f"specgen ended with the status {done.returncode}")


def has_cargo() -> bool:
    return shutil.which(os.environ.get("CARGO", "cargo")) is not None


def without_cargo(said: str) -> str:
    """What the program said, with advice for Python's users if it found no cargo."""
    if has_cargo() or "cargo" not in said:
        return said
    return (
        "`cargo` is not on the PATH\n"
        "help: install Rust from https://rustup.rs, then start Python again\n"
        "help: `fit`, `transform` and pickling work without it; the `infer` methods, `module_` and "
        "`save` compile the query\n"
        "help: a refit keeps the module if the query, the options and the columns stay the same"
    )


def main() -> None:
    """The `specgen` command."""
    command = [str(PROGRAM), *sys.argv[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execve(PROGRAM, command, _environment())
