"""The paper's test: new concepts beside their real parents, and beside as many of each other's parents."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.table_writer import write_rows
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.placement.arrays import Flags, Floats, Ints, lookup
from medgraft.placement.placer import Placer
from medgraft.placement.settings import Settings
from medgraft.placement.trial import Trial, trial_of
from medgraft.terminology import Terminology
from medgraft.training import History, one_run

TESTS = 10
_SUMMARIES: dict[str, Callable[..., Any]] = {
    "average": np.mean,
    "minimum": np.min,
    "maximum": np.max,
    "deviation": np.std,
}
Judge = Callable[[Ints], Floats]
"""The probability of IS-A for rows of (child, parent), as positions in the newer release."""


@dataclass(frozen=True)
class Figures:
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Test:
    is_a: Figures
    non_is_a: Figures


@dataclass(frozen=True)
class PairEvaluation:
    method: str
    concepts: int
    positives: int
    """The real links of the new concepts. Each test has as many false ones."""
    tests: tuple[Test, ...]
    history: History

    @property
    def summary(self) -> dict[str, Test]:
        """The `average`, `minimum`, `maximum` and standard `deviation` over the tests."""
        values = np.array([astuple(test) for test in self.tests])
        folded = {name: fold(values, axis=0).tolist() for name, fold in _SUMMARIES.items()}
        return {name: Test(Figures(*yes), Figures(*no)) for name, (yes, no) in folded.items()}

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {name: asdict(test) for name, test in self.summary.items()}

    def to_frame(self) -> pl.DataFrame:
        """The paper's table: a row per test, then the summaries."""
        rows = {str(number): test for number, test in enumerate(self.tests, 1)} | self.summary
        return pl.DataFrame(
            {"test": label}
            | {f"{kind}_{name}": value for kind, each in asdict(test).items() for name, value in each.items()}
            for label, test in rows.items()
        )

    def save(self, path: PathLike) -> None:
        table = self.to_frame()
        write_rows(path, table.to_dicts(), table.columns)


@one_run()
def evaluate_verification(
    old: Terminology | Placer,
    new: Terminology | None = None,
    *,
    retrain: bool = False,
    encoder: PathLike = DEFAULT_ENCODER,
    recipe: str = "quick",
    seed: int = 0,
    device: str | None = None,
    **paper: Any,
) -> PairEvaluation:
    """Train on `old` and run the paper's ten tests on the concepts that are new in `new`, by name alone.

    The tests differ in their false pairs and, with `retrain`, in the seed of their model. Without `new`,
    concepts are held out of `old`. `paper` takes the options of that recipe, as in `Placer.fit`.
    """
    model = old if isinstance(old, Placer) else None
    settings = model.settings if model else Settings.of(encoder, recipe, seed, paper)
    if model and retrain:
        raise MedgraftError("A trained model cannot be retrained for each test; give its release.")
    trial = trial_of(old.terminology if isinstance(old, Placer) else old, new, seed)
    true, draws = draw_pairs(trial, seed)
    if model and new is None:
        model = model.update(trial.old)

    tests = []
    for number, false in enumerate([[each] for each in draws] if retrain else [draws]):
        judge, history = _judge(model, trial, replace(settings, seed=settings.seed + number), device)
        pairs, place = np.unique(np.vstack([true, *false]), axis=0, return_inverse=True)
        said, *others = np.split(judge(pairs)[place] >= 0.5, np.cumsum([len(true), *map(len, false[:-1])]))
        tests += [Test(_figures(said, each), _figures(~each, ~said)) for each in others]
    method = settings.recipe + f", strategy {settings.paper.strategy}" * (settings.recipe == "paper")
    return PairEvaluation(method, len(np.unique(true[:, 0])), len(true), tuple(tests), history)


def draw_pairs(trial: Trial, seed: int) -> tuple[Ints, list[Ints]]:
    """The real (child, parent) links, and each test's false ones. An ancestor is never a false parent."""
    hierarchy, random = trial.new.hierarchy, np.random.default_rng([seed, 2])
    edges = hierarchy.edges
    true = edges[np.isin(edges[:, 0], [trial.new.positions[concept.id] for concept in trial.concepts])]
    draws = []
    for _ in range(TESTS):
        false, wrong = true.copy(), np.ones(len(true), dtype=bool)
        for _ in range(200):
            false[wrong, 1] = random.choice(true[:, 1], wrong.sum())
            wrong = lookup(hierarchy.lineage, false[:, 0], false[:, 1]) > 0
        draws.append(false[~wrong])
    if not all(map(len, draws)):
        raise MedgraftError(
            "The new concepts have too few parents to draw false pairs from; choose releases further apart."
        )
    return true, draws


def _judge(
    model: Placer | None, trial: Trial, settings: Settings, device: str | None
) -> tuple[Judge, History]:
    names, ids = (trial.new.table[column].to_list() for column in ("name", "id"))

    def named(concepts: Ints) -> Sequence[str]:
        return [names[each] for each in concepts]

    if not model and settings.recipe == "paper":  # the rest of a model would play no part
        from scipy.special import expit

        from medgraft.placement.paper.recipe import train_classifier

        classifier, history = train_classifier(trial.old, settings, device)
        return lambda pairs: expit(classifier.log_odds(named(pairs[:, 1]), named(pairs[:, 0]))), history
    placer = model or Placer.fit_with(trial.old, settings, device)

    def judge(pairs: Ints) -> Floats:
        parents = [ids[each] if ids[each] in trial.old else names[each] for each in pairs[:, 1]]
        verdicts = placer.verify(zip(parents, named(pairs[:, 0]), strict=True))
        return np.array([verdict.probability or 0 for verdict in verdicts])

    return judge, placer.history


def _figures(members: Flags, others: Flags) -> Figures:
    """For one class, given which of its members, and which of the others, were put in it."""
    right, named = int(members.sum()), int(members.sum() + others.sum())
    return Figures(right / max(named, 1), right / len(members), 2 * right / (named + len(members)))
