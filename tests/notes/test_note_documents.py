import base64
import datetime
import io
import json

import docx
import pytest

from medgraft import read_notes
from medgraft.notes import Note

RTF = rb"{\rtf1\ansi{\header Jane Roe}Caf\'e9 visit\par EDSS 2}"
SCAN = b"q 600 0 0 780 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q BT /F 9 Tf 9 9 Td (Fax 1) Tj ET"


def pdf(*pages):
    kids = b" ".join(b"%d 0 R" % (3 + 2 * i) for i in range(len(pages)))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[%b]/Count %d>>" % (kids, len(pages))]
    font = b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for content in pages:
        page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]%b/Contents %d 0 R>>"
        objects.append(page % (font, len(objects) + 2))
        objects.append(b"<</Length %d>>stream\n%b\nendstream" % (len(content), content))
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


def typed(text):
    return b"BT /F 12 Tf 72 700 Td (%b) Tj ET" % text


def word_file():
    document, file = docx.Document(), io.BytesIO()
    document.sections[0].header.paragraphs[0].text = "Jane Roe"
    document.add_paragraph("Before")
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "EDSS", "2.5"
    document.add_paragraph("After")
    document.save(file)
    return file.getvalue()


def test_a_folder_gives_each_document_with_its_page_headers(tmp_path):
    (tmp_path / "sub").mkdir()
    files = {
        "a.txt": "Her café visit went well – très bien.".encode("cp1252"),
        "b.RTF": RTF,
        "c.docx": word_file(),
        "sub/d.pdf": pdf(typed(b"One"), typed(b"Two")),
        "sub/e.html": b"<style>p{}</style><p>Jane</p><p><b>R</b>oe &amp; son</p>",
        ".DS_Store": b"\0",
        "~$c.docx": b"\0",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    notes = read_notes(tmp_path)
    assert {note.id: note.text for note in notes} == {
        "a.txt": "Her café visit went well – très bien.",
        "b.RTF": "Jane Roe\nCafé visit\nEDSS 2",
        "c.docx": "Jane Roe\n\nBefore\nEDSS\t2.5\nAfter",
        "sub/d.pdf": "One\n\nTwo",
        "sub/e.html": "Jane\n\nRoe & son",
    }
    assert notes.rejected == []


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("roe.pdf", pdf(b""), "holds no text"),
        ("roe.pdf", pdf(typed(b"Cover"), SCAN), "page 2 is a scan"),
        ("roe.pdf", b"%PDF-1.4 cut", "damaged"),
        ("roe.docx", b"PK\x03\x04 cut", "damaged"),
        ("roe.txt", b"", "holds no text"),
        ("roe.jpg", b"\xff\xd8", "not a TXT"),
    ],
)
def test_an_unusable_file_is_rejected_without_its_name(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    notes = read_notes(tmp_path)
    assert list(notes) == []
    assert reason in notes.rejected[0].reason
    assert "roe" not in repr(notes.rejected)


def attachment(content, kind):
    return {"contentType": kind, "data": base64.b64encode(content).decode()}


def reference(note_id, *attachments, **more):
    content = [{"attachment": part} for part in attachments]
    return {"resourceType": "DocumentReference", "id": note_id, "content": content, **more}


def test_a_fhir_bulk_export(tmp_path):
    visit = {"subject": {"reference": "Patient/p1"}, "date": "2021-03-04T23:30:00-05:00"}
    resources = [
        reference("latin", attachment("café".encode("latin-1"), "text/plain; charset=ISO-8859-1"), **visit),
        reference("forms", attachment(pdf(b""), "application/pdf"), attachment(b"<p>Hi</p>", "text/html")),
        reference("rtf", attachment(RTF, "application/rtf")),
        reference("url", {"url": "Binary/1"}),
        reference("wrong", attachment(b"x", "text/plain"), status="entered-in-error"),
        reference("photo", attachment(b"x", "image/tiff")),
        reference("garbled", {"data": "%%%"}),
    ]
    report = {
        "resourceType": "DiagnosticReport",
        "id": "r",
        "presentedForm": [attachment(b"MRI", "text/plain")],
    }
    (tmp_path / "DocumentReference.ndjson").write_text("\n".join(map(json.dumps, resources)) + '\n{"cut')
    (tmp_path / "Report.ndjson").write_text(json.dumps(report))
    (tmp_path / "Patient.ndjson").write_text('{"resourceType": "Patient"}')
    (tmp_path / "log.ndjson").write_text('{"eventId": "kickoff"}')
    notes = read_notes(tmp_path)
    assert list(notes) == [
        Note("latin", "café", "p1", datetime.date(2021, 3, 4)),
        Note("forms", "Hi"),
        Note("rtf", "Jane Roe\nCafé visit\nEDSS 2"),
        Note("r", "MRI"),
    ]
    assert [rejection.id for rejection in notes.rejected] == ["url", "wrong", "photo", "garbled", "8"]
    assert "only a URL" in notes.rejected[0].reason
