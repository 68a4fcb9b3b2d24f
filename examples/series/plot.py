"""Plots what `features.sql` makes of a made-up sensor. It needs `specgen`, numpy and matplotlib.

python plot.py series.svg
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

hours = np.arange(24 * 10)
readings = 20 + 4 * np.sin(hours * np.pi / 12) + hours / 80
readings += np.random.default_rng(3).normal(0, 0.5, len(hours))
readings[[110, 173]] += [5, -6]
readings[135:141] = np.nan

with tempfile.TemporaryDirectory() as folder:
    rows, answers = Path(folder, "rows.jsonl"), Path(folder, "answers.jsonl")
    rows.write_text(json.dumps({"readings": [None if np.isnan(it) else it for it in readings]}))
    query = Path(__file__).with_name("features.sql")
    subprocess.check_call(["specgen", "run", query, "--rows", rows, "-o", answers])
    answer = json.loads(answers.read_text())

later, is_odd = len(hours) + np.arange(48), np.array(answer["is_anomaly"])
plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "series"}
figure, axes = plt.subplots(figsize=(9, 3.2), layout="constrained")
axes.plot(hours, readings, color="0.3", linewidth=1, label="readings")
axes.plot(later, answer["mean"], label=f"forecast ({answer['model']})")
axes.fill_between(later, answer["lower"], answer["upper"], alpha=0.25, label="95% interval")
axes.plot(hours[is_odd], readings[is_odd], "o", color="tab:red", label="anomalies")
axes.set_xlabel("hour")
figure.legend(loc="outside upper center", ncols=4, frameon=False)
figure.savefig(
    sys.argv[1], metadata={"Creator": None, "Date": None} if sys.argv[1].endswith("svg") else None
)
print(f"anomalies at the hours {hours[is_odd].tolist()}")
