"""Judging a release's own links, each as if its child were new."""

import numpy as np

from medgraft.base.progress import progress
from medgraft.placement.arrays import Floats
from medgraft.placement.holdout import edges_without
from medgraft.placement.index import Index
from medgraft.placement.rankers import Rankers
from medgraft.placement.texts import Texts
from medgraft.placement.verdicts import Verdict, Verdicts, judged
from medgraft.placement.verifier import pair_probabilities
from medgraft.terminology import Terminology
from medgraft.terminology.hierarchy import Hierarchy

_FOLDS = 10


def link_probabilities(concepts: Texts, hierarchy: Hierarchy, rankers: Rankers) -> Floats:
    """Two rows, as `pair_probabilities` gives them, with a column for each of `hierarchy.edges`."""
    child, parent = hierarchy.edges.T
    random = np.random.default_rng(0)
    fold = random.integers(_FOLDS, size=hierarchy.size)
    for _ in range(30):  # a link is judged best while its parent is in place
        clashing = child[fold[child] == fold[parent]]
        fold[clashing] = random.integers(_FOLDS, size=len(clashing))

    result = np.empty((2, len(child)), dtype=np.float32)
    for number in progress("Auditing", np.unique(fold[child]), unit="folds"):
        is_new = fold == number
        new, old = np.flatnonzero(is_new), np.flatnonzero(~is_new)
        node, links = np.argsort(np.concatenate([old, new])), is_new[child]
        index = Index(concepts[old], Hierarchy(len(old), edges_without(hierarchy, is_new)))
        pairs = np.column_stack([node[child[links]] - len(old), node[parent[links]]])
        result[:, links] = pair_probabilities(index, rankers, concepts[new], pairs)
    return result


def least_plausible_first(terminology: Terminology, is_a: Floats, direct: Floats) -> Verdicts:
    ids, names = (terminology.table[column].to_list() for column in ("id", "name"))
    order = np.argsort(is_a, kind="stable")
    return Verdicts(
        Verdict(
            *(None, ids[parent], names[child]),
            **judged(is_a[link], direct[link]),
            source="model",
            parent_id=ids[parent],
            parent_name=names[parent],
            child_id=ids[child],
        )
        for link, (child, parent) in zip(order, terminology.hierarchy.edges[order].tolist(), strict=True)
    )
