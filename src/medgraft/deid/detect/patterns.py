"""Pieces that the pattern detectors share."""

import re
from collections.abc import Iterator

from medgraft.deid.lexicon import any_of
from medgraft.deid.spans import Label, Span

# After a number, this makes it a measurement. A unit's letter before another number is a label: "M 0412 345".
UNIT = rf"(?i: ?(?:%|°|{any_of('units')}\b(?![:.]? ?\+?\(?\d{{3}}[ )-]?\d)|/[µμumd]?l\b|/mm|x ?10))"
MEASUREMENT = re.compile(UNIT)


def matches(pattern: re.Pattern[str], text: str, label: Label) -> Iterator[Span]:
    """A span for each match: its group `it` if the pattern has one."""
    group = "it" if "it" in pattern.groupindex else 0
    return (Span(*found.span(group), label) for found in pattern.finditer(text))


def preceded(cue: re.Pattern[str], text: str, position: int, reach: int = 40) -> re.Match[str] | None:
    """The match of `cue`, a pattern that ends in `\\Z`, just before `position`."""
    return cue.search(text, max(0, position - reach), position)


def digits(text: str) -> int:
    return sum(map(str.isdigit, text))


def is_measured(found: re.Match[str]) -> bool:
    """Whether a long number is a quantity with its unit, a range of round numbers, or a row of years."""
    written = found[0]
    parts = re.findall(r"\d+", written)
    short = digits(written) < 9
    if (
        short
        and MEASUREMENT.match(found.string, found.end())
        and (written[-1] in "05" or digits(written) < 6)
    ):
        return True
    if len(parts) < 2 or any(map(str.isalpha, written)):
        return False
    round_numbers = len(parts) < 4 and all(part[-1] == "0" != part[0] for part in parts)
    return (short and round_numbers) or all(re.fullmatch(r"(19|20)\d\d", part) for part in parts)
