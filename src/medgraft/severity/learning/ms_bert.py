"""The MS-BERT classifier: an encoder over the whole note, a CNN, and layers of 500 and 250."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from medgraft.encoder.devices import choose_device
from medgraft.encoder.windows import Tokens, WindowedEncoder
from medgraft.severity.learning.arrays import MISSING, Floats
from medgraft.severity.learning.convolution import FILTERS, WIDTHS, Convolution
from medgraft.severity.learning.examples import Examples
from medgraft.severity.learning.frozen import stored
from medgraft.severity.learning.mentions import Mentions
from medgraft.severity.learning.network import Classifier, Regimen, fit_network
from medgraft.severity.learning.predictor import Fitted, read_json, write_json
from medgraft.severity.learning.reading import Reading
from medgraft.severity.learning.recipe import Recipe
from medgraft.severity.scales import Scale
from medgraft.training import Schedule

_DROPOUT, _DISK_BUDGET = 0.1, 20.0
_FROZEN = Regimen(
    Schedule(epochs=50, learning_rate=5e-4, decay="plateau", min_learning_rate=5e-5, patience=5), batch=20
)
# The published rate would wreck the encoder, and its batches of whole notes would not fit in memory.
_FINE_TUNED = Regimen(Schedule(epochs=5, learning_rate=5e-5, patience=5), batch=4)


class MsBert(Classifier):
    def __init__(self, encoder: WindowedEncoder, scales: Sequence[Scale], over: str) -> None:
        super().__init__(len(scales))
        self.encoder, self.over = encoder, over
        self.convolution = Convolution(encoder.width)
        self.heads = nn.ModuleList(
            nn.Sequential(
                *(nn.Dropout(_DROPOUT), nn.Linear(FILTERS * len(WIDTHS), 500), nn.ReLU()),
                *(nn.Dropout(_DROPOUT), nn.Linear(500, 250), nn.ReLU()),
                nn.Linear(250, len(scale.labels)),
            )
            for scale in scales
        )

    def extra_repr(self) -> str:
        return f"over {self.over}"  # a checkpoint is found by the repr

    def tokenise(self, reading: Reading) -> Tokens:
        return self.encoder.tokenise(reading.text)

    def vectors(self, tokens: Tokens) -> torch.Tensor:
        return self._rows(self.encoder.frozen(tokens))

    def live_vectors(self, notes: Sequence[Tokens]) -> list[torch.Tensor]:
        return [self._rows(states) for states in self.encoder(notes)]

    def _rows(self, states: torch.Tensor) -> torch.Tensor:
        if self.over == "tokens":
            return states
        return torch.stack([chunk.mean(dim=0) for chunk in states.split(self.encoder.span)])

    def spread(self, weights: Floats) -> Floats:
        return np.repeat(weights, self.encoder.span)

    def pool(self, notes: Sequence[torch.Tensor]) -> torch.Tensor:
        pooled: torch.Tensor = self.convolution(notes)
        return pooled

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.encoder.save(folder / "encoder")
        write_json(folder / "classifier.json", {"over": self.over})


def fit(examples: Examples, mentions: Sequence[Mentions], recipe: Recipe) -> Fitted:
    device, encoder = choose_device(recipe.device), WindowedEncoder(recipe.encoder_name, device=recipe.device)
    torch.manual_seed(recipe.seed)
    model = MsBert(encoder.requires_grad_(recipe.fine_tune), examples.scales, recipe.over)
    tokens = [model.tokenise(reading) for reading in examples.readings]
    regimen = (_FINE_TUNED if recipe.fine_tune else _FROZEN).given(recipe)
    if recipe.fine_tune:
        return fit_network(model, tokens, model.live_vectors, examples, regimen, device)
    labels = np.where(examples.held_out[:, None], examples.gold, examples.labels)
    used = [tokens[row] for row in np.flatnonzero((labels != MISSING).any(axis=1)).tolist()]
    with stored(
        model.vectors, used, _DISK_BUDGET if recipe.disk_budget is None else recipe.disk_budget
    ) as source:
        return fit_network(model, tokens, source, examples, regimen, device)


def load(folder: Path, mentions: Sequence[Mentions], device: str | None) -> MsBert:
    encoder = WindowedEncoder(folder / "encoder", device=device)
    model = MsBert(encoder, [one.scale for one in mentions], read_json(folder / "classifier.json")["over"])
    model.load(folder, choose_device(device))
    return model
