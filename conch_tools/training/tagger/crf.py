"""A linear-chain CRF over BIOES tags.

The recursions run in numpy, on rescaled probabilities: a step is then a few microseconds, where autograd's take a
hundred. Arrays are [time, batch, tag]. Transitions have one more row and column, for the sentence's edge.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from conch_tools.storage.matrices import Array

OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = range(1, 5)  # plus four times the label's number
_FLOOR = -200.0  # of a score below the best at its place, so that some allowed path always has weight


class Segment(NamedTuple):
    """Positions in a sentence, the end excluded, and the number of a label."""

    start: int
    end: int
    label: int


def tags_of(segments: Iterable[Segment], length: int) -> Array:
    tags = np.full(length, OUTSIDE)
    for start, end, label in segments:
        tags[start:end] = 4 * label + INSIDE
        tags[start] = 4 * label + BEGIN
        tags[end - 1] = 4 * label + (END if end - start > 1 else SINGLE)
    return tags


def segments_of(tags: Sequence[int]) -> list[Segment]:
    segments, start = [], 0
    for position, tag in enumerate(tags):
        if tag != OUTSIDE:
            label, part = divmod(tag - 1, 4)
            if part + 1 in (BEGIN, SINGLE):
                start = position
            if part + 1 in (END, SINGLE):
                segments.append(Segment(start, position + 1, label))
    return segments


def allowed_transitions(labels: int) -> Array:
    parts = np.array([OUTSIDE, *[BEGIN, INSIDE, END, SINGLE] * labels, OUTSIDE])
    owners = (np.arange(len(parts)) - 1) // 4
    leaves_open, continues = np.isin(parts, (BEGIN, INSIDE))[:, None], np.isin(parts, (INSIDE, END))
    return np.where(leaves_open, continues & (owners[:, None] == owners), ~continues)


class Lattice:
    """The forward and backward sums of a batch, scaled so that `alpha * beta` is each tag's probability."""

    def __init__(self, scores: Array, transitions: Array, lengths: Array) -> None:
        peaks = scores.max(axis=2, keepdims=True)
        self._weights = np.exp(np.maximum(scores - peaks, _FLOOR))
        moves = np.exp(transitions)
        self._moves, closing = moves[:-1, :-1], moves[:-1, -1]
        self._last = lengths - 1, np.arange(len(lengths))
        self._real = np.arange(len(scores))[:, None] < lengths
        self.alpha, self.beta = np.empty_like(scores), np.zeros_like(scores)
        scales, reaching = np.empty_like(peaks), moves[-1, :-1]
        for time, weights in enumerate(self._weights):
            reached = reaching * weights
            scales[time] = reached.sum(axis=1, keepdims=True)
            self.alpha[time] = reached / scales[time]
            reaching = self.alpha[time] @ self._moves
        self._weights /= scales
        closed = self.alpha[self._last] @ closing
        self.log_partition: Array = ((np.log(scales) + peaks)[..., 0] * self._real).sum(axis=0) + np.log(closed)
        self.beta[self._last] = closing / closed[:, None]
        for time in range(len(scores) - 1, 0, -1):
            self.beta[time - 1] += (self._weights[time] * self.beta[time]) @ self._moves.T

    def expected_counts(self) -> tuple[Array, Array]:
        """How often each tag is at each place, and each transition is taken: the log partition's gradients."""
        tags, size = self.alpha * self.beta, len(self._moves)
        moves = np.zeros((size + 1, size + 1))
        arriving = (self._weights[1:] * self.beta[1:]).reshape(-1, size)
        moves[:-1, :-1] = self._moves * (self.alpha[:-1].reshape(-1, size).T @ arriving)
        moves[-1, :-1], moves[:-1, -1] = tags[0].sum(axis=0), tags[self._last].sum(axis=0)
        return tags, moves

    def probability(self, column: int, start: int, tags: Sequence[int]) -> float:
        """That one sentence has these tags from `start` on, whatever its others are."""
        chance = self.alpha[start, column, tags[0]] * self.beta[start + len(tags) - 1, column, tags[-1]]
        for step in range(1, len(tags)):
            chance *= self._moves[tags[step - 1], tags[step]] * self._weights[start + step, column, tags[step]]
        return float(chance)


def viterbi(scores: Array, transitions: Array, lengths: Array) -> list[list[int]]:
    """Each sentence's best tags."""
    best, arriving = np.empty_like(scores), transitions[:-1, :-1].T
    best[0] = transitions[-1, :-1] + scores[0]
    for time in range(1, len(scores)):
        best[time] = (best[time - 1][:, None] + arriving).max(axis=2) + scores[time]
    tags, edge = np.empty(scores.shape[:2], np.intp), len(arriving)
    following = np.full(len(lengths), edge)
    for time in reversed(range(len(scores))):
        tags[time] = (best[time] + transitions[:-1, following].T).argmax(axis=1)
        following = np.where(time < lengths, tags[time], edge)
    return [tags[:length, column].tolist() for column, length in enumerate(lengths)]


def _doubles(tensor: Tensor) -> Array:
    return tensor.detach().to("cpu", torch.float64).numpy()


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, scores: Tensor, transitions: Tensor, tags: Sequence[Array]) -> Tensor:
        emitted, moves, lengths = _doubles(scores), _doubles(transitions), np.array(list(map(len, tags)))
        lattice, edge = Lattice(emitted, moves, lengths), [len(moves) - 1]
        columns = np.repeat(np.arange(len(tags)), lengths)
        places = np.arange(len(columns)) - (np.cumsum(lengths) - lengths)[columns], columns, np.concatenate(tags)
        path = np.concatenate([edge, *(part for own in tags for part in (own, edge))])
        tag_counts, move_counts = lattice.expected_counts()
        tag_counts[places] -= 1
        np.subtract.at(move_counts, (path[:-1], path[1:]), 1)
        context.gradients = torch.from_numpy(tag_counts).to(scores), torch.from_numpy(move_counts).to(transitions)
        right = emitted[places].sum() + moves[path[:-1], path[1:]].sum()
        return transitions.new_tensor(lattice.log_partition.sum() - right)

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, Tensor, None]:
        return outer[0] * context.gradients[0], outer[0] * context.gradients[1], None


class Crf(nn.Module):
    forbidden: Tensor

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.tags = 4 * labels + 1
        self.transitions = nn.Parameter(torch.zeros(self.tags + 1, self.tags + 1))
        self.register_buffer("forbidden", torch.from_numpy(~allowed_transitions(labels)), persistent=False)

    def _moves(self) -> Tensor:
        return self.transitions.masked_fill(self.forbidden, -torch.inf)

    def loss(self, scores: Tensor, tags: Sequence[Array]) -> Tensor:
        """The negative log likelihood of the sentences' tags, summed."""
        loss: Tensor = _Loss.apply(scores, self._moves(), tags)  # type: ignore[no-untyped-call]
        return loss

    def decode(self, scores: Tensor, lengths: Array) -> list[dict[Segment, float]]:
        """The segments of each sentence's best tags, each with the probability of just those ends and that label."""
        emitted, moves = _doubles(scores), _doubles(self._moves())
        lattice = Lattice(emitted, moves, lengths)
        return [
            {
                found: lattice.probability(column, found.start, tags[found.start : found.end])
                for found in segments_of(tags)
            }
            for column, tags in enumerate(viterbi(emitted, moves, lengths))
        ]
