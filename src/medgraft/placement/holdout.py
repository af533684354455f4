"""Making an "earlier release" from the only one there is, by taking concepts out of it.

Terminologies grow in several ways, and a ranker that has seen only one of them fails on the others.
So concepts leave alone, as a cluster of similar siblings, or as all the children of one parent, which
then is a leaf to refine. A concept takes its descendants along, or leaves them to its own parents.
"""

import numpy as np
from scipy import sparse

from medgraft.placement.arrays import Flags, Floats, Ints
from medgraft.terminology.hierarchy import Hierarchy, row

_ALONE, _CLUSTER, _FAMILY = 0.68, 0.17, 0.15
_LEAVES_CHILDREN_BEHIND = 0.4
_LARGEST_BRANCH = 12
_LARGEST_FAMILY = 25


def choose_new(
    hierarchy: Hierarchy, count: int, random: np.random.Generator, vectors: Floats | None = None
) -> Flags:
    """Mark about `count` concepts, never a root. Without `vectors`, a cluster's siblings are random."""
    new = np.zeros(hierarchy.size, dtype=bool)
    sizes = np.diff(hierarchy.subtrees.indptr)
    largest_family = min(_LARGEST_FAMILY, hierarchy.size // 4)
    taken = 0
    for concept in random.permutation(np.flatnonzero(np.diff(hierarchy.parents.indptr))):
        if taken >= count:
            break
        siblings = row(hierarchy.children, random.choice(row(hierarchy.parents, concept)))
        way = random.random()
        whole_family = way < _FAMILY and sizes[siblings].sum() <= largest_family
        group: Ints = siblings if whole_family else np.array([concept])
        if way > _FAMILY + _ALONE:
            distance = (
                random.random(len(siblings)) if vectors is None else -vectors[siblings] @ vectors[concept]
            )
            group = siblings[np.argsort(distance)[: min(1 + random.geometric(0.25), max(largest_family, 1))]]
        for member in group:
            small = sizes[member] <= min(_LARGEST_BRANCH, largest_family)
            branch = whole_family or (small and random.random() > _LEAVES_CHILDREN_BEHIND)
            leaving = row(hierarchy.subtrees, member) if branch else np.array([member])
            taken += int((~new[leaving]).sum())
            new[leaving] = True
    new[0] &= not new.all()  # a hierarchy that is one cycle has no root to stay behind
    return new


def edges_without(hierarchy: Hierarchy, new: Flags) -> Ints:
    """The links among the concepts that stay, renumbered; orphans go to their nearest ancestors."""
    old, gone = np.flatnonzero(~new), np.flatnonzero(new)
    links = frontier = hierarchy.parents[old]
    direct = links[:, old]
    while frontier.nnz:
        frontier = (frontier[:, gone] @ hierarchy.parents[gone]) > links
        links = links + frontier
    # A link that passes over a removed concept is needless if another parent already leads there.
    implied = links[:, old] @ (hierarchy.lineage[old][:, old] > sparse.eye_array(len(old), dtype=bool))
    child, parent = (direct + (links[:, old] > implied)).nonzero()
    return np.asarray(np.column_stack([child, parent])[child != parent])
