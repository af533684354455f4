"""What can be pre-trained on, as documents."""

import hashlib
import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError, count
from medgraft.base.inputs import PathLike, existing, reading
from medgraft.notes import Note, Notes, Rejection, read_notes
from medgraft.terminology import Terminology, read_terminology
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
        digest = hashlib.sha256(bytes([deidentify]))
        if roster:
            with reading(existing(roster)):
                digest.update(existing(roster).read_bytes())
        for note in self._notes:
            if not isinstance(note, Note):
                raise MedgraftError(f"A {type(note).__name__} is not a note; open notes with read_notes.")
            digest.update(json.dumps([note.patient_id, str(note.date), note.text]).encode())
            if note.patient_id and len(self._patients) < FEWEST_GROUPS:
                self._patients.add(note.patient_id)
        self.content = digest.hexdigest()

    def documents(self) -> Iterator[Document]:
        from medgraft.deid import Deidentifier

        notes = self._notes
        given = notes.entries() if isinstance(notes, Notes) else notes
        entries: Iterable[Any] = given if self.identifying else Deidentifier(self._roster).tagged(notes)
        rejected = []
        for entry in entries:
            if isinstance(entry, Rejection):
                rejected.append(entry)
            else:
                yield Document([entry.text], entry.patient_id)
        if rejected:
            first = rejected[0]
            log.warning(
                "Left out %s, such as %s: %s.", count(len(rejected), "note"), first.place, first.reason
            )

    def vocabulary_documents(self, documents: Iterable[Document]) -> Iterable[Document]:
        if len(self._patients) < FEWEST_GROUPS:
            raise MedgraftError(
                f"A new word must come from {FEWEST_GROUPS} patients, and the notes have fewer patient ids; "
                "give that column, or add no words."
            )
        return (document for document in documents if document.group)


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
    """Notes if the file reads as notes, since those get de-identified; otherwise a terminology."""
    if not (path.is_dir() and any(path.rglob("*sct2_*"))):
        with suppress(MedgraftError):
            notes = read_notes(path)
            if any(isinstance(entry, Note) for entry in islice(notes.entries(), 1000)):
                return notes
    try:
        return read_terminology(path)
    except MedgraftError:  # its message may quote the file, which may hold notes
        raise MedgraftError(
            f"{path} reads neither as notes nor as a terminology; "
            "say which it is, with --kind or by read_notes or read_terminology, to see why."
        ) from None
