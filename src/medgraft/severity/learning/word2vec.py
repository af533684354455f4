"""The baseline of the MS-BERT study: a CNN over the Word2Vec vectors of a note's first words."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from medgraft.encoder.devices import choose_device
from medgraft.encoder.windows import Tokens
from medgraft.severity.learning.examples import Examples
from medgraft.severity.learning.mentions import Mentions
from medgraft.severity.learning.network import Classifier, Regimen, fit_network
from medgraft.severity.learning.phrases import common_words
from medgraft.severity.learning.predictor import Fitted, read_json, write_json
from medgraft.severity.learning.reading import Reading
from medgraft.severity.learning.recipe import Recipe, baseline_library
from medgraft.severity.scales import Scale
from medgraft.training import Schedule

_DIMENSIONS, _LENGTH, _FILTERS = 200, 1000, 128
_PLACES_LEFT = 7
_REGIMEN = Regimen(
    Schedule(
        epochs=50, learning_rate=1e-3, weight_decay=0, optimizer="rmsprop", decay="constant", patience=10
    ),
    batch=32,
    balanced=True,
)


class Word2VecCnn(Classifier):
    table: torch.Tensor

    def __init__(self, words: Sequence[str], scales: Sequence[Scale]) -> None:
        super().__init__(len(scales))
        self.words = {word: row for row, word in enumerate(words, 1)}
        self.register_buffer("table", torch.zeros(len(words) + 1, _DIMENSIONS))
        blocks = (
            (nn.Conv1d(width, _FILTERS, 5), nn.ReLU(), nn.MaxPool1d(5), nn.Dropout(0.5))
            for width in (_DIMENSIONS, _FILTERS, _FILTERS)
        )
        self.body = nn.Sequential(
            *(layer for block in blocks for layer in block),
            *(nn.Flatten(), nn.Linear(_FILTERS * _PLACES_LEFT, 128), nn.ReLU()),
        )
        self.heads = nn.ModuleList(nn.Linear(128, len(scale.labels)) for scale in scales)

    def tokenise(self, reading: Reading) -> Tokens:
        rows = [self.words.get(word, 0) for word in reading.words[:_LENGTH]]
        return Tokens(np.array(rows, dtype=np.int32), reading.starts[:_LENGTH].astype(np.int32))

    def vectors(self, tokens: Tokens) -> torch.Tensor:
        return self.table[torch.from_numpy(tokens.ids).to(self.table.device)]

    def pool(self, notes: Sequence[torch.Tensor]) -> torch.Tensor:
        padded = torch.stack([nn.functional.pad(note, (0, 0, 0, _LENGTH - len(note))) for note in notes])
        pooled: torch.Tensor = self.body(padded.transpose(1, 2))
        return pooled

    def save(self, folder: Path) -> None:
        super().save(folder)
        write_json(folder / "words.json", list(self.words))


def fit(examples: Examples, mentions: Sequence[Mentions], recipe: Recipe) -> Fitted:
    gensim = baseline_library("gensim.models")
    words = common_words(examples.readings, examples.donors)
    sentences = [reading.words for reading in examples.readings]
    # One worker, as several would make the result differ from run to run.
    learnt = gensim.Word2Vec(
        sentences, vector_size=_DIMENSIONS, window=10, min_count=2, workers=1, seed=recipe.seed
    )
    torch.manual_seed(recipe.seed)
    model = Word2VecCnn(words, examples.scales)
    model.table[1:] = torch.from_numpy(learnt.wv[words])
    tokens = [model.tokenise(reading) for reading in examples.readings]

    def source(batch: Sequence[Tokens]) -> list[torch.Tensor]:
        return [model.vectors(one) for one in batch]

    return fit_network(model, tokens, source, examples, _REGIMEN.given(recipe), choose_device(recipe.device))


def load(folder: Path, mentions: Sequence[Mentions], device: str | None) -> Word2VecCnn:
    model = Word2VecCnn(read_json(folder / "words.json"), [one.scale for one in mentions])
    model.load(folder, choose_device(device))
    return model
