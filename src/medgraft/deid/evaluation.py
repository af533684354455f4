"""Scoring found spans against marked ones."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from medgraft.base.errors import MedgraftError
from medgraft.deid.spans import Label, Span
from medgraft.notes import Note

if TYPE_CHECKING:
    import polars as pl

_WORD = re.compile(r"[^\W_]+")
_TITLES = {"dr", "mr", "mrs", "ms", "miss", "mx", "prof", "professor", "doctor"}


@dataclass(frozen=True, slots=True)
class Mark:
    """An identifier as a site marked it, under its own label."""

    start: int
    end: int
    label: str


@dataclass(frozen=True, slots=True)
class Mistake:
    note: int
    """The note's number in the sample, from 1."""
    start: int
    end: int


@dataclass(frozen=True)
class DeidEvaluation:
    """An identifier is found if every letter and digit of it is covered, titles such as Dr aside.

    Precision is the share of covered words that belong to an identifier, leaving out titles and the
    other words of boilerplate.
    """

    notes: int
    notes_altered: int
    marked: Mapping[str, int]
    found: Mapping[str, int]
    right_words: int
    missed: Sequence[Mistake]
    wrong_words: Sequence[Mistake]

    @property
    def recall(self) -> float | None:
        return _share(sum(self.found.values()), sum(self.marked.values()))

    @property
    def precision(self) -> float | None:
        return _share(self.right_words, self.right_words + len(self.wrong_words))

    @property
    def leak_free(self) -> float | None:
        """The share of notes in which no identifier was missed."""
        return _share(self.notes - len({mistake.note for mistake in self.missed}), self.notes)

    def by_kind(self) -> list[dict[str, str | int | float]]:
        return [
            {
                "kind": kind,
                "marked": marked,
                "found": self.found.get(kind, 0),
                "recall": self.found.get(kind, 0) / marked,
            }
            for kind, marked in sorted(self.marked.items())
        ]

    def to_frame(self) -> "pl.DataFrame":
        """Recall by kind."""
        import polars as pl

        return pl.DataFrame(self.by_kind(), schema=["kind", "marked", "found", "recall"])


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def marked_spans(note: Note, number: int) -> list[Mark]:
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        spans = json.loads(note.fields["spans"] or "[]")
        marks = [Mark(int(span["start"]), int(span["end"]), str(span.get("label", "ANY"))) for span in spans]
        if all(0 <= mark.start < mark.end <= len(note.text) for mark in marks):
            return marks
    raise MedgraftError(
        f"Note {number} of the marked sample has no usable spans; "
        "give a list of start, end and label that lie within its text."
    )


def score(notes: Iterable[tuple[str, Sequence[Mark], Sequence[Span]]]) -> DeidEvaluation:
    """Score each text's found spans against its marks."""
    marked: Counter[str] = Counter()
    found: Counter[str] = Counter()
    missed, wrong = [], []
    number = altered = right = 0
    for number, (text, marks, spans) in enumerate(notes, 1):
        altered += bool(spans)
        identifiers = [mark for mark in marks if mark.label != Label.BOILERPLATE]
        covered, identifying = _mask(text, spans), _mask(text, identifiers)
        both: list[Mark | Span] = [*marks, *spans]
        boilerplate = _mask(text, (span for span in both if span.label == Label.BOILERPLATE))
        for mark in identifiers:
            marked[mark.label] += 1
            if all(all(covered[start:end]) for start, end in _words(text, mark.start, mark.end)):
                found[mark.label] += 1
            else:
                missed.append(Mistake(number, mark.start, mark.end))
        for start, end in _words(text, 0, len(text)):
            if any(covered[start:end]):
                if any(identifying[start:end]):
                    right += 1
                elif not boilerplate[start]:
                    wrong.append(Mistake(number, start, end))
    return DeidEvaluation(number, altered, dict(marked), dict(found), right, missed, wrong)


def _mask(text: str, spans: Iterable[Mark | Span]) -> bytearray:
    mask = bytearray(len(text))
    for span in spans:
        mask[span.start : span.end] = b"\1" * (span.end - span.start)
    return mask


def _words(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    words = _WORD.finditer(text, start, end)
    return (word.span() for word in words if word[0] == "MS" or word[0].lower() not in _TITLES)
