"""The steps from a batch of requests to its placements."""

import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from medgraft.placement.answers import Answers
from medgraft.placement.arrays import Floats, Ints, Matrix, from_pairs
from medgraft.placement.full.adviser import Advice, Adviser, embed, gloss
from medgraft.placement.full.evidence import Evidence
from medgraft.placement.index import Index
from medgraft.placement.matching import CERTAIN, Matcher, repeated_requests
from medgraft.placement.rankers import Rankers
from medgraft.placement.requested import resolve_requested
from medgraft.placement.requests import Request
from medgraft.placement.results import NEW, Placement, Placements
from medgraft.placement.scoring import score
from medgraft.placement.texts import Texts
from medgraft.terminology.model import Terminology

if TYPE_CHECKING:
    from medgraft.encoder.cross_encoder import CrossEncoder
    from medgraft.encoder.embedding import Encoder

LARGE_BATCH = 100


class Pipeline:
    def __init__(
        self,
        terminology: Terminology,
        encoder: "Encoder",
        concepts: Texts,
        rankers: Rankers,
        classifier: "CrossEncoder | None",
        adviser: Adviser | None,
    ) -> None:
        self._classifier, self._adviser = classifier, adviser
        self._terminology, self._encoder, self._rankers = terminology, encoder, rankers
        self.index = Index(concepts, terminology.hierarchy)
        self._evidence = adviser and Evidence(self.index, adviser.concepts, adviser.to_parent)
        self._matcher = Matcher(terminology, self.index, rankers.duplicates)
        self._semantic_tags = set(terminology.table["semantic_tag"].drop_nulls().unique().str.to_lowercase())

    def place(self, requests: list[Request], count: int) -> Placements:
        placeable = [request for request in requests if not request.problem]
        placed = iter(self._place(placeable, count) if placeable else ())
        return Placements(_echo(request) if request.problem else next(placed) for request in requests)

    def _place(self, requests: list[Request], count: int) -> list[Placement]:
        terms, tags = self.split_tags([request.name for request in requests])

        def tag_fits(row: int, tag: str | None) -> bool:
            return not (tags[row] and tag) or tags[row] == str(tag).lower()

        texts = self.texts(terms, requests)
        first = np.array(
            [each if tag_fits(row, tags[each]) else row for row, each in enumerate(repeated_requests(texts))]
        )
        concept_tags = self._terminology.table["semantic_tag"]
        same_name = [
            (row, each) for row, each in self._matcher.same_name(texts) if tag_fits(row, concept_tags[each])
        ]
        # A request that repeats another, or a concept, is placed but adds nothing to the hierarchy.
        alone = first != np.arange(len(requests))
        alone[[request for request, _ in same_name]] = True
        requested = resolve_requested(requests, terms, self._terminology)
        barred = self._barred(len(requests), same_name)
        scores = score(
            self.index,
            self._rankers,
            texts,
            count=count,
            requested=requested,
            barred=barred,
            alone=alone,
            advice=self.advice(terms, requests, texts),
            classify=partial(self._classify, terms) if self._classifier else None,
        )
        answers = Answers(self._terminology, [request.name for request in requests], scores, alone)
        duplicates = self._matcher.duplicates(texts, scores.namesakes)

        placements: list[Placement] = []
        for row, request in enumerate(requests):
            sure = (each.id for each in duplicates[row] if each.probability >= CERTAIN)
            certain = [id for id in sure if tag_fits(row, self._terminology[id].semantic_tag)]
            original = requests[first[row]]
            if first[row] != row:
                certain.append(NEW + original.name)
            # A plain repeat gets the very answer of its original, which had the batch to draw on.
            source = first[row] if replace(request, id=original.id) == original else row
            placements.append(
                replace(
                    _echo(request),
                    parents=answers.parents(source, count),
                    duplicates=duplicates[source],
                    duplicate_of=certain[0] if certain else None,
                    proposal=answers.proposal(source),
                    requested_parents=answers.requested_parents(source, requested),
                    problem=requested.problems.get(row),
                )
            )
        return placements

    def advice(self, terms: list[str], requests: list[Request], texts: Texts) -> Advice | None:
        if not (self._adviser and self._evidence):
            return None
        glosses = [
            gloss(term, each.synonyms, each.definition) for term, each in zip(terms, requests, strict=True)
        ]
        vectors = embed(self._adviser.encoder, terms, glosses, exact=len(terms) < LARGE_BATCH)
        return Advice(self._evidence, texts, vectors, self._adviser.networks)

    def _classify(self, terms: list[str], candidates: Ints) -> Floats:
        assert self._classifier
        parents = self._terminology.table["name"].gather(candidates.ravel()).to_list()
        children = [term for term in terms for _ in range(candidates.shape[1])]
        odds = self._classifier.log_odds(parents, children, exact=len(terms) < LARGE_BATCH)
        return odds.reshape(candidates.shape)

    def split_tags(self, names: list[str]) -> tuple[list[str], list[str | None]]:
        """A fully specified name ends in a semantic tag, which the concepts' names do not have."""
        parts = [re.fullmatch(r"(.+) \(([^()]+)\)", name) for name in names]
        tagged = [part if part and part[2].lower() in self._semantic_tags else None for part in parts]
        terms = [part[1] if part else name for part, name in zip(tagged, names, strict=True)]
        return terms, [part[2].lower() if part else None for part in tagged]

    def texts(self, terms: list[str], requests: list[Request]) -> Texts:
        table = pl.DataFrame(
            [
                (term, list(each.synonyms), [], each.definition)
                for term, each in zip(terms, requests, strict=True)
            ],
            schema=self._terminology.table.select(
                "name", "synonyms", "related_synonyms", "definition"
            ).schema,
            orient="row",
        )
        vectors = self._encoder.embed(terms, exact=len(terms) < LARGE_BATCH, label="Embedding requests")
        return Texts.build(table, vectors, self.index.concepts.vocabularies)

    def _barred(self, requests: int, same_name: list[tuple[int, int]]) -> Matrix:
        """A request that is an existing concept belongs under neither it nor its descendants."""
        hierarchy = self._terminology.hierarchy
        if not same_name or self.index.wording.repeats_names:
            return from_pairs([], [], (requests, hierarchy.size))
        rows, concepts = np.transpose(same_name)
        return from_pairs(rows, concepts, (requests, hierarchy.size)) @ hierarchy.subtrees


def _echo(request: Request) -> Placement:
    return Placement(
        request.id, request.name, request.definition, tuple(request.synonyms), problem=request.problem
    )
