"""Makes up payments from a seed, trains on their windows, and saves the model and some scores."""

import json
import random
from datetime import datetime, timedelta
from pathlib import Path

import duckdb
import lightgbm
import pandas as pd

HERE = Path(__file__).parent


def payments(seed: int, cards: int, days: int) -> pd.DataFrame:
    """Each card pays about three times a day. Now and then a thief pays quickly, and pays more."""
    draw, rows = random.Random(seed), []
    for card in range(cards):
        usual, second, stolen = draw.uniform(5, 60), 0, 0
        while (
            second := second + 1 + int(draw.expovariate(1 / (400 if stolen else 30_000)))
        ) < days * 86_400:
            amount = 1 + int(100 * usual * draw.expovariate(0.5 if stolen else 1))
            paid_at = datetime(2025, 1, 1) + timedelta(seconds=second)
            shop = f"shop {draw.randrange(40 if stolen else 4)}"
            rows.append((card, paid_at, shop, amount, stolen > 0))
            stolen = stolen - 1 if stolen else draw.randint(2, 6) * (draw.random() < 0.03)
    frame = pd.DataFrame(rows, columns=["card", "paid_at", "shop", "amount", "is_fraud"])
    return frame.sort_values(["paid_at", "card"], ignore_index=True)


def features(frame: pd.DataFrame) -> pd.DataFrame:
    sql = "SELECT unnest(features(card, paid_at, shop, amount)) FROM rows ORDER BY paid_at, card"
    return duckdb.from_df(frame).query("rows", sql).df().astype(float)


duckdb.execute((HERE / "sql/features.sql").read_text())
history = payments(seed=1, cards=200, days=30)
options = {"objective": "binary", "num_leaves": 6, "learning_rate": 0.4, "verbose": -1}
booster = lightgbm.train(options, lightgbm.Dataset(features(history), history["is_fraud"]), 10)
booster.save_model(HERE / "models/fraud.txt")

# The service's test sends these, and must get these scores.
later = payments(seed=2, cards=8, days=5)
later = later.assign(paid_at=later["paid_at"].astype(str), score=booster.predict(features(later)))
lines = (f"{json.dumps(row)}\n" for row in later.to_dict("records"))
(HERE / "data/scored.jsonl").write_text("".join(lines))
