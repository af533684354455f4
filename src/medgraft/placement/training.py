"""The `quick` recipe: learn each ranker from rehearsals, on the held-out answers of the one before.

No encoder is trained.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from medgraft.base.progress import progress
from medgraft.placement.arrays import Floats, Ints, pick, top
from medgraft.placement.batch import SHORTLIST, Batch
from medgraft.placement.belief import blend, share_on_leaves
from medgraft.placement.index import Found
from medgraft.placement.network import Weights, fit_network, log_shares
from medgraft.placement.pair_examples import pair_examples
from medgraft.placement.rankers import Rankers
from medgraft.placement.rehearsal import Embed, Rehearsal, rehearse
from medgraft.placement.texts import Texts
from medgraft.placement.trees import Examples, Trees
from medgraft.terminology.hierarchy import Hierarchy

_SHARE_SENT_ALONE = 0.1


def train(concepts: Texts, hierarchy: Hierarchy, embed: Embed, seed: int) -> Rankers:
    random = np.random.default_rng(seed)
    rehearsals = list(rehearse(concepts, hierarchy, embed, random))

    with progress("Learning to rank", total=8, unit="models") as bar:

        def learn(examples: Iterable[Examples]) -> tuple[Trees, list[Floats]]:
            result = Trees.fit(list(examples), seed)
            bar.update()
            return result

        networks = [_fit_half(rehearsals, side, seed) for side in (0, 1)]
        first = [_shortlist(rehearsal, networks) for rehearsal in rehearsals]
        bar.update()
        batches = [
            Batch(r.index, r.requests, r.found, alone=random.random(len(r.half)) < _SHARE_SENT_ALONE)
            for r in rehearsals
        ]
        parents, second = learn(
            r.examples(
                batch.parent_features(belief),
                r.parents,
                r.found.candidates,
                r.parents.sum(axis=1)[:, None] > 0,
            )
            for r, batch, belief in zip(rehearsals, batches, first, strict=True)
        )
        stages = list(zip(rehearsals, batches, map(blend, first, second), strict=True))
        peers, peer_beliefs = learn(
            r.examples(batch.peer_features(belief), r.peer_parents, batch.peers, batch.is_peer)
            for r, batch, belief in stages
        )
        proposal, _ = learn(
            r.examples(batch.proposal_features(belief, peer_belief), r.parents, r.found.candidates)
            for (r, batch, belief), peer_belief in zip(stages, peer_beliefs, strict=True)
        )
        movable = [(r, *batch.move_features(belief)) for r, batch, belief in stages]
        moves, _ = learn(r.examples(features, r.children, movers) for r, movers, features in movable)
        duplicates, _ = learn(examples for r in rehearsals for examples in r.duplicates)
        pairs = [pair_examples(r, belief, random) for r, belief in zip(rehearsals, first, strict=True)]
        (is_a, _), (direct, _) = map(learn, zip(*pairs, strict=True))

    on_leaves = np.concatenate(
        [share_on_leaves(belief, r.index.is_leaf[r.found.candidates]) for r, _, belief in stages]
    )
    return Rankers(
        networks, parents, peers, proposal, moves, duplicates, is_a, direct, float(on_leaves.mean())
    )


def _fit_half(rehearsals: list[Rehearsal], side: int, seed: int) -> Weights:
    # In a very small terminology, rehearsals differ in how many candidates there are.
    width = min(r.found.candidates.shape[1] for r in rehearsals)
    features, truth = [], []
    for r in rehearsals:
        examples = r.examples(r.found.features[:, :width], r.parents, r.found.candidates[:, :width])
        rows = (r.half == side) & examples.truth.any(axis=1)
        features.append(examples.features[rows])
        truth.append(examples.truth[rows])
    return fit_network(np.concatenate(features), np.concatenate(truth), seed + side)


def unseen_belief(networks: Sequence[Weights], found: Found, half: Ints) -> Floats:
    """The first pass, for each request by the network that did not learn from it."""
    belief = np.empty(found.candidates.shape, dtype=np.float32)
    for side, weights in enumerate(networks):
        belief[half != side] = np.exp(log_shares(weights, found.features[half != side]))
    return belief


def _shortlist(rehearsal: Rehearsal, networks: list[Weights]) -> Floats:
    """Cut each request's candidates to the likeliest."""
    belief = unseen_belief(networks, rehearsal.found, rehearsal.half)
    order = top(belief, SHORTLIST)
    rehearsal.found = rehearsal.found.reorder(order)
    return np.asarray(pick(belief, order))
