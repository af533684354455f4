"""What every command that reads notes shares: its options, and its closing account."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from medgraft.base.errors import MedgraftError

if TYPE_CHECKING:
    from medgraft.notes import Tally
    from medgraft.severity import Scorer

log = logging.getLogger(__name__)


def _reading(name: str, text: str, metavar: str | None = "HEADING") -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        name, help=text, metavar=metavar, rich_help_panel="Reading notes"
    )
    return option


NotesPath = Annotated[
    Path,
    typer.Argument(
        metavar="NOTES", help="A table, a Clarity, OMOP or FHIR export, or a folder of documents."
    ),
]
IdColumn = Annotated[str | None, _reading("--id-column", "The column of note ids.")]
TextColumn = Annotated[str | None, _reading("--text-column", "The column of note text.")]
PatientColumn = Annotated[str | None, _reading("--patient-column", "The column of patient ids.")]
DateColumn = Annotated[str | None, _reading("--date-column", "The column of note dates.")]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None, _reading("--date-order", "How to read a date such as 01/02/2024.", None)
]
LineSeparator = Annotated[
    str | None,
    typer.Option(
        "--line-separator",
        help=r"What joins the rows of a Clarity note: '', ' ' or '\n'. Default: what the export shows.",
        callback=lambda text: text and text.replace(r"\n", "\n"),
        rich_help_panel="Reading notes",
    ),
]
Workers = Annotated[
    int | None, typer.Option("--workers", min=1, help="Processes to use. Default: all cores.")
]
ModelFolder = Annotated[
    Path | None, typer.Option("--model", metavar="FOLDER", help="A model from `notes train`. Default: rules.")
]
Rules = Annotated[
    Path | None,
    typer.Option("--rules", metavar="FILE", help="A table of your own patterns, which come before a model."),
]
Hybrid = Annotated[bool, typer.Option("--hybrid", help="Take a stated EDSS or subscore before the model.")]
MinConfidence = Annotated[
    float,
    typer.Option("--min-confidence", metavar="P", help="Abstain where the model's probability is lower."),
]


MoreTargets = Annotated[list[str] | None, typer.Argument(metavar="COLUMN", hidden=True)]


def targets(target: list[str] | None, more: list[str] | None) -> list[str]:
    """Both `--target a --target b` and `--target a b`."""
    if more and not target:
        raise MedgraftError("Give one table of notes, and put --target before the columns of labels.")
    return [*(target or ()), *(more or ())]


def open_scorer(model: Path | None, rules: Path | None, hybrid: bool, device: str | None) -> "Scorer":
    from medgraft.severity import Scorer

    if hybrid and not model:
        raise MedgraftError("A hybrid needs a model; add --model.")
    return Scorer.load(model, rules=rules, hybrid=hybrid, device=device) if model else Scorer(rules=rules)


def report(tally: "Tally", output: Path | None) -> None:
    """Say how many notes went in and out. The reasons go beside the output, or else to the terminal."""
    log.info("%s", tally)
    if output is not None:
        reasons = tally.write_reasons(output)
        if tally.rejected:
            log.warning("The reasons are in %s.", reasons)
    else:
        for rejection in tally.rejected:
            log.warning("Rejected %s: %s.", rejection.place, rejection.reason)
