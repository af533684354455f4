"""True and false pairs from a rehearsal, for the rankers behind `verify`."""

import numpy as np
from scipy import sparse

from medgraft.placement.arrays import Floats, Ints, Matrix, binary, lookup
from medgraft.placement.kinship import Kinship
from medgraft.placement.rehearsal import Rehearsal
from medgraft.placement.trees import Examples

# Further true pairs, per direct link.
_GRANDPARENTS, _ANCESTORS = 0.35, 0.25
# There are as many false pairs as direct links, some far-fetched and some close.
_FALSE = {
    "other's parent": 0.74,
    "candidate": 0.08,
    "neighbour": 0.06,
    "sibling request": 0.04,
    "descendant": 0.04,
    "any": 0.04,
}


def pair_examples(
    rehearsal: Rehearsal, belief: Floats, random: np.random.Generator
) -> tuple[Examples, Examples]:
    """For "is it a kind of this?", and for "is it a direct child?"."""
    links = binary(sparse.hstack([rehearsal.parents, rehearsal.peer_parents]))
    size, found = rehearsal.parents.shape[1], rehearsal.found
    nodes = sparse.hstack([Matrix(rehearsal.parents.shape), sparse.eye_array(len(belief))])
    direct = np.column_stack(links.nonzero())
    remote = binary(rehearsal.ancestors) > links
    two_up = links[:, :size] @ rehearsal.index.hierarchy.parents + rehearsal.peer_parents @ links[:, :size]
    grandparents = _some(two_up * remote[:, :size], _GRANDPARENTS * len(direct), random)
    true = np.vstack([direct, grandparents, _some(remote, _ANCESTORS * len(direct), random)])

    def beside(options: Ints, count: int) -> Ints:
        rows = random.choice(direct[:, 0], count)
        return np.column_stack([rows, options[rows, random.integers(min(options.shape[1], 12), size=count)]])

    wanted = {kind: round(share * len(direct)) for kind, share in _FALSE.items()}
    # More are drawn than wanted, as some turn out to be true.
    drawn = {
        "other's parent": np.column_stack([random.choice(side, 3 * len(true)) for side in direct.T]),
        "candidate": beside(found.candidates, len(true)),
        "neighbour": beside(found.neighbours, len(true)),
        "sibling request": _some(links @ links.T, len(true), random) + np.array([0, size]),
        "descendant": _some(sparse.hstack([rehearsal.children, rehearsal.peer_parents.T]), len(true), random),
        "any": np.column_stack(
            [random.choice(direct[:, 0], len(true)), random.integers(size, size=len(true))]
        ),
    }
    lineage = (rehearsal.ancestors + nodes).tocsr()
    false = [pairs[lookup(lineage, *pairs.T) == 0][: wanted[kind]] for kind, pairs in drawn.items()]
    children, parents = np.vstack([true, *false]).T
    features = Kinship.of(rehearsal.index, rehearsal.requests, found, belief).features(children, parents)[
        :, None
    ]
    place, half = np.arange(len(children))[:, None], rehearsal.half[children]
    return Examples(features, place < len(true), half), Examples(features, place < len(direct), half)


def _some(links: Matrix, count: float, random: np.random.Generator) -> Ints:
    return np.asarray(random.permutation(np.column_stack(links.nonzero()))[: round(count)])
