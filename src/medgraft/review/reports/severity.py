"""The report of `notes evaluate`."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from medgraft.review.reports import plots
from medgraft.review.reports.page import Plot, Report, Section, Table
from medgraft.severity.evaluation import Agreement, Evaluation


def severity_report(
    result: Evaluation, figures: Mapping[str, str], history: Sequence[Mapping[str, Any]]
) -> Report:
    """`figures` gives the heading of each figure of an `OrdinalReport`."""
    first = result.agreements[0]
    headline = {
        f"{figures[name]}, {first.target}": getattr(first.report, name)
        for name in ("accuracy", "macro_f1", "coverage")
    }
    groups = groupby(result.agreements, lambda each: (each.target, each.method))
    return Report(
        "Scoring notes",
        "Scores against labels. An abstention counts as a miss. Small figures are 95% intervals from "
        "resampling patients. This page holds no note text.",
        headline,
        [*(_section(list(group), figures) for _, group in groups), plots.training(history)],
    )


def _section(agreements: list[Agreement], figures: Mapping[str, str]) -> Section:
    """One method on one target: all notes, and then those that state it and those that do not."""
    whole, parts = agreements[0], [each for each in agreements if each.report.size]
    rows = [[label, *(getattr(each.report, name) for each in parts)] for name, label in figures.items()]
    headings = ["", *(f"{each.notes.capitalize()} ({each.report.size:,})" for each in parts)]
    matrix = plots.confusion(whole.confusion.labels, whole.confusion.counts)
    drawn = [Plot("Confusion matrix", matrix, "Numbers of notes, shaded by their share of the row.")]
    if whole.calibration:
        caption = f"Calibration error {whole.calibration.error:.2f}. A larger dot holds more notes."
        drawn.append(Plot("Calibration", plots.calibration(whole.calibration), caption))
    table = Table(headings, [row for row in rows if any(row[1:])])
    return Section(f"{whole.target}: {whole.method}", tables=[table], plots=drawn)
