"""Reading back the table that `notes score` wrote."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast, get_args

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike, existing, extension
from medgraft.base.table_header import Column
from medgraft.base.table_reader import Row, read_rows
from medgraft.notes import DateColumn, DateOrder
from medgraft.severity.calculator import checked_score
from medgraft.severity.grade_table import cell_number
from medgraft.severity.results import TARGETS, Passage, PastScore, Score, ScoredNote, Source, unscored

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
_COLUMNS = [Column(name) for name in unscored("", TARGETS, "").record()]


def holds_scores(path: PathLike) -> bool:
    """Whether a file is the output of `notes score`, rather than notes."""
    file = existing(path)
    if not file.is_file() or extension(file) not in _TABLES:
        return False
    first = next(read_rows(file, [*_COLUMNS, Column("text")]), None)
    if first is None or "text" in first.cells:
        return False
    scored = any(f"{target}_source" in first.cells for target in TARGETS)
    if not scored and {"id", "patient_id", "date", "flags"} <= set(first.cells):
        raise MedgraftError(f"{path} has no EDSS or subscore, which are what a registry export holds.")
    return scored


def read_scores(path: PathLike, *, date_order: DateOrder | None = None) -> Iterator[ScoredNote]:
    """The scored notes of such a file, with any corrections that were made in it."""
    dates = DateColumn(str(path), lambda: (row.text("date") for row in read_rows(path, _COLUMNS)), date_order)
    for row in read_rows(path, _COLUMNS):
        try:
            yield ScoredNote(
                row.text("id"),
                row.text("patient_id") or None,
                dates.parse(row.text("date"), f"row {row.number}"),
                {target: _score(row, target, Path(path)) for target in TARGETS},
                tuple(
                    PastScore(**past | {"evidence": Passage(**past["evidence"])})
                    for past in _list(row, "edss_past")
                ),
                tuple(map(str, _list(row, "flags"))),
            )
        except (ValueError, TypeError, KeyError):
            raise MedgraftError(
                f"{path}, row {row.number}: the date, evidence or flags cannot be read; score again."
            ) from None


def _list(row: Row, column: str) -> list[Any]:
    cell = row.cells.get(column) or []
    return list(json.loads(cell) if isinstance(cell, str) else cell)


def _score(row: Row, target: str, path: Path) -> Score:
    number, place = cell_number(row.text(target)), f"{path}, row {row.number}: "
    if number is None:
        return Score()
    source = row.text(f"{target}_source").casefold()
    if source not in get_args(Source):
        raise MedgraftError(f"{place}{target} has no known source; put stated or derived in {target}_source.")
    evidence = tuple(Passage(**passage) for passage in _list(row, f"{target}_evidence"))
    lower_bound = row.text(f"{target}_lower_bound").casefold() in ("true", "1")
    return Score(checked_score(target, number, place), cast(Source, source), evidence, lower_bound)
