"""Runs the `specgen` program that the package carries."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

FOLDER = Path(__file__).with_name("_bin")
PROGRAM = FOLDER / ("specgen.exe" if os.name == "nt" else "specgen")
# The exit code.
_REFUSED = 3


class BuildError(RuntimeError):
    """The query was refused, or could not be built. The message says why."""


class Refusal(BuildError):
    """It is the query or its data that was refused, so trying again does not help."""


def _environment() -> dict[str, str]:
    """Has the program load the DuckDB that is beside it, unless the user names another."""
    return {**os.environ, "DUCKDB_LIB_DIR": os.environ.get("DUCKDB_LIB_DIR") or str(FOLDER)}


def run(arguments: list[str], folder: Path, variables: Mapping[str, str]) -> None:
    command, environment = [str(PROGRAM), *arguments], {**_environment(), **variables}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
    if done.returncode != 0:
        said = done.stderr.decode(errors="replace").removeprefix("error: ").rstrip()
        kind = Refusal if done.returncode == _REFUSED else BuildError
        raise kind(said or f"specgen ended with the status {done.returncode}")


def main() -> None:
    """The `specgen` command."""
    command = [str(PROGRAM), *sys.argv[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execve(PROGRAM, command, _environment())
