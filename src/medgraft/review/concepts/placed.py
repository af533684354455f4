"""Reading back the output of `terms place`, with any edits that a curator made to its proposals."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.table_header import Column, heading_key
from medgraft.base.table_reader import Row, read_headings, read_rows
from medgraft.terminology import Terminology
from medgraft.terminology.export.placed import NEW, PlacedRequest, read_placed
from medgraft.terminology.plain_table import cell_items

_NAME = Column("name", ("label",), required=True)
_NESTED = ("parents", "duplicates", "requested_parents", "proposal", "problem")
_FLAT = ("confidence", "possible_duplicates")


def holds_placements(path: Path) -> bool:
    """Whether a sheet is the output of `terms place`, rather than its input."""
    keys = set(map(heading_key, read_headings(path, [_NAME])))
    return {"proposal", "duplicates"} <= keys or {"proposedparents", "duplicateof"} <= keys


def read_placements(path: Path, terminology: Terminology) -> Iterator[dict[str, Any]]:
    """Each row with the fields of `Placement.to_dict` that the page shows."""
    ranked = [name for name in read_headings(path, [_NAME]) if re.match(r"parent_\d+_", name)]
    columns = [_NAME, Column("id"), *map(Column, (*_NESTED, *_FLAT, *ranked))]
    rows = {row.number: row for row in read_rows(path, columns)}
    for request in read_placed(path):
        try:
            yield _placement(request, rows[request.row], terminology)
        except MedgraftError as error:
            raise MedgraftError(f"{request.place}: {error}") from None
        except (ValueError, TypeError, KeyError):
            raise MedgraftError(
                f"{request.place}: the suggestions cannot be read; place them again."
            ) from None


def _placement(request: PlacedRequest, row: Row, terminology: Terminology) -> dict[str, Any]:
    def links(references: tuple[str, ...]) -> list[dict[str, str]]:
        return [
            {"id": each if each.lower().startswith(NEW) else terminology.find(each).id} for each in references
        ]

    if isinstance(row.cells.get("proposal"), dict):
        suggested = {name: list(map(_link, row.cells.get(name) or ())) for name in _NESTED[:3]}
        confidence = float(row.cells["proposal"].get("confidence") or 0)
    else:
        confidence = _number(row.text("confidence"))
        suggested = {
            "parents": list(_ranked(row)),
            "duplicates": _described(row, "possible_duplicates"),
            "requested_parents": _described(row, "requested_parents"),
        }
    proposal = {"parents": links(request.parents), "children": links(request.children)}
    return suggested | {
        "id": request.id or None,
        "name": request.name,
        "definition": request.definition,
        "synonyms": list(request.synonyms),
        "duplicate_of": request.duplicate_of or None,
        "problem": row.text("problem") or None,
        "proposal": proposal | {"confidence": confidence, "semantic_tag": request.semantic_tag or None},
    }


def _link(cells: dict[str, Any]) -> dict[str, Any]:
    checked = {"id": str(cells["id"]), "probability": float(cells["probability"])}
    return cells | checked | {"similar_children": cell_items(cells.get("similar_children"))}


def _number(cell: str) -> float:
    return float(cell.replace(",", ".") or 0)


def _ranked(row: Row) -> Iterator[dict[str, Any]]:
    for rank in range(1, len(row.cells)):
        if id := row.text(f"parent_{rank}_id"):
            yield {
                "id": id,
                "probability": _number(row.text(f"parent_{rank}_probability")),
                "similar_children": cell_items(row.text(f"parent_{rank}_similar_children")),
            }


def _described(row: Row, column: str) -> list[dict[str, Any]]:
    """From items such as `HP:0001250 Seizure (0.83)`, where another request's id holds its name."""
    pattern = rf"(?:{NEW}(?P<twice>.+) (?P=twice)|(?P<id>\S+) (?P<name>.*)) \((?P<probability>[\d.]+)\)"
    found = (re.fullmatch(pattern, item) for item in cell_items(row.text(column)))
    return [
        {
            "id": each["id"] or NEW + each["twice"],
            "name": each["name"] or each["twice"],
            "probability": float(each["probability"]),
        }
        for each in found
        if each
    ]
