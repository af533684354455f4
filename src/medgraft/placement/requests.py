"""Requests for new concepts, from a sheet or from Python."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.table_header import Column
from medgraft.base.table_reader import Row, read_rows, rows_from_records

log = logging.getLogger(__name__)

MAX_REQUESTS = 100_000
MAX_NAME_CHARACTERS = 2_000
MAX_SYNONYMS = 200
MAX_TOP = 500

_HEADINGS = {
    "id": "request id, request number, request no, local id, temporary id, identifier, term id, concept id, "
    "code",
    "name": "label, preferred term, preferred label, preferred name, term name, term label, concept name, "
    "requested term, proposed term, proposed name, proposed label, new term, new term label, new term name, "
    "new concept, term, concept, fsn, fully specified name",
    "definition": "def, text definition, textual definition, proposed definition, description",
    "synonyms": "synonym, exact synonyms, exact synonym, alternative names, other names, aliases",
    "parent": "suggested parent, proposed parent, parent id, parent term, parent name, parent label, "
    "parents, suggested parents, is a, superclass",
}
_COLUMNS = [
    Column(name, tuple(others.split(", ")), required=name == "name") for name, others in _HEADINGS.items()
]

# What stands in the row under the headings of a ROBOT template or a bulk request form.
_NO_NAME = re.compile(
    r"^LABEL$|^A rdfs:label|(?i:^\W*(e\.g\.|please\b|(required|mandatory)\s*([^\w\s]|$))"
    r"|\((required|mandatory)\)"
    r"|\b(name|label|term|definition|id|identifier|parent|synonyms?) (of|for) (the|this|your) "
    r"(\w+ ){0,2}(term|concept|request|class)\b)"
)
_INSTRUCTION = re.compile(
    rf"{_NO_NAME.pattern}|^ID$|^(A|AL|AI|AT) \S+:\S|^(SC|C|EC) .*%"
    r"|(?i:^\W*(enter|optional|your|give|provide|free text)\b|\(optional\)|\bif (any|known)\b"
    r"|\bseparated?\b.*(\||pipe|semicolon|comma)|(\||pipe|semicolon|comma).{0,3}separated)"
)


@dataclass(frozen=True)
class Request:
    """A concept that someone wants added. Only the name is needed."""

    name: str
    id: str | None = None
    definition: str | None = None
    synonyms: Sequence[str] = ()
    parent: str | None = None
    """The requester's own suggestion, by id or name; several are separated by `|`."""

    def __post_init__(self) -> None:
        synonyms = _split(self.synonyms) if isinstance(self.synonyms, str) else self.synonyms
        object.__setattr__(self, "synonyms", tuple(filter(None, map(_tidy, synonyms))))
        object.__setattr__(self, "name", _tidy(self.name))

    @property
    def problem(self) -> str | None:
        """Why it cannot be placed."""
        if not any(map(str.isalnum, self.name)):
            return "It has no name."
        if max(map(len, (self.name, *self.synonyms))) > MAX_NAME_CHARACTERS:
            return f"Its name or a synonym is longer than {MAX_NAME_CHARACTERS:,} characters."
        if len(self.synonyms) > MAX_SYNONYMS:
            return f"It has more than {MAX_SYNONYMS} synonyms."
        return None


def read_requests(path: PathLike, *, name_column: str | None = None) -> list[Request]:
    """One request per row of a sheet, including rows that lack a name."""
    columns = [
        Column("name", heading=name_column) if name_column and c.name == "name" else c for c in _COLUMNS
    ]
    rows = _limited(read_rows(path, columns), str(path))
    if rows and _explains(rows[0]):
        log.info("%s: took row %d for an explanation of the headings, not a request.", path, rows[0].number)
        del rows[0]
    if not rows:
        raise MedgraftError(f"{path} has headings but no requests; add a row for each new concept.")
    return [_from_row(row) for row in rows]


def as_requests(source: Any) -> list[Request]:
    """Requests from a sheet's path, a data frame, or names, mappings and `Request`s."""
    if isinstance(source, str | os.PathLike):
        return read_requests(source)
    if hasattr(source, "to_dicts"):
        source = source.to_dicts()
    elif hasattr(source, "to_dict") and hasattr(source, "columns"):
        source = source.astype(object).where(source.notna(), None).to_dict("records")
    return [_coerce(item) for item in _limited(source, "The batch")]


def check_top(top: int) -> int:
    if not 1 <= top <= MAX_TOP:
        raise MedgraftError(f"The number of suggestions must be from 1 to {MAX_TOP}.")
    return top


def _coerce(item: Any) -> Request:
    if isinstance(item, Mapping):
        row = next(rows_from_records([(1, item)], _COLUMNS, "A request"), Row(1, {}))
        return _from_row(row)
    return item if isinstance(item, Request) else Request(item)


def _limited(items: Iterable[Any], source: str) -> list[Any]:
    kept = list(islice(items, MAX_REQUESTS + 1))
    if len(kept) > MAX_REQUESTS:
        raise MedgraftError(f"{source} has more than {MAX_REQUESTS:,} requests; split it.")
    return kept


def _from_row(row: Row) -> Request:
    synonyms, parents = row.cells.get("synonyms"), row.cells.get("parent")
    return Request(
        name=row.text("name"),
        id=row.text("id") or None,
        definition=row.text("definition") or None,
        synonyms=synonyms if isinstance(synonyms, list | tuple) else row.text("synonyms"),
        parent=("|".join(map(str, parents)) if isinstance(parents, list) else row.text("parent")) or None,
    )


def _explains(row: Row) -> bool:
    """Only on strong signs, since a wrong guess would lose a request."""
    cells = {column: row.text(column)[:300] for column in row.cells}
    telling = {column for column, cell in cells.items() if _INSTRUCTION.search(cell)}
    numbered = any(map(str.isdigit, cells.get("id", "")))
    return len(telling) >= 2 or (not numbered and bool(_NO_NAME.search(cells.get("name", ""))))


def _split(cell: str) -> Iterator[str]:
    """At line ends and `|`, or lacking any `|` at a semicolon and space: "t(9;22)" is one name."""
    separator = r"(?<!\\)\||\n" if "|" in cell else r";\s|\n"
    return (part.replace("\\|", "|") for part in re.split(separator, cell))


def _tidy(text: object) -> str:
    return "" if text is None else " ".join(str(text).encode(errors="replace").decode().split())
