"""Fine-tunes a finder on a site's labelled notes, with rehearsal so that it forgets little of the rest."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from conch_tools.errors import InputError
from conch_tools.formats.mentions import GoldNote, Mention, apart
from conch_tools.mentions.features import word_key
from conch_tools.mentions.network import NetworkFinder
from conch_tools.mentions.settings import FinderSettings
from conch_tools.mentions.stage import Chunker
from conch_tools.reporting import Repairs, warn
from conch_tools.schema import ROLES
from conch_tools.storage.matrices import Array, group_means
from conch_tools.storage.packed import key_hashes
from conch_tools.text.sentences import split_sentences
from conch_tools.text.tokens import TOKEN
from conch_tools.training.finder.dataset import Dataset, examples_of
from conch_tools.training.finder.fitting import Schedule, fit, predict
from conch_tools.training.finder.network import Convolutions
from conch_tools.training.fitting import seeded

SCHEDULE = Schedule(rate=1e-3, dropout=0.3, forgetting=0.25, tokens=512, decay=0)
MIN_TOKENS = 5000  # in a pass; fewer are repeated
REHEARSED = 0.5  # tokens of rehearsal for each of the site's
_BETWEEN_NOTES = "\0"


def pack_rehearsal(notes: Iterable[str]) -> dict[str, Array]:
    """Invented notes for a finder's file. Tuning holds the network to what it said about them before."""
    return {"rehearsal": np.frombuffer(zlib.compress(_BETWEEN_NOTES.join(notes).encode(), 9), np.uint8)}


def tune(finder: NetworkFinder, notes: Sequence[GoldNote], epochs: int, seed: int, jobs: int) -> NetworkFinder:
    random = seeded(seed, jobs)
    notes = _with_the_finders_labels(notes, finder)
    finder = _with_new_words(finder, notes)
    site = Dataset([example for note in notes for example in examples_of(note)], finder.features)
    if not site.tags.any():
        raise InputError("every mention of the gold lies in a heading; label some in the notes' sentences")
    texts = zlib.decompress(finder.arrays["rehearsal"].data).decode().split(_BETWEEN_NOTES)
    rehearsal = Dataset([example for text in texts for example in examples_of(GoldNote("", text, []))], finder.features)
    network = Convolutions.of(finder, site.word_counts(len(finder.arrays["words"])) > 0)
    rehearsal.targets = predict(network, rehearsal)
    tokens = epochs * max(len(site.batch), MIN_TOKENS)
    passes = [(site, tokens / len(site.batch)), (rehearsal, REHEARSED * tokens / len(rehearsal.batch))]
    fit("tuning", network, passes, SCHEDULE, random)
    return network.as_finder({"rehearsal": finder.arrays["rehearsal"]})


def _with_the_finders_labels(notes: Sequence[GoldNote], finder: NetworkFinder) -> list[GoldNote]:
    """Leave out labels that the finder lacks. For a label that the gold lacks, add the finder's own mentions:
    a site that never marks `social` has not said that there is none."""
    labels = Counter(mention.label for note in notes for mention in note.mentions)
    advice = f"the finder knows {', '.join(ROLES)}; rename others with --map"
    if labels.keys().isdisjoint(ROLES):
        raise InputError(f"no mention of the gold has a usable label: {advice}")
    if unknown := [f"{label or 'no label'} ({count:,})" for label, count in labels.most_common() if label not in ROLES]:
        warn(f"left out the mentions with {', '.join(unknown)}: {advice}")
    chunker, repairs, completed = Chunker(FinderSettings(), finder), Repairs(), []
    for note in notes:
        given = apart(note._replace(mentions=[own for own in note.mentions if own.label in ROLES]), repairs)
        taken = np.zeros(len(note.text), np.bool_)
        for mention in given:
            taken[mention.start : mention.end] = True
        added = [
            Mention(span["start"], span["end"], span["label"] or "")
            for mentions in chunker.mentions(split_sentences([{"id": "", "text": note.text}]))
            for span in mentions.written()
            if span["label"] not in labels and not taken[span["start"] : span["end"]].any()
        ]
        completed.append(note._replace(mentions=sorted(given + added)))
    repairs.warn()
    return completed


def _with_new_words(finder: NetworkFinder, notes: Sequence[GoldNote]) -> NetworkFinder:
    """Give each unknown word of a mention a row of its own, which starts as what stood in for it."""
    texts = (note.text[mention.start : mention.end] for note in notes for mention in note.mentions)
    keys = sorted({word_key(token) for text in texts for token in TOKEN.findall(text)})
    new = [key for key, row in zip(keys, finder.features.rows(keys), strict=True) if not row]
    table, hashes = finder.arrays["words"], np.concatenate([finder.arrays["word_hashes"], key_hashes(new)])
    rows = np.vstack([table[1:], group_means(table, *finder.features.of_words(new).words).round().astype(table.dtype)])
    order = np.argsort(hashes)
    changed = {"word_hashes": hashes[order], "words": np.vstack([table[:1], rows[order]])}
    return NetworkFinder(finder.settings, {**finder.arrays, **changed})
