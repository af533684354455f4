"""Measuring placement on concepts whose real place is known."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from medgraft.base.inputs import PathLike
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.metrics.intervals import Estimate, bootstrap
from medgraft.placement.arrays import Floats
from medgraft.placement.baselines import cosine_search, tfidf_search
from medgraft.placement.curation_metrics import Curation, measure_curation
from medgraft.placement.placer import Placer
from medgraft.placement.results import Placements
from medgraft.placement.trial import Trial, trial_of
from medgraft.terminology import Concept, Terminology

DEPTH = 50
"""How many suggestions count towards the mean reciprocal rank."""


@dataclass(frozen=True)
class Ranking:
    """How high one method ranks a real parent."""

    method: str
    hits_at_1: Estimate
    hits_at_5: Estimate
    hits_at_10: Estimate
    mrr: Estimate


@dataclass(frozen=True)
class Evaluation:
    submitted: int
    scored: int
    """The submitted concepts that have a direct parent in the older release."""
    rankings: tuple[Ranking, ...]
    """medgraft first, then the baselines."""
    mean_probability: float
    """Of the first suggestions; well calibrated, it equals Hits@1."""
    calibration_error: float
    curation: Curation
    placements: Placements
    real_parents: tuple[tuple[Concept, ...], ...]
    """For each placement, the parents that the curators chose."""
    ranks: tuple[int | None, ...]
    """For each placement, where the first of those is among the suggestions."""
    history: Sequence[Mapping[str, Any]] = ()
    """That of the model's training."""

    def save(self, path: PathLike) -> None:
        """Write the placements, each with its real parents and their rank."""
        real = ["|".join(f"{parent.id} {parent.name}" for parent in parents) for parents in self.real_parents]
        shortened = Placements(replace(each, parents=each.parents[:10]) for each in self.placements)
        shortened.save(path, real_parents=real, rank=self.ranks)

    def to_dict(self) -> dict[str, Any]:
        figures = ("submitted", "scored", "mean_probability", "calibration_error")
        return {name: getattr(self, name) for name in figures} | {
            "rankings": [asdict(ranking) for ranking in self.rankings],
            "curation": asdict(self.curation),
        }

    def to_frame(self) -> pl.DataFrame:
        """One row per method and measure."""
        rankings = ((ranking.pop("method"), ranking) for ranking in self.to_dict()["rankings"])
        return pl.DataFrame(
            {"method": method, "measure": measure, **estimate}
            for method, ranking in rankings
            for measure, estimate in ranking.items()
        )


def evaluate_placement(
    old: Terminology | Placer,
    new: Terminology | None = None,
    *,
    details: bool = False,
    encoder: PathLike = DEFAULT_ENCODER,
    recipe: str = "quick",
    seed: int = 0,
    device: str | None = None,
    **paper: Any,
) -> Evaluation:
    """Train on `old`, place every concept that is new in `new`, and score against their real parents.

    Without `new`, concepts are held out of `old`. A trained model in place of `old` is used as it is.
    Requests are names only, unless `details` adds their definitions and synonyms.
    """
    trial = trial_of(old.terminology if isinstance(old, Placer) else old, new, seed)
    if not isinstance(old, Placer):
        placer = Placer.fit(trial.old, encoder=encoder, recipe=recipe, seed=seed, device=device, **paper)
    else:
        placer = old.update(trial.old) if new is None else old
    return _measure(placer, trial, details, seed)


def _measure(placer: Placer, trial: Trial, details: bool, seed: int) -> Evaluation:
    placements = placer.place_all(trial.requests(details), top=DEPTH)
    scored = [row for row, parents in enumerate(trial.old_parents) if parents]
    names, truth = [trial.concepts[row].name for row in scored], [trial.old_parents[row] for row in scored]
    methods = {
        f"medgraft {placer.settings.recipe}": [
            [parent.id for parent in placements[row].parents] for row in scored
        ],
        "character TF-IDF": tfidf_search(trial.old, names, DEPTH),
        "cosine search": cosine_search(placer, names, DEPTH),
    }
    ranks = {method: first_ranks(suggestions, truth) for method, suggestions in methods.items()}
    ours = dict(zip(scored, next(iter(ranks.values())), strict=True))
    stated = np.array(
        [max((parent.probability for parent in placements[row].parents), default=0) for row in scored]
    )
    return Evaluation(
        submitted=len(placements),
        scored=len(scored),
        rankings=tuple(_ranking(method, rank, seed) for method, rank in ranks.items()),
        mean_probability=float(stated.mean()),
        calibration_error=calibration_error(stated, np.equal(list(ours.values()), 1)),
        curation=measure_curation(placer, trial, placements, seed),
        history=placer.history,
        placements=placements,
        real_parents=tuple(tuple(trial.new[id] for id in concept.parents) for concept in trial.concepts),
        ranks=tuple(
            int(ours[row]) if np.isfinite(ours.get(row, np.inf)) else None for row in range(len(placements))
        ),
    )


def first_ranks(suggestions: Sequence[Sequence[str]], truth: Sequence[set[str]]) -> Floats:
    """The rank, from 1, of the first real parent in each list; infinite if there is none."""
    ranks = (
        next((rank for rank, id in enumerate(ids, 1) if id in parents), np.inf)
        for ids, parents in zip(suggestions, truth, strict=True)
    )
    return np.fromiter(ranks, dtype=float)


def calibration_error(probabilities: Floats, right: Any, bins: int = 5) -> float:
    """The mean gap between stated probability and observed rate, over equal-sized bins."""
    groups = np.array_split(np.argsort(probabilities, kind="stable"), bins)
    return float(
        sum(abs(probabilities[rows].sum() - right[rows].sum()) for rows in groups) / len(probabilities)
    )


def _ranking(method: str, ranks: Floats, seed: int) -> Ranking:
    def mean(values: Any) -> Estimate:
        return bootstrap(lambda rows: float(values[rows].mean()), len(values), seed=seed)

    return Ranking(method, mean(ranks <= 1), mean(ranks <= 5), mean(ranks <= 10), mean(1 / ranks))
