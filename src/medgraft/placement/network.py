"""A small neural ranker that orders each request's candidates. Only training it needs torch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import log_softmax

from medgraft.placement.arrays import Flags, Floats

Weights = Mapping[str, Any]

_HIDDEN = 64
_EPOCHS = 9
_BATCH = 64
_FEATURE_DROPOUT = 0.25


def _correction(weights: Weights, features: Any) -> Any:
    """Runs on NumPy arrays and on torch tensors alike."""
    hidden = (features @ weights["in"] + weights["in bias"]).clip(min=0)
    hidden = (hidden @ weights["mid"] + weights["mid bias"]).clip(min=0)
    return hidden @ weights["out"] + features @ weights["linear"]


def log_shares(weights: Weights, features: Floats) -> Floats:
    """Each candidate's log share of its request's belief."""
    scores = features[..., 0] + _correction(weights, (features - weights["mean"]) / weights["scale"])
    return np.asarray(log_softmax(scores, axis=1), dtype=np.float32)


def mean_log_shares(networks: Sequence[Weights], features: Floats) -> Floats:
    return np.asarray(np.mean([log_shares(weights, features) for weights in networks], axis=0))


def fit_network(features: Floats, is_parent: Flags, seed: int) -> Weights:
    """Learn a correction to the first feature. It starts at zero, so few examples do little harm."""
    import torch

    random = torch.Generator().manual_seed(seed)
    width = features.shape[2]
    weights = {
        "in": torch.randn(width, _HIDDEN, generator=random) / (2 * width) ** 0.5,
        "mid": torch.randn(_HIDDEN, _HIDDEN // 2, generator=random) / _HIDDEN**0.5,
        "in bias": torch.zeros(_HIDDEN),
        "mid bias": torch.zeros(_HIDDEN // 2),
        "out": torch.zeros(_HIDDEN // 2),
        "linear": torch.zeros(width),
    }
    mean, scale = torch.zeros(width), torch.ones(width)
    if len(features):
        inputs, labels = torch.from_numpy(features), torch.from_numpy(is_parent).float()
        start = inputs[..., 0].clone()
        mean, scale = inputs.mean(dim=(0, 1)), inputs.std(dim=(0, 1), correction=0) + 0.02
        inputs = (inputs - mean).div_(scale)
        labels /= labels.sum(dim=1, keepdim=True)
        batches = [
            rows
            for _ in range(_EPOCHS)
            for rows in torch.randperm(len(inputs), generator=random).split(_BATCH)
        ]
        optimiser = torch.optim.AdamW(
            [weight.requires_grad_() for weight in weights.values()], weight_decay=0.05
        )
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, 6e-3, total_steps=len(batches), pct_start=0.15
        )
        with torch.enable_grad():
            for rows in batches:
                kept = torch.rand(len(rows), 1, width, generator=random) > _FEATURE_DROPOUT
                scores = start[rows] + _correction(weights, inputs[rows] * (kept / (1 - _FEATURE_DROPOUT)))
                optimiser.zero_grad()
                torch.nn.functional.cross_entropy(scores, labels[rows]).backward()
                optimiser.step()
                schedule.step()
    return {
        name: tensor.detach().numpy() for name, tensor in (weights | {"mean": mean, "scale": scale}).items()
    }
