"""The next-sentence head as a classifier of pairs of texts."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from medgraft.base.progress import progress
from medgraft.encoder import packed
from medgraft.encoder.batches import token_batches
from medgraft.encoder.devices import choose_device, mixed_precision, token_budget
from medgraft.encoder.language_model import IS_NEXT, LanguageModel

_PAIRS_AT_ONCE = 16384


class CrossEncoder(torch.nn.Module):
    def __init__(self, model: LanguageModel, max_tokens: int) -> None:
        super().__init__()
        self.model, self._max_tokens = model, min(max_tokens, model.longest_input)

    @classmethod
    def load(cls, folder: Path, max_tokens: int, device: str | None) -> Self:
        return cls(LanguageModel(folder), max_tokens).to(choose_device(device)).eval()

    def save(self, folder: Path) -> None:
        self.model.save(folder)

    def forward(self, firsts: Sequence[packed.Tokens], seconds: Sequence[packed.Tokens]) -> torch.Tensor:
        """The log-odds that each second text follows its first."""
        joined = [
            self.model.template.join(*pair, self._max_tokens) for pair in zip(firsts, seconds, strict=True)
        ]
        ids, types = zip(*joined, strict=True)
        logits = self.model.next_logits(
            packed.states(self.model.base, ids, packed.starts(ids), types)
        ).float()
        return logits[:, IS_NEXT] - logits[:, 1 - IS_NEXT]

    @torch.no_grad()
    def log_odds(
        self, firsts: Sequence[str], seconds: Sequence[str], *, exact: bool = True
    ) -> NDArray[np.float32]:
        """With `exact=False` 16-bit arithmetic is used where that is faster."""
        device = self.model.base.device
        result = np.empty(len(firsts), dtype=np.float32)
        with (
            progress("Reading pairs", total=len(firsts), unit="pairs") as bar,
            nullcontext() if exact else mixed_precision(device),
        ):
            for start in range(0, len(firsts), _PAIRS_AT_ONCE):
                sides = [texts[start : start + _PAIRS_AT_ONCE] for texts in (firsts, seconds)]
                distinct = list({*sides[0], *sides[1]})
                tokens = dict(zip(distinct, self.model.tokenise(distinct), strict=True))
                pairs = [(tokens[first], tokens[second]) for first, second in zip(*sides, strict=True)]
                lengths = [min(len(first) + len(second) + 3, self._max_tokens) for first, second in pairs]
                for batch in token_batches(lengths, token_budget(device)):
                    result[start + batch] = (
                        self(*zip(*(pairs[row] for row in batch), strict=True)).cpu().numpy()
                    )
                    bar.update(len(batch))
        return result
