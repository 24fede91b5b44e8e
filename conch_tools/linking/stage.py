"""The link stage: candidate phrases to mentions, each with a label and, if one is close, a concept."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, repeat

from conch_tools.errors import InputError
from conch_tools.index.file import Index
from conch_tools.index.vectors.models import Method
from conch_tools.linking.fields import extent, narrow, term_of, write_candidates, write_link
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.forced import nearest_senses
from conch_tools.linking.interpretation import Interpreter, key_of
from conch_tools.linking.joins import joints
from conch_tools.linking.labeller import open_labeller
from conch_tools.linking.links import Link, one_per_concept
from conch_tools.linking.overrides import NO_CONCEPT, read_overrides
from conch_tools.linking.readings import NO_MENTION, Reading, Sense
from conch_tools.linking.senses import choose_senses
from conch_tools.linking.sentences import whole_sentences
from conch_tools.linking.settings import Boundary, LinkSettings
from conch_tools.linking.tulkens import TopCosine
from conch_tools.schema import ENGLISH, PAUSE, SPAN_FIELDS, Span
from conch_tools.text.overlaps import best_apart

NEEDED_FIELDS = SPAN_FIELDS | dict.fromkeys(["vector", "space"], "pass the spans through conch-compose first")

Mention = tuple[Span, Sense | None]


class Linker:
    """Everything that the stage loads."""

    def __init__(self, index: Index, settings: LinkSettings) -> None:
        self.index, self.settings = index, settings
        self.wanted = ConceptFilter(index, settings)
        self.top_cosine = TopCosine(index, settings, self.wanted) if index.method is Method.PAPER else None
        self.labeller = open_labeller(settings.labeller, index)
        overrides = read_overrides(settings.overrides, index) if settings.overrides else {}
        self.interpreter = Interpreter(index, self.labeller, overrides, settings.exhaustive)

    def check(self, span: Span) -> None:
        if not span["space"].startswith(self.index.vectors.fingerprint):
            raise InputError(
                f"the vector is from another space than those of {self.index.path}; "
                "give conch-compose and conch-link the same index, or set CONCH_INDEX"
            )


def link(spans: Iterable[Span], linker: Linker) -> Iterator[Span]:
    """Keep the best mentions of each sentence that do not overlap, and give each its concept."""
    index = linker.index
    for batch, sentences, paused in whole_sentences(spans):
        if linker.top_cosine:
            linked = linker.top_cosine.mentions(batch, sentences)
        else:
            mentions = _every_span(batch, linker) if linker.settings.keep_all else _mentions(batch, sentences, linker)
            linked = _finished(mentions, linker)
        for span in linked:
            span["index"] = index.fingerprint
            if index.language != ENGLISH:
                span["language"] = index.language
            yield span
        if paused:
            yield PAUSE


def _every_span(spans: Sequence[Span], linker: Linker) -> list[Mention]:
    """A phrase that is a name, or an ambiguous abbreviation, is read as usual; any other gets its nearest name."""
    keys = list(map(key_of, spans))
    nearest = nearest_senses(list(set(keys)), linker.interpreter, linker.index, linker.wanted, 1)
    senses = [nearest.get(key) for key in keys]
    named = [
        n
        for n, sense in enumerate(senses)
        if sense and (len(keys[n].expansions) > 1 or (len(sense.links) > 1 and sense.links[0].match != "vector"))
    ]
    some = [spans[n] for n in named]
    chosen = choose_senses(some, linker.interpreter.readings(some, repeat(0)), linker.index, linker.labeller)
    for n, sense in zip(named, chosen, strict=True):
        if sense and any(linker.wanted.allows(link.name.concept) for link in sense.links):
            senses[n] = sense._replace(first=0, end=len(sense.phrase.words))
    return list(zip(spans, senses, strict=True))


def _mentions(spans: Sequence[Span], sentences: Sequence[int], linker: Linker) -> list[Mention]:
    joined = joints(spans, sentences)
    readings = linker.interpreter.readings(spans, joined)
    kept = [n for n, reading in enumerate(readings) if reading is not NO_MENTION or "confidence" in spans[n]]
    senses = choose_senses([spans[n] for n in kept], [readings[n] for n in kept], linker.index, linker.labeller)
    by_sentence: defaultdict[int, list[Mention]] = defaultdict(list)
    for n, sense in zip(kept, senses, strict=True):
        if "confidence" in spans[n]:
            by_sentence[sentences[n]].append((spans[n], _as_tagged(spans[n], readings[n], sense)))
        elif sense and (sense.label or (joined[n] and sense.links and sense.links[0].match != "vector")):
            by_sentence[sentences[n]].append((spans[n], sense))  # `date of discharge` hides `discharge`
    apart = chain.from_iterable(map(_apart, by_sentence.values()))
    return [(span, sense) for span, sense in apart if (sense and sense.label) or "confidence" in span]


def _as_tagged(span: Span, reading: Reading, chosen: Sense | None) -> Sense | None:
    """A tagger's span stays whole and keeps its label. A concept with that label is preferred."""
    label = span.get("label")
    fitting = (sense for sense in (chosen, *reading.senses) if sense and sense.links and sense.label == label)
    sense = next(fitting, chosen)
    return sense._replace(label=label, first=0, end=len(sense.phrase.words)) if sense else None


def _apart(mentions: list[Mention]) -> list[Mention]:
    if len(mentions) == 1 or all(first["end"] <= second["start"] for (first, _), (second, _) in pairwise(mentions)):
        return mentions
    if any("confidence" in span for span, _ in mentions):
        return mentions
    return [mentions[n] for n in best_apart([extent(span, sense) for span, sense in mentions if sense])]


def _finished(mentions: Sequence[Mention], linker: Linker) -> Iterator[Span]:
    settings, wanted, index = linker.settings, linker.wanted, linker.index
    keys = list({key_of(span) for span, _ in mentions}) if settings.top else []
    nearest = nearest_senses(keys, linker.interpreter, index, wanted, settings.top)
    for span, sense in mentions:
        label = span.get("label") if "confidence" in span else sense and sense.label
        links: Sequence[Link] = [
            link
            for link in (sense.links if sense else ())
            if link.name.concept is not NO_CONCEPT and wanted.allows(link.name.concept)
        ]
        if sense and links and links[0] is not sense.links[0] and "confidence" not in span:
            label = links[0].label
            if not label and not settings.keep_all:
                continue
        term = term_of(span, sense, links[0] if links else None)
        best = links[0] if links and links[0].score >= settings.min_score else None
        if not wanted.keeps(label, best.name.concept if best else None):
            continue
        if settings.top and (more := nearest.get(key_of(span))):
            links = one_per_concept([*links, *more.links])
        if sense and sense.expansion:
            span["expansion"] = sense.expansion
        write_link(span, label, best, term)
        if settings.top:
            write_candidates(span, [link for link in links if link.score >= settings.min_score][: settings.top])
        if sense:
            start, end = term if settings.boundary is Boundary.TERM else extent(span, sense)
            if end - start != span["end"] - span["start"]:
                narrow(span, sense, start, end)
        yield span
