"""The size of the finder's corpus, and how well two independent labellings agree."""

from collections import Counter
from collections.abc import Iterable, Sequence

from benchmarks.running import DATA, print_table
from conch_tools.evaluation.comparison import compare
from conch_tools.evaluation.report import scores_json
from conch_tools.evaluation.rules import Rules
from conch_tools.evaluation.scores import score_comparison
from conch_tools.formats.mentions import GoldNote
from conch_tools.schema import ROLES, Span
from recipes.finder.corpus import Passage, invented_lines, invented_notes, read_passages, read_texts


def _size(name: str, texts: Sequence[str], notes: Iterable[GoldNote]) -> list[object]:
    labels = Counter(mention.label for note in notes for mention in note.mentions)
    return [name, len(texts), sum(len(text.split()) for text in texts), *(labels[role] for role in ROLES)]


def _agreement(first: Sequence[Passage], second: Sequence[Passage]) -> list[object]:
    notes = {(passage.note.text, passage.start): passage.note for passage in first}
    spans: list[list[Span]] = [
        [{"doc": "", "start": a, "end": b, "text": "", "label": label} for a, b, label, *_ in passage.note.mentions]
        for passage in second
    ]
    gold = [notes[passage.note.text, passage.start] for passage in second]
    scores = scores_json(score_comparison(compare(gold, spans, Rules())))
    words = sum(len(passage.text.split()) for passage in second)
    return [words, sum(map(len, spans)), *(scores[rule]["micro"]["f1"] for rule in ("exact", "overlap"))]


def main() -> None:
    texts = read_texts(DATA)
    passages = list(read_passages(texts))
    invented = {"invented notes": invented_notes(), "invented lines": invented_lines()}
    rows = [_size(name, [note.text for note in notes], notes) for name, notes in invented.items()]
    rows.append(_size("corrected passages", [own.text for own in passages], (own.note for own in passages)))
    print_table("The corpus", ["part", "texts", "words", *ROLES], rows)
    agreement = _agreement(passages, list(read_passages(texts, "second-labelling")))
    print_table("A second labelling against the first", ["words", "mentions", "exact F", "overlap F"], [agreement])


if __name__ == "__main__":
    main()
