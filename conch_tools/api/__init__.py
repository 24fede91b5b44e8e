"""The whole pipe for Python programs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from conch_tools.errors import InputError, UsageError
from conch_tools.formats.exports import choose_columns
from conch_tools.formats.layout import NoteLayout
from conch_tools.index.inspection import Ancestry, find_concepts
from conch_tools.index.vectors.models import Composition
from conch_tools.linking.fields import with_own_lists
from conch_tools.linking.settings import Boundary, LinkSettings
from conch_tools.mentions.settings import FinderSettings, chunker_file
from conch_tools.pipeline.settings import Settings
from conch_tools.pipeline.stages import Stages
from conch_tools.schema import WINDOW, Note, Span
from conch_tools.storage.streams import undecoded_at

File = str | PathLike[str] | None
Frame = TypeVar("Frame")  # of pandas or Spark


class Extractor:
    """Loads the index and the models once. The arguments are conch-extract's flags. Use one for each thread."""

    def __init__(
        self,
        index: File = None,
        *,
        finder: File = None,
        tagger: File = None,
        chunker: File = None,
        grammar: File = None,
        window: int = WINDOW,
        abbreviations: File = None,
        sections: File = None,
        composition: Literal["focus", "context", "full"] = "focus",
        labeller: File = None,
        overrides: File = None,
        top: int | None = None,
        min_score: float = 0,
        labels: Sequence[str] = (),
        types: Sequence[str] = (),
        sources: Sequence[str] = (),
        under: Sequence[str] = (),
        code_systems: Sequence[str] = (),
        not_under: Sequence[str] = (),
        boundary: Literal["phrase", "term"] = "phrase",
        keep_all: bool = False,
        exhaustive: bool = False,
        rules: File = None,
        attribute_words: File = None,
    ) -> None:
        if not (0 <= window <= 1000 and 0 <= (top or 0) <= 1000 and 0 <= min_score <= 1):
            raise UsageError("window and top run up to 1000, and min_score from 0 to 1")
        link = LinkSettings(
            labeller=_path(labeller),
            overrides=_path(overrides),
            top=top or 0,
            min_score=min_score,
            labels=_items(labels),
            types=_items(types),
            sources=_items(sources),
            under=_items(under),
            code_systems=_items(code_systems),
            not_under=_items(not_under),
            boundary=Boundary(boundary),
            keep_all=keep_all,
            exhaustive=exhaustive,
        )
        find = FinderSettings(
            finder=_path(finder),
            chunker=chunker_file(_path(chunker)),
            grammar=_path(grammar),
            tagger=_path(tagger),
            abbreviations=_path(abbreviations),
            sections=_path(sections),
            window=window,
        )
        settings = Settings(
            index_file=_path(index),
            find=find,
            composition=Composition(composition),
            link=link,
            rules=_path(rules),
            attribute_words=_path(attribute_words),
        )
        self._stages = Stages(settings)
        self._ancestry = Ancestry(self._stages.index)

    def extract(self, text: str, doc: str = "note") -> list[Span]:
        """The mentions of one note, as conch-extract's records."""
        return list(self.extract_notes([{"id": doc, "text": text}]))

    def extract_notes(self, notes: Iterable[Mapping[str, Any]]) -> Iterator[Span]:
        """The mentions of a stream of notes, each with `id`, `text` and perhaps `meta`. It reads some notes ahead."""
        return map(with_own_lists, self._stages.mentions(_note(note, number) for number, note in enumerate(notes, 1)))

    def find(self, name_or_code: str) -> list[dict[str, Any]]:
        """The concepts with this name, id or code, as `conch-index --find` describes them. There may be none."""
        return find_concepts(self._stages.index, name_or_code)

    def is_a(self, concept: str | None, ancestor: str) -> bool:
        """Whether `under=ancestor` would keep the concept. Both are ids or codes; an unlinked mention's is None."""
        return self._ancestry.is_a(concept, ancestor)


def extract_dataframe(
    notes: Frame,
    extractor: Extractor | None = None,
    *,
    id_field: str | None = None,
    text_field: str | None = None,
    keep: Sequence[str] = (),
) -> Frame:
    """A row for each mention in a pandas or Spark DataFrame of notes. The columns of `keep` come along as they are."""
    frame: Any = notes
    libraries = {kind.__module__.partition(".")[0] for kind in type(frame).__mro__ if kind.__name__ == "DataFrame"}
    if "pandas" not in libraries and not ("pyspark" in libraries and hasattr(frame, "mapInArrow")):
        raise UsageError("give a DataFrame of pandas or of Spark SQL")
    layout = NoteLayout(id_field=id_field, text_field=text_field, keep=_items(keep))
    columns = choose_columns([str(name) for name in frame.columns], layout)
    if columns.id is None:
        raise InputError("no column has a usual name for an id; name one with id_field")
    stages = (extractor or Extractor())._stages
    if "pandas" in libraries:
        from conch_tools.pipeline.frames import pandas_mentions

        return cast("Frame", pandas_mentions(frame, columns, stages))
    from conch_tools.pipeline.spark import spark_mentions

    return cast("Frame", spark_mentions(frame, columns, stages.settings))


def _path(file: File) -> Path | None:
    return None if file is None else Path(file)


def _items(items: Sequence[str]) -> tuple[str, ...]:
    return tuple(item.strip() for item in items.split(",") if item.strip()) if isinstance(items, str) else tuple(items)


def _note(given: Mapping[str, Any], number: int) -> Note:
    if not isinstance(given, Mapping) or given.get("id") is None or not isinstance(given.get("text"), str):
        raise InputError(f'note {number}: give a mapping with an "id", and a string as its "text"')
    if undecoded_at(given["text"].replace("\0", " ")) is not None:
        raise InputError(f"note {number}: its text has undecoded bytes; read it with the right encoding")
    note: Note = {"id": str(given["id"]), "text": given["text"]}
    if given.get("meta"):
        note["meta"] = dict(given["meta"])
    return note
