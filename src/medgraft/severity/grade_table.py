"""Tables of functional-system grades, one patient visit a row."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.table_header import Column
from medgraft.base.table_reader import Row, read_rows
from medgraft.severity.calculator import CONVENTION, SUBSCORES, Calculation, calculate, checked_grades

if TYPE_CHECKING:
    import polars as pl

_NAMES = {
    "visual": ("vision", "optic", "visual optic"),
    "brainstem": (),
    "pyramidal": ("motor",),
    "cerebellar": ("cerebellum",),
    "sensory": ("sensation",),
    "bowel_bladder": (
        "bowel and bladder",
        "bladder bowel",
        "bladder and bowel",
        "sphincter",
        "sphincters",
        "bb",
    ),
    "cerebral": ("mental", "cerebral mental", "cognitive"),
    "ambulation": ("ambulatory", "walking"),
}
_FORMS = ("{}", "{} fs", "fs {}", "{} fss", "{} score", "{} grade", "{} function", "{} functions", "edss {}")
_IDENTIFIERS = (
    Column("id", ("visit_id", "note_id", "record_id")),
    Column("patient_id", ("patient", "subject_id", "subject", "mrn", "person_id")),
    Column("date", ("visit_date", "visit")),
)
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average", "median")
_NOT_GIVEN = ("", "na", "n/a", "#n/a", "nan", "null", "none", "nd", "not done", "-", "–", ".", "?")


@dataclass(frozen=True)
class GradedRow:
    """One row's grades and their step; `calculation` is None where the row has no grade."""

    row: int
    identifiers: dict[str, str]
    grades: dict[str, int]
    calculation: Calculation | None

    def record(self) -> dict[str, Any]:
        blank = {"edss": None, "lower_bound": None, "flags": ["No grade is given."], "convention": CONVENTION}
        result = asdict(self.calculation) if self.calculation else blank
        grades = {name: self.grades.get(name) for name in SUBSCORES}
        return {**self.identifiers, **grades, **result, "flags": list(result["flags"] or ())}


@dataclass(frozen=True)
class GradedTable:
    """The steps of a table's rows, in its order."""

    rows: tuple[GradedRow, ...]

    @property
    def columns(self) -> list[str]:
        return list(self.rows[0].record())

    def records(self) -> Iterator[dict[str, Any]]:
        return (row.record() for row in self.rows)

    def to_frame(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self.records(), infer_schema_length=None)


def calculate_table(path: PathLike) -> GradedTable:
    """The step for each row of a table with a column for each system and for ambulation."""
    grades = [
        Column(name, tuple(form.format(word) for form in _FORMS for word in (*others, name)), required=True)
        for name, others in _NAMES.items()
    ]
    rows = tuple(_graded(row, path) for row in read_rows(path, [*_IDENTIFIERS, *grades]))
    if not rows:
        raise MedgraftError(f"{path} has headings but no rows; add a row for each visit.")
    return GradedTable(rows)


def cell_number(cell: str) -> float | str | None:
    """A cell's number, with a decimal point or comma; None if it says that there is none; else the cell."""
    if cell.casefold() in _NOT_GIVEN:
        return None
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return cell


def _graded(row: Row, path: PathLike) -> GradedRow:
    grades = checked_grades(
        (cell_number(row.text(name)) for name in SUBSCORES), f"{path}, row {row.number}: "
    )
    identifiers = {column.name: row.text(column.name) for column in _IDENTIFIERS if column.name in row.cells}
    if any(cell.casefold() in _SUMMARIES for cell in identifiers.values()):
        raise MedgraftError(f"{path}, row {row.number}: this is a summary, not a visit; remove the row.")
    return GradedRow(row.number, identifiers, grades, calculate(grades) if grades else None)
