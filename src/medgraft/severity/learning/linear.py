"""A linear model on all phrases, each scaled by how unevenly it falls between a class and the rest.

This is the naive Bayes weighting of Wang and Manning (2012). It adds up the many faint signs that trees miss.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr

from medgraft.jobs.parallel import available_cores
from medgraft.severity.learning.arrays import Flags, Floats, Ints
from medgraft.severity.learning.trees import Problem

_DAMPING = 0.6
_ITERATIONS = 25
_TO_LOG_ODDS = 6.0


@dataclass(frozen=True)
class Linear:
    """`scales` and `weights` are classes × phrases."""

    scales: Floats
    weights: Floats
    biases: Floats

    @classmethod
    def fit(cls, problem: Problem) -> tuple["Linear", Floats]:
        """Also returns each note's out-of-fold scores."""
        present = problem.features[:, : problem.phrases].sign()

        def one(rows: Flags) -> Linear:
            notes, classes = present[rows], problem.classes[rows]
            fits = [_against_the_rest(notes, classes == each) for each in range(problem.size)]
            return cls(*(np.array(arrays, dtype=np.float32) for arrays in zip(*fits, strict=True)))

        splits = problem.splits()
        with ThreadPoolExecutor(available_cores()) as pool:
            models = list(pool.map(one, [learnt for learnt, _ in splits]))
        scores = np.empty((len(problem.classes), problem.size))
        for model, (_, rows) in zip(models[:-1], splits, strict=False):
            notes = present[rows]
            scores[rows] = notes @ model.weights.T / _length(notes @ model.scales.T**2) + model.biases
        return models[-1], scores

    def outputs(self, row: Floats) -> tuple[Floats, Ints, Floats]:
        """As `Trees.outputs`."""
        columns = np.flatnonzero(row[: self.weights.shape[1]])
        shares = self.weights[:, columns] / _length((self.scales[:, columns] ** 2).sum(axis=1, keepdims=True))
        return shares.sum(axis=1) + self.biases, columns, shares

    def arrays(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        return cls(**arrays)


def _length(squares: Floats) -> Floats:
    return np.asarray(np.sqrt(squares + 1e-6))


def _against_the_rest(notes: sparse.csr_array, members: Flags) -> tuple[Floats, Floats, float]:
    """Ridge regression on the scaled phrases, with each note brought to unit length."""
    inside, outside = (
        (notes.T @ side.astype(np.float32) + 1) / np.float32(side.sum() + 2) for side in (members, ~members)
    )
    scales = np.log(inside / outside)
    lengths, share = _length(notes @ scales**2), float(members.mean())
    centre = notes.T @ (1 / lengths) * scales / len(lengths)
    scaled = LinearOperator(
        notes.shape,
        matvec=lambda weights: (
            notes @ (weights * scales).astype(np.float32) / lengths - (centre * weights).sum()
        ),
        rmatvec=lambda errors: (
            notes.T @ (errors / lengths).astype(np.float32) * scales - centre * errors.sum()
        ),
        dtype=np.float32,
    )
    weights = lsqr(scaled, members - share, damp=_DAMPING, iter_lim=_ITERATIONS)[0] * _TO_LOG_ODDS
    return scales, weights * scales, share * _TO_LOG_ODDS - float((centre * weights).sum())
