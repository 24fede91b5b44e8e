"""Extraction on Spark's executors. Each of their Python workers loads the index once."""

import os
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark import TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession, functions
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from conch_tools.errors import InputError, describe
from conch_tools.formats.arrow import MENTION_SCHEMA, mention_batch
from conch_tools.formats.columns import FIXED_COLUMNS
from conch_tools.formats.exports import Columns
from conch_tools.pipeline.batch.folder import Folder
from conch_tools.pipeline.batch.parts import rescue, write_part
from conch_tools.pipeline.batch.plan import Part
from conch_tools.pipeline.settings import Settings
from conch_tools.pipeline.stages import Stages
from conch_tools.schema import Note
from conch_tools.storage.streams import file_fingerprint

NOTES_AT_ONCE = 256
MOST_PARTS_AT_ONCE = 512  # the driver holds their notes


class SentSettings(NamedTuple):
    """Settings whose files have been sent to the executors."""

    settings: Settings
    fingerprints: tuple[tuple[Path, str], ...]


def _send_files(session: SparkSession, settings: Settings) -> SentSettings:
    fingerprints = {}

    def send(path: Path) -> Path:
        path = path.resolve()
        if isinstance(session, SparkSession):
            session.sparkContext.addFile(str(path))
        else:  # Spark Connect's session is another class, without a context
            session.addArtifact(str(path), file=True)
        fingerprints[Path(path.name)] = file_fingerprint(path)
        return Path(path.name)

    return SentSettings(settings.with_files(send), tuple(fingerprints.items()))


@lru_cache(maxsize=1)
def _stages(sent: SentSettings) -> Stages:
    from pyspark import SparkFiles  # a client of Spark Connect may lack it

    def received(name: Path) -> Path:
        return Path(SparkFiles.get(str(name)))  # type: ignore[no-untyped-call,unused-ignore]

    for name, fingerprint in sent.fingerprints:
        if file_fingerprint(received(name)) != fingerprint:
            raise InputError(f"{name}: this Spark session has another file of that name; rename one, or start anew")
    return Stages(sent.settings.with_files(received))


def spark_mentions(notes: DataFrame, columns: Columns, settings: Settings) -> DataFrame:
    """A row for each mention. The kept columns come along, as they are, in the struct `meta`."""

    def column(name: str) -> Any:
        return notes["`" + name.replace("`", "``") + "`"]

    chosen = [column(columns.id or "").cast("string").alias("id"), column(columns.text).cast("string").alias("text")]
    if columns.kept:
        chosen.append(functions.struct(*(column(own).alias(name) for name, own in columns.kept.items())).alias("meta"))
    selected, schema = notes.select(*chosen), from_arrow_schema(MENTION_SCHEMA)
    if columns.kept:
        fields, fixed = schema.fields, len(FIXED_COLUMNS)
        schema = StructType([*fields[:fixed], selected.schema["meta"], *fields[fixed:]])
    sent = _send_files(notes.sparkSession, settings)
    return selected.mapInArrow(lambda batches: _mention_batches(batches, sent), schema)


def _mention_batches(batches: Iterable[pa.RecordBatch], sent: SentSettings) -> Iterator[pa.RecordBatch]:
    try:
        for batch in batches:
            for start in range(0, len(batch), NOTES_AT_ONCE):
                yield _mentions(batch.slice(start, NOTES_AT_ONCE), _stages(sent))
    except Exception as error:  # Spark logs the message, which could quote a note
        raise InputError(describe(error)) from None


def _mentions(notes: pa.RecordBatch, stages: Stages) -> pa.RecordBatch:
    texts = ([Note(id="", text=(text or "").removeprefix("\ufeff"))] for text in notes["text"].to_pylist())
    found = list(stages.mentions_by_note(texts))
    positions = pa.array([position for position, _ in found], pa.int64())
    mentions = mention_batch([span for _, span in found])
    mentions = mentions.set_column(0, "doc", notes["id"].take(positions).cast(pa.string()))
    if "meta" in notes.column_names:
        return mentions.add_column(len(FIXED_COLUMNS), "meta", notes["meta"].take(positions))
    return mentions


def write_parts_on_spark(parts: Iterable[Part], stages: Stages, folder: Folder, master: str) -> Iterator[int]:
    """Read the notes on the driver, and write the parts on the executors. Yield how many notes each round has done."""
    from py4j.protocol import Py4JError

    try:
        with _session(master) as session:
            sent, context = _send_files(session, stages.settings), session.sparkContext
            shared, parts = Folder(folder.path.resolve(), folder.job), iter(parts)
            while some := list(islice(parts, min(max(8 * context.defaultParallelism, 16), MOST_PARTS_AT_ONCE))):
                results = context.parallelize(some, len(some)).map(lambda part: _write_on_executor(part, sent, shared))
                if errors := list(filter(None, results.collect())):
                    raise InputError(f"on an executor: {errors[0]}")
                yield sum(len(part.notes) for part in some)
    except (Py4JError, PySparkException):
        raise InputError(
            f"Spark failed on {master}; see its log above, check Java and that the executors have conch-tools, "
            "and run this again to go on"
        ) from None


def _session(master: str) -> SparkSession:
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.builder.master(master).appName("conch-batch").config("spark.log.level", "ERROR")
    builder = builder.config("spark.ui.showConsoleProgress", "false").config("spark.ui.enabled", "false")
    return builder.config("spark.executorEnv.OPENBLAS_NUM_THREADS", "1").getOrCreate()


def _write_on_executor(part: Part, sent: SentSettings, folder: Folder) -> str | None:
    """Write a part on an executor, and return any error that stops the job. Spark's retry runs in a child process."""
    try:
        if not (folder.path / "job.json").exists():
            raise InputError(f"{folder.path}: not there; give --out a folder that every machine shares")
        stages, task = _stages(sent), TaskContext.get()
        if task and task.attemptNumber():
            rescue(part, stages, folder)
        else:
            try:
                write_part(part, stages, folder)
            except Exception:
                rescue(part, stages, folder)
    except Exception as error:
        return describe(error)
    return None
