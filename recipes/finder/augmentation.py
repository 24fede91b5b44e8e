"""Varies labelled sentences in ways that keep their labels true."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from conch_tools.schema import PROBLEM, SOCIAL, TEST, TREATMENT, Sentence
from conch_tools.text.phrases import DETERMINERS, FUNCTION_WORDS
from conch_tools.training.finder.dataset import Example

Pieces = list[tuple[str, str | None]]  # a sentence's text, cut into mentions, with their labels, and what lies between
LABEL_OF_KIND = {"drug": TREATMENT, "therapy": TREATMENT, "disorder": PROBLEM, "test": TEST}
_MIXED = PROBLEM, PROBLEM, TREATMENT, TEST, None, None
_LIST_LABELS: Sequence[Sequence[str | None]] = [PROBLEM], [TREATMENT], [TEST], _MIXED, _MIXED, _MIXED
_SEPARATOR = re.compile(r" ?, ?")


def pieces_of(example: Example) -> Pieces:
    text, position = example.sentence["text"], 0
    pieces: Pieces = []
    for start, end, label in example.mentions:
        pieces += (text[position:start], None), (text[start:end], label)
        position = end
    return [*pieces, (text[position:], None)]


def example_of(pieces: Pieces, like: Sentence, start: int = 0) -> Example:
    """A sentence of these pieces, with the section and layout of another."""
    text, mentions = "", []
    for piece, label in pieces:
        if label:
            mentions.append((len(text), len(text) + len(piece), label))
        text += piece
    return Example({**like, "start": start, "end": start + len(text), "text": text, "last": True}, mentions)


class Augmenter:
    def __init__(self, corpus: Sequence[Example], names: Mapping[str, Sequence[str]], seed: int) -> None:
        """`names` has some names of the vocabulary for each kind: see tables.KINDS."""
        self._random, self._names = random.Random(seed), names
        self._kinds = {name.lower(): kind for kind in LABEL_OF_KIND for name in names[kind]}
        mentions: defaultdict[str, set[str]] = defaultdict(set)
        outside, inside = set[str](), set[str]()
        for text, label in (piece for example in corpus for piece in pieces_of(example)):
            if label:
                mentions[label].add(name := _split_determiner(text)[1])
                inside.update([name.lower(), *name.lower().split()[-1:]])
            else:
                outside.update(re.findall(r"\b[a-z]{4,}\b", text))
        self._mentions = {label: sorted(texts) for label, texts in mentions.items()}
        self._others = [name for name in names["site"] if name.lower() not in inside], sorted(outside - inside)

    def varied(self, examples: Iterable[Example]) -> Iterator[Example]:
        chance = self._random.random
        changes: list[tuple[float, Callable[[Pieces], Pieces]]] = [
            (0.15, _everywhere(lambda text: re.sub("[A-Za-z]{6,}", self._misspelt, text))),
            (0.05, _everywhere(str.upper)),
            (0.08, _everywhere(str.lower)),
            (0.04, lambda own: [(text.title() if label else text, label) for text, label in own]),
            (0.1, _everywhere(lambda text: re.sub(r"(?<=\w)([,.:;])(?!\w)|^([,.:;])", r" \1\2", text))),
            (0.06, _everywhere(lambda text: re.sub(r"(?<=\w)([-/])(?=[a-zA-Z])", r" \1 ", text))),
            (0.12, _without_commas),
            (0.05, _everywhere(lambda text: re.sub(" ", lambda _: "\n" if chance() < 0.1 else " ", text))),
            (0.15, lambda own: [*own[:-1], (own[-1][0].rstrip(" ."), None)]),
        ]
        for example in examples:
            pieces = [(self._swapped(text, label) if label else text, label) for text, label in pieces_of(example)]
            if chance() < 0.06 and (abbreviated := self._abbreviated(pieces, example.sentence)):
                yield from abbreviated
                continue
            for likelihood, change in changes:
                pieces = change(pieces) if chance() < likelihood else pieces
            yield example_of(pieces, example.sentence)

    def lists(self, count: int) -> Iterator[Example]:
        """Bare lists, in which mentions lie among sites and other words that are none."""
        choice = self._random.choice
        for _ in range(count):
            labels = choice(_LIST_LABELS)
            separator, in_lower_case = choice([", ", ", ", ", ", " , ", "; "]), choice([False, True])
            pieces: Pieces = []
            for label in self._random.choices(labels, k=choice([1, 1, 2, 3, 5, 8, 12])):
                text = choice(self._mentions[label]) if label else choice(choice(self._others))
                pieces += (text.lower() if in_lower_case else text, label), (separator, None)
            yield example_of(pieces[:-1], {"doc": "", "start": 0, "end": 0, "text": ""})

    def _swapped(self, text: str, label: str) -> str:
        """Another name of the same kind or, more rarely, any other mention with that label."""
        determiner, name = _split_determiner(text)
        kind, luck = self._kinds.get(name.lower(), ""), self._random.random()
        if LABEL_OF_KIND.get(kind) == label and luck < 0.5:
            new = self._random.choice(self._names[kind])
        elif label != SOCIAL and kind != "drug" and luck > 0.8:
            new = self._random.choice(self._mentions[label])
        else:
            return text
        return determiner + (new[0].upper() + new[1:] if name[0].isupper() else _uncapitalised(new))

    def _misspelt(self, match: re.Match[str]) -> str:
        """Now and then, the word with two letters swapped, one left out, or one doubled."""
        word, at = match[0], self._random.randrange(1, len(match[0]) - 1)
        slip = self._random.choice([word[at + 1] + word[at], word[at + 1], word[at] + word[at : at + 2]])
        return word[:at] + slip + word[at + 2 :] if self._random.random() < 0.4 else word

    def _abbreviated(self, pieces: Pieces, like: Sentence) -> list[Example]:
        """The sentence with initials for a mention, which the site has defined, or else a sentence before it."""
        for n, (text, label) in enumerate(pieces):
            determiner, name = _split_determiner(text)
            short = "".join(word[0] for word in name.split() if word not in FUNCTION_WORDS).upper()
            if label and 2 <= len(short) <= 5 and short.isalpha():
                used = [*pieces[:n], (determiner + short, label), *pieces[n + 1 :]]
                if self._random.random() < 0.3:
                    return [example_of(used, {**like, "abbreviations": {short: [name]}})]
                first = example_of(
                    [*pieces[: n + 1], (" (", None), (short, label), (")", None), *pieces[n + 1 :]], like
                )
                del first.sentence["last"]
                return [first, example_of(used, like, first.sentence["end"] + 1)]
        return []


def _split_determiner(text: str) -> tuple[str, str]:
    first, _, rest = text.partition(" ")
    return (f"{first} ", rest) if rest.strip() and first.lower() in DETERMINERS else ("", text)


def _uncapitalised(name: str) -> str:
    return " ".join(word.lower() if word.istitle() and len(word) > 1 else word for word in name.split())


def _everywhere(change: Callable[[str], str]) -> Callable[[Pieces], Pieces]:
    return lambda pieces: [(change(text), label) for text, label in pieces]


def _without_commas(pieces: Pieces) -> Pieces:
    return [(" " if not label and _SEPARATOR.fullmatch(text) else text, label) for text, label in pieces]
