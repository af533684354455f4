"""The two releases of an evaluation, and the concepts that are new between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.placement.arrays import Flags
from medgraft.placement.holdout import choose_new, edges_without
from medgraft.placement.requests import MAX_REQUESTS, Request
from medgraft.terminology import Concept, Terminology

_SHARE_HELD_OUT = 0.1
_MOST_HELD_OUT = 2000


@dataclass(frozen=True)
class Trial:
    old: Terminology
    new: Terminology
    concepts: list[Concept]
    """Shuffled, since curators number related concepts in a row."""

    @cached_property
    def old_parents(self) -> list[set[str]]:
        return [{id for id in concept.parents if id in self.old} for concept in self.concepts]

    def requests(self, details: bool) -> list[Request]:
        """Never with ids or parents."""
        if not details:
            return [Request(concept.name) for concept in self.concepts]
        exact = self.new.table["synonyms"]
        return [
            Request(concept.name, None, concept.definition, exact[self.new.positions[concept.id]].to_list())
            for concept in self.concepts
        ]


def check_terminology(terminology: object) -> None:
    if not isinstance(terminology, Terminology):
        raise MedgraftError(
            f"A {type(terminology).__name__} is not a terminology; open it with read_terminology."
        )


def within_root(later: Terminology, earlier: Terminology) -> Terminology:
    """A later release, limited to the earlier one's root unless it has its own."""
    check_terminology(later)
    return later.under(earlier.release.root) if earlier.release.root and not later.release.root else later


def trial_of(old: Terminology, new: Terminology | None, seed: int) -> Trial:
    """The concepts that are new in `new`, or else some held out of `old`."""
    check_terminology(old)
    trial = held_out(old, seed) if new is None else between_releases(old, within_root(new, old), seed)
    if not any(trial.old_parents):
        raise MedgraftError(
            f"No concept of {new.release.name} is new and has a parent in {old.release.name}; "
            "give the older release first."
            if new is not None
            else f"{old.release.name} has too few links to hold any out; give a larger hierarchy."
        )
    if len(trial.concepts) > MAX_REQUESTS:
        raise MedgraftError(
            f"More than {MAX_REQUESTS:,} concepts are new; choose closer releases, or a root."
        )
    return trial


def between_releases(old: Terminology, new: Terminology, seed: int) -> Trial:
    # A concept that only moved under the root from elsewhere is not new.
    known = pl.concat([old.table["id"], old.reserved["id"]]) if old.release.root else old.table["id"]
    added = np.flatnonzero(~new.table["id"].is_in(known.implode()).to_numpy())
    return Trial(
        old, new, [new.concept(int(position)) for position in np.random.default_rng(seed).permutation(added)]
    )


def held_out(terminology: Terminology, seed: int) -> Trial:
    count = min(_MOST_HELD_OUT, max(1, round(len(terminology) * _SHARE_HELD_OUT)))
    return without(
        terminology, choose_new(terminology.hierarchy, count, np.random.default_rng([seed, 1])), seed
    )


def without(terminology: Terminology, new: Flags, seed: int) -> Trial:
    """The trial in which the marked concepts are new."""
    edges = edges_without(terminology.hierarchy, new)
    old = Terminology(terminology.release, terminology.table.filter(~new), edges, terminology.retired)
    return between_releases(old, terminology, seed)
