"""Searching for each request's candidates and ranking them on their own, a run of requests at a time."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from medgraft.placement.arrays import Floats, Ints, Matrix, binary, lookup
from medgraft.placement.full.adviser import Advice
from medgraft.placement.index import CANDIDATES, Found, Index
from medgraft.placement.network import mean_log_shares
from medgraft.placement.rankers import Rankers
from medgraft.placement.texts import Texts


def first_pass(
    index: Index,
    rankers: Rankers,
    requests: Texts,
    advice: Advice | None,
    *,
    count: int = CANDIDATES,
    wanted: Matrix | None = None,
    barred: Matrix | None = None,
) -> Iterator[tuple[Ints, Found, Floats]]:
    """The requests' rows as a column, their candidates, and the share of belief that each of those has."""
    if advice:
        wanted = advice.suggestions() if wanted is None else binary(wanted + advice.suggestions())
    for chunk, found in zip(
        index.search.chunks(len(requests)), index.find(requests, count, wanted), strict=True
    ):
        rows = np.arange(len(requests))[chunk, None]
        penalty = 0 if barred is None else 1e4 * (lookup(barred, rows, found.candidates) > 0)
        belief = softmax(mean_log_shares(rankers.networks, found.features) - penalty, axis=1).astype(
            np.float32
        )
        if advice:
            scores = mean_log_shares(advice.networks, advice.features(chunk, found, belief))
            belief = softmax(scores - penalty, axis=1).astype(np.float32)
        yield rows, found, belief
