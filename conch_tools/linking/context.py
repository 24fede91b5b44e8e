"""What the words around a span say about it: the sense of a short form, a site, or a head that it shares."""

import re
from collections.abc import Iterator, Sequence

from conch_tools import data
from conch_tools.index.file import Index
from conch_tools.index.semantic_types import BODY_PARTS
from conch_tools.linking.mention import Match
from conch_tools.schema import Span
from conch_tools.storage.caches import memoized
from conch_tools.storage.matrices import unit
from conch_tools.text.phrases import CONJUNCTIONS, DETERMINERS, WORDS
from conch_tools.text.words import WORD, words

NO_MENTION = "-"
IDIOM = "idiom"  # no phrase that holds the word is a mention, as in `a stroke of luck`
REACH = 200  # characters on either side of a span
SITE_WORDS = 6  # before a finding, in which its site may stand
CACHED_WORDS, CACHED_HEADINGS = 40_000, 4000
# The evidence for a sense is a sum of logarithms of odds.
PER_RANK = 0.7  # against each place that it stands behind the likeliest
PER_COSINE = 20.0  # between the context's vector and that of the concept's names and definition

_TITLES = tuple(f"{title}{stop} " for title in WORDS["titles"] for stop in ("", "."))
_AND = rf"(?:,? (?:{'|'.join(sorted(CONJUNCTIONS))}|&|and/or) |/)"
_LAST_ITEM = re.compile(
    rf"(?:, [\w-]+)*{_AND}[\w-]+((?: [\w-]+){{1,3}})"
)  # after `breast`: `, colon and ovarian cancer`
_BEFORE_ITEM = (", ", "/", "& ", *(f"{word} " for word in CONJUNCTIONS))
_FIRST_ITEM = re.compile(rf"((?:\b[\w-]+ ){{1,2}})[\w-]+(?:, [\w-]+)*(?:{_AND}|, )$")  # before `C`: `hepatitis B and `


def _read_cues() -> dict[str, list[tuple[str, str]]]:
    cues: dict[str, list[tuple[str, str]]] = {}
    for word, sense, pattern in data.rows("sense-cues.tsv"):
        cues.setdefault(word.lower(), []).append((sense, pattern))
    return cues


_CUES = _read_cues()
_IDIOMATIC = frozenset(word for word, cues in _CUES.items() if any(sense == IDIOM for sense, _ in cues))


def _around(span: Span) -> tuple[str, str]:
    sentence, start = span.get("sentence", ""), span["start"] - span.get("sentence_start", span["start"])
    end = start + len(span["text"])
    return sentence[max(start - REACH, 0) : start], sentence[end : end + REACH]


def has_cues(text: str) -> bool:
    return (lower := text.lower()) in _CUES or not _IDIOMATIC.isdisjoint(lower.split())


def follows_title(span: Span) -> bool:
    """Whether the span is a person's name, as in `Dr. Parkinson`."""
    return span.get("sentence", "").endswith(_TITLES, 0, span["start"] - span.get("sentence_start", 0))


def cued_sense(span: Span) -> str | None:
    """The sense that sense-cues.tsv gives to a word of the span, or NO_MENTION, as for `96% RA`."""
    text, (before, after) = span["text"], _around(span)
    if "expansion" in span and "shorthand" not in span:  # the note or the site has said what it means
        return None
    for word in WORD.finditer(text) if "senses" in span or has_cues(text) else ():
        place = f"{before}{text[: word.start()]}@{text[word.end() :]}{after}"
        place = f"{span.get('section') or ''} | {span.get('lead_in', '')} {place}"
        for sense, pattern in _CUES.get(word[0].lower(), ()):
            if (sense != NO_MENTION or word[0] == text) and re.search(pattern, " ".join(place.lower().split())):
                return NO_MENTION if sense == IDIOM else sense
    return None


def by_topic(span: Span, senses: Sequence[Match], index: Index) -> Match:
    """The sense that best fits the sentence."""
    evidence = topic_evidence(words(" ".join(_around(span))), senses, index)
    return senses[max(range(len(senses)), key=lambda rank: evidence[rank] - PER_RANK * rank)]


def topic_evidence(around: Sequence[str], senses: Sequence[Match], index: Index) -> list[float]:
    """The context's vector against each concept's. A topic shows in the longer words, near and far alike."""
    descriptions = [[word for word in around if len(word) > 3]]
    for sense in senses:
        concept = sense.links[0].name.concept if sense.links else None
        texts = [*index.names_of(concept)[:20], *index.definitions_of(concept)[:1]] if concept else sense.phrase.words
        descriptions.append(words(" ".join(texts)))
    vectors = unit(index.vectors.means(descriptions))
    evidence: list[float] = (PER_COSINE * (vectors[1:] * vectors[0]).sum(axis=1)).tolist()
    return evidence


class Sites:
    """The words that name a body part."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._site = memoized(self._site_named, CACHED_WORDS)
        self._of_heading = memoized(self._sites_ending, CACHED_HEADINGS)

    def any_among(self, spelt: Sequence[str]) -> bool:
        return any(map(self._site, spelt))

    def near(self, span: Span) -> list[str]:
        """The last body part shortly before the span, or else those of its heading."""
        start = span["start"] - span.get("sentence_start", span["start"])
        heading, colon, clause = span.get("sentence", "")[max(start - REACH, 0) : start].rpartition(":")
        for site in filter(None, map(self._site, clause[-12 * SITE_WORDS :].lower().split()[: -SITE_WORDS - 1 : -1])):
            return [site]
        heading = heading if colon else span.get("lead_in", "").rpartition("\n")[2]
        return self._of_heading(heading[-12 * SITE_WORDS :])

    def _sites_ending(self, heading: str) -> list[str]:
        return list(filter(self._site, words(heading)[-3:]))

    def _site_named(self, written: str) -> str:
        """The word without its punctuation, or nothing."""
        names = self._index.named([word]) if len(word := written.strip(",;()")) > 2 else ()
        return word if any(not BODY_PARTS.isdisjoint(name.concept.types) for name in names) else ""


def with_shared_words(span: Span) -> Iterator[str]:
    """The span with the words that it may share with the last or first item of its list, the most words first."""
    before, after = _around(span)
    if last := _LAST_ITEM.match(after):
        ending = last[1].split()
        for end in range(len(ending), 0, -1):
            yield from (" ".join([span["text"], *ending[start:end]]) for start in range(min(end, 2)))
    if before.endswith(_BEFORE_ITEM):
        if first := _FIRST_ITEM.search(before[-60:]):
            beginning = [word for word in first[1].split() if word.lower() not in DETERMINERS]
            yield from (" ".join([*beginning[start:], span["text"]]) for start in range(len(beginning)))
