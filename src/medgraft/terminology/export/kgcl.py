"""KGCL, in the dialect of kgcl-schema and OAK (Python) or of the ROBOT plugin (Java)."""

import re
from collections.abc import Iterator
from pathlib import Path

from medgraft.terminology.export.additions import Additions, owl_name
from medgraft.terminology.iris import OBO_BASE
from medgraft.terminology.rf2.sctid import is_sctid


def write_kgcl(path: Path, additions: Additions, *, java: bool) -> None:
    path.write_text(
        "".join(f"{line}\n" for line in _changes(additions, java)), encoding="utf-8", newline="\n"
    )


def _node(id: str, java: bool) -> str:
    if not java and is_sctid(id):
        return f"SCTID:{id}"  # kgcl-schema drops an IRI that it knows no prefix for, as it does SNOMED CT's
    name = owl_name(id, "KGCL")
    if re.fullmatch(r"\w+:\w+", name, re.ASCII):
        return name
    # The Java dialect takes only such plain CURIEs, so any other is written as its OBO IRI.
    return (
        f"<{name}>"
        if "://" in name or name.startswith("urn:")
        else f"<{OBO_BASE}{name.replace(':', '_', 1)}>"
    )


def _changes(additions: Additions, java: bool) -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"' if java else f"'{text}'"

    def edges(verb: str, child: str, parents: tuple[str, ...]) -> Iterator[str]:
        return (
            f"{verb} edge {_node(child, java)} rdfs:subClassOf {_node(parent, java)}" for parent in parents
        )

    if not java:
        # Its grammar has no escape, and takes no other quotes around a label, synonym or definition.
        remedy = "write it as ’, or use --format kgcl-java"
        additions.forbid("'", "an apostrophe", "KGCL's Python dialect", remedy)
    for concept in (*additions.concepts, *additions.synonyms):
        node = _node(concept.id, java)
        if concept.name:
            yield f"create {'class' if java else 'node'} {node} {quoted(concept.name)}"
        if concept.definition:
            yield f"add definition {quoted(concept.definition)} to {node}"
        yield from (f"create exact synonym {quoted(synonym)} for {node}" for synonym in concept.synonyms)
    # Edges come last, since one may lead to a concept that is created further down.
    for concept in additions.concepts:
        yield from edges("create", concept.id, concept.parents)
    for move in additions.moves:
        yield from edges("create", move.id, move.parents)
        yield from edges("delete", move.id, move.redundant)
