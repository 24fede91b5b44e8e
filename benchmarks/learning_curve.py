"""F against the size of the corpus, for the finder's network trained without teachers or varied copies."""

import copy
from collections.abc import Iterator

from benchmarks.accuracy import some_notes
from benchmarks.running import DATA, NOTE_LABELS, WORK, print_table, scores
from conch_tools.training.finder.fitting import Schedule, fit
from conch_tools.training.finder.network import Convolutions
from conch_tools.training.fitting import seeded
from recipes.finder.stages import DILATIONS, DISTILLING, WIDTH, gather

SHARES = 0, 1 / 8, 1 / 4, 1 / 2, 1
ON_THE_CORPUS = Schedule(rate=4e-3, dropout=0.15, forgetting=0.15)


def _rows() -> Iterator[list[object]]:
    random, materials = seeded(0, 1), gather(DATA)
    golds = some_notes("notes-1-70", range(1, 71)), some_notes("notes-71-90", range(71, 91))
    documents = [materials.documents[n] for n in random.permutation(len(materials.documents))]
    by_patterns = materials.dataset(materials.by_patterns)
    frequent = materials.frequent_words(by_patterns, materials.dataset(materials.lines))
    pretrained = Convolutions(materials.inputs(WIDTH, 128, frequent), DILATIONS)
    fit("pretraining", pretrained, [(by_patterns, 1)], DISTILLING, random)
    for share in SHARES:
        network = copy.deepcopy(pretrained)
        examples = [example for document in documents[: round(share * len(documents))] for example in document]
        if examples:
            fit("training", network, [(materials.dataset(examples), 6)], ON_THE_CORPUS, random)
        network.as_finder({}).save(WORK / "curve.finder")
        found = [
            scores(f"conch-chunk {gold} --finder curve.finder | conch-score {gold} {NOTE_LABELS}") for gold in golds
        ]
        words = sum(len(example.sentence["text"].split()) for example in examples)
        yield [words, *(own[rule]["micro"]["f1"] for own in found for rule in ("exact", "overlap"))]


def main() -> None:
    columns = [f"{notes}, {rule}" for notes in ("1 to 70", "71 to 90") for rule in ("exact", "overlap")]
    print_table("Micro F", ["labelled words", *columns], _rows())


if __name__ == "__main__":
    main()
