"""False (child, parent) pairs to train on."""

import numpy as np

from medgraft.placement.arrays import Entries, Ints, lookup
from medgraft.terminology.hierarchy import Hierarchy

_TRIES = 20


def parents_siblings(hierarchy: Hierarchy, edges: Ints, random: np.random.Generator) -> Ints:
    """As many false pairs as `edges`, drawn evenly from all that join a child to a sibling of its parent.

    A sibling that is itself an ancestor of the child is no negative. In a hierarchy too flat to have such
    pairs, any other concept stands in.
    """
    above = Entries(hierarchy.parents, edges[:, 1])
    children, first = above.spread(edges[:, 0]), hierarchy.children.indptr[above.column]
    sizes = np.diff(hierarchy.children.indptr)[above.column]
    found: Ints = np.zeros((0, 2), dtype=np.int64)
    # The pairs are far too many to list in a large terminology, so they are drawn until there are enough.
    for _ in range(_TRIES if len(sizes) else 0):
        path = random.choice(len(sizes), 2 * len(edges), p=sizes / sizes.sum())
        sibling = hierarchy.children.indices[first[path] + random.integers(sizes[path])]
        found = np.unique(np.vstack([found, _false(hierarchy, children[path], sibling)]), axis=0)
        if len(found) >= len(edges):
            break
    return (
        np.resize(random.permutation(found), edges.shape)
        if len(found)
        else any_other(hierarchy, edges, random)
    )


def any_other(hierarchy: Hierarchy, edges: Ints, random: np.random.Generator) -> Ints:
    """For each link, its child beside any concept that is not an ancestor."""
    children = np.tile(edges[:, 0], _TRIES)
    return _false(hierarchy, children, random.integers(hierarchy.size, size=len(children)))[: len(edges)]


def _false(hierarchy: Hierarchy, children: Ints, parents: Ints) -> Ints:
    return np.asarray(np.column_stack([children, parents])[lookup(hierarchy.lineage, children, parents) == 0])
