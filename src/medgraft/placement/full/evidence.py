"""What the tuned vectors, and the words of definitions, say about each candidate."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from medgraft.placement.arrays import (
    Entries,
    Features,
    Floats,
    Ints,
    Matrix,
    binary,
    from_lists,
    lookup,
    pick,
    scaled,
    shares,
    stack,
    top,
    unit,
)
from medgraft.placement.index import Index
from medgraft.placement.texts import Texts

_SUGGESTIONS = 15
_VOTERS = 40


@dataclass(frozen=True)
class Vectors:
    """From the tuned encoder. A gloss is the name with a synonym and the definition, where there are any."""

    names: Floats
    glosses: Floats

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(self.names[rows], self.glosses[rows])


class Evidence:
    def __init__(self, index: Index, vectors: Vectors, to_parent: Floats) -> None:
        self._index, self._vectors, self._to_parent = index, vectors, to_parent
        hierarchy, concepts = index.hierarchy, index.concepts
        self._parents, self._children, self._lineage = map(
            scaled, (hierarchy.parents, hierarchy.children, hierarchy.lineage)
        )
        self._both = unit(vectors.names + vectors.glosses)
        # A branch is the mean of its concepts, in which those near its top weigh most.
        near = sparse.eye_array(hierarchy.size, dtype=np.float32) + 0.8 * self._children
        weights = near + 0.3 * self._children @ self._children + 0.1 * self._lineage.T
        self._centre = vectors.glosses.mean(axis=0)
        self._branches = unit(weights @ unit(vectors.glosses - self._centre))
        self._implies = {
            "parents": _implications(concepts.any_text, binary(hierarchy.parents @ concepts.name)),
            "ancestors": _implications(concepts.any_text, index.wording.lineage_words),
        }

    def suggestions(self, requests: Vectors) -> Matrix:
        """Marks the likeliest parents by the tuned encoder, which the search may miss."""
        chunks = self._index.search.chunks(len(requests.names))
        best = [top(self._pointers(requests[rows]) @ self._vectors.names.T, _SUGGESTIONS) for rows in chunks]
        return from_lists(np.concatenate(best), 1, len(self._vectors.names))

    def _pointers(self, requests: Vectors) -> Floats:
        return np.asarray(unit(requests.glosses @ self._to_parent))

    def features(self, texts: Texts, requests: Vectors, candidates: Ints) -> Floats:
        size, flat = len(self._vectors.names), candidates.ravel()
        asker = np.repeat(np.arange(len(texts)), candidates.shape[1])
        parents, children = Entries(self._parents, flat), Entries(self._children, flat)
        pointers = self._pointers(requests)
        views = {
            "parent's name": pointers @ self._vectors.names.T,
            "parent's gloss": pointers @ self._vectors.glosses.T,
            "branch": unit(requests.glosses - self._centre) @ self._branches.T,
            "sibling": unit(requests.names + requests.glosses) @ self._both.T,
        }
        features: Features = {
            "is leaf": children.count == 0,
            "children": np.log1p(children.count),
            "has definition": np.diff(texts.definition.indptr)[asker] > 0,
        }
        for view, scores in views.items():
            nearest = top(scores, _VOTERS)
            own, best = scores[asker, flat], pick(scores, nearest)
            voters = shares(from_lists(nearest, np.exp((best - best[:, :1]) / 0.05), size))
            features |= {view: own, f"{view}, gap": own - best[asker, 0]}
            features[f"{view}, votes as ancestor"] = np.sqrt(lookup(voters @ self._lineage, asker, flat))
            if view != "sibling":
                features[f"{view}, best parent"] = (
                    parents.max(scores[parents.spread(asker), parents.column]) - own
                )
                continue
            gaps = scores[children.spread(asker), children.column] - children.spread(best[asker, 0])
            features |= {"best child": children.max(gaps), "mean child": children.mean(gaps)}
            features["votes"] = np.sqrt(lookup(voters @ self._parents, asker, flat))

        words = self._index.wording.weighted(self._index.concepts.name, flat)
        present = words.within(texts.any_text, asker)
        for name, table in self._implies.items():
            implied = np.sqrt(
                1 - np.exp(-(texts.any_text @ table).toarray()[words.spread(asker), words.column])
            )
            features[f"words implied for {name}"] = words.weighted(implied)
            features[f"words found or implied for {name}"] = words.weighted(np.maximum(implied, present))
            features[f"all words found or implied for {name}"] = words.min(np.maximum(implied, present))
        return stack(features, candidates.shape)


def _implications(texts: Matrix, above: Matrix) -> Matrix:
    """Words × words: how strongly one in a concept's text foretells the other above it. These add up."""
    table = scaled(texts.T @ above, 1 / (texts.sum(axis=0) + 1.5))
    table.data = -np.log1p(-(table.data**2)) * (table.data > 0.03)
    table.eliminate_zeros()
    return table
