"""Labelling stretches of text of any length with a Hugging Face token classifier."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from medgraft.base.errors import MedgraftError
from medgraft.encoder import checkpoints
from medgraft.encoder.batches import pad, token_batches
from medgraft.encoder.devices import choose_device, token_budget

_WINDOW = 256
_OVERLAP = 32


@dataclass(frozen=True, slots=True)
class Tag:
    start: int
    end: int
    label: str
    """The model's label, without `B-` or `I-`."""


class Tagger:
    """Any token classifier, by name or folder. Long texts are read in windows that overlap."""

    def __init__(self, name: str, *, device: str | None = None) -> None:
        # Imported after `checkpoints`, which turns off the library's telemetry.
        from transformers import AutoModelForTokenClassification

        self._device = choose_device(device)
        self._tokenizer, model = checkpoints.load(checkpoints.locate(name), AutoModelForTokenClassification)
        labels = model.config.id2label
        self.labels = [re.sub("^[BIESLU]-", "", labels[i]) for i in range(len(labels))]
        if "O" not in self.labels:
            raise MedgraftError(
                f"The model '{name}' is not a token classifier, as it has no label O; choose another."
            )
        self._model = model.to(self._device)
        self._window = min(_WINDOW, checkpoints.longest_input(model.config))

    def tag(self, texts: Sequence[str]) -> list[list[Tag]]:
        """The labelled stretches of each text. Where windows overlap, either one's label counts."""
        encoded = self._tokenizer(
            [text.encode(errors="replace").decode() for text in texts],
            truncation=True,
            max_length=self._window,
            stride=min(_OVERLAP, self._window // 4),
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        windows = encoded["input_ids"]
        tags: list[set[Tag]] = [set() for _ in texts]
        for batch in token_batches([len(window) for window in windows], token_budget(self._device)):
            for row, labels in zip(batch, self._predict([windows[row] for row in batch]), strict=True):
                tags[encoded["overflow_to_sample_mapping"][row]].update(
                    self._runs(labels, encoded["offset_mapping"][row])
                )
        return [sorted(found, key=lambda tag: (tag.start, tag.end, tag.label)) for found in tags]

    @torch.inference_mode()
    def _predict(self, windows: list[list[int]]) -> NDArray[np.int64]:
        ids, mask = (
            torch.from_numpy(array).to(self._device)
            for array in pad(windows, self._tokenizer.pad_token_id or 0)
        )
        best: NDArray[np.int64] = (
            self._model(input_ids=ids, attention_mask=mask.long()).logits.argmax(-1).cpu().numpy()
        )
        return best

    def _runs(self, labels: Any, offsets: Sequence[tuple[int, int]]) -> Iterator[Tag]:
        run: Tag | None = None
        for number, (start, end) in zip(labels, offsets, strict=False):
            label = self.labels[number] if end > start else "O"
            if run and label == run.label:
                run = Tag(run.start, end, label)
                continue
            if run:
                yield run
            run = None if label == "O" else Tag(start, end, label)
        if run:
            yield run


def single_tokens(name: str, words: Sequence[str]) -> set[str]:
    """Those of the words that are each one token in the model's vocabulary."""
    tokenizer, _ = checkpoints.load(checkpoints.locate(name))
    # The space matters to vocabularies that mark the start of a word.
    encoded = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
    return {
        word
        for word, ids in zip(words, encoded, strict=True)
        if len(ids) == 1 and ids[0] != tokenizer.unk_token_id
    }
