"""The settings of a training run."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.training.schedule import check_seed, check_size

RECIPES = ("default", "ms-bert", "word2vec-cnn")
FEWEST_PATIENTS_A_WORD = 5
"""A saved model holds no word or phrase that the notes of fewer patients had."""


@dataclass(frozen=True)
class Recipe:
    """What `Scorer.fit` takes as keywords. See docs/severity.md."""

    name: str = "default"
    encoder: str | None = None
    over: str = "tokens"
    fine_tune: bool = False
    epochs: int | None = None
    disk_budget: float | None = None
    """Gigabytes for a frozen encoder's vectors; 20 unless given."""
    deidentify: bool = True
    weak: str | None = None
    train_on: str = "silver+gold"
    voters: Sequence[str] = ("word2vec-cnn", "ms-bert")
    seed: int = 0
    device: str | None = None

    def __post_init__(self) -> None:
        _choose("a recipe", self.name, RECIPES)
        _choose("something that the CNN can run over", self.over, ("tokens", "chunks"))
        _choose("a way to combine votes", self.weak or "majority", ("label-model", "majority"))
        _choose("a set of labels", self.train_on, ("silver+gold", "silver"))
        for voter in self.voters:
            _choose("a recipe", voter, RECIPES)
        check_size("number of epochs", self.epochs, 1)
        check_seed(self.seed)
        if not (self.disk_budget or 0) >= 0:
            raise MedgraftError("The disk budget must be 0 or more gigabytes.")
        if self.train_on == "silver" and not self.weak:
            raise MedgraftError("Silver labels come from weak supervision; add --weak.")
        used = {self.name, *(self.voters if self.weak else ())}
        if (
            self.fine_tune or self.over != "tokens" or self.disk_budget is not None
        ) and "ms-bert" not in used:
            raise MedgraftError("--fine-tune, --over and --disk-budget go with --recipe ms-bert.")
        if self.epochs and used == {"default"} and not self.encoder:
            raise MedgraftError("Without --encoder the default recipe trains no network; leave out --epochs.")
        if self.encoder and used == {"word2vec-cnn"}:
            raise MedgraftError("The word2vec-cnn recipe has no encoder; leave out --encoder.")

    @property
    def encoder_name(self) -> str:
        return str(self.encoder or DEFAULT_ENCODER)


def _choose(kind: str, value: str, options: Sequence[str]) -> None:
    if value not in options:
        raise MedgraftError(f"'{value}' is not {kind}; choose {' or '.join(options)}.")


def baseline_library(name: str) -> Any:
    """A module of the `baselines` extra."""
    try:
        return import_module(name)
    except ImportError:
        raise MedgraftError(
            f"This needs {name.partition('.')[0]}; install it with: pip install 'medgraft[baselines]'"
        ) from None
