"""The two releases of an evaluation, and the concepts that are new between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from medgraft.placement.arrays import Flags
from medgraft.placement.holdout import choose_new, edges_without
from medgraft.placement.requests import Request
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
