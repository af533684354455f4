"""Training the paper's classifier, by either strategy."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from medgraft.encoder.cross_encoder import CrossEncoder
from medgraft.encoder.language_model import LanguageModel
from medgraft.placement.arrays import Ints
from medgraft.placement.paper.negatives import parents_siblings
from medgraft.placement.settings import Settings
from medgraft.terminology import Terminology
from medgraft.terminology.hierarchy import Hierarchy
from medgraft.training import History, Schedule, resumable
from medgraft.training.corpus import Corpus
from medgraft.training.documents import concept_documents
from medgraft.training.loop import Task, shuffled_batches, train
from medgraft.training.objectives import Objectives

Negatives = Callable[[Hierarchy, Ints, np.random.Generator], Ints]

_HELD_OUT_SHARE = 0.1


class IsA(Task):
    """An example is a child, a parent, and 1 if the link is real."""

    def __init__(
        self, classifier: CrossEncoder, terminology: Terminology, settings: Settings, negatives: Negatives
    ) -> None:
        super().__init__()
        self.classifier, self._hierarchy, self._negatives = classifier, terminology.hierarchy, negatives
        self._batch_size = settings.paper.batch_size
        self._names = terminology.table["name"].to_list()
        self._tokens = classifier.model.tokenise(self._names)
        random = np.random.default_rng(settings.seed)
        edges = random.permutation(terminology.hierarchy.edges)
        held_out, self._edges = np.split(edges, [int(len(edges) * _HELD_OUT_SHARE)])
        self.held_out = self._balanced(held_out, random)

    def _balanced(self, edges: Ints, random: np.random.Generator) -> Ints:
        pairs = np.vstack([edges, self._negatives(self._hierarchy, edges, random)])
        return np.column_stack([pairs, np.arange(len(pairs)) < len(edges)])

    def batches(self, rng: np.random.Generator) -> list[Any]:
        return shuffled_batches(self._balanced(self._edges, rng), self._batch_size, rng)

    def forward(self, examples: Any, rng: np.random.Generator) -> torch.Tensor:
        children, parents = ([self._tokens[each] for each in examples[:, side]] for side in (0, 1))
        odds = self.classifier(parents, children)
        return binary_cross_entropy_with_logits(odds, torch.from_numpy(examples[:, 2]).to(odds))

    def validate(self) -> dict[str, float]:
        if not len(self.held_out):
            return {}
        children, parents = ([self._names[each] for each in self.held_out[:, side]] for side in (0, 1))
        odds, real = self.classifier.log_odds(parents, children), self.held_out[:, 2] == 1
        loss = np.logaddexp(0, np.where(real, -odds, odds)).mean()
        return {"validation_loss": float(loss), "accuracy": float(((odds > 0) == real).mean())}


def train_classifier(
    terminology: Terminology, settings: Settings, device: str | None, negatives: Negatives = parents_siblings
) -> tuple[CrossEncoder, History]:
    """The classifier, and the history of its fine-tuning."""
    paper, model = settings.paper, LanguageModel(settings.encoder, seed=settings.seed)
    with resumable(terminology.digest(), settings, negatives.__name__) as checkpoints:
        if paper.strategy == 2:
            _pretrain(model, terminology, settings, device, checkpoints)
        task = IsA(CrossEncoder(model, paper.max_tokens), terminology, settings, negatives)
        schedule = Schedule(paper.epochs, learning_rate=paper.learning_rate, seed=settings.seed)
        history = train(task, schedule, device=device, checkpoints=checkpoints, label="Fine-tuning")
    return task.classifier, history


def _pretrain(
    model: LanguageModel, terminology: Terminology, settings: Settings, device: str | None, checkpoints: Path
) -> None:
    paper = settings.paper
    schedule = Schedule(None, paper.pretrain_steps, paper.learning_rate, seed=settings.seed)
    corpus = Corpus.of(concept_documents(terminology), model.tokenise)
    task = Objectives(model, corpus, paired=True, batch_size=paper.batch_size, max_tokens=paper.max_tokens)
    train(task, schedule, device=device, checkpoints=checkpoints, label="Pre-training")
