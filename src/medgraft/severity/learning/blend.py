"""Turning several opinions on each label into one calibrated probability."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from medgraft.metrics.classification import macro_f1
from medgraft.severity.learning.arrays import Floats, Ints

PLAUSIBLE = 0.9
_FLOOR = float(np.log(1e-4))
# How firmly the weights and biases stay at their starting values: what a few notes could overturn.
_FIRMNESS = 4.0
_FEWEST_TO_LEAN = 200


def log_shares(scores: Floats) -> Floats:
    """Log-probabilities with a floor, so that no one opinion has a veto."""
    return np.asarray(np.maximum(log_softmax(scores, axis=-1), _FLOOR))


@dataclass(frozen=True)
class Blend:
    """A softmax over a weighted sum of opinions. With one opinion and no biases it is a temperature."""

    weights: Floats
    biases: Floats

    def probabilities(self, opinions: Floats) -> Floats:
        """From an array that ends in labels × opinions."""
        return np.asarray(softmax(opinions @ self.weights + self.biases, axis=-1))

    def fitted(self, opinions: Floats, truth: Ints, *, biases: bool = True) -> Self:
        """Moved towards what the held-out notes show, as far as their number warrants."""
        size, start, rows = (
            len(self.weights),
            np.concatenate([self.weights, self.biases]),
            np.arange(len(truth)),
        )

        def loss(values: Floats) -> tuple[float, Floats]:
            logs = log_softmax(opinions @ values[:size] + values[size:], axis=1)
            errors = np.exp(logs)
            errors[rows, truth] -= 1
            slope = np.concatenate([np.einsum("nk,nkf->f", errors, opinions), errors.sum(axis=0)])
            moved = values - start
            return -logs[rows, truth].sum() + _FIRMNESS / 2 * moved @ moved, slope + _FIRMNESS * moved

        bounds = [(0.01, None)] * size + [(None, None) if biases else (0, 0)] * len(self.biases)
        best = minimize(loss, start, jac=True, bounds=bounds).x if len(truth) else start
        return type(self)(best[:size], best[size:])


def leaning(probabilities: Floats, truth: Ints) -> Floats:
    """What to multiply each label's probability by before choosing one.

    The likeliest label is seldom a rare one. Rare ones are favoured if, on these held-out notes, that
    raises macro-F1 at next to no cost in accuracy.
    """
    counts = np.bincount(truth, minlength=probabilities.shape[1])
    best = np.ones(len(counts))
    if len(truth) < _FEWEST_TO_LEAN:
        return best
    likeliest = probabilities.argmax(axis=1)
    to_beat, accuracy = macro_f1(truth, likeliest) + 0.01, np.mean(likeliest == truth) - 0.005
    for power in (0.25, 0.5):
        factors = np.where(counts, counts.max() / np.maximum(counts, 1), 1) ** power
        chosen = (probabilities * factors).argmax(axis=1)
        if (f1 := macro_f1(truth, chosen)) > to_beat and np.mean(chosen == truth) >= accuracy:
            best, to_beat = factors, f1
    return best


def plausible(probabilities: Floats, chosen: int, *, ordered: bool) -> list[int]:
    """The fewest labels that include the chosen one and hold 90%; on an ordered scale, an unbroken run."""
    size = len(probabilities)
    if not ordered:
        ranked = sorted(range(size), key=lambda place: (place != chosen, -probabilities[place]))
        return ranked[: int(np.searchsorted(probabilities[ranked].cumsum(), PLAUSIBLE)) + 1]
    below = [0.0, *probabilities.cumsum().tolist()]
    runs = ((start, end) for start in range(chosen + 1) for end in range(chosen + 1, size + 1))
    start, end = min(
        (run for run in runs if below[run[1]] - below[run[0]] >= PLAUSIBLE),
        key=lambda run: (run[1] - run[0], below[run[0]] - below[run[1]]),
    )
    return list(range(start, end))
