"""Back-fills features on Spark with a module that `specgen build --target python` wrote.

spark-submit backfill.py MODULE.abi3.so REQUESTS.parquet OUTPUT
"""

import importlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import monotonically_increasing_id
from pyspark.sql.pandas.types import from_arrow_schema


def quoted(names: tuple[str, ...]) -> list[str]:
    return [f"`{it.replace('`', '``')}`" for it in names]


def ship(frame: DataFrame, library: Path) -> ModuleType:
    """Imports the module, which the driver must be able to load too, and lets the executors."""
    # The files that Spark ships land in a folder that is on Python's path, here and on executors.
    frame.sparkSession.sparkContext.addFile(str(library))
    importlib.invalidate_caches()
    return importlib.import_module(library.name.partition(".")[0])


def apply(requests: DataFrame, library: Path) -> DataFrame:
    """Gives the rows of the query in `library`."""
    query = ship(requests, library)
    name = query.__name__
    if hasattr(query, "State"):
        raise ValueError(
            f"{library.name} was built with `--stream`: use stream.py or `specgen run`"
        )
    requests = requests.select(*quoted(query.INPUT_COLUMNS))
    schema = pa.schema(query.infer_arrow(requests.limit(0).toArrow()))
    has_group = bool(query.GROUP)
    if has_group:
        # A request's rows go to one partition, and keep their order.
        place = "place of the row"
        requests = requests.withColumn(place, monotonically_increasing_id())
        requests = (
            requests.repartition(*quoted(query.GROUP)).sortWithinPartitions(place).drop(place)
        )

    def infer(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        infer_arrow = importlib.import_module(name).infer_arrow
        if not has_group:
            yield from (pa.record_batch(infer_arrow(batch)) for batch in batches)
        elif whole := list(batches):
            yield from pa.table(infer_arrow(pa.Table.from_batches(whole))).to_batches(10_000)

    return requests.mapInArrow(infer, from_arrow_schema(schema, prefer_timestamp_ntz=True))


def main(library: str, requests: str, output: str) -> None:
    spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    apply(spark.read.parquet(requests), Path(library).resolve()).write.parquet(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
