"""A frozen transformer from a model hub or a folder. Its weights and tokenizer go into the tagger's file."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, Self

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor

from conch_tools.errors import InputError
from conch_tools.storage.matrices import Array
from conch_tools.storage.model_file import nest, unnest
from conch_tools.training.tagger.batching import by_length, padded
from conch_tools.training.tagger.embeddings import Shape
from conch_tools.training.tagger.hardware import device, fast_dtype
from conch_tools.training.tagger.pieces import Pieces
from conch_tools.training.tagger.weights import set_weights, to_arrays

LAYER_GROUPS = 3  # each is the mean of its layers: keeping all twelve would take four times the memory
MAX_SUBWORDS = 16  # of one piece
MAX_WINDOW = 256
BATCH_CELLS = 2048

transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]


class Bert:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.settings, self.arrays = dict(settings), dict(arrays)
        config = transformers.AutoConfig.for_model(**json.loads(settings["config"]))
        self._model = transformers.AutoModel.from_config(config, dtype=fast_dtype())  # type: ignore[no-untyped-call]
        set_weights(self._model, unnest("weights", arrays))
        self._model.eval().to(device())
        self._tokenizer = Tokenizer.from_buffer(arrays["tokenizer"].tobytes())
        self._tokenizer.no_padding()
        self._subwords = lru_cache(maxsize=100_000)(self._encode)
        sample = self._tokenizer.encode("a")
        first, count = sample.special_tokens_mask.index(0), sample.special_tokens_mask.count(0)
        self._before, self._after = sample.ids[:first], sample.ids[first + count :]
        self._padding = config.pad_token_id or 0
        self._window = min(MAX_WINDOW, getattr(config, "max_position_embeddings", MAX_WINDOW)) - 4
        layers = np.arange(1, config.num_hidden_layers + 1)
        self._groups = np.array_split(layers, min(LAYER_GROUPS, len(layers)))
        self.shape = Shape(config.hidden_size, len(self._groups))

    @classmethod
    def fetch(cls, name: str) -> Self:
        """Weights must be safetensors, and no code of the model's own is run."""
        try:
            tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = transformers.AutoModel.from_pretrained(name, use_safetensors=True, trust_remote_code=False)
            described = np.frombuffer(tokenizer.backend_tokenizer.to_str().encode(), np.uint8)
        except (OSError, ValueError, AttributeError):
            raise InputError(
                f"bert:{name}: cannot load it; name a folder, or a hub model within reach, "
                "that has config.json, a tokenizer and safetensors weights"
            ) from None
        if model.config.is_encoder_decoder or model.main_input_name != "input_ids":
            raise InputError(f"bert:{name}: not a text encoder; name a model such as BERT or RoBERTa")
        config = {field: value for field, value in model.config.to_dict().items() if field != "_name_or_path"}
        # The pooler is unused, and random where the file has none; zeros keep a run repeatable.
        weights = {key: value * (not key.startswith("pooler.")) for key, value in model.state_dict().items()}
        arrays = {"tokenizer": described, **nest("weights", to_arrays(weights, torch.float16))}
        return cls({"config": json.dumps(config)}, arrays)

    def _encode(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(f" {text}", add_special_tokens=False).ids
        return ids[:MAX_SUBWORDS] or [self._padding]

    def _windows(self, texts: Sequence[str]) -> Iterator[list[list[int]]]:
        """Each piece's subwords, in runs that the model can take."""
        window, size = list[list[int]](), 0
        for subwords in map(self._subwords, texts):
            if window and size + len(subwords) > self._window:
                yield window
                window, size = [], 0
            window.append(subwords)
            size += len(subwords)
        yield window

    def embed(self, sentences: Sequence[Pieces]) -> Tensor:
        """A piece's vector is the mean of its subwords'."""
        windows = [window for sentence in sentences for window in self._windows(sentence.texts)]
        lines = [[*self._before, *chain.from_iterable(window), *self._after] for window in windows]

        def read(batch: list[int]) -> list[Tensor]:
            ids = padded([lines[n] for n in batch], -1).T
            layers = self._model(
                input_ids=ids.where(ids >= 0, self._padding), attention_mask=ids >= 0, output_hidden_states=True
            ).hidden_states
            states = torch.cat([torch.stack([layers[n] for n in group]).mean(dim=0) for group in self._groups], dim=2)
            return [self._pooled(own, windows[n]) for n, own in zip(batch, states.cpu(), strict=True)]

        with torch.no_grad():
            return torch.cat(by_length(read, list(map(len, lines)), BATCH_CELLS))

    def _pooled(self, states: Tensor, window: list[list[int]]) -> Tensor:
        sizes = torch.tensor(list(map(len, window)))
        own = states[len(self._before) :][: int(sizes.sum())].float()
        sums = torch.zeros(len(sizes), own.shape[1]).index_add_(0, torch.repeat_interleave(sizes), own)
        return (sums / sizes[:, None]).bfloat16()
