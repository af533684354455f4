"""The one training loop: seeded, resumable, and the same on one device or many."""

import logging
import math
import os
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs

from medgraft.base.errors import MedgraftError
from medgraft.base.progress import progress
from medgraft.encoder.devices import choose_device, mixed_precision, reusing_memory
from medgraft.training.checkpoint import State
from medgraft.training.runs import fingerprint, is_launched
from medgraft.training.schedule import History, Schedule

log = logging.getLogger(__name__)


class Task(torch.nn.Module):
    """A model with its examples. All its randomness must come from `rng` or from torch."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def batches(self, rng: np.random.Generator) -> Sequence[Any]:
        """One epoch. Each batch is a sequence of examples, which several processes share out."""
        raise NotImplementedError

    def forward(self, examples: Any, rng: np.random.Generator) -> torch.Tensor:
        """The mean loss."""
        raise NotImplementedError

    def validate(self) -> dict[str, float]:
        """Figures on held-out examples. `score`, where higher is better, drives plateau and patience."""
        return {}


def shuffled_batches(examples: Any, size: int, rng: np.random.Generator) -> list[Any]:
    """An array's rows in random order, `size` at a time."""
    shuffled = rng.permutation(examples)
    return [shuffled[start : start + size] for start in range(0, len(shuffled), size)]


def validation(task: Task, device: torch.device | None = None) -> dict[str, float]:
    if device and device.type != task.device.type:
        task.to(_own(device))
    task.eval()
    with torch.no_grad(), mixed_precision(task.device):
        return task.validate()


def train(
    task: Task,
    schedule: Schedule,
    *,
    device: str | torch.device | None = None,
    checkpoints: Path | None = None,
    label: str = "Training",
) -> History:
    """Train in place. With a `checkpoints` folder (see `resumable`), an interrupted run goes on."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad(), reusing_memory():
        return _Run(task, schedule, choose_device(str(device or "auto")), checkpoints).finish(label)


class _Run:
    def __init__(
        self, task: Task, schedule: Schedule, device: torch.device, checkpoints: Path | None
    ) -> None:
        self.task, self.schedule = task, schedule
        self.accelerator = _accelerator(device)
        task.to(_own(device))
        self.model = self.accelerator.prepare(task)
        self.state = State(task, _optimizer(task, schedule))
        self.file = checkpoints and checkpoints / f"{self._identity()}.safetensors"
        self.interval = float(os.environ.get("MEDGRAFT_CHECKPOINT_SECONDS", "120"))
        self.saved_at = time.monotonic()
        if self.file and self.file.exists():
            self.state.load(self.file)
            log.info("Resuming from step %d.", self.state.position.step)
        steps = self.accelerator.gather(torch.tensor([self.state.position.step], device=task.device))
        if steps.min() != steps.max():
            raise MedgraftError(
                "The machines hold different checkpoints; set MEDGRAFT_CACHE to a folder that they all share."
            )

    def _identity(self) -> str:
        start = [
            zlib.crc32(each.detach().float().cpu().contiguous().numpy().data)
            for each in self.task.parameters()
        ]
        return fingerprint(self.schedule, self.accelerator.num_processes, start)

    def _batches(self, epoch: int) -> Sequence[Any]:
        return self.task.batches(np.random.default_rng([self.schedule.seed, 1, epoch]))

    def finish(self, label: str) -> History:
        at, first = self.state.position, self._batches(0)
        if not len(first):
            raise MedgraftError("There is nothing to train on; give more data.")
        steps = self.schedule.steps(len(first))
        with progress(label, total=steps, unit="steps") as bar:
            bar.update(at.step)
            while not at.finished:
                self.task.train()
                batches = self._batches(at.epoch) if at.epoch else first
                while at.batch < len(batches) and at.step < steps:
                    at.loss_sum += self._step(batches[at.batch], steps)
                    at.step, at.batch = at.step + 1, at.batch + 1
                    bar.update()
                    if time.monotonic() - self.saved_at >= self.interval:
                        self._save()
                self._end_epoch(steps)
        self.task.zero_grad()
        self.task.eval()
        self._save()  # a later stage of the same run may yet be interrupted
        self.accelerator.wait_for_everyone()
        return at.history

    def _step(self, batch: Any, steps: int) -> float:
        at, optimizer = self.state.position, self.state.optimizer
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        rng = np.random.default_rng([self.schedule.seed, 2, at.step, rank])
        torch.manual_seed(int(rng.integers(2**62)))
        share = batch[rank::processes]
        with mixed_precision(self.task.device):
            # A process with no example still has to take part in averaging the gradients.
            loss = self.model(share if len(share) else batch[:1], rng) * (len(share) * processes / len(batch))
        optimizer.zero_grad()
        self.accelerator.backward(loss)
        if self.schedule.clip:
            torch.nn.utils.clip_grad_norm_(self.task.parameters(), self.schedule.clip)
        for group in optimizer.param_groups:
            group["lr"] = self.schedule.rate(at.step, steps, at.setbacks)
        optimizer.step()
        mean = float(self.accelerator.reduce(loss.detach().float(), "mean"))
        if not math.isfinite(mean):
            raise MedgraftError(f"Training diverged at step {at.step + 1}; lower the learning rate.")
        return mean

    def _end_epoch(self, steps: int) -> None:
        at, patience = self.state.position, self.schedule.patience
        figures = validation(self.task)
        if self.accelerator.num_processes > 1:  # all must come to the same decision
            values = torch.tensor(list(figures.values()), device=self.task.device)
            figures = dict(zip(figures, self.accelerator.reduce(values, "mean").tolist(), strict=True))
        at.epoch += 1
        at.history.append({"epoch": at.epoch, "step": at.step, "loss": at.loss_sum / at.batch} | figures)
        at.batch, at.loss_sum = 0, 0.0
        if "score" in figures and (at.best_score is None or figures["score"] > at.best_score):
            at.best_score, at.stale = float(figures["score"]), 0
            if patience:
                self.state.keep_as_best()
        elif "score" in figures:
            at.stale, at.setbacks = at.stale + 1, at.setbacks + 1
        at.finished = at.step >= steps or at.epoch == self.schedule.epochs or at.stale == patience
        if at.finished and self.state.best:
            self.state.set_weights(self.state.best)

    def _save(self) -> None:
        if self.file and self.accelerator.is_main_process:
            self.state.save(self.file)
        self.saved_at = time.monotonic()


def _accelerator(device: torch.device) -> Accelerator:
    # Its device and precision are fixed once for a whole program, so here it only links the processes.
    return Accelerator(
        cpu=is_launched() and device.type == "cpu",
        device_placement=False,
        mixed_precision="no" if "ACCELERATE_MIXED_PRECISION" in os.environ else None,
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )


def _own(device: torch.device) -> torch.device:
    """Each of several processes has a GPU to itself."""
    return torch.device(_accelerator(device).device) if is_launched() and device.type != "cpu" else device


def _optimizer(task: Task, schedule: Schedule) -> torch.optim.Optimizer:
    learnt = [parameter for parameter in task.parameters() if parameter.requires_grad]
    # As in BERT, biases and normalisation weights do not decay.
    groups = [
        {"params": [each for each in learnt if each.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [each for each in learnt if each.ndim <= 1], "weight_decay": 0.0},
    ]
    if schedule.optimizer == "rmsprop":
        return torch.optim.RMSprop(groups, schedule.learning_rate, alpha=0.9, eps=1e-7)
    return torch.optim.AdamW(groups, schedule.learning_rate, fused=True)
