"""Training of the labeller by distant supervision: the index's names label the phrases of unlabelled notes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import nn

from conch_tools.errors import InputError
from conch_tools.index.file import Index
from conch_tools.linking.exact import TermFinder
from conch_tools.linking.labeller import FLAGS, NOTHING, SLOTS, Example, Labeller, context_of, word_features
from conch_tools.linking.lookup import example_of
from conch_tools.linking.phrases import read_phrase
from conch_tools.schema import ENGLISH, PAUSE, Span
from conch_tools.storage.matrices import Array
from conch_tools.text.casing import is_shouted
from conch_tools.training.fitting import fit, seeded

HIDDEN = 64
MAX_EXAMPLES = 1_000_000  # later notes add little
NAMES_PER_LABEL = 8000
MAX_MODIFIERS = 4
UNMATCHED_WEIGHT = 0.5  # a phrase that is no name may still be a mention
HIDE_HEAD, HIDE_CONTEXT = 0.3, 0.25

Labelled = tuple[Example, str | None, float]


def train_labeller(spans: Iterable[Span], index: Index, epochs: int, seed: int, jobs: int) -> Labeller:
    random = seeded(seed, jobs)
    examples = [example for _, example in zip(range(MAX_EXAMPLES), _from_notes(spans, index), strict=False)]
    if not any(label for _, label, _ in examples):
        raise InputError("no phrase of these notes is a name in the index; give more notes, or check --index")
    examples += _from_names(index, random)
    labels = [None, *sorted({label for _, label, _ in examples if label})]
    sections = [None, *sorted({example.section for example, _, _ in examples if example.section})]
    settings = {"vectors": index.vectors.fingerprint, "labels": labels, "sections": sections}
    return Labeller(settings, _fit(examples, labels, sections, index, epochs), index.vectors)


def _from_notes(spans: Iterable[Span], index: Index) -> Iterator[Labelled]:
    """Simple phrases, labelled by the name that holds their head. Ambiguous names teach nothing."""
    terms = TermFinder(index, {})
    for span in spans:
        if span is PAUSE or "senses" in span:
            continue
        phrase = read_phrase(span["text"], span.get("expansion"), span["head"], index.language == ENGLISH)
        if phrase and phrase.unit_end == len(phrase.words) and not phrase.is_coordination:
            term = terms.around_head(phrase, is_shouted(span["sentence"]))
            if not term or len({name.concept.label for name in term.names}) == 1:
                example = example_of(phrase)._replace(context=context_of(span), section=span["section"])
                yield example, term.label if term else None, 1 if term else UNMATCHED_WEIGHT


def _from_names(index: Index, random: np.random.Generator) -> Iterator[Labelled]:
    """Names without context, for the many heads that the notes lack."""
    taken: Counter[str | None] = Counter()
    for number in random.permutation(len(index))[:200_000].tolist():
        concept = index.concept(number)
        for name in index.names_of(concept)[:2]:
            phrase = read_phrase(name, None, None, index.language == ENGLISH)
            if phrase and taken[concept.label] < NAMES_PER_LABEL:
                taken[concept.label] += 1
                yield example_of(phrase), concept.label, 1


def _fit(
    labelled: Sequence[Labelled], labels: list[str | None], sections: list[str | None], index: Index, epochs: int
) -> dict[str, Array]:
    numbers = {NOTHING: 0}

    def slots(example: Example) -> list[int]:
        modifiers = [*example.modifiers[-MAX_MODIFIERS:], *[NOTHING] * MAX_MODIFIERS][:MAX_MODIFIERS]
        return [numbers.setdefault(word, len(numbers)) for word in chain([example.head], modifiers, example.context)]

    inputs = torch.tensor([slots(example) for example, _, _ in labelled])
    section_rows = torch.tensor([sections.index(example.section) for example, _, _ in labelled])
    answers = torch.tensor([labels.index(label) for _, label, _ in labelled])
    # Frequent heads count for less, since it is the rare ones that the labeller will be asked about.
    uses = torch.bincount(inputs[:, 0])[inputs[:, 0]]
    weights = torch.tensor([weight for _, _, weight in labelled]) * (20 / uses).clamp(max=1).sqrt()
    features = torch.from_numpy(word_features(list(numbers), index.vectors))
    hidden = nn.Linear(SLOTS * (index.vectors.dimensions + FLAGS), HIDDEN, bias=False)
    section_bias, output = nn.Linear(len(sections), HIDDEN, bias=False), nn.Linear(HIDDEN, len(labels))

    def loss(examples: torch.Tensor) -> torch.Tensor:
        rows, chance = inputs[examples], torch.rand(len(examples))
        bare = chance > 1 - HIDE_CONTEXT
        rows[(chance < HIDE_HEAD) & rows[:, -1].bool(), 0] = 0
        rows[bare, 1 + MAX_MODIFIERS :] = 0
        words, modifiers = features[rows], slice(1, 1 + MAX_MODIFIERS)
        mean = words[:, modifiers].sum(1, keepdim=True) / rows[:, modifiers].bool().sum(1).clamp(min=1)[:, None, None]
        vector = torch.cat([words[:, :1], mean, words[:, 1 + MAX_MODIFIERS :]], 1).flatten(1)
        units = hidden(nn.functional.dropout(vector, 0.2)) + nn.functional.embedding(
            section_rows[examples] * ~bare, section_bias.weight.T
        )
        losses = nn.functional.cross_entropy(output(units.relu()), answers[examples], reduction="none")
        return (losses * weights[examples]).mean()

    fit("Training the labeller", [hidden, section_bias, output], loss, len(labelled), 256, epochs, 0.003)
    by_slot = hidden.weight.detach().numpy().reshape(HIDDEN, SLOTS, -1)
    return {
        "hidden": by_slot.transpose(2, 1, 0).reshape(-1, SLOTS * HIDDEN).copy(),
        "sections": section_bias.weight.detach().numpy().T.copy(),
        "output": output.weight.detach().numpy().T.copy(),
        "output_bias": output.bias.detach().numpy(),
    }
