"""Wrote what is beside it, with the package of commit c39a088 on a machine at UTC.

They stand for what users have saved, so never write them again with a later release. The compiled
modules are left out for their size.
"""

import dataclasses
import datetime as dt
import json
import os
import pickle
import shutil
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

from specgen import SpecializedTransform

HERE = Path(__file__).resolve().parent

QUERIES = {
    "orders": """SELECT amount - avg(amount) OVER (PARTITION BY shop) AS extra, amount > 20 AS big,
    hour(placed) AS hour, city, predict('late', amount) AS late
FROM __THIS__ LEFT JOIN shops USING (shop)""",
    # Later releases refuse it, since it gives NULL for every new request.
    "by_id": """WITH totals AS (SELECT id, sum(amount) AS total FROM __THIS__ GROUP BY id)
SELECT total FROM __THIS__ LEFT JOIN totals USING (id)""",
}
REQUESTS = [
    {"id": 3, "shop": "a", "amount": 12.5, "placed": "2024-03-01T23:30:00+00:00"},
    {"id": 900, "shop": "b", "amount": float("nan"), "placed": "2024-07-01T01:00:00+02:00"},
    {"id": 901, "shop": None, "amount": None, "placed": "2024-12-31T12:00:00-08:00"},
]


def main():
    ids = np.arange(200)
    amounts = np.where(ids % 7 == 0, np.nan, ids / 4)
    placed = pd.date_range("2024-03-01", periods=200, freq="h", tz="Europe/Paris", unit="us")
    train = pd.DataFrame({"id": ids, "shop": ["a", "b"] * 100, "amount": amounts, "placed": placed})
    Path("shops.csv").write_text("shop,city\na,Lyon\nb,Porto\n")
    rows = lightgbm.Dataset(amounts.reshape(-1, 1), ids > 120)
    lightgbm.train({"verbose": -1, "num_leaves": 3}, rows, 2).save_model("late.txt")
    requests = [row | {"placed": dt.datetime.fromisoformat(row["placed"])} for row in REQUESTS]
    answers = {"requests": REQUESTS}
    for name, sql in QUERIES.items():
        data = ("shops.csv", "late.txt") if name == "orders" else ()
        fitted = SpecializedTransform(sql, *data).fit(train)
        answers[name] = fitted.infer_batch(requests)
        fitted.save(HERE / name)
        shutil.rmtree(HERE / name / "module")
        fitted.bundle_ = dataclasses.replace(fitted.bundle_, library=b"", platform="elsewhere")
        (HERE / f"{name}.pickle").write_bytes(pickle.dumps(fitted))
    (HERE / "answers.json").write_text(json.dumps(answers, indent=2) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
