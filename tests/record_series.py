"""Writes seeded series, and statsforecast's forecasts of them, to `data/series.json`."""

import json
from pathlib import Path

import numpy as np
from statsforecast import models

HORIZON = 14
rng = np.random.default_rng(1)
cases = []


def add(model, twin, season, values, tolerance):
    values = values.round(2)
    mean = twin.forecast(values, HORIZON)["mean"].tolist()
    cases.append(
        {
            "model": model,
            "season": season,
            "v": values.tolist(),
            "mean": mean,
            "tolerance": tolerance,
        }
    )


for count, season, level in [(30, 1, 50), (47, 4, 50), (100, 12, 50), (60, 7, 1), (20, 12, 50)]:
    at = np.arange(count)
    pattern = 6 * rng.normal(size=season)[at % season]
    values = (
        level + 0.3 * at + pattern + 0.5 * rng.normal(size=count).cumsum() + rng.normal(size=count)
    )
    add("seasonal_naive", models.SeasonalNaive(season), season, values, 1e-12)
    add("theta", models.Theta(season), season, values, 1e-3)
    add("tsb", models.TSB(0.1, 0.1), 1, rng.poisson(0.4, count) * rng.uniform(1, 9, count), 1e-12)

# Where the noise is small, the two searches for a form and its gains cannot end far apart.
at = np.arange(96)
pattern, noise = rng.uniform(0.7, 1.3, 12)[at % 12], rng.normal(size=96) / 4
for values in [100 + at + 20 * pattern, (100 + at) * pattern, 200 - 100 * 0.97**at]:
    add("ets", models.AutoETS(12), 12, values + noise, 1e-2)

lines = ",\n".join(json.dumps(case) for case in cases)
(Path(__file__).parent / "data/series.json").write_text(f"[\n{lines}\n]\n")
