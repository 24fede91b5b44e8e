"""Readings for batches of spans, with each distinct phrase looked up and searched for once."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import Any, NamedTuple

from conch_tools.index.compose import compose, decode_vectors
from conch_tools.index.file import Index
from conch_tools.linking.joins import is_attached, is_one_mention
from conch_tools.linking.labeller import Example, Labeller
from conch_tools.linking.nearest import NameSearch, Neighbour
from conch_tools.linking.overrides import Overrides
from conch_tools.linking.phrases import Phrase, read_phrase
from conch_tools.linking.readings import NO_MENTION, Choice, Question, Reader, Reading, Sense
from conch_tools.linking.terms import TermFinder
from conch_tools.schema import ENGLISH, Span
from conch_tools.storage.matrices import Floats
from conch_tools.text.casing import is_shouted
from conch_tools.text.terms import QUALIFIERS

CACHED_READINGS = 150_000  # in each of two generations, so that the phrases still in use outlive a full cache
SEARCHED_NODES = 3
COMMON_WORDS = 15_000
MIN_MENTION_PROBABILITY = 0.4  # of a phrase without its context
MIN_SEARCH_PROBABILITY = 0.7  # the same, for a search; a phrase that may be misspelt needs only the other


class Key(NamedTuple):
    """All that a reading depends on."""

    text: str
    head: str | None
    vector: str | None  # if the span has none, it is composed when a search needs it
    joint: int
    expansions: tuple[str, ...] = ()
    shorthand: bool = False  # the expansions are only the usual ones, not the note's own or the site's
    shouted: bool = False


def key_of(span: Span, joint: int = 0) -> Key:
    text = span["text"]
    expansions = tuple(span.get("senses") or [span["expansion"]]) if "expansion" in span else ()
    shouted = text.isupper() and is_shouted(span.get("sentence", ""))
    return Key(text, span.get("head"), span.get("vector"), joint, expansions, "shorthand" in span, shouted)


def _as_span(key: Key) -> Span:
    return {"doc": "", "start": 0, "end": len(key.text), "text": key.text, "expansion": "".join(key.expansions[:1])}


def example_of(phrase: Phrase) -> Example:
    return Example(phrase.words[phrase.head], phrase.words[phrase.core : phrase.head])


class Interpreter:
    def __init__(self, index: Index, labeller: Labeller | None, overrides: Overrides, exhaustive: bool) -> None:
        self._index, self._labeller, self._english = index, labeller, index.language == ENGLISH
        self.terms, self.search = TermFinder(index, overrides), NameSearch(index, exhaustive)
        self._reader = Reader(self.terms, self.search, labeller.labels if labeller else [])
        self._known: dict[tuple[Any, ...], Reading] = {}
        self._older: dict[tuple[Any, ...], Reading] = {}

    def readings(self, spans: Sequence[Span], joints: Iterable[int]) -> list[Reading]:
        if len(self._known) > CACHED_READINGS:
            self._older, self._known = self._known, {}
        keys = [  # a plain tuple of a Key's first fields is much quicker to make
            key_of(span, joint)
            if "expansion" in span or span["text"].isupper()
            else (span["text"], span.get("head"), span.get("vector"), joint)
            for span, joint in zip(spans, joints, strict=False)
        ]
        known = list(map(self._known.get, keys))
        missing = dict.fromkeys(key for key, reading in zip(keys, known, strict=True) if reading is None)
        read = {key: self._older.pop(key) for key in missing.keys() & self._older.keys()}
        new = [key for key in missing if key not in read] if read else missing
        read.update(zip(new, self._read(list(starmap(Key, new))), strict=True))
        self._known.update(read)
        return [read[key] if reading is None else reading for key, reading in zip(keys, known, strict=True)]

    def question(self, key: Key, sense: int = 0) -> Question | None:
        """The phrase as spelt out, unless a site has overridden it, or only its common shorthand is a name."""
        literal = self._ask(key, None)
        if not key.expansions or (literal and literal.term and literal.term.overridden):
            return literal
        spelt = self._ask(key, key.expansions[sense])
        if spelt is None or (
            key.shorthand and literal and literal.term and not spelt.term and len(key.expansions) == 1
        ):
            return literal
        return spelt

    def _ask(self, key: Key, expansion: str | None) -> Question | None:
        phrase = read_phrase(key.text, expansion, key.head, self._english)
        if phrase is None or (key.joint and not is_one_mention(phrase, key.joint, key.shouted, self.terms)):
            return None
        return Question(phrase, key.shouted, self.terms.around_head(phrase, key.shouted))

    def _read(self, keys: Sequence[Key]) -> Iterator[Reading]:
        questions = list(map(self.question, keys))
        unanswered = {n: question for n, question in enumerate(questions) if question and not question.is_answered}
        likely = self._likely_mentions(unanswered)
        worth = [n for n, chance in likely.items() if self._is_worth_a_search(unanswered[n], chance)]
        worth.sort(key=lambda n: keys[n].text[::-1])  # the searches of like phrases meet the same nodes
        found = self.neighbours({keys[n]: unanswered[n] for n in worth}, SEARCHED_NODES, only_close=True)
        neighbours = dict(zip(worth, found, strict=True))
        for n, (key, question) in enumerate(zip(keys, questions, strict=True)):
            reading = self._reader.read(question, neighbours.get(n, ()), n in likely) if question else NO_MENTION
            yield self._with_other_senses(key, reading) if question and len(key.expansions) > 1 else reading

    def _likely_mentions(self, questions: Mapping[int, Question]) -> dict[int, float]:
        """The phrases that may be a mention, with their chances."""
        if not self._labeller:
            return dict.fromkeys(questions, 1.0)
        named = {n: 1.0 for n, question in questions.items() if question.term and question.term.label}
        others = [n for n in questions if n not in named and not self._is_plain_word(questions[n].phrase)]
        chances = 1 - self._labeller.probabilities([example_of(questions[n].phrase) for n in others])[:, 0]
        return named | {
            n: own for n, own in zip(others, chances.tolist(), strict=True) if own >= MIN_MENTION_PROBABILITY
        }

    def _is_plain_word(self, phrase: Phrase) -> bool:
        """A word that is common, and yet no name, is no mention on its own."""
        return phrase.core == len(phrase.words) - 1 and 0 <= self._index.vectors.row(phrase.words[-1]) < COMMON_WORDS

    def _is_worth_a_search(self, question: Question, chance: float) -> bool:
        phrase, shouted, term = question
        if phrase.is_coordination or (chance < MIN_SEARCH_PROBABILITY and all(map(self.search.is_known, phrase.words))):
            return False
        if phrase.unit_end < len(phrase.words):
            return is_attached(phrase, shouted, self.terms)
        unnamed = phrase.words[phrase.core : term.start] + phrase.words[term.end :] if term else ()
        return not term or any(word not in QUALIFIERS and not word[0].isdigit() for word in unnamed)

    def neighbours(self, questions: Mapping[Key, Question], nodes: int, only_close: bool) -> list[list[Neighbour]]:
        cores = [phrase.words[phrase.core :] for phrase, _, _ in questions.values()]
        return self.search.neighbours(cores, self._vectors(questions), nodes, only_close)

    def inner_neighbours(self, key: Key, question: Question) -> list[Neighbour]:
        """The names that stand in the phrase. They can be far from it, and still be its best concept."""
        phrase, shouted, term = question
        terms = [*filter(None, [term]), *self.terms.before(phrase, len(phrase.words), shouted)]
        return self.search.compared(self._vectors([key])[0], [name for t in terms for name in t.names])

    def _vectors(self, keys: Collection[Key]) -> Floats:
        vectors = self._index.vectors
        composed = compose((_as_span(key) for key in keys if key.vector is None), vectors)
        encoded = [next(composed)["vector"] if key.vector is None else key.vector for key in keys]
        return decode_vectors(encoded, vectors.dimensions)

    def _with_other_senses(self, key: Key, first: Reading) -> Reading:
        """One sense for each meaning of an abbreviation. A meaning that is no name stands for no mention."""
        senses: list[Sense] = []
        for number, expansion in enumerate(key.expansions):
            question = self.question(key, number)
            if question is None or (question.term and question.term.overridden):
                return first
            reading = self._reader.read(question, (), False) if senses or first.choice == Choice.BY_LABELLER else first
            sense = reading.senses[0] if reading.senses else Sense(None, [], question.phrase, 0, 0)
            senses.append(sense._replace(expansion=expansion))
        if not any(sense.links for sense in senses) and (literal := self._ask(key, None)):
            return self._reader.read(literal, (), False)
        return Reading(Choice.AMONG_SENSES, senses)
