"""Boosted trees that turn features into probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.special import expit

from medgraft.placement.arrays import Flags, Floats, Ints

# Importing it takes a second, which a user's mistake should not have to wait for.
if TYPE_CHECKING:
    import lightgbm

_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.14,
    "num_leaves": 20,
    "min_data_in_leaf": 40,
    "min_sum_hessian_in_leaf": 0.5,
    "lambda_l2": 10,
    "feature_fraction": 0.3,
    "max_bin": 63,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
_MOST_TREES = 120
_FEWEST_EXAMPLES = 5


def _threads(rows: int) -> int:
    """On little data, threads spend their time waiting for each other. Zero means all cores."""
    return 1 if rows < 20_000 else 0


def log_odds(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities, 1e-5, 1 - 1e-3)
    return np.asarray(np.log(clipped / (1 - clipped)))


@dataclass(frozen=True)
class Examples:
    """Requests × candidates with known answers."""

    features: Floats
    truth: Flags
    half: Ints
    usable: Flags | bool = True

    def side(self, side: int) -> tuple[Floats, Flags]:
        rows = np.broadcast_to(self.usable & (self.half == side)[:, None], self.truth.shape)
        return self.features[rows], self.truth[rows]


@dataclass(frozen=True)
class Trees:
    """Corrects the first feature, which is a rough log-odds; with too few examples that stands as it is."""

    boosters: Sequence["lightgbm.Booster"]

    @classmethod
    def fit(cls, examples: Sequence[Examples], seed: int) -> tuple[Self, list[Floats]]:
        """Learn from each half of the requests in turn, stopping when the other half no longer gains.

        Also returns each request's probabilities from the trees that did not learn from it, which is
        what a later model has to be trained on.
        """
        import lightgbm

        parts = (zip(*(each.side(side) for each in examples), strict=True) for side in (0, 1))
        sides = [[np.concatenate(arrays) for arrays in part] for part in parts]
        if min(min(truth.sum(), (~truth).sum()) for _, truth in sides) < _FEWEST_EXAMPLES:
            return cls([]), [cls([]).predict(each.features) for each in examples]
        boosters, held_out = [], [np.empty(each.truth.shape, dtype=np.float32) for each in examples]
        settings = _SETTINGS | {"seed": seed, "num_threads": _threads(len(sides[0][1]))}
        for side in (0, 1):
            train, check = (
                lightgbm.Dataset(rows, truth, init_score=rows[:, 0])
                for rows, truth in (sides[side], sides[1 - side])
            )
            stop = lightgbm.early_stopping(15, verbose=False)
            boosters.append(lightgbm.train(settings, train, _MOST_TREES, [check], callbacks=[stop]))
            for each, probabilities in zip(examples, held_out, strict=True):
                probabilities[each.half != side] = cls(boosters[-1:]).predict(
                    each.features[each.half != side]
                )
        return cls(boosters), held_out

    def predict(self, features: Floats) -> Floats:
        """Probabilities for an array of requests × candidates × features."""
        rows = features.reshape(-1, features.shape[-1])
        scores = rows[:, 0].astype(np.float64)
        for booster in self.boosters if len(rows) else ():
            scores += np.asarray(
                booster.predict(rows, raw_score=True, num_threads=_threads(len(rows)))
            ) / len(self.boosters)
        return np.asarray(expit(scores).reshape(features.shape[:-1]), dtype=np.float32)

    def to_text(self) -> list[str]:
        return [booster.model_to_string() for booster in self.boosters]

    @classmethod
    def from_text(cls, texts: Sequence[str]) -> Self:
        import lightgbm

        return cls([lightgbm.Booster(model_str=text) for text in texts])
