"""`medgraft notes score` and `export`."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from medgraft.base.errors import MedgraftError, count
from medgraft.cli.display import print_table
from medgraft.cli.edss import step_text
from medgraft.cli.notes import options
from medgraft.cli.terms.model_options import Device

if TYPE_CHECKING:
    from medgraft.notes import Notes
    from medgraft.severity import Score, ScoredNote, Scorer

app = typer.Typer()
log = logging.getLogger(__name__)

_Output = Annotated[Path | None, typer.Option("--output", "-o", help="The table to write.")]


@app.command()
def score(
    notes: options.NotesPath,
    output: _Output = None,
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
    """Give each note its EDSS and subscores by rule, or a model's targets, with the passages behind them."""
    from medgraft.base.table_writer import check_table_output, write_rows
    from medgraft.notes import read_notes

    if output:
        check_table_output(output, notes, rules)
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
    scored = _scored(scorer, source, workers, min_confidence)
    if output:
        write_rows(output, (note.record() for note in scored), scorer.columns)
    elif model or rules:
        _print_targets(scored)
    else:
        print_scores(scored)


def _scored(
    scorer: "Scorer", notes: "Notes", workers: int | None, min_confidence: float = 0
) -> Iterator["ScoredNote"]:
    """The scores, with a progress bar while they come and an account of the first target at the end."""
    from collections import Counter

    from medgraft.base.progress import progress

    sources: Counter[str | None] = Counter()
    flagged, target = 0, scorer.targets[0]
    stream = scorer.stream(notes, min_confidence=min_confidence, workers=workers)
    for note in progress("Scoring", stream, unit="notes"):
        sources[note[target].source] += 1
        flagged += bool(note.flags)
        yield note
    found = [
        f"{kind} in {sources[kind]:,}" for kind in ("stated", "derived") if sources[kind] or not scorer.model
    ]
    found += [f"from the model in {sources['model']:,}"] if scorer.model else []
    name = "EDSS" if target == "edss" else target
    log.info(
        f"{count(sources.total(), 'note')}: {name} {', '.join(found)}, none in {sources[None]:,}; "
        f"{flagged:,} flagged."
    )
    if notes.rejected:
        log.warning("%s could not be read; the flags say why.", count(len(notes.rejected), "note"))


def _quoted(score: "Score") -> list[str]:
    return list(dict.fromkeys(f"“{' '.join(passage.text.split())}”" for passage in score.evidence))


def _print_targets(scores: Iterable["ScoredNote"]) -> None:
    rows = (
        [
            *(note.id, target, score.value, score.source),
            None if score.probability is None else f"{score.probability:.2f}",
            ", ".join(map(str, score.range)),
            "\n".join([*_quoted(score), *(() if number else note.flags)]),
        ]
        for note in scores
        for number, (target, score) in enumerate(note.scores.items())
    )
    print_table(["note", "target", "value", "source", "probability", "plausible", "evidence and flags"], rows)


def print_scores(scores: Iterable["ScoredNote"], *, title: str | None = None) -> None:
    def row(note: "ScoredNote") -> list[str | None]:
        edss = note["edss"]
        grades = (
            f"{name} {score.value}" for name, score in note.scores.items() if name != "edss" and score.value
        )
        step = step_text(edss.number, lower_bound=edss.lower_bound)
        return [note.id, step, edss.source, "\n".join(grades), "\n".join([*_quoted(edss), *note.flags])]

    print_table(
        ["note", "EDSS", "source", "grades above 0", "evidence and flags"], map(row, scores), title=title
    )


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
    from medgraft.severity import Scorer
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
        else _scored(Scorer(), read_notes(source, date_order=date_order), workers)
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
