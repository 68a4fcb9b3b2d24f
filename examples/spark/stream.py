"""Serves a query with `stream` on Spark Structured Streaming, from the files that come to a folder.

spark-submit stream.py MODULE.abi3.so EVENTS OUTPUT CHECKPOINT

Spark keeps one state for each key, so all the windows must be partitioned by one input column.
"""

import importlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import pyarrow as pa
from backfill import quoted, ship
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.streaming import StatefulProcessor, StatefulProcessorHandle

# The column that says why an event has no answer.
ERROR = "specgen_error"
ROCKSDB = "org.apache.spark.sql.execution.streaming.state.RocksDBStateStoreProvider"


def in_order(events: list[dict[str, Any]], query: ModuleType) -> list[dict[str, Any]]:
    """Spark gives a key's events in no order."""
    for name, is_descending, nulls_first in reversed(query.ORDER):
        nulls = [it for it in events if it[name] is None]
        others = [it for it in events if it[name] is not None]
        # In SQL, NaN is greater than every number.
        others.sort(key=lambda it: (it[name] != it[name], it[name]), reverse=is_descending)
        events = nulls + others if nulls_first else others + nulls
    return events


class Answer(StatefulProcessor):
    """Spark stores the state with the batch's offsets, so a batch that it retries counts once."""

    def __init__(self, module: str) -> None:
        self.module = module

    def init(self, handle: StatefulProcessorHandle) -> None:
        self.stored = handle.getValueState("state", "saved BINARY")

    def handleInputRows(self, key: Any, rows: Iterator[Row], timerValues: Any) -> Iterator[Row]:
        query = importlib.import_module(self.module)
        stored = self.stored.get()
        state = query.State.load(bytes(stored[0])) if stored else query.State()
        answers = []
        for event in in_order([row.asDict() for row in rows], query):
            try:
                answers += query.infer_batch([event], state)
            except query.Trap as trap:
                # To raise it would stop the stream at this event after every restart.
                answers.append({ERROR: f"{trap}: {event}"})
        self.stored.update((state.save(),))
        return (Row(**answer) for answer in answers)


def apply(events: DataFrame, library: Path) -> DataFrame:
    """Gives the rows of the query in `library`, and for an event that traps a row with `ERROR`."""
    query = ship(events, library)
    if not hasattr(query, "State"):
        raise ValueError(f"{library.name} was built without `--stream`: use backfill.py's `apply`")
    events = events.select(*quoted(query.INPUT_COLUMNS))
    types = dict(events.dtypes)
    # PySpark would take each NaN for another key.
    keys = [it for it in query.PARTITION if types[it] not in ("float", "double")]
    if not keys:
        raise ValueError(
            f"the windows of {library.name} are not all partitioned by one input column that is no "
            "float, so Spark cannot keep a state for each key: split the query by its partitions"
        )
    none = events.sparkSession.createDataFrame([], events.schema).toArrow()
    schema = pa.schema(query.infer_arrow(none, query.State()))
    schema = pa.schema([*(it.with_nullable(True) for it in schema), (ERROR, pa.string())])
    return events.groupBy(*quoted(tuple(keys))).transformWithState(
        Answer(query.__name__),
        from_arrow_schema(schema, prefer_timestamp_ntz=True),
        outputMode="Append",
        timeMode="None",
    )


def main(library: str, folder: str, output: str, checkpoint: str) -> None:
    """Answers the files that are new since the checkpoint, and stops."""
    builder = SparkSession.builder.config("spark.sql.session.timeZone", "UTC")
    spark = builder.config("spark.sql.streaming.stateStore.providerClass", ROCKSDB).getOrCreate()
    events = spark.readStream.schema(spark.read.parquet(folder).schema).parquet(folder)
    writer = apply(events, Path(library).resolve()).writeStream.format("parquet")
    writer = writer.option("checkpointLocation", checkpoint).trigger(availableNow=True)
    writer.start(output).awaitTermination()


if __name__ == "__main__":
    main(*sys.argv[1:])
