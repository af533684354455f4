"""One opener for every release format, which it tells apart by content."""

import json
import logging
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike, existing, extension, open_bytes, open_text
from medgraft.base.model_folder import is_model
from medgraft.terminology import fhir
from medgraft.terminology.contents import Contents
from medgraft.terminology.model import Terminology
from medgraft.terminology.obo import read_obo
from medgraft.terminology.owl.functional import read_functional
from medgraft.terminology.owl.graphs import read_graphs
from medgraft.terminology.owl.rdf import read_rdf_xml, read_turtle
from medgraft.terminology.plain_table import read_plain_table
from medgraft.terminology.rf2.packages import kind_of
from medgraft.terminology.rf2.reader import read_rf2

log = logging.getLogger(__name__)

MAX_CHARACTERS = 2_000_000_000
"""The limit for a release in one file, once unpacked: these are read whole."""

_FORMATS = "RF2, OBO, OWL, OBO Graphs JSON, a FHIR CodeSystem, or a table of id, name and parent"
_COMMENTS = r"\A(?:\s|#[^\r\n]*)*+"
_XML_ROOT = r"\A(?>\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*+<(?:[\w.-]+:)?"
# How each kind of text starts, in the order in which to try them.
_SIGNS = {
    "rdf/xml": rf"{_XML_ROOT}RDF\b",
    "fhir/xml": rf"{_XML_ROOT}(CodeSystem|Bundle|ValueSet)\b",
    "owl/xml": rf"{_XML_ROOT}Ontology\b",
    "html": r"(?i)\A\s*<(!doctype html|html|head|body)\b",
    "json": r'\A\s*\{\s*["}]',
    "functional": rf"{_COMMENTS}(Prefix|Ontology)\s*\(",
    "turtle": rf"{_COMMENTS}(@prefix|@base|PREFIX|BASE)\s+\S*\s*<",
    "obo": r"(\A|[\r\n])[ \t]*(format-version:|\[Term\]\s*[\r\n!])",
    "xml": r"\A\s*<[?!\w]",
}
_REFUSALS = {
    "owl/xml": "is OWL/XML; save it as RDF/XML or functional syntax",
    "html": "is a web page, not a release; download the release itself",
    "xml": f"is cut short, or is XML of another kind; give {_FORMATS}",
    "binary": f"is not a release in a known format; give {_FORMATS}",
}
_TABLE_EXTENSIONS = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".jsonl", ".ndjson")
_TEXT_TABLE_EXTENSIONS = (".csv", ".tsv", ".tab", ".json")


def read_terminology(
    path: PathLike,
    *,
    root: str | None = None,
    add: Iterable[PathLike] | None = (),
    as_of: str | date | None = None,
    language: str | None = None,
    dialect: str | None = None,
) -> Terminology:
    """Read a release: SNOMED CT RF2, OBO, OWL, OBO Graphs JSON, a FHIR CodeSystem or a plain table.

    `root`, an id or a name, keeps one hierarchy. `language` chooses the names in RF2, OWL and FHIR.
    For RF2 alone, `add` lists extensions and deltas, `as_of` is a date to go back to in Full files,
    and `dialect` is US, GB or language refset ids.
    """
    source = existing(path)
    packages = [existing(package) for package in ([add] if isinstance(add, str | os.PathLike) else add or ())]
    day = _day(as_of) if as_of else None
    kind = _kind(source)
    if kind == "rf2":
        contents = read_rf2([source, *packages], day, language, dialect)
    elif packages or day or dialect:
        raise MedgraftError(f"{source} is not SNOMED CT RF2, so leave out --add, --as-of and --dialect.")
    else:
        contents = _read_file(source, kind, language)
    if language and not contents.language and language.lower() != "en":
        raise MedgraftError(f"{source} does not say what language its names are in; leave out --language.")

    terminology = Terminology.from_contents(contents, _name(source))
    terminology.release = replace(
        terminology.release, add=tuple(map(_name, packages)), as_of=day.isoformat() if day else None
    )
    part = terminology.under(root) if root else terminology
    for problem in terminology.problems:
        log.warning("%s: %s", terminology.release.name, problem)
    return part


def _name(path: Path) -> str:
    return Path(os.path.abspath(path)).name  # noqa: PTH100 (`resolve` would name a link's target)


def _day(as_of: str | date) -> date:
    if isinstance(as_of, date):
        return as_of.date() if isinstance(as_of, datetime) else as_of
    try:
        return date.fromisoformat(str(as_of).strip())
    except ValueError:
        raise MedgraftError(f"'{as_of}' is not a date; write it as YYYY-MM-DD or YYYYMMDD.") from None


def _kind(path: Path) -> str:
    if is_model(path):
        raise MedgraftError(f"{path} is a model, not a release; give the release that it was trained on.")
    if path.is_dir():
        return "rf2"
    if extension(path) in _TABLE_EXTENSIONS:
        return "table"
    with open_bytes(path) as file:
        start = file.read(1 << 20)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "rf2"
    if kind_of(start):
        raise MedgraftError(f"{path} is only one file of an RF2 release; give the whole zip or folder.")
    # The signs are all ASCII, so this serves for UTF-16 as well.
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").decode("latin-1")
    if not text.strip():
        raise MedgraftError(f"{path} is empty; save or download it again.")
    if kind := next((kind for kind, sign in _SIGNS.items() if re.search(sign, text, re.DOTALL)), None):
        return kind
    has_headings = re.search(r'(?im)(^|[,;\t|])[ "]*(parent|is.?a\b|subclass|broader)', text[:20_000])
    return "table" if has_headings or extension(path) in _TEXT_TABLE_EXTENSIONS else "binary"


def _read_file(path: Path, kind: str, language: str | None) -> Contents:
    if kind in _REFUSALS:
        raise MedgraftError(f"{path} {_REFUSALS[kind]}.")
    if kind == "table":
        return read_plain_table(path)
    text = _whole_text(path)
    match kind:
        case "obo":
            return read_obo(text, path)
        case "rdf/xml":
            return read_rdf_xml(text, path).contents("OWL RDF/XML", path, language)
        case "turtle":
            return read_turtle(text, path).contents("OWL Turtle", path, language)
        case "functional":
            return read_functional(text, path).contents("OWL functional syntax", path, language)
    try:
        return _read_document(
            fhir.from_xml(text, path) if kind == "fhir/xml" else json.loads(text), path, language
        )
    except json.JSONDecodeError as error:
        raise MedgraftError(
            f"{path} is cut short or is not valid JSON at line {error.lineno:,}; download it again."
        ) from None
    except (LookupError, TypeError, AttributeError, RecursionError, pl.exceptions.PolarsError) as error:
        fault = f"lacks the field {error}" if isinstance(error, KeyError) else "has a field of the wrong kind"
        raise MedgraftError(f"{path} {fault}; export it again as OBO Graphs or a FHIR CodeSystem.") from None


def _read_document(document: dict[str, Any], path: Path, language: str | None) -> Contents:
    if "resourceType" in document:
        return fhir.read_code_system(document, path, language)
    if "graphs" in document:
        return read_graphs(document).contents("OBO Graphs JSON", path, language)
    raise MedgraftError(f"{path} is JSON of another kind; give {_FORMATS}.")


def _whole_text(path: Path) -> str:
    blocks, size = [], 0
    with open_text(path) as stream:
        while block := stream.read(1 << 24):
            blocks.append(block)
            if (size := size + len(block)) > MAX_CHARACTERS:
                raise MedgraftError(
                    f"{path} is over the limit of {MAX_CHARACTERS:,} characters; extract a part of it."
                )
    return "".join(blocks)
