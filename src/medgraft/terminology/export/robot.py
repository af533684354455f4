"""A ROBOT template."""

import csv
from itertools import zip_longest
from pathlib import Path

from medgraft.base.table_writer import shield
from medgraft.terminology.export.additions import Additions, NewConcept, owl_name

_FORMAT = "A ROBOT template"
_SYNONYM = "A oboInOwl:hasExactSynonym"
_COLUMNS = [
    ("ID", "ID"),
    ("Label", "LABEL"),
    ("Definition", "A IAO:0000115"),
    ("Synonyms", f"{_SYNONYM} SPLIT=|"),
    ("Parents", "SC % SPLIT=|"),
]


def write_robot(path: Path, additions: Additions) -> None:
    """A moved concept has a row with only its id and its new parents."""
    additions.refuse(_formula)
    rows = [_row(concept) for concept in (*additions.concepts, *additions.synonyms)]
    rows += [[owl_name(move.id, _FORMAT), "", "", "", _names(move.parents)] for move in additions.moves]
    width = max(map(len, rows))
    columns = _COLUMNS + [("Synonym", _SYNONYM)] * (width - len(_COLUMNS))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(
            file, delimiter="," if path.suffix.lower() == ".csv" else "\t", lineterminator="\n"
        )
        writer.writerows(zip(*columns, strict=True))
        for row in rows:
            # ROBOT's table reader takes a backslash as an escape.
            writer.writerow(cell.replace("\\", "\\\\") for cell, _ in zip_longest(row, columns, fillvalue=""))


def _names(ids: tuple[str, ...]) -> str:
    return "|".join(owl_name(id, _FORMAT) for id in ids)


def _is_formula(text: str) -> bool:
    return not text.startswith("'") and shield(text) != text


def _formula(concept: NewConcept) -> str | None:
    """Templates are edited in spreadsheets, and ROBOT would keep the apostrophe that shields a cell there."""
    cell = next(filter(_is_formula, _row(concept)), None)
    return cell and (
        f"a spreadsheet would run {cell[:60]!r} in a ROBOT template as a formula; "
        f"drop the leading {cell[0]}, or export as .obo or .kgcl"
    )


def _row(concept: NewConcept) -> list[str]:
    # A synonym that holds the separator gets a column that is not split.
    unsplit = [synonym for synonym in concept.synonyms if "|" in synonym]
    others = sorted((synonym for synonym in concept.synonyms if "|" not in synonym), key=_is_formula)
    cells = [concept.name, concept.definition or "", "|".join(others)]
    return [owl_name(concept.id, _FORMAT), *cells, _names(concept.parents), *unsplit]
