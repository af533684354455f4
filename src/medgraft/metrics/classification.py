"""Where a classifier goes wrong, and whether its probabilities can be believed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Confusion:
    """`counts[true][predicted]` in the order of `labels`, with a last column for abstentions."""

    labels: tuple[Any, ...]
    counts: tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Bin:
    """The answers with a probability from `low` to `high`: its mean, and the share that were right."""

    low: float
    high: float
    size: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    bins: tuple[Bin, ...]
    error: float
    """The gap between confidence and accuracy, averaged over the answers."""


def confusion(truth: Sequence[Any], predicted: Sequence[Any], labels: Sequence[Any]) -> Confusion:
    """Of `labels`, those that occur are kept. A prediction of None is an abstention."""
    pairs, seen = Counter(zip(truth, predicted, strict=True)), {*truth, *predicted}
    kept = tuple(label for label in labels if label in seen)
    return Confusion(kept, tuple(tuple(pairs[row, column] for column in (*kept, None)) for row in kept))


def calibration(probabilities: Sequence[float], right: Sequence[bool], bins: int = 10) -> Calibration | None:
    """Bins of equal width, less the empty ones; None if there are no answers."""
    if not probabilities:
        return None
    stated, hits = np.array(probabilities), np.array(right)
    places = np.minimum((stated * bins).astype(int), bins - 1)
    found = tuple(
        Bin(
            place / bins,
            (place + 1) / bins,
            int(rows.sum()),
            *(float(x[rows].mean()) for x in (stated, hits)),
        )
        for place in range(bins)
        if (rows := places == place).any()
    )
    return Calibration(found, sum(one.size * abs(one.confidence - one.accuracy) for one in found) / len(hits))


def macro_f1(truth: ArrayLike, predicted: ArrayLike) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(truth, predicted, average="macro", zero_division=0))
