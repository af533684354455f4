"""Running an encoder on a batch without computing its padding.

Names differ so much in length that a random batch is more than half padding. Here the tokens of all
sequences form one matrix, which is padded only for attention. The weights and results are the model's own.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

Tokens = Sequence[int] | NDArray[np.integer]

_BERT_LIKE = ("bert", "roberta", "xlm-roberta", "camembert")
_SCORES_IN_CACHE = 4_000_000
_ROUND_TO = 32  # a CPU compiles a 16-bit kernel for each new shape


def starts(sequences: Sequence[Tokens]) -> NDArray[np.int64]:
    """Where each sequence begins among the concatenated tokens."""
    return np.cumsum([0, *map(len, sequences[:-1])])


def states(
    model: Any,
    sequences: Sequence[Tokens],
    wanted: Tokens | None = None,
    types: Sequence[Tokens] | None = None,
) -> torch.Tensor:
    """A base model's last-layer vectors, one row per token of the concatenated sequences.

    `wanted` lists the only rows to return, which spares most of the last layer.
    """
    lengths = np.array([len(sequence) for sequence in sequences])
    real = np.arange(lengths.max()) < lengths[:, None]
    flat = {"input_ids": np.concatenate(sequences)}
    if types is not None and getattr(model.config, "type_vocab_size", 0) > 1:
        flat["token_type_ids"] = np.concatenate(types)
    rows = np.arange(lengths.sum()) if wanted is None else np.asarray(wanted)
    if model.config.model_type in _BERT_LIKE and not model.config.is_decoder:
        return _packed(model, flat, real, rows)
    padded = {name: np.zeros(real.shape, dtype=np.int64) for name in flat}
    padded["input_ids"] += model.config.pad_token_id or 0
    for name, values in flat.items():
        padded[name][real] = values
    inputs = {name: _long(values, model) for name, values in (padded | {"attention_mask": real}).items()}
    hidden: torch.Tensor = model(**inputs).last_hidden_state
    return hidden.flatten(0, 1).index_select(0, _long(np.flatnonzero(real)[rows], model))


def _long(values: Any, model: Any) -> torch.Tensor:
    return torch.from_numpy(np.asarray(values, dtype=np.int64)).to(model.device)


def _rounded(values: Any) -> Any:
    return np.pad(values, (0, -len(values) % _ROUND_TO))


def _packed(model: Any, flat: dict[str, Any], real: Any, rows: Any) -> torch.Tensor:
    embeddings, heads = model.embeddings, model.config.num_attention_heads
    # RoBERTa counts positions from after its padding token.
    first = 0 if model.config.model_type == "bert" else embeddings.padding_idx + 1
    ids, positions, types = (
        _long(_rounded(values), model)
        for values in (
            flat["input_ids"],
            real.nonzero()[1] + first,
            flat.get("token_type_ids", 0 * flat["input_ids"]),
        )
    )
    hidden = embeddings.word_embeddings(ids) + embeddings.token_type_embeddings(types)
    hidden = embeddings.LayerNorm(hidden + embeddings.position_embeddings(positions))
    hidden = _dropout(hidden, embeddings.dropout)

    # Padding repeats a real token, which the mask then hides.
    to_padded = _long(real.ravel().cumsum() - 1, model)
    slots, kept = np.flatnonzero(real), _long(_rounded(rows), model)
    mask = None if real.all() else torch.from_numpy(real).to(model.device)[:, None, None, :]
    for layer in model.encoder.layer:
        attention = layer.attention.self
        query, key, value = (
            project(hidden).index_select(0, to_padded).view(*real.shape, heads, -1).transpose(1, 2)
            for project in (attention.query, attention.key, attention.value)
        )
        mixed = _attend(query, key, value, mask, attention.dropout).transpose(1, 2).flatten(2).flatten(0, 1)
        if layer is model.encoder.layer[-1]:
            hidden, slots = hidden.index_select(0, kept), slots[rows]
        hidden = _add(layer.attention.output, mixed.index_select(0, _long(_rounded(slots), model)), hidden)
        hidden = _add(layer.output, layer.intermediate(hidden), hidden)
    return hidden[: len(rows)]


def _add(block: Any, update: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
    result: torch.Tensor = block.LayerNorm(_dropout(block.dense(update), block.dropout) + hidden)
    return result


def _attend(query: Any, key: Any, value: Any, mask: torch.Tensor | None, dropout: Any) -> torch.Tensor:
    rate = dropout.p if dropout.training else 0.0
    if not rate or query.device.type != "cpu":
        return functional.scaled_dot_product_attention(query, key, value, mask, rate)
    if len(query) > 1 and query.shape[:3].numel() * query.shape[2] > _SCORES_IN_CACHE:
        parts = (slice(len(query) // 2), slice(len(query) // 2, None))
        return torch.cat(
            [_attend(query[p], key[p], value[p], mask if mask is None else mask[p], dropout) for p in parts]
        )
    scores = (query * query.shape[-1] ** -0.5) @ key.transpose(2, 3)
    if mask is not None:
        scores = scores + torch.where(mask, 0.0, -1e4).to(scores.dtype)
    return torch.matmul(_dropout(scores.softmax(-1), dropout), value)


def _dropout(values: torch.Tensor, dropout: Any) -> torch.Tensor:
    """On a CPU, torch draws one number per value on one core, which takes longer than a small model does."""
    if not (dropout.training and dropout.p and values.device.type == "cpu"):
        return functional.dropout(values, dropout.p, dropout.training)
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(values.numel() // 4 + 1)
    kept = bits.view(np.uint16)[: values.numel()] >= round(dropout.p * 2**16)
    scale = torch.from_numpy(kept.view(np.uint8)).view(values.shape).to(values.dtype)
    return values * scale.div_(1 - dropout.p)
