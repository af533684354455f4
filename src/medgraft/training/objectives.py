"""BERT's pre-training objectives: masked words and, for documents of several segments, next sentence."""

from collections import Counter
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import cross_entropy

from medgraft.base.errors import MedgraftError
from medgraft.encoder import packed
from medgraft.encoder.language_model import IS_NEXT, LanguageModel
from medgraft.training.corpus import Corpus
from medgraft.training.loop import Task, shuffled_batches

MASKED_SHARE = 0.15
_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT_TOKENS = 40_000


class Objectives(Task):
    """An example is a row of `Corpus.pairs` if `paired`, and else of `Corpus.windows`."""

    def __init__(
        self, model: LanguageModel, corpus: Corpus, *, paired: bool, batch_size: int, max_tokens: int
    ) -> None:
        super().__init__()
        self.model, self._tokens, self._paired, self._batch_size = model, corpus.tokens, paired, batch_size
        self._max_tokens = min(max_tokens, model.longest_input)
        self._special = np.setdiff1d(model.tokenizer.all_special_ids, [model.tokenizer.unk_token_id or -1])
        self._vocabulary_size = len(model.tokenizer)
        examples = (
            corpus.pairs() if paired else corpus.windows(model.template.room(self._max_tokens, paired=False))
        )
        self.training_examples, self.held_out = _split(examples, self._max_tokens)
        model.start_word_head(corpus.counts(self._vocabulary_size))

    def batches(self, rng: np.random.Generator) -> list[Any]:
        return shuffled_batches(self.training_examples, self._batch_size, rng)

    def forward(self, examples: Any, rng: np.random.Generator) -> torch.Tensor:
        return torch.stack([losses.mean() for losses in self._losses(examples, rng).values()]).sum()

    def validate(self) -> dict[str, float]:
        """The same tokens are masked every time, so that two figures differ only by the model."""
        rng = np.random.default_rng(0)
        sums: Counter[str] = Counter()
        sizes: Counter[str] = Counter()
        for batch in shuffled_batches(self.held_out, self._batch_size, rng):
            for name, losses in self._losses(batch, rng).items():
                sums.update({name: losses.sum().item()})
                sizes[name] += len(losses)
        means = {name: sums[name] / sizes[name] for name in sizes}
        return means | {"score": -sum(means.values())}

    def inputs(self, examples: Any, rng: np.random.Generator) -> tuple[list[Any], list[Any], Any]:
        """Token ids, segment numbers, and whether each second segment is the real one."""
        seconds: list[Any] = [None] * len(examples)
        is_next = np.ones(len(examples), dtype=bool)
        if self._paired:
            drawn = self.training_examples[rng.integers(len(self.training_examples), size=len(examples))]
            is_next = (rng.random(len(examples)) < 0.5) | (drawn[:, 3] == examples[:, 3])
            seconds = [self._tokens[a:b] for a, b in np.where(is_next[:, None], examples, drawn)[:, 3:]]
        joined = [
            self.model.template.join(self._tokens[start:end], second, self._max_tokens)
            for (start, end), second in zip(examples[:, 1:3], seconds, strict=True)
        ]
        return [ids for ids, _ in joined], [types for _, types in joined], is_next

    def mask(self, ids: NDArray[np.int64], rng: np.random.Generator) -> tuple[Any, Any]:
        """Choose tokens to predict. As in BERT, 80% become the mask, 10% another token, and 10% stay."""
        words = np.flatnonzero(~np.isin(ids, self._special))
        chosen = np.sort(rng.choice(words, max(1, round(MASKED_SHARE * len(words))), replace=False))
        luck, masked = rng.random(len(chosen)), ids.copy()
        masked[chosen[luck < 0.8]] = self.model.tokenizer.mask_token_id
        masked[chosen[luck > 0.9]] = rng.integers(self._vocabulary_size, size=(luck > 0.9).sum())
        return masked, chosen

    def _losses(self, examples: Any, rng: np.random.Generator) -> dict[str, torch.Tensor]:
        sequences, types, is_next = self.inputs(examples, rng)
        ids, starts = np.concatenate(sequences), packed.starts(sequences)
        masked, chosen = self.mask(ids, rng)
        states = packed.states(
            self.model.base, np.split(masked, starts[1:]), np.append(starts, chosen), types
        )
        answers = {"masked_loss": (self.model.word_logits(states[len(starts) :]), ids[chosen])}
        if self._paired:
            classes = np.where(is_next, IS_NEXT, 1 - IS_NEXT)
            answers["next_sentence_loss"] = (self.model.next_logits(states[: len(starts)]), classes)
        return {
            name: cross_entropy(logits.float(), torch.from_numpy(truth).to(self.device), reduction="none")
            for name, (logits, truth) in answers.items()
        }


def _split(examples: NDArray[np.int64], max_tokens: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Whole groups are held out: a twentieth of the tokens, or as few as give a steady figure."""
    groups, group = np.unique(examples[:, 0], return_inverse=True)
    if len(groups) < 2:
        raise MedgraftError(
            "Pre-training needs notes of two patients or more, or a terminology with IS-A links."
        )
    lengths = np.minimum((examples[:, 2::2] - examples[:, 1::2]).sum(axis=1), max_tokens)
    order, sizes = np.random.default_rng(0).permutation(len(groups)), np.bincount(group, lengths)
    quota = max(min(_HELD_OUT_SHARE * sizes.sum(), _MOST_HELD_OUT_TOKENS), sizes.min())
    order = order[sizes[order] <= quota]
    held_out = np.isin(group, order[sizes[order].cumsum() <= quota])
    return examples[~held_out], examples[held_out]
