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


def bootstrap(
    statistic: Callable[[NDArray[np.intp]], float],
    size: int,
    *,
    groups: Sequence[str] | None = None,
    seed: int = 0,
) -> Estimate:
    """Estimate `statistic`, a function of row numbers. Rows of one group are resampled together."""
    rows = np.arange(size)
    unit = rows if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    units = int(unit.max()) + 1
    random = np.random.default_rng(seed)
    draws = (np.bincount(random.integers(units, size=units), minlength=units) for _ in range(RESAMPLES))
    low, high = np.nanpercentile([statistic(np.repeat(rows, times[unit])) for times in draws], [2.5, 97.5])
    return Estimate(float(statistic(rows)), float(low), float(high))
