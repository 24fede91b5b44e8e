"""Extraction on Spark's executors. Each of their Python workers loads the index once."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark import SparkFiles, TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession, functions
from pyspark.sql.pandas.types import from_arrow_schema

from conch_tools.api import Extractor
from conch_tools.errors import InputError, describe
from conch_tools.formats.arrow import MENTION_SCHEMA
from conch_tools.formats.exports import choose_columns
from conch_tools.formats.layout import NoteLayout
from conch_tools.pipeline.batch.folder import Folder
from conch_tools.pipeline.batch.parts import rescue, write_part
from conch_tools.pipeline.batch.plan import Part
from conch_tools.pipeline.settings import Settings
from conch_tools.pipeline.stages import Stages
from conch_tools.schema import Note
from conch_tools.storage.streams import file_fingerprint

NOTES_AT_ONCE = 256
MOST_PARTS_AT_ONCE = 512  # the driver holds their notes


class Shipment(NamedTuple):
    """Settings whose files have gone to the executors."""

    settings: Settings
    fingerprints: tuple[tuple[Path, str], ...]


def _ship(session: SparkSession, settings: Settings) -> Shipment:
    fingerprints = {}

    def send(path: Path) -> Path:
        path = path.resolve()
        session.sparkContext.addFile(str(path))
        fingerprints[Path(path.name)] = file_fingerprint(path)
        return Path(path.name)

    return Shipment(settings.with_files(send), tuple(fingerprints.items()))


@lru_cache(maxsize=1)
def _stages(shipment: Shipment) -> Stages:
    def received(name: Path) -> Path:
        return Path(SparkFiles.get(str(name)))  # type: ignore[no-untyped-call,unused-ignore]

    for name, fingerprint in shipment.fingerprints:
        if file_fingerprint(received(name)) != fingerprint:
            raise InputError(f"{name}: this Spark session has another file of that name; rename one, or start anew")
    return Stages(shipment.settings.with_files(received))


def extract_dataframe(
    notes: DataFrame,
    extractor: Extractor | None = None,
    *,
    id_field: str | None = None,
    text_field: str | None = None,
    keep: Sequence[str] = (),
) -> DataFrame:
    """A row for each mention in a DataFrame of notes. The columns of `keep` come along, as they are, in `meta`."""
    columns = choose_columns(notes.columns, NoteLayout(id_field=id_field, text_field=text_field, keep=keep))
    if columns.id is None:
        raise InputError(f"no id among the columns {', '.join(notes.columns)}; name one with id_field")

    def column(name: str) -> Any:
        return notes["`" + name.replace("`", "``") + "`"]

    chosen = [column(columns.id).cast("string").alias("id"), column(columns.text).cast("string").alias("text")]
    if keep:
        chosen.append(functions.struct(*(column(own).alias(name) for name, own in columns.kept.items())).alias("meta"))
    selected, schema = notes.select(*chosen), from_arrow_schema(MENTION_SCHEMA)
    if keep:
        schema.add(selected.schema["meta"])
    shipment = _ship(notes.sparkSession, (extractor or Extractor())._stages.settings)
    return selected.mapInArrow(lambda batches: _mention_batches(batches, shipment), schema)


def _mention_batches(batches: Iterable[pa.RecordBatch], shipment: Shipment) -> Iterator[pa.RecordBatch]:
    try:
        for batch in batches:
            for start in range(0, len(batch), NOTES_AT_ONCE):
                yield _mentions(batch.slice(start, NOTES_AT_ONCE), _stages(shipment))
    except Exception as error:  # Spark logs the message, which could quote a note
        raise InputError(describe(error)) from None


def _mentions(notes: pa.RecordBatch, stages: Stages) -> pa.RecordBatch:
    texts = ([Note(id="", text=(text or "").removeprefix("\ufeff"))] for text in notes["text"].to_pylist())
    found = list(stages.mentions_by_note(texts))
    positions = pa.array([position for position, _ in found], pa.int64())
    mentions = pa.RecordBatch.from_pylist([span for _, span in found], MENTION_SCHEMA)
    mentions = mentions.set_column(0, "doc", notes["id"].take(positions).cast(pa.string()))
    return mentions.append_column("meta", notes["meta"].take(positions)) if "meta" in notes.column_names else mentions


def write_parts_on_spark(parts: Iterable[Part], stages: Stages, folder: Folder, master: str) -> Iterator[int]:
    """The driver reads the notes, and the executors write the parts. Gives the number of notes of each wave."""
    try:
        with _session(master) as session:
            shipment, context = _ship(session, stages.settings), session.sparkContext
            shared, parts = Folder(folder.path.resolve(), folder.job), iter(parts)
            while wave := list(islice(parts, min(max(8 * context.defaultParallelism, 16), MOST_PARTS_AT_ONCE))):
                results = context.parallelize(wave, len(wave)).map(lambda part: _written(part, shipment, shared))
                if errors := list(filter(None, results.collect())):
                    raise InputError(f"on an executor: {errors[0]}")
                yield sum(len(part.notes) for part in wave)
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


def _written(part: Part, shipment: Shipment, folder: Folder) -> str | None:
    """An error, if the job cannot go on. Spark itself repeats a task whose worker died, and then it is done apart."""
    try:
        if not (folder.path / "job.json").exists():
            raise InputError(f"{folder.path}: not there; give --out a folder that every machine shares")
        stages, task = _stages(shipment), TaskContext.get()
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
