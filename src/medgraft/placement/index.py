"""Finding a request's candidate parents in the whole hierarchy, and describing each in numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from medgraft.placement.arrays import (
    Entries,
    Features,
    Floats,
    Ints,
    Matrix,
    from_lists,
    lookup,
    pick,
    scaled,
    shares,
    stack,
    top,
    unit,
)
from medgraft.placement.space import Search, Space
from medgraft.placement.texts import Texts
from medgraft.placement.wording import Wording, pairs_of
from medgraft.terminology.hierarchy import Hierarchy

CANDIDATES = 80
WANTED = 100
"""Added to a score, this brings a requester's own suggestion among the candidates."""
_NEIGHBOURS = 40
_NAMESAKES = 14
_EXAMPLES = 3
_RANK_WEIGHTS = 1 / (np.arange(_NEIGHBOURS) + 3)


@dataclass(frozen=True)
class Found:
    """What a search gives, one row per request."""

    candidates: Ints
    features: Floats
    """Requests × candidates × features. The first feature is a usable score by itself."""
    examples: Ints
    """For each candidate, its children most like the request; -1 where it has no more."""
    neighbours: Ints
    """The most similar concepts, best first."""
    similarity: Floats
    namesakes: Ints
    """The concepts that the request most likely is."""

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def reorder(self, order: Ints) -> Self:
        """Only these of each request's candidates, in this order."""
        candidates, features, examples = (
            pick(array, order) for array in (self.candidates, self.features, self.examples)
        )
        return replace(self, candidates=candidates, features=features, examples=examples)


