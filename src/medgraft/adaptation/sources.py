"""What can be pre-trained on, as documents."""

import hashlib
import json
import logging
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError, count
from medgraft.base.inputs import PathLike, existing, reading
from medgraft.base.table_header import locate
from medgraft.base.table_reader import read_headings
from medgraft.notes import Note, Notes, Rejection, read_notes
from medgraft.terminology import Terminology, read_terminology
from medgraft.terminology.plain_table import COLUMNS
from medgraft.training.corpus import Document
from medgraft.training.documents import concept_documents
from medgraft.training.vocabulary import FEWEST_GROUPS

log = logging.getLogger(__name__)


class Concepts:
    paired, batch_size, max_tokens, identifying = True, 64, 128, False

    def __init__(self, terminology: Terminology) -> None:
        self._terminology = terminology
        self.content = terminology.digest()

    def documents(self) -> Iterator[Document]:
        return concept_documents(self._terminology)

    def vocabulary_documents(self, _: Iterable[Document]) -> Iterator[Document]:
        """Each name once, as a parent's recurs in the documents of all its children."""
        names = self._terminology.table.select("id", "name").rows()
        return (Document([name[:1].lower() + name[1:]], id) for id, name in names)


class Texts:
    paired, batch_size, max_tokens = False, 8, 512

    def __init__(self, notes: Iterable[Note], *, deidentify: bool, roster: PathLike | None) -> None:
        if roster and not deidentify:
            raise MedgraftError("A roster is for de-identification, which is turned off; leave out either.")
        self._notes = notes if isinstance(notes, Notes) else list(notes)
        self._roster, self.identifying = roster, not deidentify
        self._patients: set[str] = set()
        digest, has_text = hashlib.sha256(bytes([deidentify])), False
        if roster:
            with reading(existing(roster)):
                digest.update(existing(roster).read_bytes())
        for note in self._notes:
            if not isinstance(note, Note):
                raise MedgraftError(f"A {type(note).__name__} is not a note; open notes with read_notes.")
            digest.update(json.dumps([note.patient_id, str(note.date), note.text]).encode())
            has_text = has_text or bool(note.text.strip())
            if note.patient_id and len(self._patients) < FEWEST_GROUPS:
                self._patients.add(note.patient_id)
        self.content = digest.hexdigest()
        if isinstance(notes, Notes):
            _report(notes.rejected)
        if not has_text:
            raise MedgraftError("None of the notes has any text; check the export and its text column.")

    def documents(self) -> Iterator[Document]:
        from medgraft.deid import Deidentifier

        notes = self._notes
        rejected = []
        for entry in notes if self.identifying else Deidentifier(self._roster).tagged(notes):
            if isinstance(entry, Rejection):
                rejected.append(entry)
            else:
                yield Document([entry.text], entry.patient_id)
        if len(rejected) > len(getattr(notes, "rejected", ())):  # more than the reader's, which are reported
            _report(rejected)

    def vocabulary_documents(self, documents: Iterable[Document]) -> Iterable[Document]:
        if len(self._patients) < FEWEST_GROUPS:
            raise MedgraftError(
                f"A new word must come from {FEWEST_GROUPS} patients, and the notes have fewer patient ids; "
                "give that column, or add no words."
            )
        return (document for document in documents if document.group)


def _report(rejected: list[Rejection]) -> None:
    if rejected:
        first = rejected[0]
        log.warning("Left out %s, such as %s: %s.", count(len(rejected), "note"), first.place, first.reason)


def as_source(source: Any, *, deidentify: bool, roster: PathLike | None) -> Concepts | Texts:
    if isinstance(source, str | os.PathLike):
        source = open_source(existing(source))
    elif hasattr(source, "columns"):
        source = read_notes(source)
    if not isinstance(source, Terminology):
        return Texts(source, deidentify=deidentify, roster=roster)
    if roster:
        raise MedgraftError("A roster is for notes, not a terminology; leave it out.")
    return Concepts(source)


def open_source(path: Path) -> Terminology | Notes:
    """Whichever the file is. A guess could train on identifiable text, so doubt is an error."""
    if path.is_dir() and any(path.rglob("*sct2_*")):
        return read_terminology(path)
    notes, entries, fault = read_notes(path), 0, ""
    try:
        entries = len(list(islice(notes.entries(), 2)))
    except MedgraftError as error:
        fault = str(error)
    try:
        terminology = read_terminology(path)
    except MedgraftError:  # its message may quote the file, which may hold notes
        if entries:
            return notes
        raise MedgraftError(f"{fault} If it is a terminology, add --kind terms to see its fault.") from None
    if entries > 1 or (terminology.release.format == "table" and _has_other_columns(path)):
        raise MedgraftError(f"{path} could hold a terminology or notes; add --kind terms or --kind notes.")
    return terminology


def _has_other_columns(path: Path) -> bool:
    headings = [heading for heading in read_headings(path, COLUMNS) if heading]
    return len(headings) > len(locate(headings, COLUMNS))
