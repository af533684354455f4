"""An encoder with BERT's two heads: masked words and next sentence. A head that it lacks is added."""

import copy
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.encoder import checkpoints
from medgraft.encoder.packed import Tokens
from medgraft.encoder.pairs import Template

IS_NEXT = 0
"""The next-sentence head's class for "yes"."""
_NEXT_HEAD = "next_sentence.safetensors"


class LanguageModel(torch.nn.Module):
    def __init__(self, name: PathLike, *, seed: int = 0) -> None:
        # Imported after `checkpoints`, which turns off the library's telemetry.
        from transformers import AutoModelForMaskedLM, BertForPreTraining

        super().__init__()
        folder = checkpoints.locate(str(name))
        config = checkpoints.read_config(folder)
        self._is_bert = config.model_type == "bert"
        self._pooling = (
            (folder / checkpoints.POOLING).read_bytes() if (folder / checkpoints.POOLING).exists() else b""
        )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            architecture = BertForPreTraining if self._is_bert else AutoModelForMaskedLM
            self.tokenizer, self.model = checkpoints.load(folder, architecture)
            # Only BERT has a place for this head in its own files.
            self.next_head = None if self._is_bert else _next_head(config.hidden_size, folder / _NEXT_HEAD)
        if self.tokenizer.mask_token_id is None or self.tokenizer.cls_token_id is None:
            raise MedgraftError(f"The model '{name}' has no mask or class token; choose a BERT-like encoder.")
        self.template = Template.of(self.tokenizer)
        self.longest_input = checkpoints.longest_input(config)
        self.eval()

    @property
    def base(self) -> Any:
        return self.model.base_model

    @property
    def vocabulary_id(self) -> int:
        """Equal for two models that tokenise alike."""
        backend = copy.deepcopy(self.tokenizer.backend_tokenizer)
        backend.no_padding()
        backend.no_truncation()
        return zlib.crc32(backend.to_str().encode())

    def tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        """Without special tokens: a "[SEP]" in the text is only text."""
        encoded = self.tokenizer(
            [text.encode(errors="replace").decode() for text in texts] or [""],
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            return_token_type_ids=False,
        )
        return list(encoded["input_ids"][: len(texts)])

    def next_logits(self, first_tokens: torch.Tensor) -> torch.Tensor:
        if self.next_head is None:
            return torch.as_tensor(self.model.cls.seq_relationship(self.base.pooler(first_tokens[:, None])))
        return torch.as_tensor(self.next_head(first_tokens))

    def word_logits(self, states: torch.Tensor) -> torch.Tensor:
        """Scores over the vocabulary for these token vectors alone."""
        if self._is_bert:
            return torch.as_tensor(self.model.cls.predictions(states))
        # Each architecture lays out its head differently, so it is run as it is, on a stand-in encoder.
        head = copy.copy(self.model)
        head._modules = self.model._modules | {self.model.base_model_prefix: _Given()}
        return torch.as_tensor(head(inputs_embeds=states[None]).logits[0])

    @torch.no_grad()
    def start_word_head(self, counts: NDArray[np.integer]) -> None:
        """Let a new head begin from each token's frequency, so that its first errors spare the encoder."""
        bias = self.model.get_output_embeddings().bias
        if bias is not None and not bias.any():
            bias[: len(counts)] = torch.from_numpy(np.log((counts + 0.1) / (counts + 0.1).mean()))

    @torch.no_grad()
    def add_words(self, words: Sequence[str]) -> list[str]:
        """Make each word one token, whose vector starts as the mean of its pieces'. Returns those added."""
        from tokenizers import AddedToken

        taken = self.tokenizer.get_vocab()  # in a byte-pair vocabulary, by a piece from inside words
        words = [word for word in words if word not in taken]
        pieces: list[Tokens] = [*self.tokenise([f" {word}" for word in words])]
        self.tokenizer.add_tokens([AddedToken(word, single_word=True, lstrip=True) for word in words])
        if len(self.tokenizer) > self.model.config.vocab_size:
            self.model.resize_token_embeddings(len(self.tokenizer), mean_resizing=False)
        inputs, outputs = self.model.get_input_embeddings(), self.model.get_output_embeddings()
        for token, parts in zip(self.tokenizer.convert_tokens_to_ids(list(words)), pieces, strict=True):
            for table in (inputs.weight, outputs.weight, outputs.bias):
                if table is not None:
                    table[token] = table[parts].mean(dim=0)
        return words

    def save(self, folder: Path) -> None:
        """Write an ordinary Hugging Face folder, with both heads."""
        self.model.save_pretrained(folder)
        self.tokenizer.model_max_length = min(self.tokenizer.model_max_length, self.longest_input)
        self.tokenizer.save_pretrained(folder)
        if self.next_head is not None:
            save_file(self.next_head.state_dict(), folder / _NEXT_HEAD)
        if self._pooling:
            (folder / checkpoints.POOLING).parent.mkdir(exist_ok=True)
            (folder / checkpoints.POOLING).write_bytes(self._pooling)


class _Given(torch.nn.Module):
    def forward(self, *_: Any, inputs_embeds: Any, **__: Any) -> Any:
        from transformers.modeling_outputs import BaseModelOutputWithPoolingAndCrossAttentions as Output

        return Output(last_hidden_state=inputs_embeds)


def _next_head(width: int, stored: Path) -> torch.nn.Module:
    head = torch.nn.Sequential(torch.nn.Linear(width, width), torch.nn.Tanh(), torch.nn.Linear(width, 2))
    if stored.exists():
        head.load_state_dict(load_file(stored))
    return head
