"""Finding, in a de-identified text, what took each identifier's place."""

from collections.abc import Sequence
from itertools import pairwise

Stretch = tuple[int, int]


def replacements(original: str, spans: Sequence[Stretch], result: str) -> list[Stretch] | None:
    """For each span, its stretch of `result`; None if the text between the spans is not there.

    That text is copied unchanged, so it anchors the two. Where it is only a space or a comma that a
    surrogate also has, the border between two neighbouring replacements can fall early.
    """
    edges = [(0, 0), *spans, (len(original), len(original))]
    first, *others = (original[before[1] : after[0]] for before, after in pairwise(edges))
    # A note that ends in boilerplate loses the space before it too, so closing space counts for nothing.
    result = result.rstrip()
    if not (result.startswith(first) or result == first.rstrip()):
        return None
    position, found = min(len(first), len(result)), []
    for number, kept in enumerate(others, 1):
        start = result.find(kept, position) if number < len(others) else -1
        if start < 0:
            start = len(result) - len(kept.rstrip())
            if start < position or not result.endswith(kept.rstrip()):
                return None
        found.append((position, start))
        position = min(start + len(kept), len(result))
    return found if position == len(result) else None
