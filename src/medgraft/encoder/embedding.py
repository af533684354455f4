"""Turning short texts into unit vectors."""

import copy
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from medgraft.base.progress import progress
from medgraft.encoder import DEFAULT_ENCODER, checkpoints, packed
from medgraft.encoder.batches import token_batches
from medgraft.encoder.checkpoints import POOLING
from medgraft.encoder.devices import choose_device, fast_dtype, token_budget

MAX_TOKENS = 128
_TOKENISED_AT_ONCE = 32768


class Encoder:
    """Any Hugging Face encoder, by name or folder, pooled as its sentence-transformers settings say."""

    def __init__(self, name: str | Path = DEFAULT_ENCODER, *, device: str | None = None) -> None:
        self.name = str(name)
        self.device = choose_device(device)
        folder = checkpoints.locate(self.name)
        self._tokenizer, model = checkpoints.load(folder)
        self.model = model.to(self.device)
        pooling = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).exists() else {}
        self._first_token = bool(
            pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        )
        self._max_tokens = checkpoints.longest_input(model.config)

    def save(self, folder: Path) -> None:
        """Write an ordinary Hugging Face folder."""
        self.model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)
        (folder / POOLING).parent.mkdir(exist_ok=True)
        (folder / POOLING).write_text(json.dumps({"pooling_mode": "cls" if self._first_token else "mean"}))

    def copy(self) -> "Encoder":
        """One whose weights can be trained while this one's stay."""
        other = copy.copy(self)
        other.model = copy.deepcopy(self.model)
        vars(other).pop("_fast_model", None)
        return other

    @torch.inference_mode()
    def embed(
        self,
        texts: Sequence[str],
        *,
        exact: bool = True,
        max_tokens: int = MAX_TOKENS,
        label: str = "Embedding",
    ) -> NDArray[np.float32]:
        """One unit vector per text, from its first `max_tokens` tokens.

        With `exact=False` 16-bit arithmetic is used where that is faster. A
        vector then depends slightly on the other texts in its batch.
        """
        model = self.model if exact else self._fast_model
        rows = {text: row for row, text in enumerate(sorted(set(texts), key=lambda text: (len(text), text)))}
        distinct = list(rows)
        vectors = np.empty((len(distinct), model.config.hidden_size), dtype=np.float32)
        with progress(label, total=len(distinct), unit="texts") as bar:
            for start in range(0, len(distinct), _TOKENISED_AT_ONCE):
                tokens = self.tokenise(distinct[start : start + _TOKENISED_AT_ONCE], max_tokens)
                for batch in token_batches([len(ids) for ids in tokens], token_budget(self.device)):
                    vectors[start + batch] = self._pool(model, [tokens[row] for row in batch]).cpu().numpy()
                    bar.update(len(batch))
        return vectors[[rows[text] for text in texts]]

    @cached_property
    def _fast_model(self) -> Any:
        dtype = fast_dtype(self.device)
        return self.model if dtype == torch.float32 else copy.deepcopy(self.model).to(dtype)

    def tokenise(self, texts: list[str], max_tokens: int) -> list[list[int]]:
        encoded = self._tokenizer(
            texts,
            truncation=True,
            max_length=min(max_tokens, self._max_tokens),
            return_attention_mask=False,
            return_token_type_ids=False,
        )
        return list(encoded["input_ids"])

    def pool(self, tokens: list[list[int]]) -> torch.Tensor:
        """Unit vectors with gradients, for training. Long texts go apart, so that short ones stay cheap."""
        batches = list(token_batches([len(ids) for ids in tokens], token_budget(self.device)))
        vectors = torch.cat([self._pool(self.model, [tokens[row] for row in batch]) for batch in batches])
        return vectors[np.argsort(np.concatenate(batches))]

    def _pool(self, model: torch.nn.Module, tokens: list[list[int]]) -> torch.Tensor:
        if self._first_token:
            pooled = packed.states(model, tokens, packed.starts(tokens)).float()
        else:
            states = packed.states(model, tokens).float()
            lengths = torch.tensor([len(ids) for ids in tokens], device=states.device)
            real = torch.arange(int(lengths.max()), device=states.device) < lengths[:, None]
            pooled = states.new_zeros(*real.shape, states.shape[1]).index_put((real,), states).sum(dim=1)
        return torch.nn.functional.normalize(pooled, dim=1)
