"""From the weight that a model put on each word to the passages of the original note."""

import re

import numpy as np

from medgraft.severity.learning.arrays import Floats, Ints
from medgraft.severity.learning.reading import Reading
from medgraft.severity.results import Passage

_MOST_PASSAGES = 3
_LEAST_SHARE = 0.25
# A sentence or a line, broken between words if it runs on.
_PASSAGE = re.compile(r"\S.{0,240}?(?:(?<=[.!?])(?=\s)|$)|\S.{0,240}(?=\s)|\S{1,240}", re.MULTILINE)


class Passages:
    """A note's passages, and the one that each word of its reading came from."""

    def __init__(self, text: str, reading: Reading) -> None:
        self._text = text
        self._spans = [match.span() for match in _PASSAGE.finditer(text)]
        self._of_word: Ints = np.searchsorted([s for s, _ in self._spans], reading.origins, side="right") - 1

    def weightiest(self, weights: Floats, reading: str) -> tuple[Passage, ...]:
        """The passages that speak most for a label, strongest first."""
        # With nothing in its favour but what is absent, a label is shown the passages that count at all.
        totals = np.bincount(self._of_word, weights, minlength=len(self._spans))
        if totals.max() <= 0:
            totals = np.bincount(self._of_word, np.maximum(weights, 0), minlength=len(self._spans))
        ranked = np.argsort(-totals, kind="stable")[:_MOST_PASSAGES]
        spans = [self._spans[place] for place in ranked if totals[place] > _LEAST_SHARE * totals.max()]
        texts = [(start, self._text[start:end].rstrip()) for start, end in spans]
        return tuple(Passage(start, start + len(text), text, reading) for start, text in texts)
