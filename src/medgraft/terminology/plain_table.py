"""A terminology as a plain table of id, name and parent."""

import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from medgraft.base.errors import MedgraftError, count
from medgraft.base.table_header import Column
from medgraft.base.table_reader import Row, read_rows
from medgraft.terminology.contents import CONCEPT_SCHEMA, Contents, links

COLUMNS = (
    Column(
        "id", ("code", "concept id", "term id", "class id", "identifier", "curie", "sctid"), required=True
    ),
    Column("name", ("label", "preferred term", "preferred label", "term", "display", "title"), required=True),
    Column(
        "parent",
        ("parent id", "parents", "parent ids", "parent code", "is a", "subclass of", "broader"),
        required=True,
    ),
    Column("synonyms", ("synonym",)),
    Column("definition", ("definitions", "def")),
    Column("active"),
    Column("obsolete", ("is obsolete", "retired", "deprecated")),
)
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
_TRUTH = dict.fromkeys(["true", "yes", "y", "1", "1.0"], True) | dict.fromkeys(
    ["false", "no", "n", "0", "0.0"], False
)
# What exports and people put in the parent cell of a root.
_NO_PARENT = (
    "",
    "-",
    "0",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "none",
    "null",
    "\\n",
    "http://www.w3.org/2002/07/owl#thing",
)


@dataclass
class _Entry:
    id: str
    name: str = ""
    active: bool = True
    definition: str = ""
    synonyms: list[str] = field(default_factory=list)


def cell_items(cell: Any) -> list[str]:
    """The items of a list, or of text that separates them with `|` and writes that sign itself as `\\|`."""
    if not isinstance(cell, list | tuple):
        cell = [
            item.replace("\\|", "|") for item in re.split(r"(?<!\\)\|", "" if cell is None else str(cell))
        ]
    return [text for item in cell if item is not None and (text := str(item).strip())]


def read_plain_table(path: Path) -> Contents:
    """A concept with several parents has them in one cell, or has several rows."""
    entries: dict[str, _Entry] = {}
    parents: list[tuple[str, str]] = []
    anonymous = []
    for row in read_rows(path, COLUMNS):
        id, name = row.text("id"), " ".join(row.text("name").split())
        if not id:
            anonymous.append(row.number)
            continue
        own_parents = cell_items(row.cells.get("parent"))
        for rounded in filter(_ROUNDED.fullmatch, [id, *own_parents]):
            raise MedgraftError(
                f"{path}, row {row.number}: a spreadsheet has rounded the id {rounded}; store ids as text."
            )
        entry = entries.setdefault(id, _Entry(id))
        if entry.name and name and name != entry.name:
            raise MedgraftError(
                f"{path}, row {row.number}: {id} is named both '{entry.name}' and '{name}'; "
                "give each concept one name and its own id."
            )
        entry.name = entry.name or name
        entry.definition = entry.definition or row.text("definition")
        entry.synonyms = list(dict.fromkeys(entry.synonyms + cell_items(row.cells.get("synonyms"))))
        entry.active &= _truth(row, "active", path) is not False and not _truth(row, "obsolete", path)
        parents += [(id, parent) for parent in own_parents]

    by_name: dict[str, list[str]] = {}
    for entry in entries.values():
        by_name.setdefault(entry.name.casefold(), []).append(entry.id)

    def resolve(parent: str) -> list[str]:
        if parent in entries:
            return [parent]
        # A column of numbers may be saved as decimals, or with its thousands set apart.
        if (whole := re.sub(r"\.0+$|(?<=\d)[,.\s](?=\d{3}(?!\d))", "", parent)) in entries:
            return [whole]
        if len(named := by_name.get(" ".join(parent.casefold().split()), [])) == 1:
            return named
        if parent.lower() in _NO_PARENT:
            return []
        several = re.split(r"[\s;,]+", parent.strip(";,"))
        return several if any(part in entries for part in several) else [parent]

    schema = {name: CONCEPT_SCHEMA[name] for name in asdict(_Entry(""))}
    concepts = pl.DataFrame([vars(entry) for entry in entries.values()], schema)
    edges = links([(child, id) for child, parent in parents for id in resolve(parent)])
    problems = (
        [f"Skipped {count(len(anonymous), 'row')} with no id, the first at row {anonymous[0]}."]
        if anonymous
        else []
    )
    if all(
        re.fullmatch(r"[1-9]\d*\.0", id) for id in entries
    ):  # numbers, unlike codes such as 250.0 and 250.1
        concepts = concepts.with_columns(pl.col("id").str.strip_suffix(".0"))
        edges = edges.select(pl.all().str.strip_suffix(".0"))
    return Contents("table", None, concepts, edges, problems)


def _truth(row: Row, column: str, path: Path) -> bool | None:
    text = row.text(column).lower()
    if text and text not in _TRUTH:
        raise MedgraftError(
            f"{path}, row {row.number}: '{text[:30]}' under {column} is unclear; write true or false."
        )
    return _TRUTH.get(text)
