"""The EDSS that the predicted subscores give, which is far easier to learn than twenty steps directly."""

from collections.abc import Sequence

import numpy as np

from medgraft.severity.calculator import STEPS, SUBSCORES, calculate
from medgraft.severity.learning.arrays import Floats
from medgraft.severity.learning.predictor import Guess
from medgraft.severity.learning.reading import Reading
from medgraft.severity.scales import Scale

_DRAWS = 48
# The same for every note, so that a score never depends on chance.
_QUANTILES = np.random.default_rng(0).permuted(np.tile((np.arange(_DRAWS) + 0.5) / _DRAWS, (8, 1)), axis=1)
_NEARNESS = 0.1 ** np.abs(np.arange(len(STEPS))[:, None] - np.arange(len(STEPS)))


def composed(scales: Sequence[Scale]) -> int | None:
    """The place of the EDSS among the targets, if some of its subscores are targets too."""
    names = [scale.name if scale.is_built_in else None for scale in scales]
    return names.index("edss") if "edss" in names and set(names) & set(SUBSCORES) else None


def step_probabilities(scales: Sequence[Scale], probabilities: Sequence[Floats], reading: Reading) -> Floats:
    """Draws grades from each target's probabilities. For a subscore that is no target, the rules' holds."""
    assert reading.ruled is not None
    learnt = {scale.name: own for scale, own in zip(scales, probabilities, strict=True) if scale.is_built_in}
    draws = [
        np.searchsorted(learnt[name].cumsum(), quantiles)
        if name in learnt
        else np.full(_DRAWS, int(reading.ruled[name].number or 0))
        for name, quantiles in zip(SUBSCORES, _QUANTILES, strict=True)
    ]
    distinct, times = np.unique(np.transpose(draws), axis=0, return_counts=True)
    steps = [STEPS.index(calculate(dict(zip(SUBSCORES, row, strict=True))).edss) for row in distinct.tolist()]
    shares = times @ _NEARNESS[steps]
    return np.asarray(shares / shares.sum())


def calculated(scales: Sequence[Scale], guesses: Sequence[Guess], reading: Reading) -> Guess:
    """Its evidence is that of the abnormal subscores."""

    def explain(_: int) -> Floats:
        weights = np.zeros(len(reading.starts))
        for scale, guess in zip(scales, guesses, strict=True):
            if scale.is_built_in and scale.name != "edss" and (grade := int(guess.probabilities.argmax())):
                weights += guess.explain(grade)
        return weights

    return Guess(step_probabilities(scales, [guess.probabilities for guess in guesses], reading), explain)
