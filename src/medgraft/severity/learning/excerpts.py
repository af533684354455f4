"""An encoder fine-tuned on the passages that matter, at a fraction of the cost of whole notes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from torch import nn

from medgraft.encoder.devices import choose_device
from medgraft.encoder.windows import Tokens, WindowedEncoder
from medgraft.severity.learning.arrays import Floats
from medgraft.severity.learning.examples import Examples
from medgraft.severity.learning.network import Classifier, Regimen, fit_network
from medgraft.severity.learning.phrases import Found
from medgraft.severity.learning.predictor import Fitted, Guess
from medgraft.severity.learning.reading import Reading
from medgraft.severity.learning.recipe import Recipe
from medgraft.severity.scales import Scale
from medgraft.training import Schedule

_PASSAGE_WORDS = 16
_TOKENS, _TOKENS_PER_FURTHER_TARGET = 224, 16
_MOST_TOKENS = 384
# The limit on steps bounds the time, however many notes there are.
_REGIMEN = Regimen(Schedule(epochs=3, max_steps=420, learning_rate=1.5e-4), batch=16)


class ExcerptReader(Classifier):
    def __init__(self, name: str | Path, scales: Sequence[Scale], device: str | None) -> None:
        super().__init__(len(scales))
        self.encoder = WindowedEncoder(name, device=device)
        self.importance: Floats = np.empty(0)
        """Of each feature, to the trees."""
        self.heads = nn.ModuleList(nn.Linear(2 * self.encoder.width, len(scale.labels)) for scale in scales)
        self._budget = min(_TOKENS + _TOKENS_PER_FURTHER_TARGET * (len(scales) - 1), _MOST_TOKENS)
        # A few epochs need no dropout, and fixed word vectors cannot show which words the notes had.
        self.encoder.model.get_input_embeddings().requires_grad_(False)
        for module in self.encoder.modules():
            if isinstance(module, nn.Dropout):
                module.p = 0.0

    @classmethod
    def open(
        cls, folder: Path, importance: Floats, scales: Sequence[Scale], device: str | None
    ) -> "ExcerptReader":
        reader = cls(folder / "encoder", scales, device)
        reader.importance = importance
        reader.load(folder, choose_device(device))
        return reader

    def _excerpt(self, reading: Reading, found: Found) -> Tokens:
        """The passages that between them hold the most important features, in order."""
        tokens = self.encoder.tokenise(reading.text)
        if len(tokens.ids) <= self._budget:
            return tokens
        owners = reading.word_at(tokens.starts) // _PASSAGE_WORDS
        sizes = np.bincount(owners, minlength=len(reading.starts) // _PASSAGE_WORDS + 1)
        telling = found[self.importance[found.columns] > 0]
        columns, which = np.unique(telling.columns, return_inverse=True)
        cells = (np.ones(len(which)), (telling.last // _PASSAGE_WORDS, which))
        holds = sparse.csr_array(cells, (len(sizes), len(columns))).sign()
        worth, taken = np.sqrt(self.importance[columns]), sizes == 0
        while sizes[taken].sum() < self._budget:
            best = np.where(taken, -1, holds @ worth).argmax()
            taken[best] = True
            worth[holds.indices[holds.indptr[best] : holds.indptr[best + 1]]] = 0  # said once is enough
        kept = np.flatnonzero(taken[owners])[: 2 * self._budget]
        return Tokens(tokens.ids[kept], tokens.starts[kept])

    def fit(self, examples: Examples, found: Sequence[Found], importance: Floats, recipe: Recipe) -> Fitted:
        self.importance, device = importance, choose_device(recipe.device)
        excerpts = list(map(self._excerpt, examples.readings, found))
        return fit_network(self, excerpts, self.encoder, examples, _REGIMEN.given(recipe), device)

    def advise(self, reading: Reading, found: Found) -> list[Guess]:
        return self.guess_from(reading, self._excerpt(reading, found))

    def vectors(self, tokens: Tokens) -> torch.Tensor:
        return self.encoder.frozen(tokens)

    def pool(self, notes: Sequence[torch.Tensor]) -> torch.Tensor:
        return torch.stack([torch.cat([note.float().mean(dim=0), note.amax(dim=0)]) for note in notes])

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.encoder.save(folder / "encoder")
