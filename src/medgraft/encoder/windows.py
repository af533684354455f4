"""A vector for every token of a text of any length, from windows that the encoder can hold."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.checkpoint import checkpoint

from medgraft.encoder import checkpoints, packed
from medgraft.encoder.devices import choose_device, fast_dtype, token_budget

WINDOW = 512
# Past this many tokens, activations are computed again for the backward pass rather than kept.
_MOST_REMEMBERED = 8192


@dataclass(frozen=True, slots=True, repr=False)
class Tokens:
    ids: NDArray[np.int32]
    starts: NDArray[np.int32]
    """Where each token begins in the text."""


class WindowedEncoder(torch.nn.Module):
    def __init__(self, name: str | Path, *, device: str | None = None) -> None:
        super().__init__()
        self._tokenizer, model = checkpoints.load(checkpoints.locate(str(name)))
        self.model = model.to(choose_device(device))
        self.width: int = model.config.hidden_size
        bare = self._tokenizer("a", add_special_tokens=False)["input_ids"]
        marked = self._tokenizer("a")["input_ids"]
        at = marked.index(bare[0])
        self._before, self._after = marked[:at], marked[at + len(bare) :]
        self._length = min(WINDOW, checkpoints.longest_input(model.config))
        self.span = self._length - len(self._before) - len(self._after)
        """How many of a text's tokens a window holds."""

    def save(self, folder: Path) -> None:
        """Write an ordinary Hugging Face folder."""
        self.model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def tokenise(self, text: str) -> Tokens:
        """All of the text. One with no tokens gets a single unknown one."""
        encoded = self._tokenizer(
            text, add_special_tokens=False, truncation=False, return_offsets_mapping=True, verbose=False
        )
        ids = encoded["input_ids"] or [self._tokenizer.unk_token_id or 0]
        starts = [start for start, _ in encoded["offset_mapping"]] or [0]
        return Tokens(np.array(ids, dtype=np.int32), np.array(starts, dtype=np.int32))

    def forward(self, texts: Sequence[Tokens]) -> list[torch.Tensor]:
        """Each text's tokens × width, with gradients."""
        windows = [window for tokens in texts for window in self._windows(tokens)]
        run = partial(self._states, self.model)
        if sum(map(len, windows)) <= _MOST_REMEMBERED:
            states = run(windows)
        else:
            states = torch.cat(
                [checkpoint(run, part, use_reentrant=False) for part in self._batches(windows)]
            )
        return list(states.split([len(tokens.ids) for tokens in texts]))

    def frozen(self, tokens: Tokens) -> torch.Tensor:
        """One text's vectors, which depend on no other text. The weights are those of the first call."""
        windows, full = self._windows(tokens), len(tokens.ids) // self.span
        # A short last window goes alone, so that attention needs no padding and no mask.
        batches = [*self._batches(windows[:full]), *self._batches(windows[full:])]
        with torch.no_grad(), torch.autocast(self.model.device.type, enabled=False):
            return torch.cat([self._states(self._fast[0], batch) for batch in batches])

    @cached_property
    def _fast(self) -> tuple[Any]:
        # In a tuple, so that torch does not take the copy for a part of this module.
        return (copy.deepcopy(self.model).to(fast_dtype(self.model.device)).eval(),)

    def _windows(self, tokens: Tokens) -> list[NDArray[np.int64]]:
        parts = (tokens.ids[start : start + self.span] for start in range(0, len(tokens.ids), self.span))
        return [np.concatenate([self._before, part, self._after]).astype(np.int64) for part in parts]

    def _batches(self, windows: list[NDArray[np.int64]]) -> list[list[NDArray[np.int64]]]:
        size = max(1, token_budget(self.model.device) // self._length)
        return [windows[start : start + size] for start in range(0, len(windows), size)]

    def _states(self, model: Any, windows: list[NDArray[np.int64]]) -> torch.Tensor:
        """Less the marks around each window."""
        own = [
            start + np.arange(len(self._before), len(window) - len(self._after))
            for start, window in zip(packed.starts(windows), windows, strict=True)
        ]
        return packed.states(model, windows, np.concatenate(own))
