"""A request for a new concept, and the limits on what can be asked."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.terminology.plain_table import cell_items

MAX_REQUESTS = 100_000
MAX_NAME_CHARACTERS = 2_000
MAX_SYNONYMS = 200
MAX_TOP = 500


@dataclass(frozen=True)
class Request:
    """A concept that someone wants added. Only the name is needed."""

    name: str
    id: str | None = None
    definition: str | None = None
    synonyms: Sequence[str] = ()
    parent: str | Sequence[str] = ()
    """The requester's own suggestions, by id or name."""

    def __post_init__(self) -> None:
        tidied = {
            "name": " ".join(_text(self.name).split()),
            "id": _text(self.id) or None,
            "definition": _text(self.definition) or None,
            "synonyms": items(self.synonyms),
            "parent": items(self.parent),
        }
        for field, value in tidied.items():
            object.__setattr__(self, field, value)

    @property
    def problem(self) -> str | None:
        """Why it cannot be placed."""
        if not any(map(str.isalnum, self.name)):
            return "It has no name."
        if max(map(len, (self.name, *self.synonyms))) > MAX_NAME_CHARACTERS:
            return f"Its name or a synonym is longer than {MAX_NAME_CHARACTERS:,} characters."
        if len(self.synonyms) > MAX_SYNONYMS:
            return f"It has more than {MAX_SYNONYMS} synonyms."
        return None


def check_top(top: int) -> int:
    if not 1 <= top <= MAX_TOP:
        raise MedgraftError(f"The number of suggestions must be from 1 to {MAX_TOP}.")
    return top


def items(cell: Any) -> tuple[str, ...]:
    """The items of a list, or of text that has line ends, `|` or else a semicolon and space between them."""
    if isinstance(cell, str) or not isinstance(cell, Iterable):
        # SNOMED CT writes a reference as `id |term|`; "t(9;22)" is one name.
        text = re.sub(r"\b(\d{6,18})\s*\|[^|]*[^\W\d][^|]*\|[\s,;+]*", r"\1|", _text(cell))
        cell = cell_items(re.sub(r"\n" if "|" in text else r";\s|\n", "|", text))
    return tuple(dict.fromkeys(filter(None, (" ".join(_text(item).split()) for item in cell))))


def _text(value: Any) -> str:
    if value is None or (isinstance(value, Real) and value != value):  # data frames mark a gap with NaN
        return ""
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise MedgraftError(f"A request holds text, not a {type(value).__name__}; give several to place_all.")
    return str(value).encode(errors="replace").decode().strip()
