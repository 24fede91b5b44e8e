"""The chunk stage: sentences to candidate phrases."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from conch_tools import data
from conch_tools.mentions.offsets import Places, listed_places, places_of
from conch_tools.mentions.patterns import Phrase, english_roles, phrases, role_of_tag
from conch_tools.mentions.pos import PosTagger, with_edges
from conch_tools.mentions.spans import add_expansion, sentence_spans
from conch_tools.schema import ENGLISH, PAUSE, WINDOW, Sentence, Span, batches
from conch_tools.storage.matrices import Array, RowCache
from conch_tools.text.abbreviations import Abbreviation, Abbreviations, english_shorthand, read_abbreviations
from conch_tools.text.casing import is_shouted
from conch_tools.text.sentences import is_new_note, token_texts

BATCH_SENTENCES = 1024
CACHED_TOKENS = 100_000


class Chunker:
    """Everything that the stage loads."""

    def __init__(
        self,
        model: Path | None = None,
        grammar: Path | None = None,
        abbreviations: Path | None = None,
        window: int = WINDOW,
    ) -> None:
        self.tagger, self.window = PosTagger.load(model or data.CHUNKER), window
        english = self.tagger.language == ENGLISH
        self._site = read_abbreviations(abbreviations) if abbreviations else []
        self._shorthand = english_shorthand() if english else []
        self._tag_roles = np.frombuffer("".join(map(role_of_tag, self.tagger.tags)).encode(), np.uint8)
        self._tags_chunks = any("/" in tag for tag in self.tagger.tags)
        self._word_roles = english_roles() if english and not self._tags_chunks else {}
        self._cache = RowCache(self._describe, CACHED_TOKENS)
        self._grammar = None
        if grammar:
            from conch_tools.mentions.grammar import Grammar

            self._grammar = Grammar(grammar)

    def abbreviations(self) -> Abbreviations:
        return Abbreviations(self._site, self._shorthand)

    def read(self, tokens: Sequence[str]) -> tuple[Array, list[str], str]:
        """The tags, lower-case forms and roles of tokens as `with_edges` gives them, with one look-up for each."""
        rows = self._cache.rows(tokens)
        embedded, lowered, word_roles = self._cache.tables
        tags = self.tagger.tag(embedded, rows)
        roles = np.where(word_roles[rows], word_roles[rows], self._tag_roles[tags])
        return tags, lowered[rows].tolist(), roles.tobytes().decode()

    def _describe(self, tokens: list[str]) -> tuple[Array, Array, Array]:
        lowered = list(map(str.lower, tokens))
        roles = "".join(self._word_roles.get(word, "\0") for word in lowered)
        return self.tagger.embed(tokens), np.array(lowered, object), np.frombuffer(roles.encode(), np.uint8)

    def phrases(self, tags: Array, roles: str, abbreviated: Iterable[int]) -> list[Phrase]:
        if self._grammar:
            return self._grammar.phrases([self.tagger.tags[tag] for tag in tags])
        for position in abbreviated:
            if roles[position] not in "JBI":
                roles = roles[:position] + ("B" if self._tags_chunks else "N") + roles[position + 1 :]
        return phrases(roles)


class Parsed(NamedTuple):
    sentence: Sentence
    tokens: list[str]
    lowered: list[str]
    phrases: list[Phrase]
    abbreviations: dict[int, Abbreviation]  # by token
    places: Places | None = None  # unless they are to be read from the sentence


def chunk(sentences: Iterable[Sentence], chunker: Chunker) -> Iterator[Span]:
    """Propose phrases, each with `chunker.window` tokens of context on either side, from its own note."""
    return with_context(_parse(sentences, chunker), chunker.window)


def _parse(sentences: Iterable[Sentence], chunker: Chunker) -> Iterator[Parsed]:
    abbreviations, previous = chunker.abbreviations(), None
    for batch, then in batches(sentences, BATCH_SENTENCES):
        written = list(map(token_texts, batch))
        shouted = [is_shouted(sentence["text"]) for sentence in batch]
        tokens, starts = with_edges(
            [list(map(str.lower, own)) if loud else own for own, loud in zip(written, shouted, strict=True)]
        )
        tags, all_lowered, roles = chunker.read(tokens)
        placed = places_of(batch, written)
        for sentence, own, loud, start, places in zip(batch, written, shouted, starts, placed, strict=True):
            if is_new_note(previous, sentence):
                abbreviations.start_note()
            previous, part = sentence, slice(start, start + len(own))
            lowered = all_lowered[part]
            if sentence.get("heading"):
                yield Parsed(sentence, own, lowered, [], {})
            else:
                abbreviations.learn(sentence["text"])
                found = abbreviations.find(own, lowered, loud)
                yield Parsed(sentence, own, lowered, chunker.phrases(tags[part], roles[part], found), found, places)
        if then:
            yield PAUSE


def with_context(sentences: Iterable[Parsed], window: int) -> Iterator[Span]:
    """A sentence's spans, once enough tokens have followed it or its note has ended."""
    waiting: deque[Parsed] = deque()
    context: list[str] = []
    first = 0  # where in `context` the first waiting sentence begins

    def ready(tokens_after: int) -> Iterator[Span]:
        nonlocal first
        while waiting and len(context) - first - len(waiting[0].tokens) >= tokens_after:
            parsed = waiting.popleft()
            if parsed.phrases:
                yield from _spans(parsed, context, first, window)
            first += len(parsed.tokens)
        unneeded = first if tokens_after < 0 else max(first - window, 0)
        del context[:unneeded]
        first -= unneeded

    previous = None
    for parsed in sentences:
        if parsed is PAUSE:
            yield cast("Span", PAUSE)
            continue
        if is_new_note(previous, parsed.sentence):
            yield from ready(-1)
        previous = parsed.sentence
        waiting.append(parsed)
        context += parsed.lowered
        yield from ready(-1 if previous.get("last") else window)
    yield from ready(-1)


def _spans(parsed: Parsed, context: list[str], first: int, window: int) -> list[Span]:
    places = parsed.places or listed_places(parsed.sentence, parsed.tokens)
    spans = sentence_spans(parsed.sentence, parsed.phrases, places, context, first, window)
    if parsed.abbreviations:
        starts, ends, _ = places
        placed = {(starts[token], ends[token]): entry for token, entry in parsed.abbreviations.items()}
        for span in spans:
            add_expansion(span, placed)
    spans[-1]["last"] = True
    return spans
