"""`medgraft edss`: the step from functional-system grades."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from medgraft.base.errors import MedgraftError, count
from medgraft.cli.display import print_json, print_table

app = typer.Typer()
log = logging.getLogger(__name__)


def _grade(text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(help=text, rich_help_panel="One patient")
    return option


@app.command()
def edss(
    table: Annotated[
        Path | None, typer.Argument(metavar="[TABLE]", help="A column for each system and for ambulation.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The table to write.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    visual: Annotated[int | None, _grade("0-6, not converted.")] = None,
    brainstem: Annotated[int | None, _grade("0-5.")] = None,
    pyramidal: Annotated[int | None, _grade("0-6.")] = None,
    cerebellar: Annotated[int | None, _grade("0-5.")] = None,
    sensory: Annotated[int | None, _grade("0-6.")] = None,
    bowel_bladder: Annotated[int | None, _grade("0-6, not converted.")] = None,
    cerebral: Annotated[int | None, _grade("0-5.")] = None,
    ambulation: Annotated[int | None, _grade("0-12; 13-16 for steps 8.5 to 10.")] = None,
) -> None:
    """Calculate the EDSS from the seven functional systems and ambulation (Neurostatus 04/10.2)."""
    from medgraft.base.table_writer import check_table_output, write_rows
    from medgraft.severity.calculator import CONVENTION, calculate, checked_grades
    from medgraft.severity.grade_table import GradedRow, GradedTable, calculate_table

    grades = checked_grades(
        (visual, brainstem, pyramidal, cerebellar, sensory, bowel_bladder, cerebral, ambulation)
    )
    if bool(grades) == bool(table):
        raise MedgraftError("Give either a table or one patient's grades, as in --pyramidal 3 --sensory 2.")
    if output:
        check_table_output(output, table)
    result = calculate_table(table) if table else GradedTable((GradedRow(1, {}, grades, calculate(grades)),))
    if output:
        write_rows(output, result.records(), result.columns)
        flagged = sum(bool(record["flags"]) for record in result.records())
        log.info(
            "%s calculated by %s, %s flagged.", count(len(result.rows), "row"), CONVENTION, f"{flagged:,}"
        )
    elif as_json:
        print_json(list(result.records()) if table else next(result.records()))
    else:
        names = list(result.rows[0].identifiers) or ["row"] * bool(table)
        rows = (
            [
                *(record.get(name, row.row) for name in names),
                step_text(record["edss"], lower_bound=record["lower_bound"]),
                " ".join(record["flags"]),
            ]
            for row, record in zip(result.rows, result.records(), strict=True)
        )
        print_table([*names, "EDSS", "flags"], rows, title=f"EDSS by {CONVENTION}")


def step_text(step: float | None, *, lower_bound: bool) -> str:
    """A step as the terminal shows it."""
    return "-" if step is None else f"{step} or more" if lower_bound else f"{step}"
