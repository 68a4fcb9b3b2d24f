"""The Spark examples on two executors. `tests/hosts/spark` runs it; pytest does not find it alone."""

import json
import os
import random
import sys

import pyarrow.parquet as pq
import pytest
import test_streams as streams
from support import ROOT, WORKLOADS, build, build_workload, requests, run, workload_arguments
from test_groups import COLUMNS, SQL, answers, lines

PARTS = 8


def submit(folder, example, *arguments):
    events = folder / "events"
    events.mkdir(exist_ok=True)
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": events,
        "spark.eventLog.compress": "false",
        # A task for each file, and none before both executors are up.
        "spark.sql.files.minPartitionNum": PARTS,
        "spark.sql.shuffle.partitions": 2,
        "spark.cores.max": 2,
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
    }
    loopback = dict.fromkeys(["SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME"], "127.0.0.1")
    run(
        *["spark-submit", "--master", "local-cluster[2,1,1024]"],
        *[f"--conf={name}={value}" for name, value in settings.items()],
        *[ROOT / "examples/spark" / example, *arguments],
        cwd=folder,
        env=os.environ | loopback | {"PYSPARK_PYTHON": sys.executable},
        timeout=900,
    )


def backfill(folder, module, table):
    """Gives the rows that the example writes for a table, which is cut into files."""
    parts = folder / "requests"
    parts.mkdir()
    for at, batch in enumerate(table.to_batches(max_chunksize=len(table) // PARTS)):
        pq.write_table(table.from_batches([batch]), parts / f"part-{at}.parquet")
    submit(folder, "backfill.py", module, parts, "features")
    return pq.read_table(folder / "features")


def test_a_stream_that_is_restarted_gives_the_rows_of_specgen_run(tmp_path):
    sql = f"SELECT * EXCLUDE (span) FROM ({streams.SQL})"
    build(tmp_path, "paid", sql, streams.COLUMNS, "python", *streams.OPTIONS)
    events, incoming = streams.EVENTS, tmp_path / "incoming"
    pq.write_table(streams.table(events), tmp_path / "all.parquet")
    options = ["--input", streams.COLUMNS, *streams.OPTIONS, "--rows=all.parquet"]
    run("specgen", "run", "paid.sql", *options, "-o", "run.parquet", cwd=tmp_path)
    incoming.mkdir()
    for at, part in enumerate([events[:600], [*events[600:], events[0] | {"id": -1}]]):
        shuffled = random.Random(at).sample(part, len(part))
        pq.write_table(streams.table(shuffled), incoming / f"part-{at}.parquet")
        submit(tmp_path, "stream.py", "paid.abi3.so", incoming, "features", "checkpoint")
    *ours, late = pq.read_table(tmp_path / "features").sort_by([("id", "descending")]).to_pylist()
    assert "Late Event Error" in late["specgen_error"] and "'id': -1" in late["specgen_error"]
    assert {row.pop("specgen_error") for row in ours} == {None}
    assert ours == pq.read_table(tmp_path / "run.parquet").to_pylist()
    assert ours == streams.answers(events, sql)


def test_a_stream_that_spark_would_split_is_refused(tmp_path):
    build_workload("flights_stream", "python", tmp_path)
    (tmp_path / "incoming").mkdir()
    pq.write_table(requests("flights_stream")[:10], tmp_path / "incoming/part.parquet")
    arguments = ["flights_stream.abi3.so", "incoming", "features"]
    with pytest.raises(AssertionError, match="not all partitioned by one input column"):
        submit(tmp_path, "stream.py", *arguments, "checkpoint")
    with pytest.raises(AssertionError, match="was built with `--stream`"):
        submit(tmp_path, "backfill.py", *arguments)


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
