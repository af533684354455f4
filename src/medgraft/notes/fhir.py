"""FHIR bulk exports: NDJSON of DocumentReference and DiagnosticReport resources."""

import base64
import json
from collections.abc import Iterator
from email.message import Message
from pathlib import Path
from typing import Any

from medgraft.base.inputs import extension, open_text
from medgraft.notes.dates import readings
from medgraft.notes.documents import document_text
from medgraft.notes.note import Note, Rejection, UnreadableNoteError

_KINDS = ("DocumentReference", "DiagnosticReport")
# The attachments of a DocumentReference are forms of one document; the plainest is the most faithful.
_PREFERRED = ("plain", "html", "rtf", "wordprocessingml", "pdf")


def resource_type(path: Path) -> str | None:
    """The type of the first resource, if the file is FHIR NDJSON."""
    if extension(path) not in (".ndjson", ".jsonl", ".json"):
        return None
    with open_text(path) as file:
        first = next((line for line in file if line.strip()), "")
    kind = _parse(first).get("resourceType")
    return kind if isinstance(kind, str) else None


def fhir_notes(path: Path, where: str = "") -> Iterator[Note | Rejection]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            resource = _parse(line)
            if not line.strip() or (resource and resource.get("resourceType") not in _KINDS):
                continue
            note_id, place = str(resource.get("id") or number), f"{where}line {number}"
            try:
                yield Note(note_id, _text(resource), _patient(resource), _date(resource))
            except UnreadableNoteError as error:
                yield Rejection(note_id, place, str(error))
            except (ValueError, TypeError, AttributeError, LookupError):
                yield Rejection(note_id, place, "the resource or its base64 is malformed; export it again")


def _parse(line: str) -> dict[str, Any]:
    try:
        resource = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return resource if isinstance(resource, dict) else {}


def _text(resource: dict[str, Any]) -> str:
    if not resource:
        raise UnreadableNoteError("the line is not a complete JSON object; export it again")
    if "entered-in-error" in (resource.get("status"), resource.get("docStatus")):
        raise UnreadableNoteError("it is marked entered-in-error")
    attachments = resource.get("presentedForm") or [
        part["attachment"] for part in resource.get("content", [])
    ]
    if not attachments and resource.get("conclusion"):
        return str(resource["conclusion"])
    failure = UnreadableNoteError("it has only a URL or no attachment; export it with its data inline")
    for wanted in (*_PREFERRED, ""):
        same = [
            part for part in attachments if part.get("data") and wanted in _header(part).get_content_type()
        ]
        try:
            if same:
                # Attachments of one type are parts of the document, not forms of it.
                return "\n\n".join(dict.fromkeys(map(_attachment_text, same)))
        except UnreadableNoteError as error:
            failure = error
    raise failure


def _header(attachment: dict[str, Any]) -> Message:
    header = Message()
    header["content-type"] = attachment.get("contentType", "text/plain")
    return header


def _attachment_text(attachment: dict[str, Any]) -> str:
    header = _header(attachment)
    kind = header.get_content_type()
    if not any(known in kind for known in (*_PREFERRED, "markdown", "msword", "octet-stream")):
        raise UnreadableNoteError("the attachment is a scan or of another type; export text, RTF or PDF")
    content = base64.b64decode("".join(attachment["data"].split()), validate=True)
    return document_text(content, html="html" in kind, charset=header.get_content_charset())


def _patient(resource: dict[str, Any]) -> str | None:
    subject = resource.get("subject") or {}
    reference = subject.get("reference") or subject.get("identifier", {}).get("value") or ""
    return str(reference).split("/_history")[0].rpartition("/")[2].removeprefix("urn:uuid:") or None


def _date(resource: dict[str, Any]) -> Any:
    context = resource.get("context")
    period = context.get("period") if isinstance(context, dict) else resource.get("period")
    cells = (
        (period or resource.get("effectivePeriod") or {}).get("start"),
        *map(resource.get, ("effectiveDateTime", "date", "issued")),
    )
    return next((date for cell in cells if cell for date in readings(cell).values()), None)
