"""Parquet notes to Parquet mentions: spark-submit --master MASTER spark_job.py NOTES MENTIONS [COLUMN TO KEEP...]

It uses the index that CONCH_INDEX names on the driver, or else the bundled vocabulary.
"""

import sys

from pyspark.sql import SparkSession

from conch_tools import extract_dataframe

source, target, *keep = sys.argv[1:]
with SparkSession.builder.appName("conch").getOrCreate() as session:
    # A note is far more work than its bytes suggest, so Spark's own partitions would be too few.
    notes = session.read.parquet(source).repartition(4 * session.sparkContext.defaultParallelism)
    extract_dataframe(notes, keep=keep).write.parquet(target)
