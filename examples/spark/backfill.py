"""Back-fills features on Spark with a module that `specgen build --target python` wrote.

spark-submit backfill.py MODULE.abi3.so REQUESTS.parquet OUTPUT
"""

import importlib
import sys
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema


def apply(requests: DataFrame, library: Path) -> DataFrame:
    """Gives the rows of the query in `library`, which the driver must be able to load too."""
    name = library.name.partition(".")[0]
    # The files that Spark ships land in a folder that is on Python's path, here and on executors.
    requests.sparkSession.sparkContext.addFile(str(library))
    importlib.invalidate_caches()
    query = importlib.import_module(name)
    requests = requests.select(*(f"`{it.replace('`', '``')}`" for it in query.INPUT_COLUMNS))
    schema = pa.schema(query.infer_arrow(requests.limit(0).toArrow()))

    def infer(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        infer_arrow = importlib.import_module(name).infer_arrow
        for batch in batches:
            yield pa.record_batch(infer_arrow(batch))

    return requests.mapInArrow(infer, from_arrow_schema(schema, prefer_timestamp_ntz=True))


def main(library: str, requests: str, output: str) -> None:
    spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    apply(spark.read.parquet(requests), Path(library).resolve()).write.parquet(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