class Index:
    """A terminology made ready for search. Training builds one for each rehearsed release."""

    def __init__(self, concepts: Texts, hierarchy: Hierarchy) -> None:
        self.concepts, self.hierarchy = concepts, hierarchy
        self.space = Space(concepts, hierarchy)
        self.search = Search(self.space, concepts)
        self.wording = Wording(concepts, hierarchy, self.space.word_rarity)
        self._parents, self._children = scaled(hierarchy.parents), scaled(hierarchy.children)
        self._lineage = scaled(hierarchy.lineage)
        family = shares(self._children)
        self._family_words = family @ concepts.name
        self._usual_words = scaled(self._family_words * (self._family_words >= 0.5))
        # For each word, and each pair of words: the parents of the concepts that have it.
        self._parents_by = [
            scaled(bags.T @ self._parents, 1 / (bags.sum(axis=0) + 1))
            for bags in (concepts.name, concepts.pairs)
        ]
        self.is_leaf = np.diff(hierarchy.children.indptr) == 0
        self._traits = self._concept_traits(family)

    def _concept_traits(self, family: Matrix) -> Features:
        children, meaning = self._children.sum(axis=1), self.search.meaning
        centre = family @ meaning
        leafy = family @ self.is_leaf
        return {
            "is leaf": self.is_leaf,
            "children": np.log1p(children),
            "descendants": np.log1p(self._lineage.sum(axis=0)),
            "ancestors": np.log1p(self._lineage.sum(axis=1)),
            "siblings": np.log1p(shares(self._parents) @ children),
            "leaf children": leafy,
            "leaf siblings": shares(self._parents) @ leafy,
            "parents per child": family @ self._parents.sum(axis=1),
            "children alike": np.linalg.norm(centre, axis=1),
            "children like it": np.einsum("ij,ij->i", centre, meaning),
            "children repeat it": (self._family_words * shares(self.concepts.name)).sum(axis=1),
        }

    def find(self, requests: Texts, count: int = CANDIDATES, wanted: Matrix | None = None) -> Iterator[Found]:
        """Search a run of requests at a time. `wanted` marks concepts to include regardless."""
        for rows in self.search.chunks(len(requests)):
            yield self._find(requests[rows], count, None if wanted is None else wanted[rows])

    def _find(self, requests: Texts, count: int, wanted: Matrix | None) -> Found:
        points = self.space.points(requests)
        views = self.search.similarities(requests, points)
        nearest = _nearest(views)
        direct = {
            "predicted parent": unit(points.meaning @ self.space.to_parent) @ self.search.meaning.T,
            "containment": self.search.containment(requests),
        }
        by_word = shares(scaled(requests.name, columns=self.space.word_rarity)) @ self._parents_by[0]
        by_pair = shares(requests.pairs) @ self._parents_by[1]

        # Rank fusion: similar concepts, their parents and grandparents, and concepts that look like parents.
        near: Matrix = sum(
            self._by_rank(columns) * (2 if view == "all" else 0.65) for view, columns in nearest.items()
        )
        above = near @ self._parents
        pool = 0.6 * near + above + 0.25 * (above @ self._parents) + by_word + by_pair
        for scores in (direct["predicted parent"], direct["containment"] + 0.5 * views["all"]):
            pool += 2 * self._by_rank(top(scores, _NEIGHBOURS))
        fused = pool.toarray() + 0.001 * views["all"]
        candidates = top(fused if wanted is None else fused + WANTED * wanted, count)

        features: Features = {"fused rank": np.log(np.maximum(pick(fused, candidates), 1e-4))}
        surroundings, examples = self._surroundings(requests, candidates, views, nearest, direct)
        features |= surroundings
        features["parent of these words"] = np.sqrt(pick(by_word.toarray(), candidates))
        features["parent of these word pairs"] = np.sqrt(pick(by_pair.toarray(), candidates))
        features |= {name: trait[candidates] for name, trait in self._traits.items()}
        features |= self.wording.features(pairs_of(requests, self.concepts, candidates))

        neighbours = nearest["all"]
        return Found(
            candidates,
            stack(features, candidates.shape),
            examples.reshape(*candidates.shape, -1),
            neighbours,
            pick(views["all"], neighbours),
            self._namesakes(nearest),
        )

    def namesakes(self, requests: Texts) -> Ints:
        """`Found.namesakes` without the rest of the work."""
        chunks = (requests[rows] for rows in self.search.chunks(len(requests)))
        searches = (self.search.similarities(chunk, self.space.points(chunk)) for chunk in chunks)
        return np.concatenate([self._namesakes(_nearest(views)) for views in searches])

    def _namesakes(self, nearest: dict[str, Ints]) -> Ints:
        weights = {"all": 1, "label": 1, "meaning": 0.6, "letters": 0.3}
        alike: Matrix = sum(self._by_rank(nearest[view]) * weight for view, weight in weights.items())
        return top(alike.toarray(), _NAMESAKES)

    def _by_rank(self, columns: Ints) -> Matrix:
        return from_lists(columns, _RANK_WEIGHTS[: columns.shape[1]], len(self.concepts))

    def _surroundings(
        self,
        requests: Texts,
        candidates: Ints,
        views: dict[str, Floats],
        nearest: dict[str, Ints],
        direct: dict[str, Floats],
    ) -> tuple[Features, Ints]:
        """How like the request each candidate, its children and its parents are, and how neighbours vote."""
        size, flat = len(self.concepts), candidates.ravel()
        asker = np.repeat(np.arange(len(requests)), candidates.shape[1])
        children, parents = Entries(self._children, flat), Entries(self._parents, flat)
        at_children, at_parents = (kin.spread(asker * size) + kin.column for kin in (children, parents))

        def voters(view: str, softness: float) -> Matrix:
            scores = pick(views[view], nearest[view])
            return shares(from_lists(nearest[view], np.exp((scores - scores[:, :1]) / softness), size))

        def votes(weights: Matrix, links: Matrix) -> Floats:
            return np.sqrt(lookup(weights @ links, asker, flat))

        features: Features = {}
        for view, scores in (views | direct).items():
            of_children = scores.take(at_children)
            features[view] = pick(scores, candidates)
            features[f"{view}, best child"] = children.max(of_children)
            if view in nearest:
                features[f"{view}, mean child"] = children.mean(of_children)
                features[f"{view}, votes"] = votes(voters(view, 0.08), self._parents)
            if view in ("all", "meaning", *direct):
                features[f"{view}, best parent"] = parents.max(scores.take(at_parents))

        best = pick(views["all"], nearest["all"])
        for name, scores in (("", features["all"]), (" of best child", features["all, best child"])):
            scores = scores.reshape(candidates.shape)
            features[f"gap{name}"] = scores - best[:, :1]
            features[f"rank{name}"] = np.log1p((best[:, None, :] > scores[:, :, None]).sum(axis=2))
        close, wide = voters("all", 0.08), voters("all", 0.25)
        features["close votes as ancestor"] = votes(close, self._lineage)
        features["wide votes as ancestor"] = votes(wide, self._lineage)
        features["wide votes"] = votes(wide, self._parents)

        own, other = (
            self.wording.weighted(requests.name, asker),
            self.wording.weighted(self.concepts.name, flat),
        )
        expected = np.maximum(
            other.within(requests.name, asker),
            (close @ self.wording.lineage_words).toarray()[other.spread(asker), other.column],
        )
        usual = Entries(self._usual_words, flat)
        kin_keys = self.concepts.key_words[children.column]
        features |= {
            "words expected above": other.weighted(expected),
            "all words expected above": other.min(expected),
            "words in lineage": own.weighted(own.within(self.wording.lineage_words, flat)),
            "words in children": own.weighted(own.within(self._family_words, flat)),
            "children's words lacking": np.log1p(usual.weighted(1 - usual.within(requests.name, asker))),
            "children's first word": children.mean(
                kin_keys[:, 0] == children.spread(requests.key_words[asker, 0])
            ),
            "children's head": children.mean(kin_keys[:, 2] == children.spread(requests.key_words[asker, 2])),
        }
        return features, children.best(views["all"].take(at_children), _EXAMPLES)


def _nearest(views: dict[str, Floats]) -> dict[str, Ints]:
    return {view: top(scores, _NEIGHBOURS) for view, scores in views.items()}
