"""Training the second opinion, on concepts that the tuned encoder has never seen."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from medgraft.base.progress import progress
from medgraft.placement.arrays import Flags, Floats, lookup
from medgraft.placement.full.adviser import Advice, Adviser, embed, gloss
from medgraft.placement.full.evidence import Evidence, Vectors
from medgraft.placement.full.tuning import tune
from medgraft.placement.holdout import choose_new, edges_without
from medgraft.placement.index import Index
from medgraft.placement.network import fit_network
from medgraft.placement.rankers import Rankers
from medgraft.placement.rehearsal import halves
from medgraft.placement.texts import Texts
from medgraft.placement.training import unseen_belief
from medgraft.terminology import Terminology
from medgraft.terminology.hierarchy import Hierarchy
from medgraft.training import History, one_run

if TYPE_CHECKING:
    from medgraft.encoder.embedding import Encoder

# Concepts leave a tenth at a time, until the networks have enough to learn from or the encoder would lack.
_HELD_OUT, _MOST_ROUNDS = 4000, 3
_NETWORKS = 4


@one_run()
def train_adviser(
    terminology: Terminology, encoder: "Encoder", concepts: Texts, rankers: Rankers, seed: int
) -> tuple[Adviser, History]:
    hierarchy, random = terminology.hierarchy, np.random.default_rng([seed, 3])
    each = int(np.clip(hierarchy.size // 10, 1, _HELD_OUT))
    rounds = [
        choose_new(hierarchy, each, random, concepts.vectors)
        for _ in range(min(_MOST_ROUNDS, round(_HELD_OUT / each)))
    ]
    glosses = [gloss(*row) for row in terminology.table.select("name", "synonyms", "definition").rows()]
    names, held_out = terminology.table["name"].to_list(), np.any(rounds, axis=0)
    tuned, to_parent, history = tune(encoder, terminology, glosses, concepts.vectors, held_out, seed)
    vectors = embed(tuned, names, glosses, exact=False)

    examples = [
        part
        for is_new in progress("Rehearsing with the tuned encoder", rounds, unit="rounds")
        for part in _examples(concepts, hierarchy, vectors, to_parent, rankers, is_new, seed)
    ]
    # In a very small terminology, rounds differ in how many candidates there are.
    width = min(truth.shape[1] for _, truth in examples)
    features, truth = (
        np.concatenate([array[:, :width] for array in arrays]) for arrays in zip(*examples, strict=True)
    )
    features, truth = features[truth.any(axis=1)], truth[truth.any(axis=1)]
    networks = [fit_network(features, truth, seed + number) for number in range(_NETWORKS)]

    # The held-out concepts have done their job, and the encoder can now learn from them too.
    nothing = np.zeros_like(held_out)
    tuned, to_parent, last = tune(tuned, terminology, glosses, concepts.vectors, nothing, seed, to_parent)
    before = history[-1] if history else {"epoch": 0, "step": 0}
    history = history + [each | {key: each[key] + before[key] for key in ("epoch", "step")} for each in last]
    # Vectors are stored in 16 bits; rounding now makes a loaded model answer exactly as this one does.
    exact = vars(embed(tuned, names, glosses, exact=False)).values()
    vectors = Vectors(*(array.astype(np.float16).astype(np.float32) for array in exact))
    return Adviser(tuned, to_parent, vectors, networks), history


def _examples(
    concepts: Texts,
    hierarchy: Hierarchy,
    vectors: Vectors,
    to_parent: Floats,
    rankers: Rankers,
    is_new: Flags,
    seed: int,
) -> Iterator[tuple[Floats, Flags]]:
    """Features, and which candidates are parents. Each concept is requested with its details, and without."""
    new, old = np.flatnonzero(is_new), np.flatnonzero(~is_new)
    index = Index(concepts[old], Hierarchy(len(old), edges_without(hierarchy, is_new)))
    evidence, parents = Evidence(index, vectors[old], to_parent), hierarchy.parents[new][:, old]
    half = halves(hierarchy.size, np.random.default_rng(seed))[new]
    detailed = concepts[new]
    bare = detailed.without(definitions=np.ones(len(new), dtype=bool), labels=detailed.synonym_labels)
    for advice in (
        Advice(evidence, detailed, vectors[new]),
        Advice(evidence, bare, Vectors(vectors.names[new], vectors.names[new])),
    ):
        searches = index.find(advice.texts, wanted=advice.suggestions())
        for rows, found in zip(index.search.chunks(len(new)), searches, strict=True):
            belief = unseen_belief(rankers.networks, found, half[rows])
            truth = lookup(parents, np.arange(len(new))[rows, None], found.candidates) > 0
            yield advice.features(rows, found, belief), truth
