"""Reading the output of `terms place`, as a curator may have edited it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.table_header import Column
from medgraft.base.table_reader import Row, read_rows, rows_from_records
from medgraft.terminology.plain_table import cell_items

NEW = "new:"
"""What comes before the name of a request that stands where a concept's id could."""

_COLUMNS = (
    Column("id"),
    Column("name", ("label",), required=True),
    Column("definition"),
    Column("synonyms"),
    Column("duplicate_of"),
    Column("synonym_of"),
    Column("proposal"),
    Column("proposed_parents", ("proposed_parent",)),
    Column("proposed_children"),
    Column("semantic_tag"),
)


class Placed(Protocol):
    """A result of `Placer.place`."""

    def to_dict(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class PlacedRequest:
    row: int
    place: str
    id: str
    name: str
    definition: str | None
    synonyms: tuple[str, ...]
    parents: tuple[str, ...]
    children: tuple[str, ...]
    duplicate_of: str
    semantic_tag: str
    is_synonym: bool = False
    """Whether its words are to be added to `duplicate_of`."""


def read_placed(placed: PathLike | Iterable[Placed] | Placed) -> list[PlacedRequest]:
    if isinstance(placed, str | os.PathLike):
        path, rows = str(placed), list(read_rows(placed, _COLUMNS))
    else:
        results = list(placed) if isinstance(placed, Iterable) else [placed]
        if not all(hasattr(result, "to_dict") and hasattr(result, "proposal") for result in results):
            raise MedgraftError("These are not placements; give the result of `place_all`, or its file.")
        path, records = "The batch", (result.to_dict() for result in results)
        rows = list(rows_from_records(enumerate(records, 1), _COLUMNS, path))
    if not rows:
        raise MedgraftError(f"{path} holds no requests; give the output of `terms place`.")
    if not any("proposal" in row.cells or "proposed_parents" in row.cells for row in rows):
        raise MedgraftError(f"{path} has no proposed_parents column; give the output of `terms place`.")
    return [_request(row, f"{path}, row {row.number}") for row in rows]


def _request(row: Row, place: str) -> PlacedRequest:
    proposal = row.cells.get("proposal") or {}
    if not isinstance(proposal, dict):
        raise MedgraftError(f"{place}: the proposal is not an object; give it `parents` and `children`.")

    def references(field: str) -> tuple[str, ...]:
        cell: Any = row.cells.get(f"proposed_{field}") or proposal.get(field)
        if isinstance(cell, dict):
            cell = [cell]
        if isinstance(cell, list):
            cell = [_reference(item) if isinstance(item, dict) else item for item in cell]
        return tuple(dict.fromkeys(cell_items(cell)))

    name = row.text("name")
    return PlacedRequest(
        row=row.number,
        place=place,
        id=row.text("id"),
        name=name,
        # A spreadsheet cell wraps a long definition over lines, which mean nothing.
        definition=" ".join(row.text("definition").split()) or None,
        synonyms=tuple(text for text in dict.fromkeys(cell_items(row.cells.get("synonyms"))) if text != name),
        parents=references("parents"),
        children=references("children"),
        duplicate_of=(row.text("synonym_of") or row.text("duplicate_of")).replace("\\|", "|"),
        semantic_tag=(row.text("semantic_tag") or str(proposal.get("semantic_tag") or "")).strip("() "),
        is_synonym=bool(row.text("synonym_of")),
    )


def _reference(concept: dict[str, Any]) -> Any:
    return concept.get("id") or (NEW if concept.get("new") else "") + (concept.get("name") or "")
