"""The FHIR CodeSystem reader, for JSON and XML. A retired code is inactive; a deprecated one is active."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.terminology.contents import CONCEPT_SCHEMA, Contents, choose_language, language_rank, links
from medgraft.terminology.xml_check import checked_xml

Resource = dict[str, Any]

_STANDARD_PROPERTY = "http://hl7.org/fhir/concept-properties#"
_USUAL_CODES = {"subsumedBy": "parent", "replacedBy": "replaced-by", "replacedby": "replaced-by"}
_REPEATING = ("concept", "property", "designation", "entry")


def from_xml(text: str, path: Path) -> Resource:
    """The resource in the shape that its JSON has, as far as the reader looks."""

    def convert(element: ElementTree.Element) -> Resource:
        fields: Resource = {}
        for child in element:
            name = child.tag.rpartition("}")[2]
            if name in _REPEATING:
                fields.setdefault(name, []).append(convert(child))
            elif name == "resource" and len(child):
                fields[name] = resource(child[0])
            elif name != "text":
                fields[name] = child.get("value") or convert(child)
        return fields

    def resource(element: ElementTree.Element) -> Resource:
        return {"resourceType": element.tag.rpartition("}")[2], **convert(element)}

    return resource(ElementTree.fromstring(checked_xml(text, path)))


def read_code_system(resource: Resource, path: Path, language: str | None) -> Contents:
    system = _only_code_system(resource, path)
    meanings = _USUAL_CODES | {
        property["code"]: property["uri"].removeprefix(_STANDARD_PROPERTY)
        for property in system.get("property", ())
        if property.get("uri", "").startswith(_STANDARD_PROPERTY)
    }
    rows, edges, terms = [], [], []
    for concept, holder in _walk(system):
        code, properties = str(concept["code"]), _properties(concept, meanings)
        edges += [(code, parent) for parent in [holder, *properties.get("parent", ())] if parent]
        edges += [(child, code) for child in properties.get("child", ())]
        retired = "retired" in properties.get("status", ()) or "inactive" in properties.get("status", ())
        active = not retired and "true" not in map(str.lower, properties.get("inactive", ()))
        rows.append((code, active, concept.get("definition"), properties.get("replaced-by")))
        terms.append((code, concept.get("display"), system.get("language")))
        terms += [
            (code, term.get("value"), term.get("language", system.get("language")))
            for term in concept.get("designation", ())
        ]

    texts = pl.DataFrame(terms, dict.fromkeys(["id", "term", "language"], pl.String), orient="row")
    texts = texts.with_columns(pl.col("term").str.strip_chars()).filter(pl.col("term") != "")
    language = choose_language(texts["language"], language, path) if language else system.get("language")
    # With no language stated or asked for, the display is the name, whatever the designations are in.
    rank = language_rank(pl.col("language"), language and language.lower())
    untagged = language_rank(pl.lit(None, pl.String), language)
    ranked = texts.with_columns(rank=rank if language else pl.max_horizontal(rank, untagged))
    spoken = pl.col("term").filter(pl.col("rank") <= pl.max_horizontal(pl.col("rank").min(), untagged))
    names = (
        ranked.sort("rank", maintain_order=True)
        .group_by("id")
        .agg(name=pl.col("term").first(), synonyms=spoken.unique(maintain_order=True).slice(1))
    )
    schema = {name: CONCEPT_SCHEMA[name] for name in ("id", "active", "definition", "replaced_by")}
    concepts = pl.DataFrame(rows, schema, orient="row").unique("id", keep="first", maintain_order=True)

    problems = []
    if edges and (meaning := system.get("hierarchyMeaning", "is-a")) != "is-a":
        problems.append(f"Read the hierarchy as IS-A, though its stated meaning is {meaning}.")
    if (content := system.get("content", "complete")) != "complete":
        problems.append(f"The code system says that its content is {content}, not complete.")
    return Contents(
        "FHIR CodeSystem",
        system.get("version"),
        concepts.join(names, on="id", how="left", maintain_order="left"),
        links(edges),
        problems,
        language=language,
    )


def _only_code_system(resource: Resource, path: Path) -> Resource:
    kind = resource["resourceType"]
    inside = (
        [entry.get("resource", {}) for entry in resource.get("entry", ())] if kind == "Bundle" else [resource]
    )
    systems = [candidate for candidate in inside if candidate.get("resourceType") == "CodeSystem"]
    if len(systems) != 1:
        raise MedgraftError(f"{path} is a FHIR {kind} with {len(systems)} code systems; give one CodeSystem.")
    return systems[0]


def _walk(holder: Resource, code: str | None = None) -> Iterator[tuple[Resource, str | None]]:
    """Every concept, with the code of the one that it is nested in."""
    for concept in holder.get("concept") or ():
        yield concept, code
        yield from _walk(concept, str(concept["code"]))


def _properties(concept: Resource, meanings: dict[str, str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for property in concept.get("property", ()):
        for key, value in property.items():
            if key.startswith("value"):
                text = str(value.get("code") if isinstance(value, dict) else value)
                values.setdefault(meanings.get(property["code"], property["code"]), []).append(text)
    return values
