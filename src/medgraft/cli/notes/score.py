"""`medgraft notes score`, `evaluate` and `export`."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from medgraft.base.errors import MedgraftError, count
from medgraft.cli.display import print_json, print_table
from medgraft.cli.edss import step_text
from medgraft.cli.notes import options

if TYPE_CHECKING:
    from medgraft.notes import Notes
    from medgraft.severity import ScoredNote
    from medgraft.severity.evaluation import Evaluation

app = typer.Typer()
log = logging.getLogger(__name__)

_Output = Annotated[Path | None, typer.Option("--output", "-o", help="The table to write.")]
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
def score(
    notes: options.NotesPath,
    output: _Output = None,
    workers: options.Workers = None,
    id_column: options.IdColumn = None,
    text_column: options.TextColumn = None,
    patient_column: options.PatientColumn = None,
    date_column: options.DateColumn = None,
    date_order: options.DateOrder = None,
    line_separator: options.LineSeparator = None,
) -> None:
    """Give each note its EDSS and subscores, as stated or as derived, with the passages behind them."""
    from medgraft.base.table_writer import check_table_output, write_rows
    from medgraft.notes import read_notes
    from medgraft.severity import Scorer

    if output:
        check_table_output(output, notes)
    source = read_notes(
        notes,
        id_column=id_column,
        text_column=text_column,
        patient_column=patient_column,
        date_column=date_column,
        date_order=date_order,
        line_separator=line_separator,
    )
    scored = _scored(source, workers)
    if output:
        write_rows(output, (note.record() for note in scored), Scorer().columns)
    else:
        print_scores(scored)


def _scored(notes: "Notes", workers: int | None) -> Iterator["ScoredNote"]:
    """The scores, with a progress bar while they come and an account of them at the end."""
    from collections import Counter

    from medgraft.base.progress import progress
    from medgraft.severity import Scorer

    sources: Counter[str | None] = Counter()
    flagged = 0
    for note in progress("Scoring", Scorer().stream(notes, workers=workers), unit="notes"):
        sources[note["edss"].source] += 1
        flagged += bool(note.flags)
        yield note
    log.info(
        f"{count(sources.total(), 'note')}: EDSS stated in {sources['stated']:,}, derived in "
        f"{sources['derived']:,}, none in {sources[None]:,}; {flagged:,} flagged."
    )
    if notes.rejected:
        log.warning("%s could not be read; the flags say why.", count(len(notes.rejected), "note"))


def print_scores(scores: Iterable["ScoredNote"], *, title: str | None = None) -> None:
    def row(note: "ScoredNote") -> list[str | None]:
        edss = note["edss"]
        grades = (
            f"{name} {score.value}" for name, score in note.scores.items() if name != "edss" and score.value
        )
        passages = dict.fromkeys(f"“{' '.join(passage.text.split())}”" for passage in edss.evidence)
        step = step_text(edss.value, lower_bound=edss.lower_bound)
        return [note.id, step, edss.source, "\n".join(grades), "\n".join([*passages, *note.flags])]

    print_table(
        ["note", "EDSS", "source", "grades above 0", "evidence and flags"], map(row, scores), title=title
    )


@app.command()
def evaluate(
    notes: options.NotesPath,
    target: Annotated[
        list[str] | None,
        typer.Option(help="A column of labels: edss (the default) or a subscore. Repeatable."),
    ] = None,
    baseline: Annotated[bool, typer.Option("--baseline", help="Also show the published rule.")] = False,
    output: _Output = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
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
        check_table_output(output, notes)
    targets = target or ["edss"]
    source = read_notes(
        notes,
        fields=targets,
        optional_fields=map(evaluation.stated_column, targets),
        id_column=id_column,
        text_column=text_column,
        patient_column=patient_column,
        date_column=date_column,
        date_order=date_order,
        line_separator=line_separator,
    )
    result = evaluation.evaluate(source, targets, baseline=baseline, workers=workers)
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
    if output:
        write_rows(output, result.records(), list(result.records()[0]))
    elif as_json:
        print_json(result.records())
    else:
        _print_evaluation(result)


def _print_evaluation(result: "Evaluation") -> None:
    from itertools import groupby

    for (target, method), group in groupby(result.agreements, lambda one: (one.target, one.method)):
        reports = {agreement.notes: agreement.report for agreement in group}
        rows = [
            [label, *(getattr(report, name) or "-" for report in reports.values())]
            for name, label in _FIGURES.items()
        ]
        headings = ["", *(f"{notes} ({report.size:,})" for notes, report in reports.items())]
        print_table(headings, rows, title=f"{target}: {method}, with 95% intervals by patient")


@app.command()
def export(
    source: Annotated[
        Path, typer.Argument(metavar="SCORES", help="What `notes score` wrote, or notes to score.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The table to write; for OMOP, a folder.")],
    format: Annotated[
        Literal["table", "redcap", "omop"], typer.Option(help="The registry's kind.")
    ] = "table",
    event: Annotated[str | None, typer.Option(help="REDCap: the unique event name, if longitudinal.")] = None,
    concept: Annotated[
        list[str] | None, typer.Option(metavar="TARGET=ID", help="OMOP: a target's concept id. Repeatable.")
    ] = None,
    first_id: Annotated[int, typer.Option(min=1, help="OMOP: the first row id of each table.")] = 1,
    date_order: options.DateOrder = None,
    workers: options.Workers = None,
) -> None:
    """Write one row per patient visit: a plain table, a REDCap import, or OMOP NOTE_NLP and MEASUREMENT."""
    from medgraft.base.table_writer import check_table_output
    from medgraft.notes import read_notes
    from medgraft.severity import export as registry
    from medgraft.severity.export import omop, redcap

    if (event and format != "redcap") or ((concept or first_id > 1) and format != "omop"):
        raise MedgraftError(
            "--event goes with --format redcap, and --concept and --first-id with --format omop."
        )
    files = [output / name for name in omop.TABLES] if format == "omop" else [output]
    for file in files + [redcap.dictionary_path(output)] * (format == "redcap"):
        check_table_output(file, source)
    scores = (
        registry.read_scores(source, date_order=date_order)
        if registry.holds_scores(source)
        else _scored(read_notes(source, date_order=date_order), workers)
    )
    if format == "omop":
        visits = registry.export_omop(scores, output, concepts=_concepts(concept or []), first_id=first_id)
    elif format == "redcap":
        visits = registry.export_redcap(scores, output, event=event)
    else:
        visits = registry.group_visits(scores)
        visits.save(output)
    log.info("Wrote %s to %s.", count(len(visits), "visit"), output)


def _concepts(settings: list[str]) -> dict[str, int]:
    from medgraft.severity.results import TARGETS

    pairs = [setting.partition("=")[::2] for setting in settings]
    if not all(target in TARGETS and number.isdecimal() for target, number in pairs):
        raise MedgraftError(f"--concept takes TARGET=ID, with a number and one of {', '.join(TARGETS)}.")
    return {target: int(number) for target, number in pairs}
