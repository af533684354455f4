"""Learning how notes write a target's label: the words after which it is usually the right one.

What is learnt from the common labels then reads the rare ones too, and can hide a written label.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from medgraft.severity.learning.arrays import MISSING, Ints
from medgraft.severity.learning.reading import WORD, Reading
from medgraft.severity.learning.recipe import FEWEST_PATIENTS_A_WORD
from medgraft.severity.scales import Scale, spelt

_LONGEST_CUE = 3
_RELIABLE = 0.6
ROMAN = ("i", "ii", "iii", "iv", "v", "vi")


@dataclass(frozen=True, slots=True)
class Written:
    """A label at words `first` to `last` of a note, and how far its cue is to be trusted."""

    label: int
    first: int
    last: int
    reliability: float


@dataclass(frozen=True, repr=False)
class Mentions:
    scale: Scale
    cues: Mapping[str, float]
    """Runs of words, each with how much more often than by chance the label after it is right."""

    @classmethod
    def fit(cls, scale: Scale, readings: Sequence[Reading], patients: Sequence[str], labels: Ints) -> Self:
        rows = np.flatnonzero(labels != MISSING)
        chance = np.bincount(labels[rows], minlength=len(scale.labels)) / max(len(rows), 1)
        draft = cls(scale, {})
        uses: dict[str, list[tuple[int, set[int]]]] = defaultdict(list)
        for row in rows.tolist():
            following = defaultdict(set)
            for label, _, _, cues in draft._candidates(readings[row].words):
                for cue in cues:
                    following[cue].add(label)
            for cue, named in following.items():
                uses[cue].append((row, named))
        reliable = {}
        for cue, found in uses.items():
            right = [(labels[row], 1 / len(named)) for row, named in found if labels[row] in named]
            # Where one label alone follows, as in "0 of 12 nodes", it is a finding and not the score.
            if len(dict(right)) > 1 and len({patients[row] for row, _ in found}) >= FEWEST_PATIENTS_A_WORD:
                expected = sum(chance[sorted(named)].mean() for _, named in found)
                reliability = (sum(share for _, share in right) - expected) / (len(found) - expected + 2)
                if reliability >= _RELIABLE:
                    reliable[cue] = round(float(reliability), 4)
        return cls(scale, reliable)

    def find(self, words: Sequence[str]) -> list[Written]:
        if not self.cues:
            return []
        return [
            Written(label, first, last, reliability)
            for label, first, last, cues in self._candidates(words)
            if (reliability := max(self.cues.get(cue, 0.0) for cue in cues))
        ]

    @cached_property
    def _spellings(self) -> dict[str, list[tuple[list[str], int]]]:
        """By first word, longest first."""
        spellings = defaultdict(list)
        for place, label in enumerate(self.scale.labels):
            forms = {spelt(label)}
            if self.scale.numeric:
                forms |= {str(float(label)), str(float(label)).replace(".", ",")}
                forms |= {numeral for value, numeral in enumerate(ROMAN, 1) if value == label}
            for words in filter(None, ([word.lower() for word in WORD.findall(form)] for form in forms)):
                spellings[words[0]].append((words, place))
        return {word: sorted(found, key=lambda one: -len(one[0])) for word, found in spellings.items()}

    def _candidates(self, words: Sequence[str]) -> Iterator[tuple[int, int, int, list[str]]]:
        """Each label that the note spells, its first and last words, and the runs of words before it."""
        spellings = self._spellings
        for first in [place for place, word in enumerate(words) if word in spellings]:
            for spelling, label in spellings[words[first]]:
                if words[first : first + len(spelling)] == spelling:
                    cues = [" ".join(words[first - n : first]) for n in range(min(first, _LONGEST_CUE) + 1)]
                    yield label, first, first + len(spelling) - 1, cues
                    break
