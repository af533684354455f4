"""Checking XML before it is used: that it is whole, and that it refers to no other file."""

import re
from pathlib import Path
from xml.parsers import expat

from medgraft.base.errors import MedgraftError

# Ontologies use entities to shorten IRIs, and nothing else needs a long one.
MAX_ENTITY_CHARACTERS = 10_000


def checked_xml(text: str, path: Path) -> str:
    """The document without its declaration, whose encoding no longer applies to decoded text."""
    lengths: dict[str, int] = {}

    def check_entity(name: str, _: bool, value: str | None, *source: str | None) -> None:
        if value is None:
            raise MedgraftError(f"{path} refers to another file as the entity '{name}'; give a merged file.")
        length = len(value) + sum(lengths.get(inner, 0) for inner in re.findall(r"&([^&;]+);", value))
        lengths[name] = max(length, lengths.get(name, 0))
        if length > MAX_ENTITY_CHARACTERS:
            raise MedgraftError(
                f"{path} has an entity '{name}' of over {MAX_ENTITY_CHARACTERS:,} characters; shorten it."
            )

    text = re.sub(r"\A\s*<\?xml\s[^>]*>", "", text)
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = check_entity
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise MedgraftError(
            f"{path} is cut short or is not well-formed XML at line {error.lineno:,}; download it again."
        ) from None
    return text
