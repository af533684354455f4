"""Bootstrap intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A measured value and its 95% percentile bootstrap interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f}–{self.high:.2f})"


def bootstrap_many(
    statistics: Callable[[NDArray[np.intp]], Sequence[float]],
    size: int,
    *,
    groups: Sequence[str] | None = None,
    seed: int = 0,
) -> list[Estimate | None]:
    """Estimate each figure of `statistics`, a function of row numbers; None for one that is not a number.

    Rows of one group are resampled together.
    """
    rows = np.arange(size)
    unit = rows if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    units = int(unit.max()) + 1
    random = np.random.default_rng(seed)
    draws = (np.bincount(random.integers(units, size=units), minlength=units) for _ in range(RESAMPLES))
    resampled = np.array([statistics(np.repeat(rows, times[unit])) for times in draws], dtype=float)
    return [
        None
        if np.isnan(value)
        else Estimate(float(value), *map(float, np.nanpercentile(column, [2.5, 97.5])))
        for value, column in zip(statistics(rows), resampled.T, strict=True)
    ]


def bootstrap(
    statistic: Callable[[NDArray[np.intp]], float],
    size: int,
    *,
    groups: Sequence[str] | None = None,
    seed: int = 0,
) -> Estimate:
    """Estimate one figure."""
    (estimate,) = bootstrap_many(lambda rows: [statistic(rows)], size, groups=groups, seed=seed)
    return estimate or Estimate(np.nan, np.nan, np.nan)
