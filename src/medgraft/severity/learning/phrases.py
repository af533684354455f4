"""A note's features: its phrases of one to three words, and the sizes of its numbers.

Each is one 64-bit key made of word numbers, so that a corpus is counted without building its phrases.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from medgraft.base.errors import MedgraftError
from medgraft.severity.learning.arrays import Flags, Floats, Ints
from medgraft.severity.learning.reading import Reading
from medgraft.severity.learning.recipe import FEWEST_PATIENTS_A_WORD

_BITS = 20
_LARGEST, _FIRST = 1 << 60, 2 << 60
_NEARBY = np.array([*range(-8, 0), *range(1, 7)])
_LENGTHS = {"mm": 1, "cm": 10, "m meter meters metre metres": 1e3, "km": 1e6}
_KINDS: tuple[dict[str, float], ...] = (
    _LENGTHS | {"ft feet": 305, "yards": 914, "mile miles": 1.609e6},
    {"mg": 1, "g gm grams": 1e3, "kg": 1e6},
    {"seconds sec": 1, "minutes min": 60},
    {"%": 1},
)
# A unit's kind, and its size in the kind's smallest unit. Kinds 1 and 2 are those of bare numbers.
_UNITS = {
    word: (kind, size)
    for kind, sizes in enumerate(_KINDS, 3)
    for words, size in sizes.items()
    for word in words.split()
}


def number(word: str) -> float:
    """A word's value, or NaN."""
    return float(word.replace(",", ".")) if word[0].isdecimal() and len(word) < 10 else np.nan


def by_patient(patients: Sequence[str]) -> Iterable[list[int]]:
    rows = defaultdict(list)
    for row, patient in enumerate(patients):
        rows[patient].append(row)
    return rows.values()


def common_words(readings: Sequence[Reading], patients: Sequence[str]) -> list[str]:
    """The words that enough patients share for none of them to be given away, commonest first."""
    counts = Counter(
        word for rows in by_patient(patients) for word in {w for row in rows for w in readings[row].words}
    )
    words = [word for word, times in counts.items() if times >= FEWEST_PATIENTS_A_WORD]
    if not words:
        raise MedgraftError(
            f"No word is in the notes of {FEWEST_PATIENTS_A_WORD} patients; give more, with their ids."
        )
    return sorted(words, key=lambda word: (-counts[word], word))[: (1 << _BITS) - 1]


@dataclass(frozen=True, slots=True, repr=False)
class Found:
    """Every occurrence of a feature in a note: its column, its value, and the words that it covers."""

    columns: Ints
    values: Floats
    first: Ints
    last: Ints

    def without(self, hidden: Flags) -> "Found":
        before = np.concatenate([[0], hidden.cumsum()])
        return self[before[self.last + 1] == before[self.first]]

    def __getitem__(self, rows: Flags | Ints) -> "Found":
        return Found(self.columns[rows], self.values[rows], self.first[rows], self.last[rows])


def matrix(notes: Iterable[Found], width: int) -> sparse.csr_array:
    """Notes × features."""
    columns, values = [], []
    for found in notes:
        distinct, which = np.unique(found.columns, return_inverse=True)
        columns.append(distinct.astype(np.int32))
        values.append(np.bincount(which, found.values).astype(np.float32))
    ends = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    return sparse.csr_array((np.concatenate(values), np.concatenate(columns), ends), (len(columns), width))


@dataclass(frozen=True, repr=False)
class Phrases:
    words: Sequence[str]
    keys: Ints
    """Sorted, which puts phrases before numbers."""

    @classmethod
    def fit(cls, readings: Sequence[Reading], patients: Sequence[str]) -> Self:
        draft = cls(common_words(readings, patients), np.empty(0, dtype=np.int64))
        own = [
            np.unique(np.concatenate([draft._keyed(readings[row].words).columns for row in rows]))
            for rows in by_patient(patients)
        ]
        keys, counts = np.unique(np.concatenate(own), return_counts=True)
        return cls(draft.words, keys[counts >= FEWEST_PATIENTS_A_WORD])

    @cached_property
    def phrase_count(self) -> int:
        return int(np.searchsorted(self.keys, _LARGEST))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words, 1)}

    def _ids(self, words: Sequence[str]) -> Ints:
        """From 1, commonest first; 0 is a word that the model does not hold."""
        return np.array([self._numbers.get(word, 0) for word in words], dtype=np.int64)

    def find(self, words: Sequence[str]) -> Found:
        keyed = self._keyed(words)
        columns = np.minimum(np.searchsorted(self.keys, keyed.columns), len(self.keys) - 1)
        return Found(columns.astype(np.int32), keyed.values, keyed.first, keyed.last)[
            self.keys[columns] == keyed.columns
        ]

    def _keyed(self, words: Sequence[str]) -> Found:
        ids = self._ids(words)
        parts: list[tuple[Ints, Floats, Ints, Ints]] = []
        runs, known = ids, ids > 0
        for extra in range(3):
            first = np.flatnonzero(known)
            parts.append((runs[first], np.ones(len(first)), first, first + extra))
            runs, known = runs[:-1] << _BITS | ids[extra + 1 :], known[:-1] & (ids[extra + 1 :] > 0)
        keys, values, places = _measures(words, ids)
        for mark, order in ((_LARGEST, -values), (_FIRST, places)):
            ranked = np.lexsort((order, keys))
            best = ranked[np.unique(keys[ranked], return_index=True)[1]]
            parts.append((keys[best] | mark, values[best] + 1, places[best], places[best]))  # 0 is absence
        keys, values, starts, ends = map(np.concatenate, zip(*parts, strict=True))
        return Found(keys, values.astype(np.float32), starts.astype(np.int32), ends.astype(np.int32))


def _magnitudes(words: Sequence[str]) -> tuple[Floats, Ints, Floats]:
    """Each word's value or NaN, the kind of its unit or 0, and that unit's size."""
    values = np.array([number(word) for word in words])
    kinds, sizes = np.zeros(len(words) + 2, dtype=np.int64), np.ones(len(words) + 2)
    for place in np.flatnonzero(~np.isnan(values))[::-1]:
        after = words[place + 1] if place + 1 < len(words) else ""
        # In "3 x 2 cm" the unit is that of both.
        unit = (kinds[place + 2], sizes[place + 2]) if after == "x" else _UNITS.get(after, (0, 1))
        kinds[place], sizes[place] = unit
    return values, kinds[:-2], sizes[:-2]


def _measures(words: Sequence[str], ids: Ints) -> tuple[Ints, Floats, Ints]:
    """Each number under the word before it and the word after; one with a unit under all nearby words."""
    values, kinds, sizes = _magnitudes(words)
    places, margin = np.flatnonzero(~np.isnan(values)), len(_NEARBY)
    names = np.pad(np.where(np.isnan(values), ids, 0), margin)
    measured = np.repeat(np.flatnonzero(kinds), margin)
    nearby = names[measured + margin + np.resize(_NEARBY, len(measured))]
    context = np.concatenate([names[places + margin - 1], names[places + margin + 1], nearby])
    kind = np.concatenate([np.full(len(places), 1), np.full(len(places), 2), kinds[measured]])
    value = np.concatenate([values[places], values[places], values[measured] * sizes[measured]])
    named = context > 0
    return (kind << _BITS | context)[named], value[named], np.concatenate([places, places, measured])[named]
