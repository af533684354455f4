"""Opening a review: its store, its models, and a flow for each kind of result."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medgraft.base.errors import count
from medgraft.review.flow import Flow
from medgraft.review.inputs import Inputs
from medgraft.review.models import Models
from medgraft.review.notes.marks import MarksFlow
from medgraft.review.notes.scores import ScoresFlow
from medgraft.review.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Review:
    store: Store
    models: Models
    flows: dict[str, Flow[Any]]


@contextmanager
def open_review(place: Path | None, given: Inputs, *, device: str | None = None) -> Iterator[Review]:
    """`place` is a store or its folder, whose remembered inputs stand where `given` has none."""
    path = given.store_path(place)
    fresh = path if path and not path.exists() else None
    with closing(Store(path)) as store:
        try:
            inputs = given.over(Inputs.recall(store)) if place or not given.given() else given
            inputs.check()
            models = Models(inputs, device)
            flows = {flow.queue.flow: flow for flow in _flows(store, inputs, models)}
        except BaseException:
            if fresh:
                store.close()
                fresh.unlink()
            raise
        inputs.remember(store)
        for flow in flows.values():
            if strays := flow.queue.strays():
                log.warning(
                    "%s also keeps %s about items that have changed or are not in these inputs.",
                    *(path, count(strays, "decision")),
                )
        yield Review(store, models, dict[str, Flow[Any]](flows.items()))


def _flows(store: Store, inputs: Inputs, models: Models) -> Iterator[Flow[Any]]:
    if inputs.model:
        from medgraft.review.concepts.decisions import ConceptsFlow

        yield ConceptsFlow(store, inputs, models)
    # Notes that come with no results get both jobs done now.
    bare = inputs.notes and not (inputs.scores or inputs.scorer or inputs.spans)
    if bare or inputs.scores or (inputs.scorer and inputs.notes):
        yield ScoresFlow(store, inputs, models)
    if bare or inputs.spans:
        yield MarksFlow(store, inputs)
