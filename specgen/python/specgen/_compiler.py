"""Runs the `specgen` program that the package carries."""

import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).with_name("_bin")
PROGRAM = FOLDER / ("specgen.exe" if os.name == "nt" else "specgen")


class BuildError(RuntimeError):
    """The query was refused, or could not be built. The message says why."""


def _environment() -> dict[str, str]:
    """Has the program load the DuckDB that is beside it."""
    return {**os.environ, "DUCKDB_LIB_DIR": str(FOLDER)}


def run(arguments: list[str], folder: Path) -> None:
    command = [str(PROGRAM), *arguments]
    done = subprocess.run(command, cwd=folder, env=_environment(), capture_output=True, check=False)
    if done.returncode != 0:
        said = done.stderr.decode(errors="replace").removeprefix("error: ").rstrip()
        raise BuildError(said or f"specgen ended with the status {done.returncode}")


def main() -> None:
    """The `specgen` command."""
    command = [str(PROGRAM), *sys.argv[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execve(PROGRAM, command, _environment())
