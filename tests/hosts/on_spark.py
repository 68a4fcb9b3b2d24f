"""The Spark example on two executors. `tests/hosts/spark` runs it; pytest does not find it alone."""

import json
import os
import sys

import pyarrow.parquet as pq
from support import ROOT, WORKLOADS, build, build_workload, requests, run, workload_arguments
from test_groups import COLUMNS, SQL, answers, lines

PARTS = 8


def backfill(folder, module, table):
    """Gives the rows that the example writes for a table, which is cut into files."""
    parts, events = folder / "requests", folder / "events"
    events.mkdir()
    parts.mkdir()
    for at, batch in enumerate(table.to_batches(max_chunksize=len(table) // PARTS)):
        pq.write_table(table.from_batches([batch]), parts / f"part-{at}.parquet")

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": events,
        "spark.eventLog.compress": "false",
        # A task for each file, and none before both executors are up.
        "spark.sql.files.minPartitionNum": PARTS,
        "spark.cores.max": 2,
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
    }
    loopback = dict.fromkeys(["SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME"], "127.0.0.1")
    run(
        *["spark-submit", "--master", "local-cluster[2,1,1024]"],
        *[f"--conf={name}={value}" for name, value in settings.items()],
        *[ROOT / "examples/spark/backfill.py", module, parts, "features"],
        cwd=folder,
        env=os.environ | loopback | {"PYSPARK_PYTHON": sys.executable},
        timeout=900,
    )
    return pq.read_table(folder / "features")


def test_a_group_is_never_split(tmp_path):
    build(tmp_path, "baskets", SQL, COLUMNS, "python", "--group=basket")
    ours = backfill(tmp_path, "baskets.abi3.so", lines(5000))
    assert ours.sort_by("line").to_pylist() == sorted(
        answers(lines(5000)), key=lambda it: it["line"]
    )


def test_flights_gives_the_rows_of_specgen_run(tmp_path):
    build_workload("flights", "python", tmp_path / "module")
    rows = WORKLOADS / "flights/requests.parquet"
    run(
        "specgen",
        "run",
        *workload_arguments("flights"),
        "--rows",
        rows,
        "-o",
        tmp_path / "run.parquet",
    )
    ours = backfill(tmp_path, "module/flights.abi3.so", requests("flights"))
    theirs = pq.read_table(tmp_path / "run.parquet")
    assert ours.schema.types == theirs.schema.types
    assert repr(ours.sort_by("row_id").to_pylist()) == repr(theirs.to_pylist())

    events = tmp_path / "events"
    log = [
        json.loads(line) for it in events.glob("*/events_*") for line in it.read_text().splitlines()
    ]
    tasks = [it for it in log if it["Event"] == "SparkListenerTaskEnd"]
    writers = [it for it in tasks if it["Task Metrics"]["Output Metrics"]["Records Written"]]
    assert {it["Task Info"]["Executor ID"] for it in writers} == {"0", "1"}
