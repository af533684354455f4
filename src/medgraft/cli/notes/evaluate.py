"""`medgraft notes evaluate`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from medgraft.base.errors import count
from medgraft.cli.display import print_json, print_table
from medgraft.cli.notes import options
from medgraft.cli.report import Report, check_report
from medgraft.cli.terms.model_options import Device

if TYPE_CHECKING:
    from medgraft.severity.evaluation import Evaluation

app = typer.Typer()
log = logging.getLogger(__name__)

_FIGURES = {
    "coverage": "Coverage",
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "micro_f1": "Micro F1",
    "weighted_f1": "Weighted F1",
    "quadratic_kappa": "Quadratic kappa",
    "mae": "Mean absolute error",
    "within_half": "Within 0.5",
    "within_one": "Within 1.0",
}


@app.command()
def evaluate(
    notes: options.NotesPath,
    more: options.MoreTargets = None,
    target: Annotated[
        list[str] | None,
        typer.Option(help="A column of labels. Repeatable. Default: the model's targets, or edss."),
    ] = None,
    baseline: Annotated[bool, typer.Option("--baseline", help="Also show the published rule.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The table to write.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    report: Report = None,
    hide_stated: Annotated[
        bool, typer.Option("--hide-stated", help="Blank the written score first, to show what is inferred.")
    ] = False,
    model: options.ModelFolder = None,
    rules: options.Rules = None,
    hybrid: options.Hybrid = False,
    min_confidence: options.MinConfidence = 0,
    device: Device = None,
    workers: options.Workers = None,
    id_column: options.IdColumn = None,
    text_column: options.TextColumn = None,
    patient_column: options.PatientColumn = None,
    date_column: options.DateColumn = None,
    date_order: options.DateOrder = None,
    line_separator: options.LineSeparator = None,
) -> None:
    """Compare the scores with your own labels, for stated and unstated notes apart."""
    from medgraft.base.table_writer import check_table_output, write_rows
    from medgraft.notes import read_notes
    from medgraft.severity import evaluation

    if output:
        check_table_output(output, notes, rules)
    check_report(report, notes, rules, model)
    source = read_notes(
        notes,
        id_column=id_column,
        text_column=text_column,
        patient_column=patient_column,
        date_column=date_column,
        date_order=date_order,
        line_separator=line_separator,
    )
    scorer = options.open_scorer(model, rules, hybrid, device)
    result = evaluation.evaluate(
        source,
        options.targets(target, more),
        scorer=scorer,
        baseline=baseline,
        hide_stated=hide_stated,
        min_confidence=min_confidence,
        workers=workers,
    )
    for rejection in source.rejected:
        log.warning("Left out %s: %s.", rejection.place, rejection.reason)
    for name, unlabelled in result.unlabelled.items():
        if unlabelled:
            scored = result.scored_unlabelled[name]
            log.info(
                "Left out %s with no %s label, of which %s got a score.",
                count(unlabelled, "note"),
                name,
                scored,
            )
    if report:
        from medgraft.review.reports.severity import severity_report

        severity_report(result, _FIGURES, scorer.training.get("history", [])).save(report)
    if output:
        write_rows(output, result.records(), list(result.records()[0]))
    elif as_json:
        print_json(result.records())
    else:
        _print_evaluation(result)


def _print_evaluation(result: "Evaluation") -> None:
    from itertools import groupby

    for (target, method), group in groupby(result.agreements, lambda one: (one.target, one.method)):
        agreements = list(group)
        reports = {agreement.notes: agreement.report for agreement in agreements}
        rows = [
            [label, *(getattr(report, name) or "-" for report in reports.values())]
            for name, label in _FIGURES.items()
            if reports["all"].within_one or getattr(reports["all"], name)  # categories have no distances
        ]
        if agreements[0].calibration:
            errors = (f"{one.calibration.error:.2f}" if one.calibration else "-" for one in agreements)
            rows.append(["Calibration error", *errors])
        headings = ["", *(f"{notes} ({report.size:,})" for notes, report in reports.items())]
        print_table(headings, rows, title=f"{target}: {method}, with 95% intervals by patient")
