"""Small CNNs over a note's words, one for each fold.

They know which words are alike and how large a number is, so they err in other places than the trees do.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import torch
from scipy import sparse
from scipy.special import softmax
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from torch import nn

from medgraft.encoder.devices import choose_device, fast_dtype
from medgraft.encoder.windows import Tokens
from medgraft.severity.learning.arrays import Flags, Floats, Ints
from medgraft.severity.learning.convolution import FILTERS, Convolution
from medgraft.severity.learning.examples import FOLDS, Examples
from medgraft.severity.learning.network import Classifier, Regimen, fit_network
from medgraft.severity.learning.phrases import Found, Phrases, magnitudes
from medgraft.severity.learning.predictor import Fitted, Guess
from medgraft.severity.learning.reading import Reading
from medgraft.severity.learning.recipe import Recipe
from medgraft.severity.scales import Scale
from medgraft.training import Schedule

_DIMENSIONS, _WIDTHS, _MOST_WORDS = 64, (3, 9), 30_000
_SIZES = np.outer(10.0 ** np.arange(6), [1, 1.5, 2, 3, 4, 5, 7]).ravel()
_BLINDED, _WORD_DROPOUT = 0.4, 0.1
# The limit on steps bounds the time, however many notes there are.
_REGIMEN = Regimen(Schedule(epochs=12, max_steps=1200, learning_rate=4e-3, weight_decay=0.05, clip=None), 32)


def _tokens(phrases: Phrases, reading: Reading, hidden: Flags | bool = False) -> Tokens:
    """Three numbers a word: its row, how many of the sizes it passes, and whether it writes a label."""
    words = reading.words
    rows, (values, _, units) = phrases.ids(words), magnitudes(words)
    sizes = np.where(np.isnan(values), 0, 1 + np.searchsorted(_SIZES, values * units))
    ids = np.column_stack([np.where(rows > _MOST_WORDS, 0, rows), sizes, np.broadcast_to(hidden, len(rows))])
    return Tokens(ids.astype(np.int32), reading.starts.astype(np.int32))


class _WordCnn(Classifier):
    def __init__(self, words: int, scales: Sequence[Scale]) -> None:
        super().__init__(len(scales))
        self.words = nn.Parameter(torch.zeros(min(words, _MOST_WORDS) + 1, _DIMENSIONS))
        # A number's vector is the sum of those of the sizes that it passes, so near sizes start out alike.
        self.sizes = nn.Parameter(0.05 * torch.randn(len(_SIZES) + 1, _DIMENSIONS))
        self.convolution, self.dropout = Convolution(_DIMENSIONS, _WIDTHS), nn.Dropout(0.4)
        self.heads = nn.ModuleList(nn.Linear(FILTERS * len(_WIDTHS), len(scale.labels)) for scale in scales)

    def vectors(self, tokens: Tokens) -> torch.Tensor:
        return self.batch_vectors([tokens])[0]

    def batch_vectors(self, notes: Sequence[Tokens]) -> list[torch.Tensor]:
        """In training, some notes lose their written label, and all lose some words."""
        rows, sizes, hidden = torch.from_numpy(np.concatenate([note.ids for note in notes])).long().T
        lengths = [len(note.ids) for note in notes]
        if self.training:
            shown = 1 - hidden * (torch.rand(len(notes)) < _BLINDED).repeat_interleave(torch.tensor(lengths))
            rows, sizes = rows * shown * (torch.rand(len(rows)) > _WORD_DROPOUT), sizes * shown
        device = self.words.device
        passed = nn.functional.pad(self.sizes.cumsum(dim=0), (0, 0, 1, 0))
        vectors = self.words.index_select(0, rows.to(device)) + passed.index_select(0, sizes.to(device))
        return list(vectors.to(fast_dtype(device)).split(lengths))

    def pool(self, notes: Sequence[torch.Tensor]) -> torch.Tensor:
        pooled: torch.Tensor = self.dropout(self.convolution(notes))
        return pooled


@dataclass(frozen=True, repr=False)
class Committee:
    phrases: Phrases
    members: Sequence[_WordCnn]

    @classmethod
    def fit(
        cls, phrases: Phrases, examples: Examples, hidden: Sequence[Flags], recipe: Recipe
    ) -> tuple[Self, Fitted]:
        """Also returns the first member's history, with all the members' held-out probabilities."""
        tokens = list(map(partial(_tokens, phrases), examples.readings, hidden))
        size = min(len(phrases.words), _MOST_WORDS) + 1
        alike = _word_vectors([one.ids[:, 0] for one in tokens], size, recipe.seed)
        members, fits = [], []
        for fold in range(FOLDS):
            torch.manual_seed(recipe.seed + fold)
            members.append(member := _WordCnn(len(phrases.words), examples.scales))
            member.words.data[:, : alike.shape[1]] = torch.from_numpy(alike)
            turned, device = (
                replace(examples, folds=(examples.folds - fold) % FOLDS),
                choose_device(recipe.device),
            )
            fits.append(
                fit_network(member, tokens, member.batch_vectors, turned, _REGIMEN.given(recipe), device)
            )
        checks = [np.fmax.reduce(own) for own in zip(*(fit.checks for fit in fits), strict=True)]
        return cls(phrases, members), replace(fits[0], checks=checks)

    def advise(self, reading: Reading, found: Found) -> list[Guess]:
        tokens = _tokens(self.phrases, reading)
        return list(map(_mean, zip(*(one.guess_from(reading, tokens) for one in self.members), strict=True)))

    def save(self, folder: Path) -> None:
        for number, member in enumerate(self.members):
            (folder / str(number)).mkdir()
            member.save(folder / str(number))

    @classmethod
    def open(cls, folder: Path, phrases: Phrases, scales: Sequence[Scale], device: str | None) -> Self:
        members = [_WordCnn(len(phrases.words), scales) for _ in range(FOLDS)]
        for number, member in enumerate(members):
            member.load(folder / str(number), choose_device(device))
        return cls(phrases, members)


def _mean(guesses: Sequence[Guess]) -> Guess:
    """The members look at much the same words, so the first explains for all."""
    return Guess(softmax(np.log([guess.probabilities for guess in guesses]).mean(axis=0)), guesses[0].explain)


def _word_vectors(notes: Sequence[Ints], size: int, seed: int) -> Floats:
    """Words with the same neighbours get like vectors: the SVD of their positive mutual information."""
    rows = np.concatenate(notes)
    near = sparse.csr_array((size, size))
    for gap in (1, 2, 3):
        near += sparse.csr_array((np.full(len(rows) - gap, 1 / gap), (rows[gap:], rows[:-gap])), (size, size))
    pairs = (near + near.T).tocoo()
    totals = pairs.sum(axis=1)
    expected = totals[pairs.row] * totals[pairs.col] ** 0.75 / (totals**0.75).sum()
    pairs.data = np.maximum(np.log(pairs.data / expected), 0)
    vectors, strengths, _ = randomized_svd(pairs.tocsr(), min(_DIMENSIONS, size), random_state=seed)
    return np.asarray(3 * normalize(vectors * np.sqrt(strengths)))
