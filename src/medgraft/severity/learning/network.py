"""What the neural classifiers share: one pass over a note, a head for each target, and their training."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional

from medgraft.encoder.devices import mixed_precision
from medgraft.encoder.windows import Tokens
from medgraft.metrics.classification import macro_f1
from medgraft.severity.learning.arrays import MISSING, Floats, Ints
from medgraft.severity.learning.blend import Blend, log_shares
from medgraft.severity.learning.examples import Examples
from medgraft.severity.learning.predictor import Fitted, Guess
from medgraft.severity.learning.reading import Reading
from medgraft.severity.learning.recipe import Recipe
from medgraft.training import Schedule, resumable
from medgraft.training.loop import Task, shuffled_batches, train

Source = Callable[[Sequence[Tokens]], list[torch.Tensor]]
"""Gives the vectors of a batch of notes during training."""

_WEIGHTS = "classifier.safetensors"


class Classifier(torch.nn.Module):
    """Subclasses say how a note becomes a row of vectors, and how those become one."""

    heads: torch.nn.ModuleList
    temperatures: torch.Tensor

    def __init__(self, targets: int) -> None:
        super().__init__()
        self.register_buffer("temperatures", torch.ones(targets))

    def tokenise(self, reading: Reading) -> Tokens:
        raise NotImplementedError

    def vectors(self, tokens: Tokens) -> torch.Tensor:
        """Once training is over, or throughout if what gives them is frozen."""
        raise NotImplementedError

    def pool(self, notes: Sequence[torch.Tensor]) -> torch.Tensor:
        raise NotImplementedError

    def forward(self, notes: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        """For each target, notes × labels."""
        pooled = self.pool(notes)
        return [head(pooled).float() for head in self.heads]

    def guess(self, reading: Reading) -> list[Guess]:
        return self.guess_from(reading, self.tokenise(reading))

    def guess_from(self, reading: Reading, tokens: Tokens) -> list[Guess]:
        vectors = self.vectors(tokens).detach().requires_grad_()
        with torch.enable_grad(), mixed_precision(vectors.device):
            outputs = [scores[0] for scores in self([vectors])]

        def explain(scores: torch.Tensor, label: int) -> Floats:
            """Gradient times input."""
            direction = torch.eye(len(scores), device=scores.device)[label] - 1 / len(scores)
            (slope,) = torch.autograd.grad(scores, vectors, direction, retain_graph=True)
            weights = (slope.float() * vectors.detach()).sum(dim=1).cpu().numpy()
            if len(weights) < len(tokens.starts):
                weights = self.spread(weights)[: len(tokens.starts)]
            return np.bincount(reading.word_at(tokens.starts), weights, len(reading.starts)).astype(float)

        return [
            Guess(_calibrated(scores.detach().cpu().numpy(), temperature), partial(explain, scores))
            for scores, temperature in zip(outputs, self.temperatures.tolist(), strict=True)
        ]

    def spread(self, weights: Floats) -> Floats:
        """From vectors to tokens, where a vector stands for several."""
        return weights

    def save(self, folder: Path) -> None:
        own = {name: value for name, value in self.state_dict().items() if not name.startswith("encoder.")}
        save_file({name: value.cpu().contiguous() for name, value in own.items()}, folder / _WEIGHTS)

    def load(self, folder: Path, device: torch.device) -> None:
        self.load_state_dict(load_file(folder / _WEIGHTS), strict=False)
        self.to(device).eval().requires_grad_(False)


def _calibrated(scores: Floats, temperature: float) -> Floats:
    opinions = log_shares(scores.astype(float))[..., None]
    return Blend(np.array([1 / temperature]), np.zeros(1)).probabilities(opinions)


@dataclass(frozen=True)
class Regimen:
    schedule: Schedule
    batch: int
    balanced: bool = False
    """Whether each class weighs the same in the loss."""

    def given(self, recipe: Recipe) -> "Regimen":
        """With the user's seed and number of epochs."""
        limits: dict[str, Any] = {"epochs": recipe.epochs, "max_steps": None} if recipe.epochs else {}
        return replace(self, schedule=replace(self.schedule, seed=recipe.seed, **limits))


