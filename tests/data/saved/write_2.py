"""Wrote `visits` and its pickle, in version 2 of the format and version 1 of the `.fitted` file.

They stand for what users have saved, so never write them again with a later release. The compiled
module is left out for its size. The answers are DuckDB's.
"""

import dataclasses
import json
import os
import pickle
import shutil
import tempfile
from pathlib import Path

import duckdb
import pandas as pd

from specgen import SpecializedTransform

HERE = Path(__file__).resolve().parent

SQL = """WITH usual AS (SELECT ward, sum(cost) AS total, list(name) AS names FROM __THIS__ GROUP BY ward)
SELECT total::VARCHAR AS total, floor, max(grade) OVER (PARTITION BY floor) AS worst,
    (stay - max(stay) OVER ())::VARCHAR AS shorter, pulse IS NULL AS unmeasured,
    (SELECT count(*) FROM __THIS__ u WHERE u.cost < t.cost) AS cheaper
FROM __THIS__ t LEFT JOIN usual USING (ward) LEFT JOIN wards USING (ward)"""
TRAIN = pd.DataFrame(
    {
        "name": ["Ann", "Bob", "Cy", "Di"],
        "ward": ["a", "b", "a", "b"],
        "cost": [2**62, 5, 2**62 + 1, 7],
        "grade": pd.Categorical(["low", "high", "mid", "low"], ["low", "mid", "high"], True),
        "stay": pd.to_timedelta([45, 2, 70, 1], unit="D"),
        "pulse": [60.0, float("nan"), 70.0, 80.0],
    }
)


def main() -> None:
    Path("wards.csv").write_text("ward,floor\na,1\nb,2\n")
    with duckdb.connect() as db:
        db.execute("CREATE TABLE wards AS FROM 'wards.csv'")
        db.register("__THIS__", TRAIN)
        answer = db.sql(f"{SQL} ORDER BY name")
        rows = [dict(zip(answer.columns, row, strict=True)) for row in answer.fetchall()]
    (HERE / "visits.json").write_text(json.dumps(rows, indent=2) + "\n")
    fitted = SpecializedTransform(SQL, "wards.csv").fit(TRAIN)
    uncompiled = fitted.bundle_
    fitted.save(HERE / "visits")
    shutil.rmtree(HERE / "visits/module")
    # As where there is no cargo.
    os.environ["CARGO"] = "no-such-program"
    fitted.bundle_ = dataclasses.replace(uncompiled)
    (HERE / "visits.pickle").write_bytes(pickle.dumps(fitted))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
