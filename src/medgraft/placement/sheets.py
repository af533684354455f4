"""Reading a batch of requests from a curator's sheet, a data frame or a list."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from medgraft.base.errors import MedgraftError, count
from medgraft.base.inputs import PathLike
from medgraft.base.table_header import Column
from medgraft.base.table_reader import Row, read_rows, rows_from_records
from medgraft.placement.requests import MAX_REQUESTS, Request, items

log = logging.getLogger(__name__)

# Best first. A plain "name" comes after the headings that cannot mean the requester's own.
_HEADINGS = {
    "id": "id, request id, request number, request no, local id, temporary id, identifier, term id, "
    "concept id, code",
    "name": "preferred term, preferred term label, preferred label, preferred name, term name, term label, "
    "concept name, requested term, proposed term, proposed name, proposed label, new term, new term label, "
    "new term name, new concept, name, label, term, concept, fsn, fully specified name",
    "definition": "definition, def, text definition, textual definition, proposed definition, description",
    "synonyms": "synonyms, synonym, exact synonyms, exact synonym, alternative names, other names, aliases",
    "parent": "parent, parents, suggested parent, suggested parents, proposed parent, parent id, "
    "parent term, parent name, parent label, is a, superclass",
    "rival name": "label, term",
}
_COLUMNS = [
    Column(name, tuple(headings.split(", ")), required=name == "name", many=name in ("synonyms", "parent"))
    for name, headings in _HEADINGS.items()
]

# What stands in the row under the headings of a ROBOT template or a bulk request form.
_NO_NAME = re.compile(
    r"^LABEL$|^A rdfs:label|(?i:^\W*(e\.g\.|please\b|(required|mandatory)\s*([^\w\s]|$))"
    r"|\((required|mandatory)\)|^(enter|give|provide|type) (the|a|your) (\w+ ){0,2}(name|label|term)\b"
    r"|\b(name|label|term|definition|id|identifier|parent|synonyms?) (of|for) (the|this|your) "
    r"(\w+ ){0,2}(term|concept|request|class)\b)"
)
_INSTRUCTION = re.compile(
    rf"{_NO_NAME.pattern}|^ID$|^(A|AL|AI|AT) \S+:\S|^(SC|C|EC) .*%"
    r"|(?i:^\W*(enter|optional|your|free text)\b|\(optional\)|\bif (any|known)\b"
    r"|\bseparated?\b.*(\||pipe|semicolon|comma)|(\||pipe|semicolon|comma).{0,3}separated)"
)


def read_requests(path: PathLike, *, name_column: str | None = None) -> list[Request]:
    """One request per row of a sheet, including rows that lack a name."""
    columns = [
        Column("name", heading=name_column) if name_column and c.name == "name" else c for c in _COLUMNS
    ]
    rows: list[Row] = limited(read_rows(path, columns), str(path))
    if rows and _explains(rows[0]):
        log.warning(
            "%s: took row %d for an explanation of the headings, not a request.", path, rows.pop(0).number
        )
    if not rows:
        raise MedgraftError(f"{path} has headings but no requests; add a row for each new concept.")
    check_quotes(rows, "name", path)
    if not name_column and "rival name" in rows[0].cells:
        log.warning(
            "%s has more than one column that could hold the names; --name-column chooses another.", path
        )
    if rounded := [row.number for row in rows if _rounded(row.text("id"))]:
        log.warning(
            "%s: a spreadsheet seems to have rounded %s, first in row %d; type long ids as text.",
            *(path, count(len(rounded), "id"), rounded[0]),
        )
    return [_from_row(row) for row in rows]


def check_quotes(rows: list[Row], column: str, path: PathLike) -> None:
    """Two stray quotes make one cell of all the rows between them."""
    for row in rows:
        if re.search(r"\n.*[\n\t]|\n[^,;\n]+[,;]\S|\n\w+[,;]", row.text(column)):
            raise MedgraftError(
                f"{path}, row {row.number}: the {column} runs over several lines; "
                f"give one {column} a row, and look for a stray quote."
            )


def as_requests(source: Any) -> list[Request]:
    """Requests from a sheet's path, a data frame, or names, mappings and `Request`s."""
    if isinstance(source, str | os.PathLike):
        return read_requests(source)
    return [_coerce(item) for item in limited(as_items(source), "The batch")]


def as_items(source: Any) -> Any:
    """A data frame's rows, or a lone item, as something to loop over."""
    if isinstance(source, Mapping | Request):
        return [source]
    if hasattr(source, "to_dicts"):
        return source.to_dicts()
    if hasattr(source, "to_dict") and hasattr(source, "columns"):
        return source.astype(object).where(source.notna(), None).to_dict("records")
    return source


def _coerce(item: Any) -> Request:
    if isinstance(item, Mapping):
        return _from_row(next(rows_from_records([(1, item)], _COLUMNS, "A request"), Row(1, {})))
    if not isinstance(item, Request | str | float | None):
        raise MedgraftError(f"A {type(item).__name__} is not a request; give names, mappings or Requests.")
    return item if isinstance(item, Request) else Request(item)  # type: ignore[arg-type]


def limited(requests: Iterable[Any], source: str, noun: str = "requests") -> list[Any]:
    kept = list(islice(requests, MAX_REQUESTS + 1))
    if len(kept) > MAX_REQUESTS:
        raise MedgraftError(f"{source} has more than {MAX_REQUESTS:,} {noun}; split it.")
    return kept


def _from_row(row: Row) -> Request:
    synonyms, parents = (
        [item for cell in row.every(column) for item in items(cell)] for column in ("synonyms", "parent")
    )
    return Request(
        row.cells.get("name", ""), row.cells.get("id"), row.cells.get("definition"), synonyms, parents
    )


def _explains(row: Row) -> bool:
    """Only on strong signs, since a wrong guess would lose a request."""
    others = [row.text(column)[:300] for column in row.cells if column != "name"]
    telling = sum(bool(_INSTRUCTION.search(cell)) for cell in others)
    numbered = any(map(str.isdigit, row.text("id")))
    return telling + bool(_NO_NAME.search(row.text("name")[:300])) * (1 if numbered else 2) >= 2


def _rounded(id: str) -> bool:
    """Whether an id is in scientific notation, or too long for a spreadsheet yet just what one can hold."""
    long_number = re.fullmatch(r"[0-9]{17,30}", id) and int(float(id)) == int(id)
    return bool(long_number or re.fullmatch(r"\d([.,]\d+)?E\+\d\d", id))
