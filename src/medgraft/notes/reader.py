"""`read_notes`: one opener for every kind of export."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike, existing, extension, open_text
from medgraft.base.table_header import locate
from medgraft.base.table_reader import read_rows, rows_from_records
from medgraft.notes import documents, fhir, folders
from medgraft.notes.dates import DateOrder
from medgraft.notes.layout import Layout
from medgraft.notes.note import Note, Rejection
from medgraft.notes.tables import table_notes

if TYPE_CHECKING:
    import polars as pl

MAX_NOTE_CHARACTERS = 20_000_000


class Notes:
    """The notes of an export. Each loop over it reads the export again, a note at a time."""

    def __init__(self, source: Path | Sequence[Mapping[str, Any]], layout: Layout) -> None:
        self._source, self._layout = source, layout
        self.path = source if isinstance(source, Path) else None
        self.name = str(self.path or "The table of notes")
        self.fields = (
            *layout.fields,
            *(name for name in layout.optional_fields if name not in layout.fields),
        )
        self.rejected: list[Rejection] = []
        """What the latest loop left out, and why."""

    def __iter__(self) -> Iterator[Note]:
        return (entry for entry in self.entries() if isinstance(entry, Note))

    def entries(self) -> Iterator[Note | Rejection]:
        """Every note of the export in order, with a `Rejection` in the place of each unusable one."""
        self.rejected = rejected = []
        position = 0
        for position, entry in enumerate(self._read(), 1):
            if isinstance(entry, Note) and len(entry.text) > MAX_NOTE_CHARACTERS:
                reason = f"it is over the limit of {MAX_NOTE_CHARACTERS:,} characters; split it"
                entry = Rejection(entry.id, f"note {position}", reason)
            if isinstance(entry, Rejection):
                rejected.append(entry)
            yield entry
        if not position:
            raise MedgraftError(f"{self.name} holds no notes; check the export.")

    def with_fields(self, names: Iterable[str]) -> "Notes":
        """The same notes, with these columns in `Note.fields` too wherever the export has them."""
        optional = _names([*self._layout.optional_fields, *names])
        return Notes(self._source, replace(self._layout, optional_fields=optional))

    def to_frame(self) -> "pl.DataFrame":
        import polars as pl

        rows = [
            {**n.fields, "id": n.id, "patient_id": n.patient_id, "date": n.date, "text": n.text} for n in self
        ]
        types = {"id": pl.String, "patient_id": pl.String, "date": pl.Date, "text": pl.String}
        return pl.DataFrame(
            rows, schema=types | {name: pl.String for row in rows for name in row if name not in types}
        )

    def _read(self) -> Iterable[Note | Rejection]:
        source, layout = self._source, self._layout
        if not isinstance(source, Path):
            return table_notes(
                lambda columns: rows_from_records(enumerate(source, 1), columns, self.name), layout, self.name
            )
        if source.is_dir():
            entries: Iterable[Note | Rejection] = folders.folder_notes(source)
        elif fhir.resource_type(source):
            entries = fhir.fhir_notes(source)
        elif extension(source) in documents.EXTENSIONS and not self._is_text_table(source):
            entries = [folders.file_note(source, source.name, "file 1")]
        else:
            return table_notes(partial(read_rows, source), layout, self.name)
        if layout.fields:
            raise MedgraftError(
                f"{source} is not a table, so it has no '{layout.fields[0]}' column; use a table."
            )
        return entries

    def _is_text_table(self, path: Path) -> bool:
        """Excel and database clients save tables as .txt; such a file starts with known headings."""
        if extension(path) != ".txt":
            return False
        with open_text(path) as file:
            top = [file.readline(4096) for _ in range(10)]
        headers = (line.split(separator) for line in top for separator in "\t,;|")
        found = (locate(header, self._layout.note_columns()) for header in headers)
        return any("text" in columns and len(columns) > 1 for columns in found)


def read_notes(
    source: "PathLike | pl.DataFrame | Iterable[Mapping[str, Any]]",
    *,
    fields: Iterable[str] = (),
    optional_fields: Iterable[str] = (),
    id_column: str | None = None,
    text_column: str | None = None,
    patient_column: str | None = None,
    date_column: str | None = None,
    date_order: DateOrder | None = None,
    line_separator: str | None = None,
) -> Notes:
    """Open a table, a Clarity, OMOP or FHIR export, a document, a folder, a data frame or dictionaries.

    `fields` names further columns to put in `Note.fields`; `optional_fields` those that may be absent.
    `date_order` settles dates such as 01/02/2024, and `line_separator` is what joins Clarity's rows.
    """
    layout = Layout(
        _names(fields),
        _names(optional_fields),
        *(id_column, text_column, patient_column, date_column),
        date_order,
        line_separator,
    )
    if isinstance(source, str | os.PathLike):
        return Notes(existing(source), layout)
    table: Any = source
    if hasattr(table, "to_dicts"):
        return Notes(table.to_dicts(), layout)
    return Notes(table.to_dict("records") if hasattr(table, "to_dict") else list(table), layout)


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))
