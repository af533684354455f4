"""The rule baseline of the MS-BERT study, kept as published so that it can be compared with."""

import re

from medgraft.severity.calculator import STEPS

_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBERS = (r"\d+\.\d+", r"\d+", rf"\b(?:{'|'.join(_WORDS)})\b")


def published_rule(text: str) -> float | None:
    """In the first sentence with "edss" and a number: the first decimal, else digit, else number word."""
    for sentence in re.split(r"(?<=[.!?])\s+", text.lower()):
        found = (re.search(pattern, sentence) for pattern in _NUMBERS) if "edss" in sentence else ()
        if number := next(filter(None, found), None):
            value = float(_WORDS.index(number[0]) if number[0] in _WORDS else number[0])
            return value if value in STEPS else None
    return None
