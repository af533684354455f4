"""Agreement with labels on an ordered scale, for a predictor that may abstain."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from medgraft.metrics.intervals import Estimate, bootstrap_many


@dataclass(frozen=True)
class OrdinalReport:
    """Accuracy, the F1 scores and the shares within a distance count an abstention as a miss.

    Kappa and the mean absolute error need two numbers, so they cover the answered rows.
    A figure that the rows leave undefined is None.
    """

    size: int
    coverage: Estimate | None
    accuracy: Estimate | None
    macro_f1: Estimate | None
    micro_f1: Estimate | None
    weighted_f1: Estimate | None
    quadratic_kappa: Estimate | None
    mae: Estimate | None
    within_half: Estimate | None
    within_one: Estimate | None


METRICS = tuple(field.name for field in fields(OrdinalReport))[1:]


def ordinal_report(
    truth: Sequence[float],
    predicted: Sequence[float | None],
    *,
    groups: Sequence[str] | None = None,
    ordered: bool = True,
) -> OrdinalReport:
    """The figures with 95% intervals. Rows of one group, such as one patient's, are resampled together.

    With `ordered=False` the numbers only name categories, so the figures that need a distance are None.
    """
    if not truth:
        return OrdinalReport(0, *[None] * len(METRICS))
    answers = np.array(predicted, dtype=float)
    values = np.unique(np.concatenate([truth, answers[~np.isnan(answers)]]))
    # An abstention sorts last, and so gets the table's extra column.
    cells = np.searchsorted(values, truth) * (len(values) + 1) + np.searchsorted(values, answers)
    shape = (len(values), len(values) + 1)

    def figures(rows: NDArray[np.intp]) -> list[float]:
        return _figures(np.bincount(cells[rows], minlength=shape[0] * shape[1]).reshape(shape), values)

    report = OrdinalReport(len(truth), *bootstrap_many(figures, len(truth), groups=groups))
    if ordered:
        return report
    return replace(report, quadratic_kappa=None, mae=None, within_half=None, within_one=None)


def _figures(table: NDArray[np.intp], values: NDArray[np.float64]) -> list[float]:
    """From the confusion table: scikit-learn's metrics would take minutes over a thousand resamples."""
    answered, size = table[:, :-1], table.sum()
    labels, answers, right = table.sum(axis=1), answered.sum(axis=0), np.diag(answered)
    distance = np.abs(values[:, None] - values)
    with np.errstate(invalid="ignore", divide="ignore"):
        f1 = 2 * right / (labels + answers)
        by_chance = np.outer(answered.sum(axis=1), answers) / answered.sum()
        return [
            answered.sum() / size,
            right.sum() / size,
            np.nanmean(f1),
            2 * right.sum() / (size + answered.sum()),
            np.nansum(f1 * labels) / size,
            1 - (answered * distance**2).sum() / (by_chance * distance**2).sum(),
            (answered * distance).sum() / answered.sum(),
            answered[distance <= 0.5].sum() / size,
            answered[distance <= 1].sum() / size,
        ]
