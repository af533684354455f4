"""Words of the rules that are someone's name here, so that de-identifying a note changes no score."""

import re
from functools import cache

from medgraft.severity.text.spelling import known_words
from medgraft.severity.text.vocabulary import words

_NEAR = 30


@cache
def nameable_words() -> frozenset[str]:
    plain = words("sections", "surnames") | words("sections", "given_names")
    return plain | {f"{word}'s" for word in plain}


def is_title(text: str, start: int) -> bool:
    """In capitals, MS is the disease and MR the scan."""
    return not re.match(r"(MS|MR|ms|mr)\b", text[start : start + 3])


def is_name(text: str, start: int, end: int) -> bool:
    """Whether one of `nameable_words` is a name at this place."""
    word, before, after = text[start:end], text[max(start - _NEAR, 0) : start], text[end : end + _NEAR]
    if not word[0].isupper():
        return False
    if word[-2] in "'’":
        return True
    if word.lower() in words("sections", "given_names"):
        return word.istitle() and _is_given_name(before, after)
    in_capitals = (before + word + after).isupper() and not after.startswith(",")
    return not in_capitals and _is_in_full_name(before, after)


def _is_given_name(before: str, after: str) -> bool:
    """As in "I saw Hope" and "Will uses a cane", but not "Will review"."""
    verb = re.match(r" (\w+)", after)
    return bool(re.search(r"[a-z] $", before) or (verb and verb[1] in words("sections", "after_name")))


def _is_in_full_name(before: str, after: str) -> bool:
    """As in "Anne Walker" and "WALKER, ANNE", but not "Rolling Walker"."""
    beside = (re.search(r"([^\W\d_]+|\b[A-Z]\.)\]? $", before), re.match(r",? \[?([^\W\d_]+)", after))
    return any(match and match[1][0].isupper() and match[1].lower() not in known_words() for match in beside)
