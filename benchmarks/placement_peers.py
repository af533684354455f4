"""The recipes `quick` and `full` beside their peers, on one encoder, with the training time of each.

python benchmarks/placement_peers.py DATA [--pairs hpo] [--methods quick full] [--parts]

A line gives Hits@1 / Hits@10 from names alone and with details, then minutes of training (and of CPU).
"""

import argparse
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from placement_accuracy import PAIRS, line

from medgraft import Placer, read_terminology
from medgraft.encoder.embedding import Encoder
from medgraft.placement.arrays import Matrix, pick, top
from medgraft.placement.baselines import tfidf_search
from medgraft.placement.evaluation import calibration_error, first_ranks
from medgraft.placement.full import evidence, recipe
from medgraft.placement.full.adviser import gloss
from medgraft.placement.paper import recipe as paper
from medgraft.placement.paper.negatives import any_other, parents_siblings
from medgraft.placement.settings import PaperSettings, Settings
from medgraft.placement.trial import between_releases
from medgraft.training import Schedule
from medgraft.training.loop import Task, shuffled_batches, train

RERANKED = 50


class InBatchNegatives(Task):
    """The usual sentence-transformers loss, on (child, parent) names."""

    def __init__(self, encoder, terminology):
        super().__init__()
        self.model, self.encoder, self.edges = encoder.model, encoder, terminology.hierarchy.edges
        self.tokens = encoder.tokenise(terminology.table["name"].to_list(), 128)

    def batches(self, rng):
        return shuffled_batches(self.edges, 64, rng)

    def forward(self, examples, rng):
        children, parents = self.encoder.pool([self.tokens[each] for each in examples.T.ravel()]).chunk(2)
        scores = 20 * (children[:, None] * parents).sum(dim=2)
        return torch.nn.functional.cross_entropy(scores, torch.arange(len(examples), device=self.device))


def texts(requests):
    return [gloss(each.name, each.synonyms, each.definition) for each in requests]


def tfidf(old):
    return lambda requests: tfidf_search(old, texts(requests), 10)


def cosine(old, epochs=0):
    encoder = Encoder()
    if epochs:
        train(InBatchNegatives(encoder, old), Schedule(epochs, learning_rate=5e-5))
    vectors = encoder.embed(old.table["name"].to_list(), exact=False)
    return lambda requests: list(
        map(old.ids, top(encoder.embed(texts(requests), exact=False) @ vectors.T, RERANKED))
    )


def cross_encoder(old, negatives, **options):
    """Neither recipe has a search of its own, so each reorders the nearest names. Both read names only."""
    search = cosine(old)
    settings = Settings(recipe="paper", paper=PaperSettings(**options))
    classifier, _ = paper.train_classifier(old, settings, None, negatives)
    names = dict(old.table.select("id", "name").rows())

    def rank(requests):
        if any(each.definition for each in requests):
            return None
        ids = np.array(search(requests))
        children = [each.name for each in requests for _ in range(RERANKED)]
        odds = classifier.log_odds([names[id] for id in ids.ravel()], children, exact=False)
        return pick(ids, top(odds.reshape(ids.shape), 10)).tolist()

    return rank


def ours(old, recipe):
    return Placer.fit(old, recipe=recipe)


METHODS = {
    "tfidf": tfidf,
    "cosine": cosine,
    "bi-encoder": partial(cosine, epochs=2),
    "paper": partial(cross_encoder, negatives=parents_siblings),
    "bertsubs": partial(cross_encoder, negatives=any_other, epochs=1, learning_rate=5e-5),
    "quick": partial(ours, recipe="quick"),
    "full": partial(ours, recipe="full"),
}


def hits(method, trial, details):
    requests, scored = trial.requests(details), [row for row, ids in enumerate(trial.old_parents) if ids]
    placed = method.place_all(requests) if isinstance(method, Placer) else None
    if placed is None and not (suggestions := method([requests[row] for row in scored])):
        return "–"
    if placed is not None:
        suggestions = [[parent.id for parent in placed[row].parents] for row in scored]
    ranks = first_ranks(suggestions, [trial.old_parents[row] for row in scored])
    cell = f"{(ranks <= 1).mean():.3f} / {(ranks <= 10).mean():.3f}"
    if placed is None:
        return cell
    stated = np.array([placed[row].parents[0].probability for row in scored])
    return f"{cell} (calibration error {calibration_error(stated, ranks == 1):.3f})"


@contextmanager
def without(part):
    """Leave one part out of `full`: its suggestions, or its features."""
    stack = evidence.stack

    def fewer(features, shape):
        context, names = list(features)[:3], list(features)[3:]
        kept = [name for name in names if ("implied" in name) != (part == "implied words")]
        return stack({name: features[name] for name in context + kept}, shape)

    def none(self, requests):
        return Matrix((len(requests.names), len(self._vectors.names)))

    with (
        mock.patch.object(evidence.Evidence, "suggestions", none)
        if part == "suggestions"
        else mock.patch.object(evidence, "stack", fewer)
    ):
        yield


def recording(name, results):
    real = getattr(recipe, name)
    return mock.patch.object(recipe, name, lambda *a, **k: results.append(real(*a, **k)) or results[-1])


def parts(full, trial, tunings, vectors):
    """Learn the networks of `full` again with less, from the results of its tuning and embedding."""
    given = (trial.old, full.encoder, full._concepts, full._rankers, 0)

    def row(part, adviser):
        model = Placer(trial.old, full.settings, *given[1:4], adviser=adviser)
        return f"full without {part}", hits(model, trial, False), hits(model, trial, True)

    encoder, to_parent, _ = tunings[0]
    yield row(
        "the last epoch", replace(full._adviser, encoder=encoder, to_parent=to_parent, concepts=vectors[0])
    )
    for part in ("suggestions", "tuned similarities", "implied words"):
        with (
            mock.patch.object(recipe, "tune", side_effect=tunings),
            mock.patch.object(recipe, "embed", side_effect=vectors),
            without(part),
        ):
            yield row(part, recipe.train_adviser(*given)[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pairs", nargs="+", choices=PAIRS, default=list(PAIRS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--parts", action="store_true", help="also run `full` without each of its parts")
    arguments = parser.parse_args()
    for pair in arguments.pairs:
        files = (arguments.data / "terminologies" / f"{pair}-{day}.obo.gz" for day in PAIRS[pair])
        trial = between_releases(*map(read_terminology, files), 0)
        for name in arguments.methods:
            start, processor = time.perf_counter(), time.process_time()
            with recording("tune", tunings := []), recording("embed", vectors := []):
                method = METHODS[name](trial.old)
            minutes = (
                f"{(time.perf_counter() - start) / 60:.1f} ({(time.process_time() - processor) / 60:.1f})"
            )
            print(
                line(pair, name, hits(method, trial, False), hits(method, trial, True), minutes), flush=True
            )
            for cells in parts(method, trial, tunings, vectors) if arguments.parts and name == "full" else ():
                print(line(pair, *cells), flush=True)


if __name__ == "__main__":
    main()