class _Supervised(Task):
    def __init__(
        self, model: Classifier, tokens: Sequence[Tokens], source: Source, data: Examples, regimen: Regimen
    ) -> None:
        super().__init__()
        self.model, self.tokens, self.source, self.data, self.regimen = model, tokens, source, data, regimen
        self.learnt = np.flatnonzero(~data.held_out & (data.labels != MISSING).any(axis=1))
        self.checked = np.flatnonzero(data.held_out & (data.gold != MISSING).any(axis=1))
        self.class_weights = [
            _balancing(labels[labels != MISSING], len(scale.labels)) if regimen.balanced else None
            for scale, labels in zip(data.scales, data.labels[self.learnt].T, strict=True)
        ]

    def batches(self, rng: np.random.Generator) -> list[Ints]:
        return shuffled_batches(self.learnt, self.regimen.batch, rng)

    def forward(self, examples: Ints, rng: np.random.Generator) -> torch.Tensor:
        """A missing label adds nothing to the loss."""
        labels = torch.from_numpy(self.data.labels[examples]).long().to(self.device)
        losses = [
            functional.cross_entropy(
                scores,
                truth,
                None if weights is None else weights.to(scores),
                ignore_index=MISSING,
                reduction="sum",
            )
            for scores, truth, weights in zip(
                self._scores(examples), labels.T, self.class_weights, strict=True
            )
        ]
        return torch.stack(losses).sum() / (labels != MISSING).sum()

    def validate(self) -> dict[str, float]:
        figures = [
            (
                macro_f1(gold[known], scores[known].argmax(axis=1)),
                -log_shares(scores)[known, gold[known]].mean(),
            )
            for scores, gold in zip(self.held_out_scores(), self.data.gold[self.checked].T, strict=True)
            if (known := gold != MISSING).any()
        ]
        f1, loss = np.mean(figures, axis=0).tolist()
        # The loss only breaks ties: on few notes F1 stays flat for the first epochs, which would end the run.
        return {"score": f1 - loss / 1000, "held_out_loss": loss}

    def held_out_scores(self) -> list[Floats]:
        batches = np.array_split(self.checked, -(-len(self.checked) // self.regimen.batch))
        return [torch.cat(parts).cpu().numpy() for parts in zip(*map(self._scores, batches), strict=True)]

    def _scores(self, rows: Ints) -> list[torch.Tensor]:
        scores: list[torch.Tensor] = self.model(self.source([self.tokens[row] for row in rows]))
        return scores


def _balancing(labels: Ints, size: int) -> torch.Tensor:
    counts = np.bincount(labels, minlength=size)
    return torch.from_numpy(len(labels) / max(len(set(labels)), 1) / np.maximum(counts, 1))


def fit_network(
    model: Classifier,
    tokens: Sequence[Tokens],
    source: Source,
    examples: Examples,
    regimen: Regimen,
    device: torch.device,
) -> Fitted:
    """Train on four fifths of the patients. The rest stop the training and set each target's temperature."""
    task = _Supervised(model, tokens, source, examples, regimen)
    data = [zlib.crc32(array.tobytes()) for array in (examples.labels, examples.gold, examples.folds)]
    with resumable(
        repr(model), regimen, data, [zlib.crc32(one.ids.tobytes()) for one in tokens]
    ) as checkpoints:
        history = train(task, regimen.schedule, device=device, checkpoints=checkpoints)
    with torch.no_grad(), mixed_precision(task.device):
        held_out = task.held_out_scores()
    model.requires_grad_(False)
    checks = []
    for target, (scores, gold) in enumerate(zip(held_out, examples.gold[task.checked].T, strict=True)):
        opinions, known = log_shares(scores.astype(float))[..., None], gold != MISSING
        blend = Blend(np.ones(1), np.zeros(scores.shape[1])).fitted(
            opinions[known], gold[known], biases=False
        )
        model.temperatures[target] = 1 / blend.weights[0]
        checks.append(np.full((len(tokens), scores.shape[1]), np.nan))
        checks[-1][task.checked] = blend.probabilities(opinions)
    return Fitted(model, checks, history)
