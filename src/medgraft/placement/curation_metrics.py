"""Measuring what goes beyond the ranking: proposals, moved children and duplicates."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from medgraft.placement.placer import Placer
from medgraft.placement.results import LIKELY, NEW, Placements
from medgraft.placement.trial import Trial
from medgraft.placement.words import split_words
from medgraft.terminology import Terminology

TARGET_PRECISION = 0.9
_MOST_SYNONYMS = 1000


@dataclass(frozen=True)
class Overlap:
    """Proposed links against real ones. A ratio with nothing to divide by is None."""

    proposed: int
    real: int
    precision: float | None
    recall: float | None
    f1: float | None

    @classmethod
    def of(cls, proposed: Sequence[set[Hashable]], real: Sequence[set[Hashable]]) -> Self:
        right = sum(len(ours & theirs) for ours, theirs in zip(proposed, real, strict=True))
        ours, theirs = sum(map(len, proposed)), sum(map(len, real))
        return cls(ours, theirs, _ratio(right, ours), _ratio(right, theirs), _ratio(2 * right, ours + theirs))


@dataclass(frozen=True)
class Curation:
    proposal: Overlap
    moved_children: Overlap
    acceptable_share: float
    """The most requests, taken by confidence, of which `TARGET_PRECISION` have only right parents."""
    acceptable_confidence: float | None
    synonyms_tried: int
    synonyms_in_top_3: float | None
    synonyms_flagged: float | None
    new_concepts_flagged: float


def measure_curation(placer: Placer, trial: Trial, placements: Placements, seed: int) -> Curation:
    def known_as(id: str) -> str:
        return id if id in trial.old else NEW + " ".join(trial.new[id].name.split())

    parents: list[set[Hashable]] = [{link.id for link in each.proposal.parents} for each in placements]
    real: list[set[Hashable]] = [set(map(known_as, concept.parents)) for concept in trial.concepts]
    children: list[set[Hashable]] = [{link.id for link in each.proposal.children} for each in placements]
    moved: list[set[Hashable]] = [
        {id for id in concept.children if id in trial.old} for concept in trial.concepts
    ]
    right = [bool(ours) and ours <= theirs for ours, theirs in zip(parents, real, strict=True)]
    share, confidence = acceptable([each.proposal.confidence for each in placements], right)

    owners, found = _resubmit_synonyms(placer, seed)
    in_top_3 = sum(
        owner in [d.id for d in each.duplicates[:3]] for owner, each in zip(owners, found, strict=True)
    )
    return Curation(
        proposal=Overlap.of(parents, real),
        moved_children=Overlap.of(children, moved),
        acceptable_share=share,
        acceptable_confidence=confidence,
        synonyms_tried=len(owners),
        synonyms_in_top_3=_ratio(in_top_3, len(owners)),
        synonyms_flagged=_ratio(_flagged(found), len(owners)),
        new_concepts_flagged=_flagged(placements) / len(placements),
    )


def acceptable(confidences: Sequence[float], right: Sequence[bool]) -> tuple[float, float | None]:
    """The largest share that a confidence threshold accepts at the target precision, and that threshold."""
    order = np.argsort(np.negative(confidences))
    ordered = np.asarray(confidences)[order]
    precise = np.cumsum(np.asarray(right)[order]) >= TARGET_PRECISION * np.arange(1, len(order) + 1)
    cuts = np.flatnonzero(precise & np.append(ordered[1:] < ordered[:-1], True))
    return (float(cuts[-1] + 1) / len(order), float(ordered[cuts[-1]])) if len(cuts) else (0.0, None)


def _resubmit_synonyms(placer: Placer, seed: int) -> tuple[list[str], Placements]:
    """Take one exact synonym from each of some concepts and submit it; none has the words of a label left."""
    old = placer.terminology
    labels = old.table.select("id", label=pl.concat_list("name", "synonyms")).explode("label")
    labels = labels.with_columns(words=split_words(labels["label"]).list.sort().list.join(" "))
    synonyms = labels.filter(~pl.col("id").is_first_distinct(), pl.col("words").is_unique())
    synonyms = synonyms.sample(fraction=1, shuffle=True, seed=seed).unique(
        "id", keep="first", maintain_order=True
    )
    chosen = synonyms.sample(min(len(synonyms), _MOST_SYNONYMS, len(old) // 10), seed=seed)
    if chosen.is_empty():
        return [], Placements([])
    kept = pl.element().filter(~pl.element().is_in(chosen["label"].implode()))
    table = old.table.with_columns(pl.col("synonyms", "related_synonyms").list.eval(kept))
    reduced = Terminology(old.release, table, old.hierarchy.edges, old.retired)
    return chosen["id"].to_list(), placer.with_labels_of(reduced).place_all(chosen["label"].to_list(), top=1)


def _flagged(placements: Placements) -> int:
    return sum(any(duplicate.probability >= LIKELY for duplicate in each.duplicates) for each in placements)


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
