"""Reporting duplicates: equal words with a label, a retired concept or a request, or the model's guess."""

import numpy as np
import polars as pl

from medgraft.placement.arrays import Floats, Ints
from medgraft.placement.contrasts import contrast
from medgraft.placement.duplicates import Namesakes, SameWords
from medgraft.placement.index import Index
from medgraft.placement.results import Duplicate
from medgraft.placement.texts import Texts
from medgraft.placement.trees import Trees
from medgraft.placement.words import split_words
from medgraft.terminology import Terminology

CERTAIN = 0.9
_WORTH_LISTING = 0.003
_LISTED = 5
# Equal words need no model. These are fixed levels, by whose label matched: request's, then concept's.
_LEVELS = {
    ("name", "name"): 0.99,
    ("name", "synonym"): 0.95,
    ("synonym", "name"): 0.7,
    ("synonym", "synonym"): 0.5,
}
_RETIRED_LEVEL = 0.8
_ABBREVIATION_LEVEL = 0.3
_MODEL_CEILING = 0.89


class Matcher:
    def __init__(self, terminology: Terminology, index: Index, trees: Trees) -> None:
        self._terminology, self._trees = terminology, trees
        self._namesakes = Namesakes(index)
        concepts = index.concepts
        owner, label = concepts.owns.nonzero()
        exact = concepts.labels.exact[label]
        self._owner, self._label, self._text = owner[exact], label[exact], concepts.labels.text
        self._tokens = concepts.labels.tokens
        self._labels = SameWords(concepts.labels.tokens.gather(self._label))
        retired = terminology.retired["name"].str.replace(r"(?i)^obsolete[\s:_]+", "")
        self._retired = SameWords(split_words(retired))

    def same_name(self, requests: Texts) -> list[tuple[int, int]]:
        """Pairs of a request and a concept whose own names have the same words."""
        matches = self._labels.matches(requests.labels.tokens.head(len(requests)))
        return [
            (asked, int(self._owner[known]))
            for asked, known in matches
            if self._label[known] == self._owner[known]
        ]

    def duplicates(self, requests: Texts, near: Ints) -> list[tuple[Duplicate, ...]]:
        """Each request's possible duplicates, likeliest first."""
        found: list[list[Duplicate]] = [[] for _ in range(len(requests))]
        namesakes = self._namesakes.candidates(requests, near)
        suspected = self._suspected(requests, namesakes)
        for asked, place in np.argwhere(suspected >= _WORTH_LISTING):
            found[asked].append(
                self._active(namesakes[asked, place], suspected[asked, place], "similar wording")
            )

        asker = requests.owns.T.tocsr().indices
        for label, known in self._labels.matches(requests.labels.tokens):
            own = "name" if label < len(requests) else "synonym"
            other = "name" if self._label[known] == self._owner[known] else "synonym"
            text = self._text[int(self._label[known])]
            # One abbreviation stands for many things.
            level = (
                _ABBREVIATION_LEVEL
                if own == "synonym" and " " not in text and text.isupper()
                else _LEVELS[own, other]
            )
            found[asker[label]].append(
                self._active(self._owner[known], level, f"its {own} matches the {other} '{text}'")
            )
        for asked, known in self._retired.matches(requests.labels.tokens.head(len(requests))):
            found[asked] += self._through_retired(self._terminology.retired[known])
        return [_best_of_each(duplicates) for duplicates in found]

    def _suspected(self, requests: Texts, namesakes: Ints) -> Floats:
        chunks = self._namesakes.index.search.chunks(len(requests))
        features = (self._namesakes.features(requests[rows], namesakes[rows]) for rows in chunks)
        joined = np.concatenate([self._trees.predict(each) for each in features])
        asked, place = np.nonzero(joined >= _WORTH_LISTING)
        own, other = requests.labels.tokens.gather(asked), self._tokens.gather(namesakes[asked, place])
        joined[asked, place] *= [
            not contrast(*names) for names in zip(own.to_list(), other.to_list(), strict=True)
        ]
        # A request is at most one concept, and only equal words make that certain.
        return np.asarray(
            np.minimum(joined / np.maximum(joined.sum(axis=1, keepdims=True), 1), _MODEL_CEILING)
        )

    def _active(self, position: int, probability: float, reason: str) -> Duplicate:
        table = self._terminology.table
        return Duplicate(
            table["id"][int(position)], table["name"][int(position)], round(float(probability), 4), reason
        )

    def _through_retired(self, retired: pl.DataFrame) -> list[Duplicate]:
        id, name, successors = retired.select("id", "name", "replaced_by").row(0)
        positions = [self._terminology.positions[each] for each in successors if each in self._terminology]
        reason = f"it replaces the retired {id} '{name}'"
        replacements = [self._active(position, _RETIRED_LEVEL, reason) for position in positions]
        return replacements or [
            Duplicate(id, name, _RETIRED_LEVEL, "its name matches this retired concept", retired=True)
        ]


def repeated_requests(requests: Texts) -> Ints:
    """For each request, the first whose name is one of its labels, or the reverse; often itself."""
    first = np.arange(len(requests))
    asker = requests.owns.T.tocsr().indices
    names = requests.labels.tokens.head(len(requests))
    words = names.to_list()
    # Looking up distinct names only keeps a sheet of one repeated name from costing its size squared.
    distinct = names.list.join(" ").arg_unique().to_numpy()
    for label, known in SameWords(names.gather(distinct)).matches(requests.labels.tokens):
        earlier, later = sorted((asker[label], distinct[known]))
        if not contrast(words[earlier], words[later]):  # a loose synonym must not merge left with right
            first[later] = min(first[later], earlier)
    for request in range(len(first)):
        first[request] = first[first[request]]
    return first


def _best_of_each(duplicates: list[Duplicate]) -> tuple[Duplicate, ...]:
    best: dict[str, Duplicate] = {}
    for duplicate in sorted(duplicates, key=lambda duplicate: -duplicate.probability):
        best.setdefault(duplicate.id, duplicate)
    return tuple(best.values())[:_LISTED]
