"""Running a batch of requests through the search and the trained rankers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from medgraft.base.progress import progress
from medgraft.placement.arrays import Flags, Floats, Ints, Matrix, lookup, pick, top
from medgraft.placement.batch import SHORTLIST, Batch
from medgraft.placement.belief import adapt_to_batch, blend
from medgraft.placement.first_pass import first_pass
from medgraft.placement.full.adviser import Advice
from medgraft.placement.index import CANDIDATES, WANTED, Found, Index
from medgraft.placement.rankers import Rankers
from medgraft.placement.requested import Requested
from medgraft.placement.texts import Texts


@dataclass(frozen=True)
class Scores:
    """Arrays of requests × options. The shortlist is the first columns of `candidates`."""

    candidates: Ints
    examples: Ints
    parent: Floats
    proposed: Floats
    """For the shortlist: `parent`, allowing that another request may be the parent instead."""
    peers: Ints
    peer_parent: Floats
    movers: Ints
    move: Floats
    namesakes: Ints


def score(
    index: Index,
    rankers: Rankers,
    requests: Texts,
    *,
    count: int,
    requested: Requested,
    barred: Matrix,
    alone: Flags,
    advice: Advice | None = None,
    classify: Callable[[Ints], Floats] | None = None,
) -> Scores:
    """Score at least `count` candidates a request. `barred` marks concepts that cannot be its parent.

    `classify` gives log-odds for the shortlist, which then order it in place of the rankers.
    """
    parts: list[Found] = []
    ranked: list[list[Any]] = []
    with progress("Placing", total=len(requests), unit="requests") as bar:
        for rows, found, belief in first_pass(
            index,
            rankers,
            requests,
            advice,
            count=max(CANDIDATES, count),
            wanted=requested.concepts,
            barred=barred,
        ):
            order = top(
                belief + WANTED * lookup(requested.concepts, rows, found.candidates), max(SHORTLIST, count)
            )
            parts.append(found.reorder(order[:, :SHORTLIST]))
            ranked.append([pick(values, order) for values in (belief, found.candidates, found.examples)])
            bar.update(len(rows))

    found = Found.join(parts)
    first, candidates, examples = map(np.concatenate, zip(*ranked, strict=True))
    allowed = lookup(barred, np.arange(len(requests))[:, None], found.candidates) == 0
    batch = Batch(index, requests, found, alone=alone, wanted=requested.peers)
    shortlisted = first[:, :SHORTLIST]
    if classify:
        belief = softmax(np.where(allowed, classify(found.candidates), -1e4), axis=1)
    else:
        belief = blend(shortlisted, rankers.parents.predict(batch.parent_features(shortlisted)))
        belief = adapt_to_batch(belief, index.is_leaf[found.candidates], rankers.leaf_share)
    peer_parent = rankers.peers.predict(batch.peer_features(belief)) * batch.is_peer
    proposed = rankers.proposal.predict(batch.proposal_features(belief, peer_parent)) * allowed
    movers, features = batch.move_features(belief)
    return Scores(
        candidates=candidates,
        examples=examples,
        # What missed the shortlist stays behind it, so asking for more suggestions only adds to the end.
        parent=np.hstack(
            [
                belief,
                np.minimum(first[:, SHORTLIST:], belief.min(axis=1, keepdims=True, where=allowed, initial=1)),
            ]
        ),
        proposed=proposed,
        peers=batch.peers,
        peer_parent=peer_parent,
        movers=movers,
        move=rankers.moves.predict(features),
        namesakes=found.namesakes,
    )
