"""The spaCy component `conch`. Installing conch-tools registers it, through an entry point."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from conch_tools.api import Extractor

KEY = "conch"  # of the factory, the span group, the extension, and the records in `doc.user_data`


class Component:
    """Puts the mentions in `doc.spans["conch"]` and, with `ents`, those that do not overlap in `doc.ents`."""

    def __init__(self, extractor: Extractor, ents: bool) -> None:
        self._extractor, self._ents = extractor, ents

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        stream = iter(stream)
        while docs := list(islice(stream, batch_size)):
            found: list[list[Any]] = [[] for _ in docs]
            for record in self._extractor.extract_notes({"id": n, "text": doc.text} for n, doc in enumerate(docs)):
                found[int(record["doc"])].append({name: value for name, value in record.items() if name != "doc"})
            yield from map(self._annotated, docs, found)

    def _annotated(self, doc: Doc, records: list[Any]) -> Doc:
        """A mention inside a token, as in `n/v`, takes the whole token. Its span's id says which record it has."""
        spans = [
            doc.char_span(
                record["start"],
                record["end"],
                label=record["label"] or "",
                kb_id=record["cui"] or "",
                span_id=f"{KEY}:{number}",
                alignment_mode="expand",
            )
            for number, record in enumerate(records)
        ]
        doc.user_data[KEY] = {f"{KEY}:{number}": record for number, record in enumerate(records)}
        doc.spans[KEY] = list(filter(None, spans))
        if self._ents:
            doc.set_ents(filter_spans(doc.spans[KEY]))
        return doc


def make_component(nlp: Language, name: str, index: str | None, ents: bool, options: dict[str, Any]) -> Component:
    """`options` are the keywords of Extractor."""
    return Component(Extractor(index, **options), ents)


Language.factory(
    KEY,
    default_config={"index": None, "ents": True, "options": {}},
    assigns=["doc.ents", "doc.spans"],
    func=make_component,
)
Span.set_extension(KEY, getter=lambda span: span.doc.user_data.get(KEY, {}).get(span.id_), force=True)
