"""De-identified notes, and writing them out."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.table_writer import write_rows
from medgraft.deid.key import Key
from medgraft.deid.spans import Span
from medgraft.notes import Rejection, Tally

if TYPE_CHECKING:
    import polars as pl

COLUMNS = ("id", "patient_id", "date", "visit", "text")


@dataclass(frozen=True, slots=True)
class DeidentifiedNote:
    id: str
    patient_id: str | None
    date: str | None
    """The year, or the shifted date."""
    visit: int
    """1 for the patient's first day with a note, 2 for the next, and so on."""
    text: str = field(repr=False)
    fields: Mapping[str, str] = field(repr=False)
    source_id: str = field(repr=False)
    """The input's id. Like `spans`, it is for audit and is no part of `record`."""
    spans: Sequence[Span] = field(repr=False)

    def record(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in COLUMNS} | dict(self.fields)


@dataclass(frozen=True)
class DeidentifiedNotes(Sequence[DeidentifiedNote]):
    notes: Sequence[DeidentifiedNote] = field(repr=False)
    rejected: Sequence[Rejection] = ()

    def __len__(self) -> int:
        return len(self.notes)

    @overload
    def __getitem__(self, index: int) -> DeidentifiedNote: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[DeidentifiedNote]: ...
    def __getitem__(self, index: int | slice) -> DeidentifiedNote | Sequence[DeidentifiedNote]:
        return self.notes[index]

    def to_frame(self) -> "pl.DataFrame":
        """The safe columns only."""
        import polars as pl

        names = dict.fromkeys([*COLUMNS, *(name for note in self.notes for name in note.fields)], pl.String)
        return pl.DataFrame([note.record() for note in self.notes], schema={**names, "visit": pl.Int64})


def write(
    entries: Iterable[DeidentifiedNote | Rejection],
    key: Key,
    output: PathLike,
    kept: Sequence[str],
    spans: PathLike | None,
) -> Tally:
    """Stream the notes to `output`. Only the audit file `spans` holds the input's ids."""
    rejected: list[Rejection] = []
    written = 0

    def records() -> Iterator[dict[str, Any]]:
        nonlocal written
        row: dict[str, Any]
        for entry in entries:
            if isinstance(entry, Rejection):
                # The reasons lie beside the output, and an id may be a file's name.
                rejected.append(replace(entry, id=key.pseudonym("note", entry.id)))
                row = {"id": entry.id, "spans": [], "pseudonym": rejected[-1].id, "rejected": entry.reason}
            else:
                written += 1
                found = [{"start": s.start, "end": s.end, "label": s.label} for s in entry.spans]
                row = {"id": entry.source_id, "spans": found, "pseudonym": entry.id}
                yield entry.record()
            if spans:
                audit.write(json.dumps(row) + "\n")

    with tempfile.TemporaryFile("w+") as audit:
        write_rows(output, records(), [*COLUMNS, *kept])
        if spans:
            audit.seek(0)
            write_rows(spans, map(json.loads, audit), ["id", "spans", "pseudonym", "rejected"])
            Path(spans).expanduser().chmod(0o600)  # it links the pseudonyms to the input's ids
    return Tally(written, rejected)


def check_kept(names: Iterable[str]) -> None:
    for name in names:
        if name in COLUMNS:
            raise MedgraftError(
                f"The output has its own '{name}' column; rename the input's, or do not keep it."
            )
