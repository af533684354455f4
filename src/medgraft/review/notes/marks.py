"""Marking what de-identification missed or wrongly removed.

A decision lists all of a note's true identifiers, not its mistakes, so it also measures a later run.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.table_header import Column
from medgraft.base.table_reader import read_rows
from medgraft.base.table_writer import write_rows
from medgraft.deid import DeidentifiedNote, Deidentifier, DeidEvaluation, Label, Span, evaluation
from medgraft.notes import Note, Notes, read_notes
from medgraft.review.flow import Flow, Strict
from medgraft.review.inputs import Inputs
from medgraft.review.notes.alignment import replacements
from medgraft.review.notes.pairing import RowsById, WatchedNotes, listed, paired, visit_line
from medgraft.review.queue import Entry, Item, Queue
from medgraft.review.store import Store

_ID = Column("id", required=True)


class Marks(Strict):
    spans: list[Span]


class MarksFlow(Flow[Marks]):
    choice = Marks

    def __init__(self, store: Store, inputs: Inputs) -> None:
        super().__init__(Queue(store, "deid"))
        assert inputs.notes
        self._notes = read_notes(inputs.notes, **inputs.reading)
        self.queue.add(
            _saved(self._notes, inputs.spans, inputs) if inputs.spans else _run(self._notes, inputs)
        )

    def about(self) -> dict[str, Any]:
        return {"source": Path(self._notes.name).name}

    def _screen(self, entry: Entry) -> dict[str, Any]:
        body = entry.body
        stretches = [(start, end) for start, end, _ in body["found"]]
        return body | {"text": entry.text, "replaced": replacements(entry.text, stretches, body["result"])}

    def _decision(self, entry: Entry, choice: Marks) -> dict[str, Any]:
        spans = sorted([span.start, span.end, span.label.value] for span in choice.spans)
        if not _fit(spans, entry.text):
            raise MedgraftError("Marks must lie within the note and not overlap; mark them again.")
        result = _score([(entry, spans)])
        mistakes = {"missed": len(result.missed), "wrong": len(result.wrong_words)}
        return {"status": "corrected" if any(mistakes.values()) else "confirmed", "spans": spans, **mistakes}

    def _reviewed(self) -> Iterator[tuple[Entry, list[Any]]]:
        return ((entry, decision["spans"]) for entry, decision in self.queue.reviewed())

    def evaluate(self) -> DeidEvaluation:
        """The results under review, measured on the marks so far."""
        return _score(self._reviewed())

    def write_marked(self, path: Path) -> None:
        """The reviewed notes with their identifiers, for `notes deid-evaluate`."""
        if not self.queue.decisions():
            raise MedgraftError("No note has been reviewed yet; confirm or mark one first.")
        rows = (
            entry.body
            | {"text": entry.text, "spans": [dict(zip(_SPAN, span, strict=True)) for span in spans]}
            for entry, spans in self._reviewed()
        )
        write_rows(path, rows, ["id", "patient_id", "date", "text", "spans"])


_SPAN = ("start", "end", "label")


def _score(reviewed: Iterable[tuple[Entry, list[Any]]]) -> DeidEvaluation:
    return evaluation.score(
        (
            entry.text,
            [evaluation.Mark(*span) for span in spans],
            [Span(*span) for span in entry.body["found"]],
        )
        for entry, spans in reviewed
    )


def _fit(spans: list[Any], text: str) -> bool:
    inside = all(0 <= start < end <= len(text) for start, end, _ in spans)
    return inside and all(before[1] <= after[0] for before, after in pairwise(spans))


def _run(notes: Notes, inputs: Inputs) -> Iterator[Item]:
    results = Deidentifier(inputs.roster, key=inputs.key, date_order=inputs.reading.get("date_order"))
    for note, result in zip(notes.entries(), results.stream(notes), strict=True):
        if isinstance(note, Note) and isinstance(result, DeidentifiedNote):
            yield _item(note, [[span.start, span.end, span.label] for span in result.spans], result.text)


def _saved(notes: Notes, path: Path, inputs: Inputs) -> Iterator[Item]:
    columns = [_ID, Column("spans", required=True), Column("pseudonym"), Column("rejected")]
    results = inputs.deidentified and RowsById(
        read_rows(inputs.deidentified, [_ID, Column("text", required=True)])
    )
    for note, row in paired(WatchedNotes(notes), read_rows(path, columns), path):
        if row.text("rejected"):
            continue
        try:
            spans = [
                [int(each["start"]), int(each["end"]), Label(each["label"])]
                for each in listed(row.cells, "spans")
            ]
        except (ValueError, TypeError, KeyError):
            spans = [[0, 0, None]]
        if not _fit(spans, note.text):
            raise MedgraftError(
                f"{path}, row {row.number}: the spans do not fit that note in {notes.name}; "
                "give the notes that were de-identified."
            )
        if not results:
            yield _item(note, spans, _tagged(note.text, spans))
        elif result := results.take(row.text("pseudonym")):
            yield _item(note, spans, str(result.cells["text"] or ""))
        else:
            raise MedgraftError(
                f"{inputs.deidentified} lacks the note in row {row.number} of {path}; "
                "give the output and the spans of one run."
            )


def _tagged(text: str, spans: list[Any]) -> str:
    pieces, position = [], 0
    for start, end, label in spans:
        pieces += [text[position:start], f"[{label}]"]
        position = end
    return "".join([*pieces, text[position:]])


def _item(note: Note, found: list[Any], result: str) -> Item:
    body = {"id": note.id, "patient_id": note.patient_id, "date": note.date and note.date.isoformat()}
    summary = {"title": note.id, "line": visit_line(body), "found": len(found)}
    tags = tuple(sorted({label for _, _, label in found})) or ("none",)
    return Item(
        note.id, note.text, summary, body | {"found": found, "result": result}, 0, tags, note.patient_id or ""
    )
