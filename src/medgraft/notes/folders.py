"""Notes from document files, one note a file."""

import re
from collections.abc import Iterator
from pathlib import Path

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import extension, read_bytes
from medgraft.notes import fhir
from medgraft.notes.documents import EXTENSIONS, MAX_DOCUMENT_BYTES, document_text
from medgraft.notes.note import Note, Rejection, UnreadableNoteError

# What file managers, Word and the FHIR bulk client leave beside the notes.
_LITTER = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini|log\.ndjson(\.gz)?", re.IGNORECASE)


def folder_notes(folder: Path) -> Iterator[Note | Rejection]:
    """Every file under the folder, in order of name. A note's id is its path inside the folder."""
    for number, path in enumerate(_files(folder), 1):
        name = path.relative_to(folder).as_posix()
        # A file's name often holds the patient's, so a rejection's place is only its number.
        try:
            if fhir.resource_type(path):
                yield from fhir.fhir_notes(path, f"file {number}, ")
            else:
                yield file_note(path, name, f"file {number}")
        except MedgraftError:
            yield Rejection(name, f"file {number}", "the file is cut short or unreadable; copy it again")


def file_note(path: Path, name: str, place: str) -> Note | Rejection:
    if extension(path) not in EXTENSIONS:
        return Rejection(name, place, "it is not a TXT, HTML, RTF, DOCX or PDF file; convert it")
    try:
        return Note(name, document_text(read_bytes(path, MAX_DOCUMENT_BYTES), html="htm" in extension(path)))
    except UnreadableNoteError as error:
        return Rejection(name, place, str(error))
    except MedgraftError:
        reason = f"the file is unreadable or over {MAX_DOCUMENT_BYTES >> 20} MB; copy it again or split it"
        return Rejection(name, place, reason)


def _files(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not any(map(_LITTER.fullmatch, path.relative_to(folder).parts)):
            yield path
