"""Fine-tuning an encoder so that a concept's text points to its parent's name."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy, normalize

from medgraft.encoder.embedding import Encoder
from medgraft.placement.arrays import Flags, Floats, Ints, lookup, scaled
from medgraft.placement.full.adviser import GLOSS_TOKENS
from medgraft.terminology import Terminology
from medgraft.terminology.hierarchy import row
from medgraft.training import History, Schedule, resumable
from medgraft.training.loop import Task, shuffled_batches, train

_EPOCHS, _MOST_STEPS, _BATCH, _LEARNING_RATE = 3, 4000, 64, 1.5e-4
_AS_GLOSS, _AS_SYNONYM = 0.4, 0.15
_NEIGHBOURS = 12
_SHARPNESS, _PACE = 20, 3


class FindParent(Task):
    """Each child must pick its parents from those of its batch, and from near misses mined for the batch."""

    def __init__(
        self,
        encoder: Encoder,
        terminology: Terminology,
        glosses: Sequence[str],
        vectors: Floats,
        held_out: Flags,
    ) -> None:
        super().__init__()
        self.model, self._encoder = encoder.model, encoder
        self.step_up = torch.nn.Parameter(torch.zeros(vectors.shape[1], vectors.shape[1]))
        self._parents = scaled(terminology.hierarchy.parents, ~held_out, ~held_out)
        self._kept = np.flatnonzero(~held_out)
        self._vectors = torch.from_numpy(vectors[self._kept]).float()
        self._names = terminology.table["name"].to_list()
        self._glosses, self._synonyms = glosses, terminology.table["synonyms"].to_list()

    @property
    def to_parent(self) -> torch.Tensor:
        """Maps a vector to its parent's. It starts as the identity, and the factor lets it learn faster."""
        return torch.eye(len(self.step_up), device=self.device) + _PACE * self.step_up

    def batches(self, rng: np.random.Generator) -> list[Any]:
        return shuffled_batches(np.flatnonzero(np.diff(self._parents.indptr)), _BATCH, rng)

    def forward(self, examples: Any, rng: np.random.Generator) -> torch.Tensor:
        options = np.unique(
            [self._a_parent(each, rng) for each in examples] + self._near_misses(examples, rng)
        )
        texts = [self._a_text(each, rng) for each in examples] + [self._names[each] for each in options]
        vectors = self._encoder.pool(self._encoder.tokenise(texts, GLOSS_TOKENS))
        children, parents = vectors[: len(examples)], vectors[len(examples) :]
        with torch.autocast(self.device.type, enabled=False):  # cosines need more than 8 bits
            scores = _SHARPNESS * normalize(children @ self.to_parent) @ parents.T
        itself = torch.from_numpy(examples[:, None] == options).to(scores)
        truth = torch.from_numpy(lookup(self._parents, examples[:, None], options)).to(scores)
        return cross_entropy(scores - 1e4 * itself * (1 - truth), normalize(truth, p=1))

    def _a_parent(self, concept: int, rng: np.random.Generator) -> int:
        parents = row(self._parents, concept)
        return int(rng.choice(parents)) if len(parents) else concept

    def _a_text(self, concept: int, rng: np.random.Generator) -> str:
        luck, synonyms = rng.random(), self._synonyms[concept]
        if luck < _AS_GLOSS:
            return self._glosses[concept]
        return str(
            rng.choice(synonyms) if synonyms and luck < _AS_GLOSS + _AS_SYNONYM else self._names[concept]
        )

    def _near_misses(self, children: Ints, rng: np.random.Generator) -> list[int]:
        """A concept with a similar name or, more often, that one's parent."""
        similarity = self._vectors[np.searchsorted(self._kept, children)] @ self._vectors.T
        nearest = self._kept[similarity.topk(min(_NEIGHBOURS, len(self._kept))).indices.numpy()]
        chosen = (int(rng.choice(each)) for each in nearest)
        return [self._a_parent(each, rng) if rng.random() < 0.7 else each for each in chosen]


def tune(
    encoder: Encoder,
    terminology: Terminology,
    glosses: Sequence[str],
    vectors: Floats,
    held_out: Flags,
    seed: int,
    earlier: Floats | None = None,
) -> tuple[Encoder, Floats, History]:
    """A tuned copy of the encoder that has seen no held-out concept, and its map from child to parent.

    Given the `earlier` map of an encoder that is tuned already, it takes one more, gentler epoch.
    """
    tuned = encoder.copy()
    task = FindParent(tuned, terminology, glosses, vectors, held_out)
    schedule = Schedule(_EPOCHS, _MOST_STEPS, _LEARNING_RATE, seed=seed)
    if earlier is not None:
        task.step_up.data = torch.from_numpy(earlier - np.eye(len(earlier), dtype=np.float32)) / _PACE
        schedule = Schedule(1, _MOST_STEPS // _EPOCHS, _LEARNING_RATE / 2, seed=seed)
    history: History = []
    if task.batches(np.random.default_rng(seed)):
        with resumable(terminology.digest(), "full", schedule) as checkpoints:
            history = train(
                task, schedule, device=encoder.device, checkpoints=checkpoints, label="Fine-tuning"
            )
    return tuned, task.to_parent.detach().cpu().numpy(), history
