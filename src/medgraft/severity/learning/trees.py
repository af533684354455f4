"""Boosted trees on the features that tell the labels apart best."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import lightgbm
import numpy as np
from scipy import sparse

from medgraft.jobs.parallel import available_cores
from medgraft.severity.learning.arrays import MISSING, Flags, Floats, Ints

_SETTINGS: dict[str, Any] = {
    "num_leaves": 10,
    "feature_fraction": 0.25,
    "lambda_l2": 2,
    "max_bin": 31,
    "min_data_in_bin": 1,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,  # the folds are the threads
    "verbose": -1,
}
_MOST_PHRASES, _MOST_NUMBERS = 3000, 400
_STRIDE, _PATIENCE, _LEAST_GAIN = 10, 2, 0.005
# A round grows a tree for each class, so many classes take fewer and longer steps.
_MOST_TREES, _FEWEST_ROUNDS, _MANY_CLASSES = 1600, 60, 8


@dataclass(frozen=True)
class Problem:
    """Notes × features, of which the first `phrases` count phrases; a class or MISSING for each note."""

    features: sparse.csr_array
    phrases: int
    classes: Ints
    folds: Ints
    seed: int

    @property
    def size(self) -> int:
        return int(self.classes.max()) + 1

    def splits(self) -> list[tuple[Flags, Flags]]:
        """For each fold, the notes to learn from and those to predict; last, all notes and none."""
        known = self.classes != MISSING
        return [(known & (self.folds != fold), self.folds == fold) for fold in [*np.unique(self.folds), -1]]


@dataclass(frozen=True)
class Trees:
    """Gives a score for each class or, as a regression, one expected step."""

    booster: lightgbm.Booster
    columns: Ints

    @classmethod
    def fit(cls, problem: Problem, *, steps: Ints | None = None) -> tuple["Trees", Floats]:
        """With `steps`, one for each class, a regression. Also returns each note's out-of-fold outputs."""
        truth = problem.classes if steps is None else steps[problem.classes]
        known = problem.classes != MISSING
        settings = _SETTINGS | {
            "seed": problem.seed,
            "min_data_in_leaf": int(np.clip(known.sum() // 40, 2, 8)),
        }
        width = problem.size if steps is None else 1
        settings |= {"objective": "multiclass", "num_class": width} if steps is None else {}
        settings["learning_rate"] = 0.2 if width > _MANY_CLASSES else 0.1

        def start(split: tuple[Flags, Flags]) -> Trees:
            learnt, checked = split[0], split[1] & known
            columns = _telling(problem, learnt, ordered=steps is not None)
            features = sparse.csr_matrix(problem.features[:, columns])
            data = lightgbm.Dataset(features[learnt], truth[learnt], params=settings)
            booster = lightgbm.Booster(settings, data)
            if checked.any():
                booster.add_valid(
                    data.create_valid(features[checked], truth[checked], params=settings), "held out"
                )
            return cls(booster, columns)

        def grow(trees: Trees) -> float:
            for _ in range(_STRIDE):
                trees.booster.update()
            return float(sum(figure[2] for figure in trees.booster.eval_valid()))

        splits = problem.splits()
        # All folds grow in step and stop together: each stopping at its own best would flatter them.
        losses: list[float] = []
        with ThreadPoolExecutor(available_cores()) as pool:
            forests = list(pool.map(start, splits))
            while len(losses) * _STRIDE < max(_MOST_TREES // max(width, 3), _FEWEST_ROUNDS):
                losses.append(sum(pool.map(grow, forests)))
                if min(losses[-_PATIENCE:]) > min(losses[:-_PATIENCE], default=np.inf) * (1 - _LEAST_GAIN):
                    break
        rounds = int(np.argmin(losses) + 1) * _STRIDE
        forests = [cls.restore(one.columns, one.booster.model_to_string(rounds)) for one in forests]
        outputs = np.empty((len(truth), width))
        for trees, (_, rows) in zip(forests[:-1], splits, strict=False):
            features = sparse.csr_matrix(problem.features[rows][:, trees.columns])
            outputs[rows] = np.reshape(trees.booster.predict(features, raw_score=True), (rows.sum(), -1))
        return forests[-1], outputs

    def outputs(self, row: Floats) -> tuple[Floats, Ints, Floats]:
        """For one note's features: the outputs, the columns that count, and their shares in each output."""
        shares = np.reshape(
            self.booster.predict(row[self.columns][None], pred_contrib=True, num_threads=1),
            (-1, len(self.columns) + 1),
        )
        return shares.sum(axis=1), self.columns, shares[:, :-1]

    def arrays(self) -> dict[str, Any]:
        text = self.booster.model_to_string().encode()
        return {"columns": self.columns, "lightgbm": np.frombuffer(text, dtype=np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        return cls.restore(arrays["columns"], arrays["lightgbm"].tobytes().decode())

    @classmethod
    def restore(cls, columns: Ints, text: str) -> Self:
        return cls(lightgbm.Booster(model_str=text), columns)


def _telling(problem: Problem, rows: Flags, *, ordered: bool) -> Ints:
    """The phrases, and the numbers, that correlate most with some class or with being above some step."""
    features, classes = problem.features[rows], problem.classes[rows, None]
    features.data = np.log1p(features.data) if len(features.data) else features.data
    features.data[features.indices < problem.phrases] = 1
    sides = classes > np.arange(problem.size) if ordered else classes == np.arange(problem.size)
    centred = (sides - sides.mean(axis=0)).astype(np.float32)
    spread = features.power(2).sum(axis=0) - features.sum(axis=0) ** 2 / len(classes)
    merit = ((features.T @ centred) ** 2 / (centred.var(axis=0) + 1e-3)).max(axis=1) / (spread + 0.1)
    phrases, numbers = (np.argsort(-part, kind="stable") for part in np.split(merit, [problem.phrases]))
    return np.sort(np.concatenate([phrases[:_MOST_PHRASES], problem.phrases + numbers[:_MOST_NUMBERS]]))
