"""Builds `zscore` as a Python module, and calls it in each way. It needs `specgen` on the PATH."""

import importlib
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

ZSCORE = Path(__file__).resolve().parents[2] / "tests/data/workloads/zscore"


@dataclass
class Bird:
    row_id: int
    species: str | None
    body_mass_g: float | None


def main(folder: str) -> None:
    options = [f"--statics={ZSCORE / 'statics'}", f"--input={(ZSCORE / 'input.txt').read_text()}"]
    target = ["--target=python", "--name=zscore", f"--out={folder}"]
    subprocess.run(["specgen", "build", str(ZSCORE / "query.sql"), *options, *target], check=True)
    sys.path.insert(0, folder)
    zscore = importlib.import_module("zscore")

    print(zscore.infer({"row_id": 0, "species": "Adelie", "body_mass_g": 3750.0}))
    print(zscore.infer_batch([Bird(1, "Gentoo", None), Bird(2, "Emperor", 30000.0)]))
    birds = pa.table({"row_id": [3], "species": ["Chinstrap"], "body_mass_g": [3500.0]})
    print(pa.table(zscore.infer_arrow(birds)).to_pylist())
    try:
        zscore.infer({"row_id": 4, "species": "Adelie", "body_mass_g": "heavy"})
    except zscore.Error as error:
        print(error)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
