"""Turning a batch's scores into each request's placement."""

from collections.abc import Sequence
from math import prod

import numpy as np

from medgraft.placement.arrays import Flags, Floats, Ints
from medgraft.placement.proposal import Graft, Option
from medgraft.placement.requested import Requested
from medgraft.placement.results import NEW, Link, Proposal, Suggestion
from medgraft.placement.scoring import Scores
from medgraft.terminology import Terminology
from medgraft.terminology.hierarchy import row

_PROPOSABLE = 0.02


class Answers:
    """Nodes are concept positions, followed by the requests."""

    def __init__(self, terminology: Terminology, names: Sequence[str], scores: Scores, alone: Flags) -> None:
        self._terminology, self._names, self._scores = terminology, names, scores
        self._size = len(terminology)
        self._ids, self._concept_names, self._tags = (
            terminology.table[c] for c in ("id", "name", "semantic_tag")
        )
        self._graft = Graft(terminology.hierarchy)
        # Every request keeps its best existing parent as an option, in case its peers would close a cycle.
        floor = np.minimum(_PROPOSABLE, scores.proposed.max(axis=1, keepdims=True))
        self._graft.add_parents(
            self._options(scores.proposed, scores.candidates, np.maximum(floor, 1e-9))
            + self._options(scores.peer_parent, scores.peers + self._size, _PROPOSABLE)
        )
        moves = self._options(scores.move * ~alone[:, None], scores.movers, _PROPOSABLE)
        self._graft.add_moves((probability, concept, request) for probability, request, concept in moves)
        self._graft.prune()

    def _options(self, probabilities: Floats, nodes: Ints, floor: Floats | float) -> list[Option]:
        rows, places = np.nonzero(probabilities >= floor)
        columns = (probabilities[rows, places], rows + self._size, nodes[rows, places])
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def _link(self, node: int, probability: float) -> Link:
        probability = round(float(probability), 4)
        if node < self._size:
            return Link(self._ids[node], self._concept_names[node], probability)
        name = self._names[node - self._size]
        return Link(NEW + name, name, probability, new=True)

    def _links(self, probabilities: dict[int, float]) -> tuple[Link, ...]:
        return tuple(self._link(*pair) for pair in sorted(probabilities.items(), key=lambda pair: -pair[1]))

    def parents(self, request: int, count: int) -> tuple[Suggestion, ...]:
        scores, suggestions = self._scores, []
        for place in np.argsort(-scores.parent[request], kind="stable")[:count]:
            link = self._link(int(scores.candidates[request, place]), scores.parent[request, place])
            children = [
                self._concept_names[child] for child in scores.examples[request, place].tolist() if child >= 0
            ]
            suggestions.append(Suggestion(link.id, link.name, link.probability, tuple(children)))
        return tuple(suggestions)

    def requested_parents(self, request: int, requested: Requested) -> tuple[Link, ...]:
        scores = self._scores
        nodes = [*scores.candidates[request].tolist(), *(scores.peers[request] + self._size).tolist()]
        known = dict(zip(nodes, [*scores.parent[request], *scores.peer_parent[request]], strict=True))
        asked = [
            *row(requested.concepts, request).tolist(),
            *(row(requested.peers, request) + self._size).tolist(),
        ]
        return self._links({node: known.get(node, 0.0) for node in asked})

    def proposal(self, request: int) -> Proposal:
        parents = self._graft.parents[self._size + request]
        anchors = self._anchors(self._size + request)
        return Proposal(
            parents=self._links(parents),
            children=self._links(self._graft.moved[self._size + request]),
            confidence=round(prod(parents.values()), 4) if parents else 0.0,
            semantic_tag=self._semantic_tag(request, anchors[0]) if anchors else None,
            primitive_ancestors=tuple(self._terminology.primitive_ancestors(self._ids[a] for a in anchors)),
        )

    def _anchors(self, node: int) -> list[int]:
        """The existing concepts that a request hangs from, directly or through other requests."""
        reached = [node]
        for each in reached:
            reached += (
                [parent for parent in self._graft.parents[each] if parent not in reached]
                if each >= self._size
                else []
            )
        return [each for each in reached if each < self._size]

    def _semantic_tag(self, request: int, parent: int) -> str | None:
        """The most similar sibling's, as a disorder can be the child of a finding; else the parent's."""
        examples = self._scores.examples[request][self._scores.candidates[request] == parent]
        tag: str | None = self._tags[int(examples[0, 0]) if len(examples) and examples[0, 0] >= 0 else parent]
        return tag
