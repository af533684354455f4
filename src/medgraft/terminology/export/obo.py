"""OBO stanzas. There is no header, so the file can be appended to the release."""

import re
from collections.abc import Iterator
from pathlib import Path

from medgraft.terminology.export.additions import Additions


def write_obo(path: Path, additions: Additions) -> None:
    path.write_text("".join(f"{line}\n" for line in _lines(additions)), encoding="utf-8", newline="\n")


def _escaped(text: str, signs: str) -> str:
    return re.sub(f"[{signs}\\\\]", r"\\\g<0>", text).replace("\t", "\\t")


def _lines(additions: Additions) -> Iterator[str]:
    def opening(id: str) -> list[str]:
        return ["", "[Term]", f"id: {_escaped(id, ' !{}')}"]

    def mention(id: str) -> str:
        return f"{_escaped(id, ' !{}')} ! {' '.join(additions.names[id].split())}"

    def quoted(text: str) -> str:
        return '"' + _escaped(text, '"') + '"'

    # The grammar allows it, but fastobo takes the closing quote for an escaped one.
    additions.forbid(r"\\$", "a backslash at its end", "OBO")
    for concept in additions.concepts:
        yield from opening(concept.id)
        yield f"name: {_escaped(concept.name, '!{}')}"
        if concept.definition:
            yield f"def: {quoted(concept.definition)} []"
        yield from (f"synonym: {quoted(synonym)} EXACT []" for synonym in concept.synonyms)
        yield from (f"is_a: {mention(parent)}" for parent in concept.parents)
    for concept in additions.synonyms:
        yield from opening(concept.id)
        yield from (f"synonym: {quoted(synonym)} EXACT []" for synonym in concept.synonyms)
    # Stanzas with the same id merge, so a second one adds a parent. It cannot take one away.
    for move in additions.moves:
        yield from opening(move.id)
        remark = f"; now redundant: {', '.join(move.redundant)}" if move.redundant else ""
        yield from (f"is_a: {mention(parent)}{remark}" for parent in move.parents)
