"""The examples that need more than cargo."""

import re
import sys

import duckdb
import pytest
from support import ROOT, WORKLOADS, run


@pytest.mark.parametrize("host", ["duckdb", "sqlite", "wasm"])
def test_a_host_scores_its_penguin(tmp_path, host):
    db, folder = duckdb.connect(), WORKLOADS / "zscore"
    for path in folder.glob("statics/*.parquet"):
        db.read_parquet(str(path)).create(path.stem)
    db.execute(
        "CREATE TABLE __THIS__ AS SELECT 1 AS row_id, 'Adelie' AS species, 4e3 AS body_mass_g"
    )
    [(_, wanted)] = db.sql((folder / "query.sql").read_text()).fetchall()
    printed = run(ROOT / "examples" / host / "run", tmp_path)
    assert float(re.search(r"-?\d+\.\d+", printed)[0]) == pytest.approx(wanted, rel=1e-14)


def test_the_plot_finds_what_was_planted(tmp_path):
    printed = run(sys.executable, ROOT / "examples/series/plot.py", tmp_path / "series.svg")
    assert printed == "anomalies at the hours [110, 173]\n"
