"""The second look: a request's best candidates beside one another, and beside the rest of its batch."""

import numpy as np

from medgraft.placement.arrays import (
    Entries,
    Features,
    Flags,
    Floats,
    Ints,
    Matrix,
    from_lists,
    lookup,
    pick,
    stack,
    top,
)
from medgraft.placement.index import WANTED, Found, Index
from medgraft.placement.space import Search
from medgraft.placement.texts import Texts
from medgraft.placement.trees import log_odds
from medgraft.placement.wording import pairs_of

SHORTLIST = 20
_PEERS = 8
_MOVERS = 12
_EXCLUDED = -9.0


class Batch:
    """Each method gives requests × candidates × features for one question; `belief` answers the one before.

    A request's peers are the most similar other requests. They inform its parents and may be its parents.
    """

    def __init__(
        self, index: Index, requests: Texts, found: Found, *, alone: Flags, wanted: Matrix | None = None
    ) -> None:
        """`found` is the shortlist. A request `alone` has and is no peer; `wanted` peers are included."""
        self.index, self.requests, self.found = index, requests, found
        search = Search(index.space, requests)
        peers: list[Ints] = []
        parts: list[Features] = []
        for rows in search.chunks(len(requests)):
            chunk = requests[rows]
            views = search.similarities(chunk, index.space.points(chunk))
            views["containment"] = search.containment(chunk)
            closeness = views["all"] + 0.3 * views["containment"]
            closeness[:, alone] = _EXCLUDED
            np.fill_diagonal(closeness[:, rows], _EXCLUDED)
            peers.append(top(closeness if wanted is None else closeness + WANTED * wanted[rows], _PEERS))
            parts.append({view: pick(scores, peers[-1]) for view, scores in views.items()})
        self.peers = np.concatenate(peers)
        self._peer_views = {view: np.concatenate([part[view] for part in parts]) for view in parts[0]}
        self._rows = np.arange(len(requests))[:, None]
        self.is_peer = (self.peers != self._rows) & ~alone[self.peers] & ~alone[:, None]
        self._peer_similarity = self._peer_views["all"] * self.is_peer

    def _spread(self, belief: Floats) -> Matrix:
        return from_lists(self.found.candidates, belief, len(self.index.concepts))

    def _of_peers(self, belief: Matrix) -> Floats:
        """Requests × peers × candidates: the peer's belief in the request's candidate."""
        believed = lookup(belief, self.peers[:, :, None], self.found.candidates[:, None, :])
        return np.asarray(believed * self.is_peer[..., None])

    def _related(self, links: Matrix) -> Floats:
        """Requests × candidates × candidates: whether the second is linked above the first."""
        candidates = self.found.candidates
        linked = lookup(links, candidates[:, :, None], candidates[:, None, :])
        return np.asarray(linked * ~np.eye(candidates.shape[1], dtype=bool))

    def parent_features(self, belief: Floats) -> Floats:
        """Is this concept a direct parent, if any existing concept is?"""
        hierarchy = self.index.hierarchy
        features: Features = {
            "start": log_odds(belief),
            "to best": belief / belief.max(axis=1, keepdims=True),
        }
        features["best"] = belief.max(axis=1, keepdims=True)
        direct, above = self._related(hierarchy.parents), self._related(hierarchy.lineage)
        for name, links in (("parents", direct), ("ancestors", above)):
            features[f"belief in {name}"] = np.einsum("rab,rb->ra", links, belief)
            features[f"belief below, by {name}"] = np.einsum("rab,ra->rb", links, belief)

        spread = self._spread(belief)
        weights = np.exp(self._peer_similarity / 0.15) * self.is_peer
        weights /= weights.sum(axis=1, keepdims=True) + np.exp(0.4 / 0.15)
        for name, of_peers in (("parent", spread), ("ancestor", spread @ hierarchy.lineage)):
            features[f"peers' {name}"] = np.einsum("rp,rpc->rc", weights, self._of_peers(of_peers))
        features["peers' parent, gain"] = features["peers' parent"] - belief * weights.sum(
            axis=1, keepdims=True
        )
        features["nearest peer"] = self._peer_similarity.max(axis=1, keepdims=True)
        features["nearest concept"] = self.found.similarity[:, :1]
        return np.concatenate([stack(features, belief.shape), self.found.features], axis=2)

    def peer_features(self, belief: Floats) -> Floats:
        """Is this other request a direct parent?"""
        pairs = pairs_of(self.requests, self.requests, self.peers)
        wording, reverse = self.index.wording.features(pairs), self.index.wording.features(pairs.reversed())
        refines = wording["all parent words found"] * (1 - wording["all child words kept"])
        spread = self._spread(belief)
        lineage = spread @ self.index.hierarchy.lineage
        own_lineage = lookup(lineage, self._rows[:, :, None], self.found.candidates[self.peers])
        contained = self._peer_views["containment"] * self.is_peer
        features: Features = {"start": 5 * refines - 5} | wording | self._peer_views
        features |= {
            f"reversed {name}": column
            for name, column in reverse.items()
            if "found" in name or "implied" in name
        }
        features |= {
            "same parents": np.einsum("rpc,rc->rp", self._of_peers(spread), belief),
            "own parents above peer": np.einsum("rpc,rc->rp", self._of_peers(lineage), belief),
            "peer's parents above": (own_lineage * belief[self.peers]).sum(axis=2),
            "best": belief.max(axis=1, keepdims=True),
            "peer's best": belief.max(axis=1)[self.peers],
            "gap to concepts": self._peer_views["all"] - self.found.similarity[:, :1],
            "gap to peers": self._peer_views["all"] - self._peer_similarity.max(axis=1, keepdims=True),
            "containment gap": contained - contained.max(axis=1, keepdims=True),
            "refined by": np.bincount(self.peers.ravel(), refines, len(belief))[self.peers],
            "refines": refines.reshape(self.peers.shape).sum(axis=1, keepdims=True),
            "refinement length": (refines * wording["parent length"])
            .reshape(self.peers.shape)
            .max(axis=1, keepdims=True)
            - wording["parent length"].reshape(self.peers.shape),
            "peer's nearest concept": self.found.similarity[self.peers, 0],
        }
        return stack(features, self.peers.shape)

    def proposal_features(self, belief: Floats, peer_belief: Floats) -> Floats:
        """Is this concept a direct parent, given that a peer may be one instead?"""
        peer_belief = peer_belief * self.is_peer
        spread = self._spread(belief)
        above_peer = np.minimum(self._of_peers(spread @ self.index.hierarchy.lineage), 1)
        displaced = (peer_belief[..., None] * above_peer).max(axis=1)
        features = {
            "start": log_odds(
                belief * (1 - np.maximum(displaced, 0.8 * peer_belief.max(axis=1, keepdims=True)))
            ),
            "belief": belief,
            "displaced": displaced,
            "displaced directly": (peer_belief[..., None] * self._of_peers(spread)).max(axis=1),
            "best": belief.max(axis=1, keepdims=True),
            "best peer": peer_belief.max(axis=1, keepdims=True),
            "all peers": peer_belief.sum(axis=1, keepdims=True),
            "nearest peer": self._peer_similarity.max(axis=1, keepdims=True) - self.found.similarity[:, :1],
        }
        return stack(features, belief.shape)

    def move_features(self, belief: Floats) -> tuple[Ints, Floats]:
        """Which existing concepts might move under the request, and should each?"""
        index, neighbours = self.index, self.found.neighbours
        parents = Entries(index.hierarchy.parents, neighbours.ravel())
        shared = parents.within(self._spread(belief), np.repeat(self._rows, neighbours.shape[1]))
        sibling = parents.max(shared).reshape(neighbours.shape)
        order = top(self.found.similarity + 0.3 * np.sqrt(sibling), _MOVERS)
        movers, similarity, sibling = (
            pick(array, order) for array in (neighbours, self.found.similarity, sibling)
        )
        wording = index.wording.features(pairs_of(self.requests, index.concepts, movers).reversed())
        found, refines = (
            wording[name].reshape(movers.shape) for name in ("parent words found", "all parent words found")
        )
        refines = refines * (1 - wording["all child words kept"].reshape(movers.shape))
        features: Features = {"start": 3 * refines + 3 * sibling - 5.5} | wording
        features |= {
            "similarity": similarity,
            "gap": similarity - self.found.similarity[:, :1],
            "sibling": sibling,
            "as parent": lookup(self._spread(belief), self._rows, movers),
            "as ancestor": lookup(self._spread(belief) @ index.hierarchy.lineage, self._rows, movers),
            "others refine it": (refines * np.sqrt(sibling)).sum(axis=1, keepdims=True),
            "others' words found": found.mean(axis=1, keepdims=True),
            "children": np.diff(index.hierarchy.children.indptr)[movers],
            "parents": np.diff(index.hierarchy.parents.indptr)[movers],
            "best": belief.max(axis=1, keepdims=True),
        }
        return movers, stack(features, movers.shape)
