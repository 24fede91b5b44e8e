"""Real executor processes, on loopback. All notes here are invented."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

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
    assert rows == [dict.fromkeys(table.column_names) | record for record in records]
