"""The teacher: a recurrent network, too slow to ship, whose labels on unlabelled notes the finder learns from."""

from torch import Tensor, nn

from conch_tools.mentions.decoding import TAGS
from conch_tools.training.finder.dataset import Minibatch
from conch_tools.training.finder.network import Inputs, Tagging


class Teacher(Tagging):
    """Two residual bidirectional LSTMs. They read the padding too, which is short."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__(inputs)
        width = inputs.own.embedding_dim
        self.layers = nn.ModuleList(nn.LSTM(width, width // 2, batch_first=True, bidirectional=True) for _ in range(2))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in self.layers)
        self.output = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, TAGS))

    def forward(self, batch: Minibatch) -> Tensor:
        states = self.dropped(self.inputs(batch))
        for layer, norm in zip(self.layers, self.norms, strict=True):
            states = states + self.dropped(layer(norm(states))[0])
        scores: Tensor = self.output(states[batch.real])
        return scores
