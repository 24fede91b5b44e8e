"""Readings for batches of spans, with each distinct phrase looked up and searched for once."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from conch_tools.index.file import Index
from conch_tools.linking.joins import is_attached, is_one_mention
from conch_tools.linking.labeller import Example, Labeller
from conch_tools.linking.nearest import NameSearch, Neighbour
from conch_tools.linking.overrides import Overrides
from conch_tools.linking.phrases import Phrase, read_phrase
from conch_tools.linking.readings import NO_MENTION, Choice, Question, Reader, Reading, Sense
from conch_tools.linking.terms import TermFinder
from conch_tools.records import Span
from conch_tools.terminology.names import ENGLISH
from conch_tools.text.casing import is_shouted
from conch_tools.text.terms import QUALIFIERS
from conch_tools.vectors.compose import decode_vectors

CACHED_READINGS = 200_000
SEARCHED_NODES = 3
COMMON_WORDS = 15_000
MIN_MENTION_PROBABILITY = 0.4  # of a phrase without its context
MIN_SEARCH_PROBABILITY = 0.7  # the same, for a search; a phrase that may be misspelt needs only the other


class Key(NamedTuple):
    """All that a reading depends on."""

    text: str
    head: str | None
    vector: str
    joint: int
    expansions: tuple[str, ...]
    shorthand: bool  # the expansions are only the usual ones, not the note's own or the site's
    shouted: bool


PlainKey = tuple[str, str | None, str, int, tuple[str, ...], bool, bool]  # equal to its Key, and much quicker to make


def plain_key(span: Span, joint: int = 0) -> PlainKey:
    text = span["text"]
    expansions = tuple(span.get("senses") or [span["expansion"]]) if "expansion" in span else ()
    shouted = text.isupper() and is_shouted(span.get("sentence", ""))
    return text, span.get("head"), span["vector"], joint, expansions, "shorthand" in span, shouted


def key_of(span: Span) -> Key:
    return Key._make(plain_key(span))


def example_of(phrase: Phrase) -> Example:
    return Example(phrase.words[phrase.head], phrase.words[phrase.core : phrase.head])


class Interpreter:
    def __init__(self, index: Index, labeller: Labeller | None, overrides: Overrides, exhaustive: bool) -> None:
        self._index, self._labeller, self._english = index, labeller, index.language == ENGLISH
        self.terms, self.search = TermFinder(index, overrides), NameSearch(index, exhaustive)
        self._reader = Reader(self.terms, self.search, labeller.labels if labeller else [])
        self._known: dict[PlainKey, Reading] = {}

    def readings(self, spans: Sequence[Span], joints: Iterable[int]) -> list[Reading]:
        if len(self._known) > CACHED_READINGS:
            self._known.clear()
        keys = list(map(plain_key, spans, joints))
        known = list(map(self._known.get, keys))
        new = {key: NO_MENTION for key, reading in zip(keys, known, strict=True) if reading is None}
        new.update(self._read(list(map(Key._make, new))))
        self._known.update(new)
        return [reading or new[key] for key, reading in zip(keys, known, strict=True)]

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

    def _read(self, keys: Iterable[Key]) -> Iterable[tuple[Key, Reading]]:
        questions = {key: found for key in keys if (found := self.question(key))}
        unanswered = {key: question for key, question in questions.items() if not question.is_answered}
        likely = self._likely_mentions(unanswered)
        worth = [key for key, chance in likely.items() if self._is_worth_a_search(unanswered[key], chance)]
        worth.sort(key=lambda key: key.text[::-1])  # the searches of like phrases meet the same nodes
        searched = {key: unanswered[key] for key in worth}
        neighbours = dict(zip(searched, self.neighbours(searched, SEARCHED_NODES, only_close=True), strict=True))
        for key, question in questions.items():
            reading = self._reader.read(question, neighbours.get(key, ()), key in likely)
            yield key, self._with_other_senses(key, reading) if len(key.expansions) > 1 else reading

    def _likely_mentions(self, questions: Mapping[Key, Question]) -> dict[Key, float]:
        """The phrases that may be a mention, with their chances."""
        if not self._labeller:
            return dict.fromkeys(questions, 1.0)
        named = {key: 1.0 for key, question in questions.items() if question.term and question.term.label}
        others = [key for key in questions if key not in named and not self._is_plain_word(questions[key].phrase)]
        chances = 1 - self._labeller.probabilities([example_of(questions[key].phrase) for key in others])[:, 0]
        return named | {
            key: own for key, own in zip(others, chances.tolist(), strict=True) if own >= MIN_MENTION_PROBABILITY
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
        vectors = decode_vectors([key.vector for key in questions], self._index.vectors.dimensions)
        cores = [phrase.words[phrase.core :] for phrase, _, _ in questions.values()]
        return self.search.neighbours(cores, vectors, nodes, only_close)

    def inner_neighbours(self, key: Key, question: Question) -> list[Neighbour]:
        """The names that stand in the phrase. They can be far from it, and still be its best concept."""
        phrase, shouted, term = question
        terms = [*filter(None, [term]), *self.terms.before(phrase, len(phrase.words), shouted)]
        (vector,) = decode_vectors([key.vector], self._index.vectors.dimensions)
        return self.search.compared(vector, [name for t in terms for name in t.names])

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
