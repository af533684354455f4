"""Measuring how alike two texts are, in several ways that make different mistakes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from medgraft.placement.arrays import Floats, Matrix, binary, rarity, scaled, shares, unit
from medgraft.placement.texts import Texts
from medgraft.terminology.hierarchy import Hierarchy

VIEW_WEIGHTS = {"meaning": 0.34, "letters": 0.22, "words": 0.14, "label": 0.14, "text": 0.16}
_EDGES_TO_LEARN_FROM = 12_000
_SCORES_AT_ONCE = 16_000_000


@dataclass(frozen=True)
class Points:
    """Texts as unit vectors, one kind per view."""

    meaning: Floats
    bags: dict[str, Matrix]


class Space:
    """The weights and the metric that one terminology gives to words and to the encoder's vectors."""

    def __init__(self, concepts: Texts, hierarchy: Hierarchy) -> None:
        self.word_rarity = rarity(concepts.name)
        self.letter_rarity = rarity(concepts.letters(concepts.name))
        self._word_and_pair_rarity = np.concatenate([self.word_rarity, 0.7 * rarity(concepts.pairs)])
        # The commonest words of definitions say little, and would be most of the cost of a search.
        text_rarity = rarity(concepts.any_text)
        self._text_rarity = text_rarity * (text_rarity > 2)

        edges = np.random.default_rng(0).permutation(hierarchy.edges)[:_EDGES_TO_LEARN_FROM]
        child, parent = concepts.vectors[edges[:, 0]], concepts.vectors[edges[:, 1]]
        # Shrink the directions in which siblings differ, as those do not tell parents apart.
        parents, family = np.unique(edges[:, 1], return_inverse=True)
        spread = child - (shares(hierarchy.children[parents]) @ concepts.vectors)[family]
        covariance = spread.T @ spread / max(len(edges), 1)
        identity = np.eye(len(covariance), dtype=np.float32)
        covariance += (0.5 * covariance.diagonal().mean() + 1e-9) * identity
        self._centre = concepts.vectors.mean(axis=0)
        self._metric = np.linalg.inv(np.linalg.cholesky(covariance)).T

        # Ridge regression from a child's vector to its parent's, drawn towards the child's own.
        child, parent = self._meaning(child), self._meaning(parent)
        self.to_parent = np.linalg.solve(child.T @ child + 2 * identity, child.T @ parent + identity)

    def _meaning(self, vectors: Floats) -> Floats:
        return np.asarray(unit((vectors - self._centre) @ self._metric))

    def points(self, texts: Texts) -> Points:
        words = sparse.hstack([texts.name + 0.5 * texts.any_label, texts.pairs])
        bags = {
            "letters": scaled(texts.letters(texts.name), columns=self.letter_rarity),
            "words": scaled(words, columns=self._word_and_pair_rarity),
            "text": scaled(texts.any_text + texts.name, columns=self._text_rarity),
        }
        return Points(self._meaning(texts.vectors), {view: unit(bag) for view, bag in bags.items()})


class Search:
    """Scores queries against every text of a collection."""

    def __init__(self, space: Space, texts: Texts) -> None:
        self.space = space
        points = space.points(texts)
        self.meaning = points.meaning
        self._postings = {view: bag.T.tocsr() for view, bag in points.bags.items()}
        self._label_owner, labels = texts.owns.nonzero()
        self._labels = unit(scaled(texts.labels.words[labels], columns=space.word_rarity)).T.tocsr()
        self._names = shares(scaled(texts.name, columns=space.word_rarity)).T.tocsr()

    def chunks(self, count: int) -> Iterator[slice]:
        """Runs of queries whose scores fit in memory together."""
        step = int(np.clip(_SCORES_AT_ONCE // len(self.meaning), 16, 192))
        return (slice(start, start + step) for start in range(0, count, step))

    def similarities(self, queries: Texts, points: Points) -> dict[str, Floats]:
        """Queries × texts for each view, and for their blend under "all"."""
        views: dict[str, Floats] = {"meaning": points.meaning @ self.meaning.T}
        views |= {view: (bag @ self._postings[view]).toarray() for view, bag in points.bags.items()}
        views["label"] = self.best_label(queries.name)
        blend = np.zeros_like(views["meaning"])
        for view, weight in VIEW_WEIGHTS.items():
            blend += weight * views[view]
        return views | {"all": blend}

    def best_label(self, words: Matrix) -> Floats:
        """Bags of words × texts: the cosine with the text's closest name or synonym."""
        matches = unit(scaled(words, columns=self.space.word_rarity)) @ self._labels
        scores = np.zeros((words.shape[0], len(self.meaning)), dtype=np.float32)
        starts = np.repeat(np.arange(len(scores)) * len(self.meaning), np.diff(matches.indptr))
        np.maximum.at(scores.ravel(), starts + self._label_owner[matches.indices], matches.data)
        return scores

    def containment(self, queries: Texts) -> Floats:
        """The share of each text's name that a query's name, or its definition's opening, contains."""
        return np.asarray((binary(queries.name + queries.genus) @ self._names).toarray())
