"""Puts the compiler and DuckDB's library into the wheel, and the Rust source into the sdist."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

PROJECT = Path(__file__).resolve().parent.parent
# An sdist has the workspace inside the project, where a checkout has it around.
PACKED = "workspace"
WORKSPACE = PROJECT / PACKED if (PROJECT / PACKED).is_dir() else PROJECT.parent
MANIFEST = (WORKSPACE / "Cargo.toml").read_text(encoding="utf-8")
VERSION = re.findall(r'^version = "(.+)"', MANIFEST, re.MULTILINE)[0]

SOURCES = ["Cargo.lock", "LICENSE-APACHE", "LICENSE-MIT", "runtime/Cargo.toml", "runtime/src"]
SOURCES += ["specgen/Cargo.toml", "specgen/build.rs", "specgen/crates", "specgen/src"]
LIBRARIES = ["libduckdb.so", "libduckdb.dylib", "duckdb.dll"]

NO_CARGO = """\
error: building specgen from source needs Rust, and `cargo` is not on the PATH
help: install Rust from https://rustup.rs, open a new shell, and run pip again
help: or install a wheel that `pip wheel` built where there is Rust; it fits and transforms without"""


def build_compiler() -> list[Path]:
    """Gives the program, and the library that it loads."""
    if shutil.which("cargo") is None:
        sys.exit(NO_CARGO)
    profile = os.environ.get("SPECGEN_WHEEL_PROFILE", "release")
    command = ["cargo", "build", "--bin", "specgen", "--features", "package", "--profile", profile]
    command += ["--message-format", "json-render-diagnostics"]
    done = subprocess.run(command, cwd=WORKSPACE, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit("error: cargo could not build specgen, and says why above")
    messages = [json.loads(line) for line in done.stdout.splitlines()]
    program = next(Path(it["executable"]) for it in messages if it.get("executable"))
    variables = dict(pair for it in messages for pair in it.get("env", []))
    libraries = [Path(variables["SPECGEN_DUCKDB_DIR"], name) for name in LIBRARIES]
    return [program, next(library for library in libraries if library.is_file())]


def platform_tag() -> str:
    """On Linux it names this machine's C library, since the program may not run on an older one."""
    versioned = (tag for tag in platform_tags() if tag.startswith(("manylinux", "musllinux")))
    return next(versioned, re.sub(r"[-.]", "_", sysconfig.get_platform()))


# How many type arguments it takes differs between releases of hatchling.
class Hook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        included = build_data["force_include"]
        if self.target_name == "sdist":
            included.update({str(WORKSPACE / path): f"{PACKED}/{path}" for path in SOURCES})
            included[str(self.trimmed_manifest())] = f"{PACKED}/Cargo.toml"
            return
        files = {str(path): f"specgen/_bin/{path.name}" for path in build_compiler()}
        included.update(files)
        build_data.update(pure_python=False, tag=f"py3-none-{platform_tag()}")

    def trimmed_manifest(self) -> Path:
        """The workspace's, with only the members that are packed."""
        self.drafts = tempfile.TemporaryDirectory()
        path = Path(self.drafts.name, "Cargo.toml")
        members = 'members = ["runtime", "specgen", "specgen/crates/*"]'
        path.write_text(re.sub(r"members = \[[^]]*\]", members, MANIFEST), encoding="utf-8")
        return path
