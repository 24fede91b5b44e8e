"""Training of the chunker's part-of-speech tagger."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from conch_tools.errors import InputError
from conch_tools.mentions.patterns import role_of_tag
from conch_tools.mentions.pos import (
    AFFIX_BUCKETS,
    EDGE,
    REACH,
    PosTagger,
    features,
    with_edges,
    word_of,
    word_rows_of,
)
from conch_tools.schema import ENGLISH
from conch_tools.storage.matrices import Array
from conch_tools.training.fitting import fit, seeded
from conch_tools.training.treebanks import Tagged

DIMENSIONS, HIDDEN = 40, 96
MAX_WORDS = 24_000
BATCH_TOKENS = 1024
HELD_OUT_EVERY = 50  # sentences
MIN_SETTLING_USES, SETTLING_SHARE = 5, 0.96
UNDETERMINED = "UND"


def train_chunker(
    sentences: Sequence[Tagged], language: str | None, epochs: int, seed: int, jobs: int
) -> tuple[PosTagger, float | None]:
    """The tagger, and its accuracy on held-out sentences if there are enough to spare."""
    random = seeded(seed, jobs)
    held_out = sentences[::HELD_OUT_EVERY] if len(sentences) >= 20 * HELD_OUT_EVERY else []
    training = [sentence for n, sentence in enumerate(sentences) if not held_out or n % HELD_OUT_EVERY]
    tags = sorted({tag for sentence in training for _, tag in sentence})
    _check_tags(tags)
    counts = Counter(word_of(token) for sentence in training for token, _ in sentence)
    words = [word for word, _ in counts.most_common(MAX_WORDS)]
    arrays = _fit(training, tags, [EDGE, *words], counts, epochs, random)
    arrays["only_tags"] = _only_tags(training, tags, [EDGE, *words])
    language = language.upper() if language else ENGLISH if {"NN", "DT"} <= set(tags) else UNDETERMINED
    tagger = PosTagger({"tags": tags, "words": [EDGE, *words], "language": language}, arrays)
    tokens, starts = with_edges([[token for token, _ in sentence] for sentence in held_out])
    guesses = tagger.tag(tagger.embed(tokens), np.arange(len(tokens)))
    right = [
        tags[guesses[position]] == tag
        for sentence, start in zip(held_out, starts, strict=True)
        for position, (_, tag) in enumerate(sentence, start)
    ]
    return tagger, sum(right) / len(right) if right else None


def _check_tags(tags: Sequence[str]) -> None:
    if len({"/" in tag for tag in tags}) > 1:
        raise InputError("some treebanks have chunks or dependencies and others only Penn tags; train on one kind")
    if not any(role_of_tag(tag) in "NBI" for tag in tags):
        raise InputError("the treebanks have no nouns; give Penn tags, CoNLL-U, or CoNLL-2000 with B-NP and I-NP")


def _only_tags(sentences: Sequence[Tagged], tags: Sequence[str], words: Sequence[str]) -> Array:
    """For each row of the embeddings, the tag that its word nearly always has, or -1."""
    uses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for token, tag in sentence:
            uses[word_of(token)][tag] += 1
    only = np.full(1 + AFFIX_BUCKETS + len(words), -1, np.int16)
    for word, row in word_rows_of(words).items():
        if word == EDGE:
            only[row] = 0
        elif uses[word].total() >= MIN_SETTLING_USES:
            ((tag, count),) = uses[word].most_common(1)
            if count + uses[word]["NNP"] * (tag == "NN") >= SETTLING_SHARE * uses[word].total():
                only[row] = tags.index(tag)
    return only


def _fit(
    sentences: Sequence[Tagged],
    tags: Sequence[str],
    words: Sequence[str],
    counts: Counter[str],
    epochs: int,
    random: np.random.Generator,
) -> dict[str, Array]:
    forms, targets, tag_numbers = {EDGE: 0}, [-1] * REACH, {tag: number for number, tag in enumerate(tags)}
    sequence = [0] * REACH
    for sentence, chance in zip(sentences, random.random(len(sentences)), strict=True):
        # Some notes are typed without capitals, and the tagger sees those in capitals that way too.
        sequence += [forms.setdefault(token.lower() if chance < 0.1 else token, len(forms)) for token, _ in sentence]
        sequence += [0] * REACH
        targets += [tag_numbers[tag] for _, tag in sentence] + [-1] * REACH
    word_rows = word_rows_of(words)
    form_features = torch.tensor([features(form, word_rows) for form in forms])
    # Rare words are often hidden, so that the affixes learn to tag new ones.
    hiding = torch.tensor([0.02 + 2 / (2 + counts[word_of(form)]) if form else 0 for form in forms])
    tokens, answers = torch.tensor(sequence), torch.tensor(targets)
    positions = torch.nonzero(answers >= 0)[:, 0]

    embeddings = nn.EmbeddingBag(1 + AFFIX_BUCKETS + len(words), DIMENSIONS, mode="sum", sparse=True)
    nn.init.normal_(embeddings.weight, std=0.05)
    hidden, output = nn.Linear((2 * REACH + 1) * DIMENSIONS, HIDDEN), nn.Linear(HIDDEN, len(tags))

    def loss(examples: torch.Tensor) -> torch.Tensor:
        windows = tokens[positions[examples, None] + torch.arange(-REACH, REACH + 1)].flatten()
        seen, inverse = torch.unique(windows, return_inverse=True)
        rows = form_features[seen]
        rows[torch.rand(len(seen)) < hiding[seen], 0] = 0
        inputs = nn.functional.embedding(inverse, embeddings(rows)).view(len(examples), -1)
        return nn.functional.cross_entropy(output(hidden(inputs).relu()), answers[positions[examples]])

    fit("Training the chunker", [embeddings, hidden, output], loss, len(positions), BATCH_TOKENS, epochs, 0.005)
    return {
        "embeddings": embeddings.weight.detach().numpy().astype(np.float16),
        "hidden": hidden.weight.detach().numpy().T.copy(),
        "hidden_bias": hidden.bias.detach().numpy(),
        "output": output.weight.detach().numpy().T.copy(),
        "output_bias": output.bias.detach().numpy(),
    }
