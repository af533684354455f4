"""Notes from a table with a row per note, such as OMOP's NOTE, or from Clarity's rows."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from medgraft.base.table_header import Column
from medgraft.base.table_reader import Row
from medgraft.notes import clarity
from medgraft.notes.dates import DateColumn
from medgraft.notes.documents import document_text
from medgraft.notes.layout import Layout
from medgraft.notes.note import Note, Rejection, UnreadableNoteError

RowSource = Callable[[Sequence[Column]], Iterable[Row]]

_MARKUP = re.compile(r"\s*(?:\{\\rtf|<!doctype html|<html)", re.IGNORECASE)
_NULL = re.compile(r"NULL|\\N|nan|NaN|N/?A|None")


def identifier(row: Row, column: str) -> str:
    """An id as text. A data frame turns a column of whole numbers with gaps into floats."""
    cell, text = row.cells.get(column), row.text(column)
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if _NULL.fullmatch(text) and column != "id" else text


def table_notes(read: RowSource, layout: Layout, source: str) -> Iterator[Note | Rejection]:
    columns = [*layout.note_columns(), *layout.field_columns(), *clarity.COLUMNS]
    dates = DateColumn(source, lambda: (row.text("date") for row in read(columns)), layout.date_order)
    stream = iter(read(columns))
    first = next(stream, None)
    if first is None:
        return
    rows: Iterable[Row | Rejection] = chain([first], stream)
    if clarity.is_clarity(first):
        rows = clarity.joined_rows(lambda: read(columns), layout.line_separator)
    names = (*layout.fields, *layout.optional_fields)
    for position, row in enumerate(rows, 1):
        yield row if isinstance(row, Rejection) else _note(row, position, dates, names)


def _note(row: Row, position: int, dates: DateColumn, names: Sequence[str]) -> Note | Rejection:
    note_id, place = identifier(row, "id") or str(position), f"row {row.number}"
    text = row.cells.get("text")
    if isinstance(text, list | dict | bytes):
        return Rejection(note_id, place, "the text cell holds a list, an object or bytes; export it as text")
    try:
        date = dates.parse(row.text("date"), place)
    except ValueError as error:
        return Rejection(note_id, place, str(error))
    fields = {name: _field(row, f"'{name}'") for name in names if f"'{name}'" in row.cells}
    # A data frame marks a missing cell as NaN, which differs from itself.
    text = "" if text is None or text != text else str(text)
    if _MARKUP.match(text):  # its escapes, such as Zo\'eb, would hide names
        try:
            text = document_text(text.encode(errors="replace"), html=True, charset="utf-8")
        except UnreadableNoteError as error:
            return Rejection(note_id, place, str(error))
    return Note(note_id, text, identifier(row, "patient_id") or None, date, fields)


def _field(row: Row, column: str) -> str:
    cell = row.cells[column]
    return json.dumps(cell, default=str) if isinstance(cell, list | dict) else row.text(column)
