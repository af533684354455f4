"""Documents as tokens on disk, so that they are tokenised once and need no memory."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from medgraft.base.progress import progress

Tokenise = Callable[[Sequence[str]], list[list[int]]]

_DOCUMENTS_AT_ONCE = 256


@dataclass(frozen=True)
class Document:
    segments: Sequence[str] = field(repr=False)
    group: str | None = field(default=None, repr=False)
    """Documents of one group, such as a patient's notes, are held out together."""


@dataclass(frozen=True)
class Corpus:
    tokens: NDArray[np.int32]
    segments: NDArray[np.int64]
    """One row each: its first token, its end, the number of its document and that of its group."""

    @classmethod
    def of(cls, documents: Iterable[Document], tokenise: Tokenise) -> Self:
        """The tokens go in a file with no name, of which nothing stays however the program ends."""
        groups: dict[str | int, int] = {}
        rows, end = [np.zeros((0, 4), dtype=np.int64)], 0
        numbered = enumerate(progress("Tokenising", documents, unit="documents"))
        with tempfile.TemporaryFile() as file:
            while batch := list(islice(numbered, _DOCUMENTS_AT_ONCE)):
                owners = [
                    (number, groups.setdefault(document.group or number, len(groups)))
                    for number, document in batch
                    for _ in document.segments
                ]
                tokens = tokenise([text for _, document in batch for text in document.segments])
                bounds = end + np.cumsum([0, *map(len, tokens)])
                rows.append(np.column_stack([bounds[:-1], bounds[1:], np.reshape(owners, (-1, 2))]))
                end = int(bounds[-1])
                file.write(np.array([token for each in tokens for token in each], dtype="<i4").tobytes())
            file.flush()
            segments = np.concatenate(rows).astype(np.int64)
            return cls._mapped(file, segments[segments[:, 1] > segments[:, 0]])

    @classmethod
    def _mapped(cls, file: Any, segments: NDArray[np.int64]) -> Self:
        if not len(segments):
            return cls(np.zeros(0, dtype=np.int32), segments)
        return cls(np.memmap(file, "<i4", "r", shape=segments[-1, 1]), segments)

    def save(self, folder: Path) -> None:
        self.tokens.tofile(folder / "tokens.int32")
        np.save(folder / "segments.npy", self.segments, allow_pickle=False)

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls._mapped(folder / "tokens.int32", np.load(folder / "segments.npy", allow_pickle=False))

    def counts(self, vocabulary_size: int) -> NDArray[np.int64]:
        """How often each token occurs, in a sample if there are many."""
        sample = self.tokens[:: len(self.tokens) // 10_000_000 + 1]
        return np.bincount(sample, minlength=vocabulary_size)

    def windows(self, size: int) -> NDArray[np.int64]:
        """Rows of group, start and end that cover every segment with pieces of like length."""
        start, end, _, group = self.segments.T
        pieces = -((start - end) // size)
        owner = np.repeat(np.arange(len(pieces)), pieces)
        place = np.arange(len(owner)) - np.repeat(pieces.cumsum() - pieces, pieces)
        cuts = (start[owner] + (end - start)[owner] * (place + side) // pieces[owner] for side in (0, 1))
        return np.column_stack([group[owner], *cuts])

    def pairs(self) -> NDArray[np.int64]:
        """Rows of group, start and end, then the start and end of the document's next segment."""
        first, second = self.segments[:-1], self.segments[1:]
        rows = np.column_stack([first[:, 3], first[:, :2], second[:, :2]])
        return np.asarray(rows[first[:, 2] == second[:, 2]])
