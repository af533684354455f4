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
from medgraft.encoder import DEFAULT_ENCODER, checkpoints
from medgraft.encoder.batches import pad, token_batches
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
        self._model = model.to(self.device)
        pooling = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).exists() else {}
        self._first_token = bool(
            pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        )
        self._max_tokens = min(MAX_TOKENS, checkpoints.longest_input(model.config))

    def save(self, folder: Path) -> None:
        """Write an ordinary Hugging Face folder."""
        self._model.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)
        (folder / POOLING).parent.mkdir(exist_ok=True)
        (folder / POOLING).write_text(json.dumps({"pooling_mode": "cls" if self._first_token else "mean"}))

    def embed(
        self, texts: Sequence[str], *, exact: bool = True, label: str = "Embedding"
    ) -> NDArray[np.float32]:
        """One unit vector per text, from its first `MAX_TOKENS` tokens.

        With `exact=False` 16-bit arithmetic is used where that is faster. A
        vector then depends slightly on the other texts in its batch.
        """
        model = self._model if exact else self._fast_model
        rows = {text: row for row, text in enumerate(sorted(set(texts), key=lambda text: (len(text), text)))}
        distinct = list(rows)
        vectors = np.empty((len(distinct), model.config.hidden_size), dtype=np.float32)
        with progress(label, total=len(distinct), unit="texts") as bar:
            for start in range(0, len(distinct), _TOKENISED_AT_ONCE):
                tokens = self._tokenise(distinct[start : start + _TOKENISED_AT_ONCE])
                for batch in token_batches([len(ids) for ids in tokens], token_budget(self.device)):
                    vectors[start + batch] = self._pool(model, [tokens[row] for row in batch])
                    bar.update(len(batch))
        return vectors[[rows[text] for text in texts]]

    @cached_property
    def _fast_model(self) -> Any:
        dtype = fast_dtype(self.device)
        return self._model if dtype == torch.float32 else copy.deepcopy(self._model).to(dtype)

    def _tokenise(self, texts: list[str]) -> list[list[int]]:
        encoded = self._tokenizer(
            texts,
            truncation=True,
            max_length=self._max_tokens,
            return_attention_mask=False,
            return_token_type_ids=False,
        )
        return list(encoded["input_ids"])

    @torch.inference_mode()
    def _pool(self, model: torch.nn.Module, tokens: list[list[int]]) -> NDArray[np.float32]:
        padded = pad(tokens, self._tokenizer.pad_token_id or 0)
        ids, mask = (torch.from_numpy(array).to(self.device) for array in padded)
        states = model(input_ids=ids, attention_mask=mask.long()).last_hidden_state.float()
        pooled = states[:, 0] if self._first_token else (states * mask[..., None]).sum(dim=1)
        return torch.nn.functional.normalize(pooled, dim=1).cpu().numpy()
