"""How long and how fast a model is trained."""

import math
from dataclasses import dataclass
from typing import Literal

from medgraft.base.errors import MedgraftError

History = list[dict[str, float]]
"""One record per epoch: `epoch`, `step`, the mean training `loss`, and the validation figures."""


@dataclass(frozen=True)
class Schedule:
    epochs: int | None = 3
    max_steps: int | None = None
    """Training ends at whichever of the two limits comes first."""
    learning_rate: float = 2e-5
    weight_decay: float = 0.01
    optimizer: Literal["adamw", "rmsprop"] = "adamw"
    decay: Literal["linear", "plateau", "constant"] = "linear"
    """`plateau` halves the rate after each epoch that does not beat the best validation score."""
    warmup: float = 0.1
    """The share of the steps over which a linear schedule rises."""
    min_learning_rate: float = 0.0
    clip: float | None = 1.0
    patience: int | None = None
    """Stop after this many epochs without a better validation score, and keep the best epoch's weights."""
    seed: int = 0

    def __post_init__(self) -> None:
        check_size("number of epochs", self.epochs if self.max_steps is not None else self.epochs or 0, 1)
        check_size("number of steps", self.max_steps, 1)
        check_size("patience", self.patience, 1)
        if not 0 < self.learning_rate < 1:
            raise MedgraftError("The learning rate must be between 0 and 1, such as 2e-5.")
        check_seed(self.seed)

    def steps(self, per_epoch: int) -> int:
        return int(min(self.max_steps or math.inf, (self.epochs or math.inf) * per_epoch))

    def rate(self, step: int, steps: int, setbacks: int) -> float:
        """The learning rate at a step, from 0, after `setbacks` epochs that brought no gain."""
        share = 0.5**setbacks if self.decay == "plateau" else 1.0
        if self.decay == "linear":
            rising = int(self.warmup * steps)
            share = (step + 1) / (rising + 1) if step < rising else (steps - step) / (steps - rising)
        return max(self.learning_rate * share, self.min_learning_rate)


def check_size(name: str, value: int | None, least: int) -> None:
    if value is not None and value < least:
        raise MedgraftError(f"The {name} must be {least} or more.")


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**31 - 1:
        raise MedgraftError("The seed is out of range; give a whole number from 0 to two billion.")
