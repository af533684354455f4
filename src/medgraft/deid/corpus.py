"""What the first pass learns across notes: each patient's identifiers and visits, and the common footers."""

import datetime
import json
import sqlite3
import zlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.deid.passes import RECENT_PATIENTS, Findings, Job, scope
from medgraft.deid.spans import Label, Span
from medgraft.notes import Note

FOOTER_PATIENTS = 3
"""A closing passage is a footer once this many patients' notes end with it."""

_TABLES = """
    CREATE TABLE notes (position INTEGER PRIMARY KEY, checksum, spans, closings);
    CREATE TABLE identifiers (patient, identifier, PRIMARY KEY (patient, identifier)) WITHOUT ROWID;
    CREATE TABLE visits (patient, day, PRIMARY KEY (patient, day)) WITHOUT ROWID;
    CREATE TABLE closings (fingerprint, patient, PRIMARY KEY (fingerprint, patient)) WITHOUT ROWID;
"""


class Corpus:
    """Kept in a nameless temporary database, so that memory stays flat and nothing outlasts the run."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)
        self._identifiers = lru_cache(RECENT_PATIENTS)(self._read_identifiers)
        self.placeholders: set[str] = set()

    def close(self) -> None:
        self._database.close()

    def add(self, position: int, note: Note, findings: Findings) -> None:
        patient, run = _patient(note), self._database.executemany
        spans = [(span.start, span.end, span.label.value) for span in findings.spans]
        closings = [(c.start, c.end, c.fingerprint) for c in findings.closings]
        run(
            "INSERT INTO notes VALUES (?, ?, ?, ?)",
            [(position, _checksum(note), json.dumps(spans), json.dumps(closings))],
        )
        run("INSERT OR IGNORE INTO identifiers VALUES (?, ?)", [(patient, i) for i in findings.identifiers])
        run("INSERT OR IGNORE INTO visits VALUES (?, ?)", [(patient, _day(position, note))])
        run(
            "INSERT OR IGNORE INTO closings VALUES (?, ?)",
            [(c.fingerprint, patient) for c in findings.closings],
        )
        self.placeholders |= findings.placeholders

    def footers(self) -> set[int]:
        return set(
            self._column("SELECT fingerprint FROM closings GROUP BY 1 HAVING count(*) >= ?", FOOTER_PATIENTS)
        )

    def job(self, position: int, note: Note, footers: set[int]) -> Job:
        patient = _patient(note)
        query = "SELECT spans, closings FROM notes WHERE position = ? AND checksum = ?"
        row = self._database.execute(query, (position, _checksum(note))).fetchone()
        if row is None:  # another text's spans would leave this one's identifiers in place
            raise MedgraftError(
                "The notes changed while they were being read; run again once they are whole."
            )
        spans, closings = map(json.loads, row)
        spans += [(start, end, Label.BOILERPLATE) for start, end, mark in closings if mark in footers]
        query = "SELECT count(*) FROM visits WHERE patient = ? AND day <= ?"
        return Job(
            note,
            [Span(start, end, Label(label)) for start, end, label in spans],
            self._identifiers(patient),
            next(self._column(query, patient, _day(position, note))),
        )

    def _read_identifiers(self, patient: bytes) -> str:
        return "\n".join(
            self._column("SELECT identifier FROM identifiers WHERE patient = ? ORDER BY 1", patient)
        )

    def _column(self, query: str, *values: object) -> Iterator[Any]:
        return (row[0] for row in self._database.execute(query, values))


def _patient(note: Note) -> bytes:
    return scope(note).encode(errors="backslashreplace")


def _day(position: int, note: Note) -> int:
    """Notes without a date come after the others, in the input's order."""
    return note.date.toordinal() if note.date else datetime.date.max.toordinal() + position + 1


def _checksum(note: Note) -> int:
    return zlib.crc32(note.text.encode(errors="replace"))
