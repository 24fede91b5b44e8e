"""A job's folder: job.json, the parts, and a manifest for each part. A part counts once its manifest is there."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict, cast

import orjson
import xxhash

from conch_tools import __version__
from conch_tools.errors import InputError
from conch_tools.pipeline.batch.plan import Plan
from conch_tools.pipeline.stages import Stages
from conch_tools.storage.streams import atomic_output, file_fingerprint

FORMAT = 1
_DIFFERENCES = {
    "format": "conch-tools {version}, whose records differ from ours; finish it with that version",
    "version": "conch-tools {version}, whose records differ from ours; finish it with that version",
    "index": "another index; check --index and CONCH_INDEX",
    "settings": "other settings; repeat them as job.json has them",
    "input": "other notes, or notes that have changed since; give those",
}


class Job(TypedDict):
    format: int
    version: str
    index: str
    settings: dict[str, Any]
    input: str
    notes: int
    parts: int


class Manifest(TypedDict):
    job: str
    bytes: int
    checksum: str
    notes: list[dict[str, Any]]  # each has `doc`, and `mentions` or `error`; `retry` if it killed its worker


def job_of(plan: Plan, stages: Stages) -> Job:
    """Describe a job by all that decides its output. A file is known by its checksum, so it may be moved."""
    settings = stages.settings._replace(index_file=None).with_files(file_fingerprint)._asdict()
    settings |= settings.pop("find")._asdict() | settings.pop("link")._asdict()
    del settings["index_file"]
    return {
        "format": FORMAT,
        "version": __version__,
        "index": stages.index.fingerprint,
        "settings": orjson.loads(orjson.dumps(settings)),
        "input": plan.fingerprint,
        "notes": sum(plan.sizes),
        "parts": len(plan.sizes),
    }


class Folder:
    def __init__(self, path: Path, job: Job) -> None:
        self.path, self.job = path, job
        self._job_id = xxhash.xxh3_64_hexdigest(orjson.dumps(job))

    @classmethod
    def open(cls, path: Path) -> "Folder":
        with suppress(FileNotFoundError, orjson.JSONDecodeError):
            job = orjson.loads((path / "job.json").read_bytes())
            if isinstance(job, dict) and job.keys() >= Job.__required_keys__ and type(job["parts"]) is int:
                return cls(path, job)  # type: ignore[arg-type]
        raise InputError(f"{path}: its job.json is missing or damaged; name a folder of conch-batch, or a new one")

    @classmethod
    def begin(cls, path: Path, job: Job) -> "Folder":
        """Create the folder, or open one that was begun for the same job. Shards may all do this at once."""
        path.mkdir(parents=True, exist_ok=True)
        if not any(path.glob("part-*")) and not (path / "job.json").exists():
            try:
                with atomic_output(path / "job.json") as file:
                    file.write(orjson.dumps(job, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
            except InputError:
                if not (path / "job.json").exists():  # another shard wrote it, and tidied ours away
                    raise
        folder = cls.open(path)
        for field in _DIFFERENCES:
            folder.insist(field, dict(job)[field])
        (path / "manifest").mkdir(exist_ok=True)
        return folder

    def insist(self, field: str, value: object) -> None:
        if dict(self.job)[field] != value:
            difference = _DIFFERENCES[field].format(version=self.job["version"])
            raise InputError(f"{self.path}: this job was begun with {difference}, or use another --out")

    def part_path(self, number: int) -> Path:
        return self.path / f"part-{number:0{max(len(str(self.job['parts'])), 5)}}.jsonl"

    def _manifest_path(self, number: int) -> Path:
        return self.path / "manifest" / f"{self.part_path(number).stem.removeprefix('part-')}.json"

    def write(self, number: int, lines: Iterable[bytes], notes: list[dict[str, Any]]) -> None:
        """Write a part, and then its manifest. `notes` is complete once `lines` has run out."""
        try:
            self._write(number, lines, notes)
        except InputError:
            if not self.is_done(number):  # or else another run wrote it too, and tidied our partial file away
                raise

    def _write(self, number: int, lines: Iterable[bytes], notes: list[dict[str, Any]]) -> None:
        checksum = xxhash.xxh3_64()
        with atomic_output(self.part_path(number)) as file:
            for line in lines:
                checksum.update(line)
                file.write(line)
            size = file.tell()
        manifest = Manifest(job=self._job_id, bytes=size, checksum=checksum.hexdigest(), notes=notes)
        with atomic_output(self._manifest_path(number)) as file:
            file.write(orjson.dumps(manifest, option=orjson.OPT_APPEND_NEWLINE))

    def manifest(self, number: int) -> Manifest | None:
        """Read a part's manifest. None if that is damaged or of another job, or if the part is missing or cut off."""
        with suppress(FileNotFoundError, orjson.JSONDecodeError):
            manifest = orjson.loads(self._manifest_path(number).read_bytes())
            match manifest:
                case {"job": self._job_id, "bytes": size, "checksum": str(), "notes": list(notes)}:
                    if size == self.part_path(number).stat().st_size and all(map(_is_entry, notes)):
                        return cast("Manifest", manifest)
        return None

    def is_done(self, number: int) -> bool:
        """Whether a part is there, without a note that is worth another try, as after a lack of memory."""
        manifest = self.manifest(number)
        return manifest is not None and not any("retry" in note for note in manifest["notes"])

    def is_intact(self, number: int) -> bool:
        manifest = self.manifest(number)
        return manifest is not None and manifest["checksum"] == file_fingerprint(self.part_path(number))

    def manifests(self, numbers: Iterable[int]) -> Iterator[Manifest]:
        return filter(None, map(self.manifest, numbers))

    def tidy(self, numbers: Sequence[int]) -> None:
        """Remove what killed runs left of these parts, which are whole by now."""
        names = {"job.json", *(path(n).name for n in numbers for path in (self.part_path, self._manifest_path))}
        for partial in (*self.path.glob(".*.partial"), *self.path.glob("manifest/.*.partial")):
            if partial.name[1:].rsplit(".", 2)[0] in names:
                partial.unlink(missing_ok=True)


def _is_entry(note: object) -> bool:
    return isinstance(note, dict) and "doc" in note and ("error" in note or type(note.get("mentions")) is int)
