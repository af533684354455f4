"""Answering whether a child is a kind of a parent, and whether it is a direct child."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from medgraft.base.errors import MedgraftError
from medgraft.base.progress import progress
from medgraft.placement.arrays import Floats, Ints, lookup, pick, top
from medgraft.placement.batch import SHORTLIST
from medgraft.placement.first_pass import first_pass
from medgraft.placement.full.adviser import Advice
from medgraft.placement.index import Found, Index
from medgraft.placement.kinship import Kinship
from medgraft.placement.pipeline import LARGE_BATCH, Pipeline
from medgraft.placement.rankers import Rankers
from medgraft.placement.references import References
from medgraft.placement.requests import Request
from medgraft.placement.texts import Texts
from medgraft.placement.verdicts import Pair, Verdict, Verdicts, judged
from medgraft.terminology import Terminology

if TYPE_CHECKING:
    from medgraft.encoder.cross_encoder import CrossEncoder

_PAIRS_AT_ONCE = 8192


def pair_probabilities(
    index: Index, rankers: Rankers, requests: Texts, pairs: Ints, advice: Advice | None = None
) -> tuple[Floats, Floats]:
    """Of IS-A, and of a direct link, for rows of (child, parent) as `Kinship.features` takes them.

    Each request is placed on its own, so that no pair's answer depends on which others were asked.
    """
    parts, beliefs = [], []
    with progress("Verifying", total=len(requests), unit="concepts") as bar:
        for _, found, belief in first_pass(index, rankers, requests, advice):
            order = top(belief, SHORTLIST)
            parts.append(replace(found, features=found.features[..., :0]).reorder(order))
            beliefs.append(pick(belief, order))
            bar.update(len(belief))
    kinship = Kinship.of(index, requests, Found.join(parts), np.concatenate(beliefs))
    answers = []
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        features = kinship.features(*pairs[start : start + _PAIRS_AT_ONCE].T)
        answers.append([rankers.is_a.predict(features), rankers.direct.predict(features)])
    is_a, direct = np.hstack(answers)
    return is_a, direct


class Verifier:
    def __init__(
        self,
        terminology: Terminology,
        pipeline: Pipeline,
        rankers: Rankers,
        classifier: "CrossEncoder | None",
    ) -> None:
        self._terminology, self._pipeline, self._rankers = terminology, pipeline, rankers
        self._classifier, self._references = classifier, References(terminology)
        self._ids, self._names = (terminology.table[column].to_list() for column in ("id", "name"))

    def verify(self, pairs: list[Pair]) -> Verdicts:
        resolve, pairs, verdicts = cache(self._references.resolve), list(pairs), []
        for row, pair in enumerate(pairs):
            verdict = Verdict(pair.child.id, pair.parent or pair.parent_id, pair.child.name or pair.child_id)
            try:
                _check(verdict, pair)
                parent, parent_name = resolve(pair.parent, pair.parent_id, is_parent=True)
                child, child_name = resolve(pair.child.name, pair.child_id, is_parent=False)
                child_name = child_name if child is None else self._names[child]
                pairs[row] = Pair(parent_name, replace(pair.child, name=child_name, id=None, parent=()))
                verdicts.append(self._from_release(verdict, parent, child))
            except MedgraftError as error:
                verdicts.append(replace(verdict, problem=str(error)))
        open_rows = [row for row, each in enumerate(verdicts) if not (each.source or each.problem)]
        if open_rows:
            answers = self._from_model([(pairs[row], verdicts[row]) for row in open_rows])
            for row, *figures in zip(open_rows, *answers, strict=True):
                verdicts[row] = replace(verdicts[row], source="model", **judged(*figures))
        return Verdicts(verdicts)

    def _from_release(self, verdict: Verdict, parent: int | None, child: int | None) -> Verdict:
        """The concepts' ids and, where the hierarchy puts one above the other, the answer."""
        if parent is not None:
            verdict = replace(verdict, parent_id=self._ids[parent], parent_name=self._names[parent])
        if child is not None:
            verdict = replace(verdict, child_id=self._ids[child])
        if parent is None or child is None:
            same = parent is None and verdict.parent.lower() == verdict.child.lower()
            return replace(verdict, source="model", **judged(0, 0)) if same else verdict
        hierarchy = self._terminology.hierarchy
        below, above = lookup(hierarchy.lineage, [child, parent], [parent, child]) > 0
        if not (below or above):
            return verdict
        figures = judged(below and child != parent, float(lookup(hierarchy.parents, child, parent)))
        return replace(verdict, source="release", **figures)

    def _from_model(self, questions: list[tuple[Pair, Verdict]]) -> tuple[Floats, Floats]:
        positions, size = self._terminology.positions, len(self._terminology)
        rows: dict[Request, int] = {}
        pairs = []
        for pair, verdict in questions:
            child = rows.setdefault(pair.child, len(rows))
            known = verdict.parent_id
            parent = positions[known] if known else size + rows.setdefault(Request(pair.parent), len(rows))
            pairs.append((child, parent))
        terms, _ = self._pipeline.split_tags([request.name for request in rows])
        texts = self._pipeline.texts(terms, list(rows))
        advice = self._pipeline.advice(terms, list(rows), texts)
        is_a, direct = pair_probabilities(self._pipeline.index, self._rankers, texts, np.array(pairs), advice)
        if self._classifier:
            parents = [self._names[each] if each < size else terms[each - size] for _, each in pairs]
            children = [terms[each] for each, _ in pairs]
            is_a = expit(self._classifier.log_odds(parents, children, exact=len(pairs) < LARGE_BATCH))
        return is_a, direct


def _check(verdict: Verdict, pair: Pair) -> None:
    for role, request in (
        ("parent", Request(verdict.parent)),
        ("child", replace(pair.child, name=verdict.child)),
    ):
        if request.problem:
            raise MedgraftError(f"The {role} cannot be read. {request.problem}")
