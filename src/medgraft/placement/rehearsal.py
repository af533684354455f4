"""Rehearsals: batches of requests made of concepts that the terminology already has.

Each takes concepts out and searches what is left with the code that serves real requests, so no
feature can see the answer.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from medgraft.base.progress import progress
from medgraft.placement.arrays import Flags, Floats, Ints, Matrix, from_pairs, lookup, scaled
from medgraft.placement.duplicates import Namesakes
from medgraft.placement.holdout import choose_new, edges_without
from medgraft.placement.index import Found, Index
from medgraft.placement.texts import Texts
from medgraft.placement.trees import Examples
from medgraft.terminology.hierarchy import Hierarchy

Embed = Callable[[Sequence[str]], Floats]

_REQUESTS = 10_000
_MOST_REHEARSALS = 20
_SHARE_TAKEN_OUT = 0.1
_SHARE_WITH_DETAILS = 0.4
_REFINEMENTS_PER_NEW_CONCEPT = 0.05
_REFINEMENT_FORMS = [
    "{word} {name}",
    "{name} {word}",
    "{name} with {word}",
    "{name} of {word}",
    "{name} type {number}",
]
# Per concept taken out: synonyms submitted as duplicates, and concepts kept as examples of none.
# So probabilities of being a duplicate assume that about one request in four is.
_DUPLICATES, _NON_DUPLICATES = 0.16, 0.48


@dataclass
class Rehearsal:
    index: Index
    requests: Texts
    found: Found
    parents: Matrix
    """Requests × remaining concepts, as is `children`."""
    children: Matrix
    peer_parents: Matrix
    ancestors: Matrix
    """Requests × (remaining concepts, then requests)."""
    half: Ints
    """Which of two halves a request belongs to; a concept that is rehearsed twice stays in one."""
    duplicates: list[Examples]

    def examples(
        self, features: Floats, links: Matrix, candidates: Ints, usable: Flags | bool = True
    ) -> Examples:
        truth = lookup(links, np.arange(len(candidates))[:, None], candidates) > 0
        return Examples(features, truth, self.half, usable)


def halves(size: int, random: np.random.Generator) -> Ints:
    """The first thing drawn from a model's seed, so a later stage can tell which network saw a concept."""
    return random.permutation(size) % 2


def rehearse(
    concepts: Texts, hierarchy: Hierarchy, embed: Embed, random: np.random.Generator
) -> Iterator[Rehearsal]:
    each = min(max(1, round(hierarchy.size * _SHARE_TAKEN_OUT)), _REQUESTS)
    count = min(_MOST_REHEARSALS, round(_REQUESTS / each))
    half = halves(hierarchy.size, random)

    with progress("Rehearsing", total=count * each, unit="requests") as bar:
        for _ in range(count):
            is_new = choose_new(hierarchy, each, random, concepts.vectors)
            new, old = np.flatnonzero(is_new), np.flatnonzero(~is_new)
            remaining = concepts[old]
            owners, synonyms = _choose_synonyms(remaining, round(len(new) * _DUPLICATES), random)
            taken = np.isin(np.arange(remaining.owns.shape[1]), synonyms)
            index = Index(
                remaining.without(labels=taken), Hierarchy(len(old), edges_without(hierarchy, is_new))
            )

            requests, parts = _with_some_details(concepts[new], random), []
            for part in index.find(requests):
                parts.append(part)
                bar.update(min(len(part.candidates), bar.total - bar.n))
            found = Found.join(parts)

            judge = Namesakes(index)
            some = random.permutation(len(new))[: math.ceil(len(new) * _NON_DUPLICATES)]
            no_owner = np.full(len(some), -1)
            duplicates = [
                _duplicate_examples(judge, requests[some], found.namesakes[some], no_owner, half[new][some])
            ]
            if len(synonyms):
                names = concepts.labels.text.gather(synonyms)
                again = Texts.of_names(names, embed(names.to_list()), concepts.vocabularies)
                duplicates.append(
                    _duplicate_examples(judge, again, index.namesakes(again), owners, half[old][owners])
                )
            above, below = hierarchy.parents[new], hierarchy.children[new]
            ancestors = scaled(above @ hierarchy.lineage)[:, np.concatenate([old, new])]
            links = above[:, old], below[:, old], above[:, new], ancestors
            yield Rehearsal(index, requests, found, *links, half[new], duplicates)
            yield _refinements(
                index, math.ceil(len(new) * _REFINEMENTS_PER_NEW_CONCEPT), half[old], embed, random
            )


def _refinements(
    index: Index, count: int, half: Ints, embed: Embed, random: np.random.Generator
) -> Rehearsal:
    """Made-up requests that qualify an existing name with a random word.

    A terminology that has not yet grown this way has no examples of it, and would place them badly.
    """
    concepts = index.concepts
    parents = random.integers(len(concepts), size=count)
    names = concepts.labels.text.gather(concepts.own_name[parents])
    vocabulary = concepts.vocabularies.words.items
    words = (
        vocabulary.gather(random.integers(len(vocabulary), size=count)) if len(vocabulary) else ["x"] * count
    )
    forms = zip(random.choice(_REFINEMENT_FORMS, size=count), names, words, strict=True)
    texts = [
        str(form).format(name=name, word=word, number=random.integers(1, 10)) for form, name, word in forms
    ]
    requests = Texts.of_names(pl.Series(texts), embed(texts), concepts.vocabularies)
    links = from_pairs(np.arange(count), parents, (count, len(concepts)))
    found = Found.join(list(index.find(requests)))
    no_peers = Matrix((count, count))
    ancestors = sparse.hstack([links @ index.hierarchy.lineage, no_peers], format="csr")
    return Rehearsal(
        index, requests, found, links, Matrix(links.shape), no_peers, ancestors, half[parents], []
    )


def _with_some_details(requests: Texts, random: np.random.Generator) -> Texts:
    """Real requests come with a definition, synonyms, both or, most often, neither."""
    luck = random.random(len(requests))
    no_definition, no_synonyms = luck + random.normal(0, 0.15, (2, len(requests))) > _SHARE_WITH_DETAILS
    return requests.without(
        definitions=no_definition, labels=requests[np.flatnonzero(no_synonyms)].synonym_labels
    )


def _choose_synonyms(concepts: Texts, count: int, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Exact synonyms to submit as duplicates, one per concept: their owners and their labels."""
    owner, label = concepts.exact_synonyms()
    shuffled = random.permutation(len(owner))
    chosen = random.permutation(shuffled[np.unique(owner[shuffled], return_index=True)[1]])[:count]
    return owner[chosen], label[chosen]


def _duplicate_examples(judge: Namesakes, requests: Texts, near: Ints, owners: Ints, half: Ints) -> Examples:
    namesakes = judge.candidates(requests, near)
    features = judge.features(requests, namesakes)
    return Examples(features, namesakes == owners[:, None], half)
