"""The state of a run in one file that holds no code, replaced whole or not at all."""

import json
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from medgraft.base.errors import MedgraftError
from medgraft.base.outputs import atomic
from medgraft.training.schedule import History

log = logging.getLogger(__name__)


@dataclass
class Position:
    """How far a run has come. Random numbers follow from it, so no generator has to be stored."""

    step: int = 0
    epoch: int = 0
    batch: int = 0
    loss_sum: float = 0.0
    best_score: float | None = None
    stale: int = 0
    """Epochs since the best score."""
    setbacks: int = 0
    finished: bool = False
    history: History = field(default_factory=list)


@dataclass
class State:
    model: torch.nn.Module
    optimizer: torch.optim.Optimizer
    position: Position = field(default_factory=Position)
    best: dict[str, torch.Tensor] = field(default_factory=dict)

    def weights(self) -> dict[str, torch.Tensor]:
        """What training changes. Tied weights appear once, and frozen ones not at all."""
        learnt = {name: each.data for name, each in self.model.named_parameters() if each.requires_grad}
        return learnt | dict(self.model.named_buffers())

    def keep_as_best(self) -> None:
        self.best = {name: tensor.to("cpu", copy=True) for name, tensor in self.weights().items()}

    def set_weights(self, stored: dict[str, torch.Tensor]) -> None:
        for name, tensor in self.weights().items():
            if not torch.equal(tensor.cpu(), stored[name]):  # constant buffers may be read-only views
                tensor.copy_(stored[name])

    def save(self, path: Path) -> None:
        groups: dict[Any, dict[str, torch.Tensor]] = {"weights": self.weights()}
        if not self.position.finished:
            groups |= {"best": self.best} | self.optimizer.state_dict()["state"]
        tensors = {
            f"{group}/{name}": tensor.contiguous()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        try:
            with atomic(path) as draft:
                save_file(tensors, draft, {"position": json.dumps(asdict(self.position))})
        except (MedgraftError, SafetensorError):
            log.warning("No checkpoint could be written to %s; training goes on without one.", path.parent)

    def load(self, path: Path) -> None:
        groups: dict[str, dict[str, torch.Tensor]] = {}
        try:
            with safe_open(path, "pt") as file:
                position = Position(**json.loads(file.metadata()["position"]))
                for key in file.keys():  # noqa: SIM118 (it is no mapping)
                    group, name = key.split("/", 1)
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except SafetensorError:
            log.warning("The checkpoint %s is damaged; training starts again.", path)
            return
        self.position, self.best = position, groups.pop("best", {})
        self.set_weights(groups.pop("weights"))
        moments = {int(number): tensors for number, tensors in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
