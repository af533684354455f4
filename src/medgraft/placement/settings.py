"""How a placement model is trained."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.training import Schedule, check_seed
from medgraft.training.schedule import check_size

RECIPES = ("quick", "full", "paper")


@dataclass(frozen=True)
class PaperSettings:
    """The defaults are those of Liu, Perl and Geller."""

    strategy: int = 1
    """1 fine-tunes; 2 pre-trains on the terminology first."""
    pretrain_steps: int = 15_000
    epochs: int = 3
    batch_size: int = 64
    learning_rate: float = 2e-5
    max_tokens: int = 128

    def __post_init__(self) -> None:
        if self.strategy not in (1, 2):
            raise MedgraftError("The strategy must be 1, to fine-tune, or 2, to pre-train first.")
        check_size("batch size", self.batch_size, 1)
        check_size("number of tokens", self.max_tokens, 8)
        Schedule(self.epochs, self.pretrain_steps, self.learning_rate)


@dataclass(frozen=True)
class Settings:
    """`encoder` is a Hugging Face name or a folder."""

    encoder: str = DEFAULT_ENCODER
    recipe: str = "quick"
    seed: int = 0
    paper: PaperSettings = field(default_factory=PaperSettings)

    def __post_init__(self) -> None:
        if self.recipe not in RECIPES:
            raise MedgraftError(f"There is no recipe '{self.recipe}'; choose one of {', '.join(RECIPES)}.")
        check_seed(self.seed)

    @classmethod
    def of(cls, encoder: PathLike, recipe: str, seed: int, paper: dict[str, Any]) -> Self:
        """From a caller's options, none of which may go unused."""
        known = [each.name for each in fields(PaperSettings)]
        for name in paper:
            if name not in known:
                raise TypeError(f"There is no option '{name}'.")
            if recipe != "paper":
                raise MedgraftError(f"Only the recipe 'paper' takes {name.replace('_', '-')}; leave it out.")
        if "pretrain_steps" in paper and paper.get("strategy") != 2:
            raise MedgraftError("Only strategy 2 pre-trains; choose it, or leave out pretrain-steps.")
        return cls(str(encoder), recipe, seed, PaperSettings(**paper))

    def to_dict(self) -> dict[str, Any]:
        return {
            name: value for name, value in asdict(self).items() if name != "paper" or self.recipe == "paper"
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(
            stored["encoder"], stored["recipe"], stored["seed"], PaperSettings(**stored.get("paper", {}))
        )
