"""One clinical note."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Note:
    """A note's text and what is known about it. Its repr shows none of this, as reprs reach logs."""

    id: str = field(repr=False)
    text: str = field(repr=False)
    patient_id: str | None = field(default=None, repr=False)
    date: datetime.date | None = field(default=None, repr=False)
    fields: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Further columns that the caller asked for, such as labels."""


@dataclass(frozen=True, slots=True)
class Rejection:
    """A note that could not be used. `place` and `reason` quote nothing of it; `id` is the input's own."""

    id: str = field(repr=False)
    place: str
    reason: str


class UnreadableNoteError(Exception):
    """Raised with the reason why one note cannot be read, so that the others still are."""
