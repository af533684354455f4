"""The text of a TXT, HTML, RTF, DOCX or PDF document, page headers and footers included."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import encoding_of
from medgraft.notes.note import UnreadableNoteError

MAX_DOCUMENT_BYTES = 256 << 20
EXTENSIONS = (".txt", ".text", ".md", ".html", ".htm", ".xhtml", ".rtf", ".docx", ".pdf")

# A scanned page often carries a fax line or a page number as real text.
_SCANNED_PAGE_LETTERS = 100
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_RTF_BRACE = re.compile(r"\\[\\{}]|\{(?:\\(?:header|footer)[lrf]?\b ?)?|\}")
_HTML_BLOCKS = "p,div,br,li,tr,h1,h2,h3,h4,h5,h6,pre,section,header,footer,address,table,dt,dd,hr"


def document_text(content: bytes, *, html: bool = False, charset: str | None = None) -> str:
    """Binary formats are known by their first bytes, as exports often misname them."""
    read: Callable[[bytes], str] | None = None
    for start, reader in ((b"%PDF", _pdf), (b"PK\x03\x04", _docx), (b"{\\rtf", _rtf)):
        if content[:64].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(start):
            read = reader
    try:
        text = read(content) if read else content.decode(charset or encoding_of(content, "the document"))
        text = _html(text) if html and not read else text
    except UnreadableNoteError:
        raise
    except (MedgraftError, UnicodeError, LookupError):
        raise UnreadableNoteError("it is not text in a known encoding; save it as UTF-8") from None
    except Exception:  # each format's library raises its own kinds
        raise UnreadableNoteError("the document is damaged or locked; export it again") from None
    if not text.strip():
        raise UnreadableNoteError("the document holds no text; if it is a scan, run OCR on it first")
    return text


def _html(markup: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(markup)
    page.strip_tags(["script", "style", "title"])
    for selector, separator in ((_HTML_BLOCKS, "\n"), ("td,th", "\t")):
        for node in page.css(selector):
            node.insert_after(separator)
            if node.tag in ("p", "div", "li", "table") and node.prev and node.prev.is_text_node:
                node.insert_before(separator)
    return re.sub(r"\n\s*\n", "\n\n", page.text()).strip()


def _rtf(content: bytes) -> str:
    from striprtf.striprtf import rtf_to_text

    is_header: list[bool] = []

    def as_paragraph(brace: re.Match[str]) -> str:
        """striprtf leaves out page headers and footers, unless they look like ordinary paragraphs."""
        if brace[0][0] == "{":
            is_header.append(len(brace[0]) > 1)
            return "{\\par " if is_header[-1] else "{"
        return "\\par}" if brace[0] == "}" and is_header and is_header.pop() else brace[0]

    markup = _RTF_BRACE.sub(as_paragraph, content.decode(encoding_of(content, "RTF")))
    text: str = rtf_to_text(markup)  # type: ignore[no-untyped-call]
    # RTF writes a character beyond the basic plane as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()


def _docx(content: bytes) -> str:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False)
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        if sum(part.file_size for part in package.infolist()) > MAX_DOCUMENT_BYTES:
            raise UnreadableNoteError(f"it unpacks to more than {MAX_DOCUMENT_BYTES >> 20} MB; split it")
        parts = [
            "".join(_word_text(etree.fromstring(package.read(name), parser))).strip()
            for kind in (r"header\d*", r"document\d*", "(foot|end)notes", r"footer\d*")
            for name in sorted(package.namelist())
            if re.fullmatch(rf"word/{kind}\.xml", name)
        ]
    return "\n\n".join(dict.fromkeys(filter(None, parts)))


def _word_text(element: Any) -> Iterator[str]:
    """Text in reading order, with that of tables, text boxes, form fields and tracked insertions."""
    tag = str(element.tag).removeprefix(_WORD)
    if tag in (_FALLBACK, "pPr", "moveFrom"):
        return
    if tag == "t":
        yield element.text or ""
    elif tag == "tr":
        yield "\t".join("".join(_word_text(cell)).strip() for cell in element).strip() + "\n"
    else:
        for child in element:
            yield from _word_text(child)
        yield {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}.get(tag, "")


def _pdf(content: bytes) -> str:
    import pypdfium2

    pages = []
    document = pypdfium2.PdfDocument(content)
    try:
        for number, page in enumerate(document, 1):
            # PDFium marks a hyphen at the end of a line with a non-character.
            text = page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\ufffe", "-")
            if sum(map(str.isalpha, text)) < _SCANNED_PAGE_LETTERS and _is_picture(page):
                raise UnreadableNoteError(f"page {number} is a scan with no text; run OCR on it first")
            pages.append(text)
    finally:
        document.close()
    return "\n\n".join(pages)


def _is_picture(page: Any) -> bool:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    boxes = (image.get_bounds() for image in page.get_objects(filter=[FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area > page.get_width() * page.get_height() / 2)
