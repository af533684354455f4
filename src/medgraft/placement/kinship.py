"""Describing in numbers whether a request is a kind of a given concept, or of another request."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from medgraft.placement.arrays import (
    Entries,
    Features,
    Floats,
    Ints,
    Matrix,
    binary,
    from_lists,
    lookup,
    scaled,
    shares,
    stack,
    unit,
)
from medgraft.placement.index import Found, Index
from medgraft.placement.texts import Texts
from medgraft.placement.trees import log_odds
from medgraft.placement.wording import Pairs


@dataclass(frozen=True)
class Kinship:
    """Requests with what a search found of their place. The matrices are requests × concepts."""

    index: Index
    requests: Texts
    belief: Matrix
    similarity: Matrix
    """Of the nearest concepts alone."""
    above: dict[str, Matrix]
    """How likely each concept is an ancestor: by the ranker, and by the votes of near and far neighbours."""

    @classmethod
    def of(cls, index: Index, requests: Texts, found: Found, belief: Floats) -> Self:
        size, gaps = len(index.concepts), found.similarity - found.similarity[:, :1]
        sources = {"belief": from_lists(found.candidates, belief, size)}
        for name, softness in (("close votes", 0.08), ("wide votes", 0.25)):
            sources[name] = shares(from_lists(found.neighbours, np.exp(gaps / softness), size))
        above = {name: weights @ scaled(index.hierarchy.lineage) for name, weights in sources.items()}
        return cls(
            index, requests, sources["belief"], from_lists(found.neighbours, found.similarity, size), above
        )

    def features(self, children: Ints, parents: Ints) -> Floats:
        """Pairs × features. A parent is a concept, or else request `r` as the number of concepts plus `r`."""
        size = len(self.index.concepts)
        known = parents < size
        old, new = (
            self._of_concepts(children[known], parents[known]),
            self._of_peers(children[~known], parents[~known] - size),
        )
        result = np.full((len(children), len(old | new)), np.nan, dtype=np.float32)
        columns = list(old | new)
        for rows, features in ((known, old), (~known, new)):
            result[np.flatnonzero(rows)[:, None], [columns.index(name) for name in features]] = stack(
                features, (int(rows.sum()),)
            )
        return result

    def _of_concepts(self, children: Ints, parents: Ints) -> Features:
        hierarchy, concepts = self.index.hierarchy, self.index.concepts
        votes = {name: lookup(above, children, parents) for name, above in self.above.items()}
        features: Features = {"start": 0.7 * log_odds(0.8 * votes["belief"] + 0.15 * votes["wide votes"]) + 4}
        features |= {f"as ancestor, by {name}": values for name, values in votes.items()}
        features |= self._of_any(
            Pairs(self.requests, children, concepts, parents),
            hierarchy.parents[parents],
            hierarchy.lineage[parents],
        )

        distinct, which = np.unique(parents, return_inverse=True)
        below = scaled(hierarchy.subtrees[distinct])
        meaning = self.index.space.points(self.requests[children]).meaning
        near, words = (
            Entries(self.similarity, children),
            self.index.wording.weighted(self.requests.name, children),
        )
        inside = lookup(hierarchy.lineage, near.column, near.spread(parents))
        return features | {
            "as parent": lookup(self.belief, children, parents),
            "descendants": np.log(below.sum(axis=1))[which],
            "children": np.log1p(np.diff(hierarchy.children.indptr)[parents]),
            "like its descendants": (meaning * unit(below @ self.index.search.meaning)[which]).sum(axis=1),
            "nearest descendant": near.max(near.value * inside),
            "gap to nearest descendant": near.max(near.value) - near.max(near.value * inside),
            "words in descendants": words.weighted(words.within(binary(below @ concepts.any_label), which)),
        }

    def _of_peers(self, children: Ints, parents: Ints) -> Features:
        pairs = Pairs(self.requests, children, self.requests, parents)
        features = self._of_any(pairs, self.belief[parents], self.above["belief"][parents])
        start = 4 * features["its ancestors, by belief"] + 3 * features["parent words found"] - 3.5
        return features | {
            "start": start,
            "same neighbours": (unit(self.similarity[children]) * unit(self.similarity[parents])).sum(axis=1),
            "parent's best": Entries(self.belief, parents).max(self.belief[parents].data),
        }

    def _of_any(self, pairs: Pairs, grandparents: Matrix, ancestors: Matrix) -> Features:
        """`grandparents` and `ancestors` are those of each pair's parent."""
        index, rows = self.index, pairs.children
        features = index.wording.features(pairs)
        reverse = index.wording.features(pairs.reversed())
        features |= {
            f"reversed {name}": reverse[name] for name in reverse if "found" in name or "implied" in name
        }

        child, parent = (
            index.space.points(self.requests[rows]),
            index.space.points(pairs.parent_texts[pairs.parents]),
        )
        features |= {view: (bag * parent.bags[view]).sum(axis=1) for view, bag in child.bags.items()}
        features["meaning"] = (child.meaning * parent.meaning).sum(axis=1)
        for name, lower, upper in (("parent", child, parent), ("child", parent, child)):
            features[f"predicted {name}"] = (unit(lower.meaning @ index.space.to_parent) * upper.meaning).sum(
                axis=1
            )

        # Sharing a small branch says more than sharing a large one.
        rarity = np.log(index.hierarchy.size / np.diff(index.hierarchy.subtrees.indptr)) + 0.01
        its, its_parents = (
            Entries(scaled(links), np.arange(len(rows))) for links in (ancestors, grandparents)
        )
        weights = its.value * rarity[its.column]
        for name, above in self.above.items():
            shared, own = weights * its.within(above, rows), Entries(above, rows)
            features[f"its ancestors, by {name}"] = its.sum(shared) / (its.sum(weights) + 1e-6)
            features[f"own ancestors, by {name}"] = its.sum(shared) / (
                own.weighted(rarity[own.column]) + 1e-6
            )
            features[f"rarest shared ancestor, by {name}"] = its.max(shared)
            features[f"its parents above, by {name}"] = its_parents.weighted(its_parents.within(above, rows))
        belief, near = Entries(self.belief, rows), Entries(self.similarity, rows)
        return features | {
            "its rarest ancestor": its.max(weights),
            "sibling": its_parents.weighted(its_parents.within(self.belief, rows)),
            "best": belief.max(belief.value),
            "nearest concept": near.max(near.value),
        }
