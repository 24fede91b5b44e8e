"""Readings for batches of spans, with each distinct phrase looked up and searched for once."""

from collections.abc import Sequence
from typing import NamedTuple

from conch_tools.index.file import Index
from conch_tools.linking.labeller import Example, Labeller
from conch_tools.linking.nearest import MIN_COSINE, NameSearch, Neighbour
from conch_tools.linking.overrides import Overrides
from conch_tools.linking.phrases import Phrase, read_phrase
from conch_tools.linking.readings import NO_MENTION, Choice, Question, Reader, Reading, Sense
from conch_tools.linking.terms import TermFinder
from conch_tools.records import Span
from conch_tools.terminology.names import ENGLISH
from conch_tools.text.casing import is_shouted
from conch_tools.vectors.compose import decode_vectors

CACHED_READINGS = 150_000
SEARCHED_NODES = 4
MIN_MENTION_PROBABILITY = 0.05  # of a phrase without its context; below it, nothing is searched


class Key(NamedTuple):
    """All that a reading depends on."""

    text: str
    head: str | None
    vector: str
    expansions: tuple[str, ...]
    shouted: bool


def key_of(span: Span) -> Key:
    expansions = tuple(span.get("senses") or [span["expansion"]]) if "expansion" in span else ()
    text = span["text"]
    return Key(
        text, span.get("head"), span["vector"], expansions, text.isupper() and is_shouted(span.get("sentence", ""))
    )


def example_of(phrase: Phrase) -> Example:
    return Example(phrase.words[phrase.head], phrase.words[phrase.core : phrase.head])


class Interpreter:
    def __init__(self, index: Index, labeller: Labeller | None, overrides: Overrides, exhaustive: bool) -> None:
        self._index, self._labeller = index, labeller
        self.terms, self.search = TermFinder(index, overrides), NameSearch(index, exhaustive)
        self._reader = Reader(self.terms, self.search, labeller.labels if labeller else [])
        self._known: dict[Key, Reading] = {}

    def readings(self, spans: Sequence[Span]) -> list[Reading]:
        if len(self._known) > CACHED_READINGS:
            self._known.clear()
        keys = list(map(key_of, spans))
        new = list(set(keys).difference(self._known))
        self._known.update(zip(new, self._read(new), strict=True))
        return list(map(self._known.__getitem__, keys))

    def question(self, key: Key, expansion: str | None) -> Question | None:
        """The phrase as spelt out, unless only the abbreviation is a name, or a site has overridden it."""
        literal = self._ask(key, None)
        if not expansion or (literal and literal.term and literal.term.overridden):
            return literal
        spelt = self._ask(key, expansion)
        return (
            literal
            if spelt is None or (literal and literal.term and not spelt.term and len(key.expansions) == 1)
            else spelt
        )

    def _ask(self, key: Key, expansion: str | None) -> Question | None:
        phrase = read_phrase(key.text, expansion, key.head, self._index.language == ENGLISH)
        return Question(phrase, key.shouted, self.terms.around_head(phrase, key.shouted)) if phrase else None

    def _read(self, keys: Sequence[Key]) -> list[Reading]:
        questions = {key: found for key in keys if (found := self.question(key, next(iter(key.expansions), None)))}
        open_keys = [key for key, question in questions.items() if not question.is_answered]
        likely = self._likely_mentions(open_keys, questions)
        searched = [key for key in open_keys if key in likely and self._is_worth_a_search(questions[key])]
        neighbours = dict(zip(searched, self.neighbours(searched, questions, SEARCHED_NODES, MIN_COSINE), strict=True))
        readings = []
        for key in keys:
            reading = (
                self._reader.read(questions[key], neighbours.get(key, ()), key in likely)
                if key in questions
                else NO_MENTION
            )
            readings.append(self._with_other_senses(key, reading) if len(key.expansions) > 1 else reading)
        return readings

    def _likely_mentions(self, keys: Sequence[Key], questions: dict[Key, Question]) -> set[Key]:
        if not self._labeller:
            return set(keys)
        named = {key for key in keys if (term := questions[key].term) and term.label}
        others = [key for key in keys if key not in named]
        nothing = self._labeller.probabilities([example_of(questions[key].phrase) for key in others])[:, 0].tolist()
        return named.union(
            key for key, none in zip(others, nothing, strict=True) if 1 - none >= MIN_MENTION_PROBABILITY
        )

    def _is_worth_a_search(self, question: Question) -> bool:
        phrase = question.phrase
        return not phrase.is_coordination and (
            phrase.unit_end == len(phrase.words) or self._reader.is_attached(question)
        )

    def neighbours(
        self, keys: Sequence[Key], questions: dict[Key, Question], nodes: int, floor: float
    ) -> list[list[Neighbour]]:
        vectors = decode_vectors([key.vector for key in keys], self._index.vectors.dimensions)
        phrases = [questions[key].phrase for key in keys]
        return self.search.neighbours([phrase.words[phrase.core :] for phrase in phrases], vectors, nodes, floor)

    def _with_other_senses(self, key: Key, first: Reading) -> Reading:
        """One sense for each meaning of an abbreviation. A meaning that is no name stands for no mention."""
        senses = []
        for expansion in key.expansions:
            question = self.question(key, expansion)
            if question is None or (question.term and question.term.overridden):
                return first
            reading = self._reader.read(question, (), False) if senses or first.choice == Choice.BY_LABELLER else first
            sense = reading.senses[0] if reading.senses else Sense(None, [], question.phrase, 0, 0)
            senses.append(sense._replace(expansion=expansion))
        if not any(sense.links for sense in senses) and (literal := self._ask(key, None)):
            return self._reader.read(literal, (), False)
        return Reading(Choice.AMONG_SENSES, senses, first.loose)
