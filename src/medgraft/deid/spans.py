"""Stretches of a note that are identifiers."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Label(StrEnum):
    NAME = "NAME"
    ORGANIZATION = "ORGANIZATION"
    PLACE = "PLACE"
    ADDRESS = "ADDRESS"
    DATE = "DATE"
    TIME = "TIME"
    AGE = "AGE"
    PHONE = "PHONE"
    EMAIL = "EMAIL"
    URL = "URL"
    ID = "ID"
    BOILERPLATE = "BOILERPLATE"


@dataclass(frozen=True, slots=True)
class Span:
    """Character offsets into the input text, as in `text[start:end]`."""

    start: int
    end: int
    label: Label


def merge(spans: Iterable[Span]) -> list[Span]:
    """Spans in order, with overlapping ones joined under the label of the longest."""
    merged: list[Span] = []
    longest = 0
    for span in sorted(spans, key=lambda span: span.start):
        length = span.end - span.start
        if merged and span.start < merged[-1].end:
            last = merged[-1]
            wins = last.label != Label.BOILERPLATE and (length > longest or span.label == Label.BOILERPLATE)
            merged[-1] = Span(last.start, max(last.end, span.end), span.label if wins else last.label)
            longest = max(longest, length)
        else:
            merged.append(span)
            longest = length
    return merged
