"""Fits `penguins_fit`, saves it, loads it and serves it: `python train.py [FOLDER]`."""

import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

from specgen import SpecializedTransform

PENGUINS = Path(__file__).resolve().parents[2] / "tests/data/workloads/penguins_fit"

BIRD = {
    "row_id": 0,
    "species": "Adelie",
    "island": "Dream",
    "sex": None,
    "bill_length_mm": 39.1,
    "bill_depth_mm": 18.7,
    "flipper_length_mm": None,
    "body_mass_g": 3750.0,
}


def main(folder: str) -> None:
    features = SpecializedTransform(PENGUINS / "query.sql")
    features.fit(pq.read_table(PENGUINS / "train.parquet"))
    features.save(folder)

    served = SpecializedTransform.load(folder)
    print(served.infer(BIRD))
    print(served.transform(pq.read_table(PENGUINS / "requests.parquet")).shape)
    print(served.rust_macro("penguins"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if len(sys.argv) > 1 else scratch)
