"""Experiment 3 of Tulkens et al., and their analysis of the chunker."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from conch_tools.evaluation.matching import match_exact, match_overlap
from conch_tools.evaluation.rules import By
from conch_tools.evaluation.scores import Counts, Means
from conch_tools.index.compose import compose
from conch_tools.index.file import Index
from conch_tools.index.vectors.models import Composition
from conch_tools.linking.settings import LinkSettings
from conch_tools.linking.stage import Linker, link
from conch_tools.schema import Span
from conch_tools.text.tokens import TOKEN
from conch_tools.training.studies.bags import BagOfWords, link_by_bags
from conch_tools.training.studies.cubner import CubNer
from conch_tools.training.studies.phrases import Corpus, as_mentions, copies
from conch_tools.training.studies.results import Cell, Study, Table, bar_chart

SUPERFLUOUS_WORDS = 10


def _linked(spans: Iterable[Span], index: Index, how: Composition = Composition.FOCUS) -> Iterator[Span]:
    return link(compose(copies(spans), index.vectors, how, index.language), Linker(index, LinkSettings()))


def _figures(figures: Counts | Means, prefix: str = "") -> dict[str, Cell]:
    return {f"{prefix}precision": figures.precision, f"{prefix}recall": figures.recall, f"{prefix}f1": figures.f1}


def extraction_study(corpus: Corpus, paper: Index, default: Index, unlabelled: Sequence[str]) -> Study:
    """The baseline's words are those of the unlabelled notes, if any; CubNER reads those and the corpus."""
    bags, cubner = BagOfWords(unlabelled or corpus.texts), CubNer([*unlabelled, *corpus.texts], paper)
    parsed, perfect = list[dict[str, Cell]](), list[dict[str, Cell]]()
    for rows, phrases, candidates in (
        (parsed, corpus.parsed, corpus.candidates),
        (perfect, corpus.perfect, corpus.perfect),
    ):
        systems = {
            "focus": _linked(phrases, paper),
            "full": _linked(phrases, paper, Composition.FULL),
            "baseline": link_by_bags(phrases, bags, paper),
            "CubNER": cubner.labelled(phrases),
            "default pipe": _linked(candidates, default),
        }
        for system, spans in systems.items():
            exact, overlap, _ = corpus.score(spans)
            if rows is parsed:
                figures = _figures(exact.micro, "exact_") | _figures(overlap.micro, "overlap_")
                figures |= {"exact_macro_f1": exact.macro.f1, "overlap_macro_f1": overlap.macro.f1}
            else:
                figures = _figures(exact.micro) | {"macro_f1": exact.macro.f1}
            rows.append({"system": system, **figures})
    tables = [
        Table("parsed", "Micro scores and macro F, with parsed chunks (table 7)", parsed),
        Table("perfect", "The same, with perfect chunks (table 8)", perfect),
    ]
    charts = [
        bar_chart("Parsed chunks", "micro F", parsed, ["exact_f1", "overlap_f1"]),
        bar_chart("Perfect chunks", "micro F", perfect, ["f1"]),
    ]
    return Study(tables, charts)


def chunker_study(corpus: Corpus) -> Study:
    rows: list[dict[str, Cell]] = []
    for name, spans in ("simple", corpus.parsed), ("with joins", corpus.candidates):
        exact, overlap, _ = corpus.score(spans, By.SPAN)
        rows += [
            {"phrases": f"{name}, exact", **_figures(exact.micro)},
            {"phrases": f"{name}, overlap", **_figures(overlap.micro)},
        ]
    extra, differences = Counter[str](), []
    for phrase, mention in _near_misses(corpus):
        extra.update(Counter(phrase) - Counter(mention))
        differences.append(abs(len(phrase) - len(mention)))
    lengths: dict[str, Cell] = {
        "phrases": len(differences),
        "one_word_apart": differences.count(1),
        "mean_difference": fmean(differences or [0]),
    }
    commonest: list[dict[str, Cell]] = [{"word": word, "count": n} for word, n in extra.most_common(SUPERFLUOUS_WORDS)]
    tables = [
        Table("boundaries", "The phrases against the gold's boundaries (table 9)", rows),
        Table("lengths", "Phrases that overlap a mention without matching it (section 6.1)", [lengths]),
        Table("superfluous", "Their commonest words that the mention lacks (table 10)", commonest),
    ]
    return Study(tables, [bar_chart("The chunker", "score", rows)])


def _near_misses(corpus: Corpus) -> Iterator[tuple[list[str], list[str]]]:
    """The tokens of a phrase, and those of the mention that it overlaps."""
    for note, spans in corpus.by_note(corpus.parsed):
        found = as_mentions(spans)
        same = match_exact(note.mentions, found, lambda *_: True)
        taken = set(same.values())
        gold = [mention for n, mention in enumerate(note.mentions) if n not in same]
        found = [phrase for n, phrase in enumerate(found) if n not in taken]
        for wanted, given in match_overlap(gold, found, lambda *_: True).items():
            phrase, mention = (
                TOKEN.findall(note.text[own.start : own.end].lower()) for own in (found[given], gold[wanted])
            )
            yield phrase, mention
