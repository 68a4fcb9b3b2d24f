"""Trains and saves the model, and prints LightGBM's scores for the birds of `src/main.rs`."""

from pathlib import Path

import duckdb
import lightgbm
import numpy as np

HERE = Path(__file__).parent
FEATURES = "features(bill_length_mm, bill_depth_mm, body_mass_g)"

duckdb.execute((HERE / "sql/features.sql").read_text())
birds = duckdb.read_csv(str(HERE / "../service/data/train.csv"))
x, y = zip(*birds.select(f"{FEATURES}, species = 'Adelie'").fetchall(), strict=True)

options = {"objective": "binary", "num_leaves": 4, "learning_rate": 0.4, "verbose": -1}
booster = lightgbm.train(options, lightgbm.Dataset(np.array(x, float), np.array(y, float)), 10)
booster.save_model(HERE / "models/adelie.txt")

rows = duckdb.execute("VALUES (features(39, 19.5, 3750)), (features(45, 15, NULL))").fetchall()
print(np.asarray(booster.predict(np.array(rows, float)[:, 0])).tolist())
