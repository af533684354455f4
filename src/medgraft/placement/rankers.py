"""Everything that training learns, and how it is stored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from safetensors.numpy import load_file, save_file

from medgraft.placement.network import Weights
from medgraft.placement.trees import Trees

_QUESTIONS = ("parents", "peers", "proposal", "moves", "duplicates", "is_a", "direct")


@dataclass(frozen=True)
class Rankers:
    networks: Sequence[Weights]
    """The first pass, one network per half of the rehearsed requests."""
    parents: Trees
    peers: Trees
    proposal: Trees
    moves: Trees
    duplicates: Trees
    is_a: Trees
    direct: Trees
    leaf_share: float
    """The share of belief that went to leaves in training."""
    verifies: bool = True
    """False for a model of format 1, in which `is_a` and `direct` were not learnt."""

    def save(self, folder: Path) -> None:
        for number, weights in enumerate(self.networks):
            save_file(dict(weights), folder / f"network-{number}.safetensors")
        trees = {question: getattr(self, question).to_text() for question in _QUESTIONS}
        if not self.verifies:
            del trees["is_a"], trees["direct"]
        (folder / "trees.json").write_text(
            json.dumps(trees | {"leaf_share": self.leaf_share}), encoding="utf-8"
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / "trees.json").read_bytes())
        networks = [load_file(folder / f"network-{number}.safetensors") for number in (0, 1)]
        trees = {question: Trees.from_text(stored.get(question, ())) for question in _QUESTIONS}
        return cls(networks, leaf_share=stored["leaf_share"], verifies="is_a" in stored, **trees)
