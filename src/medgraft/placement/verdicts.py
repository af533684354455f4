"""Pairs to verify, and the answers to them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, overload

import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.table_header import Column
from medgraft.base.table_reader import Row, read_rows, rows_from_records
from medgraft.base.table_writer import write_rows
from medgraft.placement.requests import Request
from medgraft.placement.sheets import as_items, check_quotes, limited

# Where a sheet has a column of names and one of ids, the second column of a role takes the ids.
_HEADINGS = {
    "parent": "parent name, parent term, parent label, parent concept, parent, parent 1, suggested parent, "
    "proposed parent, superclass, broader, parent id",
    "child": "child name, child term, child label, child concept, child, subclass, narrower, preferred term, "
    "name, label, term, concept, child id",
    "parent id": "parent id, parent",
    "child id": "child id, child",
    "second parent": "parent 2",
    "id": "id, pair id",
    "definition": "definition, child definition",
    "synonyms": "synonyms, synonym",
}
_COLUMNS = [
    Column(name, tuple(headings.split(", ")), required=name in ("parent", "child"))
    for name, headings in _HEADINGS.items()
]


@dataclass(frozen=True)
class Pair:
    parent: str
    """An id or a name. A name that the terminology lacks is taken for another new concept."""
    child: Request
    parent_id: str = ""
    child_id: str = ""


@dataclass(frozen=True)
class Verdict:
    id: str | None
    parent: str
    child: str
    probability: float | None = None
    """That the child is a kind of the parent, if true and false pairs are equally likely."""
    is_a: bool | None = None
    direct: bool | None = None
    direct_probability: float | None = None
    source: str | None = None
    """`release` where the terminology itself settles it, or else `model`."""
    parent_id: str | None = None
    parent_name: str | None = None
    child_id: str | None = None
    problem: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


def judged(is_a: float, direct: float) -> dict[str, Any]:
    """A verdict's figures. They are rounded first, so that the flags agree with what is shown."""
    is_a, direct = round(float(is_a), 4), round(float(min(is_a, direct)), 4)
    return {"probability": is_a, "is_a": is_a >= 0.5, "direct": direct >= 0.5, "direct_probability": direct}


class Verdicts(Sequence[Verdict]):
    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        self._verdicts = list(verdicts)

    @overload
    def __getitem__(self, index: int) -> Verdict: ...
    @overload
    def __getitem__(self, index: slice) -> "Verdicts": ...
    def __getitem__(self, index: int | slice) -> "Verdict | Verdicts":
        return Verdicts(self._verdicts[index]) if isinstance(index, slice) else self._verdicts[index]

    def __len__(self) -> int:
        return len(self._verdicts)

    def __repr__(self) -> str:
        return f"<Verdicts on {len(self):,} pairs>"

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame([each.to_dict() for each in self], infer_schema_length=None)

    def save(self, path: PathLike) -> None:
        write_rows(path, map(Verdict.to_dict, self), [each.name for each in fields(Verdict)])


def as_pairs(source: Any) -> list[Pair]:
    """Pairs from a sheet's path, a data frame, or mappings and `(parent, child)` tuples."""
    if not isinstance(source, str | os.PathLike):
        return [_coerce(item) for item in limited(as_items(source), "The batch", "pairs")]
    rows = limited(read_rows(source, _COLUMNS), str(source), "pairs")
    if not rows:
        raise MedgraftError(f"{source} has headings but no pairs; add a row for each parent and child.")
    for column in ("parent", "child"):
        check_quotes(rows, column, source)
    return [_from_row(row) for row in rows]


def _coerce(item: Any) -> Pair:
    if isinstance(item, Mapping):
        return _from_row(next(rows_from_records([(1, item)], _COLUMNS, "A pair"), Row(1, {})))
    match item:
        case Pair():
            return item
        case (parent, child):
            return Pair(Request(parent).name, child if isinstance(child, Request) else Request(child))
    raise MedgraftError(f"A {type(item).__name__} is not a pair; give a list of (parent, child).")


def _from_row(row: Row) -> Pair:
    def text(column: str) -> str:
        cell = row.cells.get(column, "")
        # A data frame turns a column of whole numbers with gaps into floats.
        return Request(f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else cell).name

    cell = row.cells.get
    child = Request(text("child"), cell("id"), cell("definition"), cell("synonyms", ()))
    parent = "|".join(filter(None, map(text, ("parent", "second parent"))))
    return Pair(parent, child, text("parent id"), text("child id"))
