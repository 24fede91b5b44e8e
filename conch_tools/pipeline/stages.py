"""The stages, loaded once and joined without JSON between them."""

import gc
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import cast

from conch_tools.errors import InputError, UsageError, require_extra
from conch_tools.index.compose import compose
from conch_tools.index.default import open_index
from conch_tools.index.vectors.models import Composition, Method
from conch_tools.linking.stage import Linker
from conch_tools.mentions.settings import FinderSettings
from conch_tools.mentions.stage import Chunker, Finder, chunk
from conch_tools.pipeline.settings import Settings
from conch_tools.qualifiers.assertion.rules import load_rules
from conch_tools.qualifiers.assertion.stage import assert_mentions
from conch_tools.qualifiers.attributes.stage import Qualifier
from conch_tools.schema import ENGLISH, Note, Sentence, Span
from conch_tools.text.batch import Tokenizer
from conch_tools.text.records import Mentions, rebuild
from conch_tools.text.sentences import split_sentences

RECORD_CHARACTERS = 100  # the work that a record is besides its text, so that empty notes count too


class Stages:
    def __init__(self, settings: Settings) -> None:
        self.index = open_index(settings.index_file)
        self.settings = settings._replace(index_file=self.index.path)
        self._linker = Linker(self.index, settings.link)
        find = settings.find
        # Where conch-link would put candidates in place of the network's spans, they are found at once.
        self._falls_back = find.uses_network and not self._linker.takes_finder
        if self._falls_back and find.finder:
            raise UsageError("--finder needs an English index with the default labels, and no --labeller")
        self._chunker = Chunker(find, _patterns() if self._falls_back else _tagger(find))
        self._tokenizer = Tokenizer()
        self._rules = load_rules(settings.rules)
        self._qualifier = Qualifier(settings.attribute_words)
        if self.index.language != ENGLISH and not settings.rules:
            raise InputError(
                f"{self.index.path}: the index is in {self.index.language}, but the bundled assertion rules are "
                "English; give yours with --rules"
            )

    def mentions(self, notes: Iterable[Note | Sentence]) -> Iterator[Span]:
        batches = self._linked(split_sentences(notes, self._chunker.headings))
        return chain.from_iterable(map(self._qualified, batches))

    def _linked(self, sentences: Iterable[Sentence]) -> Iterator[Mentions]:
        how, index = self.settings.composition, self.index
        # Few phrases are searched for, so in the usual case the link stage composes just those.
        usual = (how, index.method, index.language) == (Composition.FOCUS, Method.NAMES, ENGLISH)
        if usual and self._chunker.finder.is_network:
            return map(self._linker.link, self._chunker.mentions(sentences))
        spans = chunk(sentences, self._chunker, every_sentence=self._falls_back)
        spans = spans if usual else compose(spans, index.vectors, how, index.language)
        return map(self._linker.link, rebuild(spans, self._tokenizer, wait=True))

    def _qualified(self, mentions: Mentions) -> Iterator[Span]:
        return self._qualifier.qualify(assert_mentions(mentions, self._rules))

    def mentions_by_note(self, notes: Iterable[Iterable[Note | Sentence]]) -> Iterator[tuple[int, Span]]:
        """Each mention with its note's position, since ids can repeat. The caller sets its `doc`."""
        numbered = (
            cast("Note | Sentence", {**record, "doc" if "tokens" in record else "id": str(position)})
            for position, records in enumerate(notes)
            for record in records
        )
        return ((int(span["doc"]), span) for span in self.mentions(numbered))

    def share(self) -> None:
        """Before a fork: open the graph, which for format 1 is a copy, and keep the collector off shared pages."""
        if self.index.method is Method.NAMES:
            _ = self.index.graph
        gc.freeze()


def _patterns() -> Finder:
    from conch_tools.mentions.patterns import PatternFinder

    return PatternFinder()


def _tagger(settings: FinderSettings) -> Finder | None:
    if settings.tagger is None:
        return None
    if settings.chunker or settings.grammar:
        raise UsageError("a tagger takes the chunker's place; drop --tagger, or else --chunker and --grammar")
    require_extra("train", "torch")
    from conch_tools.training.tagger.hardware import keep_to_one_core
    from conch_tools.training.tagger.tag import Tagger

    keep_to_one_core()
    return Tagger(settings.tagger)


def ends_note(record: Note | Sentence) -> bool:
    return "last" in record if "tokens" in record else not record.get("continued")
