"""Real executor processes, on loopback. All notes here are invented."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conch_tools.formats.arrow import mention_batch

pytestmark = pytest.mark.spark

MASTER = "'local-cluster[2,1,1024]'"


@pytest.fixture
def cluster(job, notes):
    job.environment |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
    pq.write_table(pa.Table.from_pylist(notes), job.folder / "notes.parquet")
    return job


def test_conch_batch_on_spark_gives_the_local_folder(cluster, contents):
    cluster.write("more.csv", "id,text,ward\nx,Has zzq.,1\n")
    cluster.write("short.csv", "zzq,asthma\n")
    batch = "conch-batch notes.parquet notes.jsonl more.csv --keep ward --abbreviations short.csv"
    cluster(f"{batch} --out local && {batch} --out spark --spark {MASTER}")
    assert contents(cluster.folder / "spark") == contents(cluster.folder / "local")
    assert cluster.records("cat spark/part-*")[-1]["name"] == "Asthma"


def test_a_dataframes_rows_are_the_local_records(cluster, examples):
    cluster("conch-index META --out site.conch")
    cluster.environment["CONCH_INDEX"] = "site.conch"  # a path that no executor can follow
    cluster(f"spark-submit --master {MASTER} --conf spark.ui.enabled=false spark_job.py notes.parquet mentions ward")
    table = pq.read_table(cluster.folder / "mentions")
    assert (table.schema.field("start").type, table.schema.field("historical").type) == (pa.int64(), pa.bool_())
    rows = sorted(table.to_pylist(), key=lambda row: (row["doc"], row["start"]))
    records = list(map(json.loads, cluster("conch-extract notes.parquet --keep ward").stdout.splitlines()))
    assert len(records) > 300
    assert set().union(*records) <= set(table.column_names)
    wanted = zip(mention_batch(records).to_pylist(), records, strict=True)
    assert rows == [row | {"meta": record["meta"]} for row, record in wanted]


# Starts a Spark Connect server on a free port of loopback, and runs the client in a process without a JVM.
SERVER = """
import socket, subprocess, sys
from pyspark.sql import SparkSession

with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
settings = {
    "spark.ui.enabled": "false",
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": port,
}
with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate():
    subprocess.run([sys.executable, "client.py", f"sc://127.0.0.1:{port}"], check=True)
"""
CLIENT = """
import sys
from pyspark.sql import SparkSession
from conch_tools import Extractor, extract_dataframe

with SparkSession.builder.remote(sys.argv[1]).getOrCreate() as session:
    notes = session.createDataFrame([(7, "Has zzq.", 3)], "id long, text string, ward int")
    extractor = Extractor(abbreviations="short.csv")
    for _ in range(2):  # the second time, the session has the files already
        (row,) = extract_dataframe(notes, extractor, keep=["ward"]).collect()
        print(row.doc, row.name, row.meta.ward)
"""


def test_a_dataframe_on_spark_connect(cluster):
    cluster.write("short.csv", "zzq,asthma\n")
    cluster.write("server.py", SERVER)
    cluster.write("client.py", CLIENT)
    assert cluster("python server.py").stdout.splitlines()[-2:] == ["7 Asthma 3"] * 2
