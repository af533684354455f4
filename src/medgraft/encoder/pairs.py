"""Putting a model's special tokens round texts that are already tokenised."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from medgraft.encoder.packed import Tokens


@dataclass(frozen=True)
class Template:
    opening: list[int]
    between: list[int]
    closing: list[int]

    @classmethod
    def of(cls, tokenizer: Any) -> Self:
        probe = tokenizer("a", "a")
        ids, owners = probe["input_ids"], probe.sequence_ids()
        first, second = owners.index(0), owners.index(1)
        return cls(ids[:first], ids[first + owners.count(0) : second], ids[second + owners.count(1) :])

    def room(self, max_tokens: int, *, paired: bool) -> int:
        """How many tokens of text fit."""
        return max_tokens - len(self.opening) - len(self.closing) - paired * len(self.between)

    def join(
        self, first: Tokens, second: Tokens | None, max_tokens: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Token ids and segment numbers. Where the two do not fit, the longer is cut."""
        room = self.room(max_tokens, paired=second is not None)
        if second is None:
            left, right = [self.opening, first[:room], self.closing], []
        else:
            first = first[: max(room - len(second), room // 2)]
            left, right = [self.opening, first, self.between], [second[: room - len(first)], self.closing]
        ids = np.concatenate(left + right, dtype=np.int64, casting="unsafe")
        return ids, (np.arange(len(ids)) >= sum(map(len, left))).astype(np.int64)
