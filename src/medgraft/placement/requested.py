"""Working out which concepts, or which other requests, requesters mean by their own suggested parents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from medgraft.base.errors import MedgraftError
from medgraft.placement.arrays import Matrix, binary, from_pairs
from medgraft.placement.requests import Request
from medgraft.placement.results import NEW
from medgraft.terminology import Terminology

MOST_PARENTS = 5


@dataclass(frozen=True)
class Requested:
    concepts: Matrix
    """Requests × concepts."""
    peers: Matrix
    """Requests × requests."""
    problems: dict[int, str]


def resolve_requested(
    requests: Sequence[Request], terms: Sequence[str], terminology: Terminology
) -> Requested:
    """`terms` are the requests' names without any semantic tag."""
    by_name: dict[str, int] = {}
    for row, (request, term) in enumerate(zip(requests, terms, strict=True)):
        by_name.setdefault(request.name.casefold(), row)
        by_name.setdefault(term.casefold(), row)
    by_id: dict[str | None, set[int]] = {}
    for request in requests:
        by_id.setdefault(request.id, set()).add(by_name[request.name.casefold()])

    @cache
    def meanings(text: str) -> tuple[list[int], str]:
        """Nodes, where request `r` is `len(terminology) + r`, or else the reason for there being none."""
        if text in terminology:
            return [terminology.positions[text]], ""
        peers = by_id.get(text, set())
        if len(peers) > 1:
            return [], f"Several requests have the id '{text}'; give the parent's name."
        if peers:
            return [len(terminology) + min(peers)], ""
        try:
            return [terminology.positions[terminology.find(text).id]], ""
        except MedgraftError as error:
            if (peer := by_name.get(text.removeprefix(NEW).casefold())) is not None:
                return [len(terminology) + peer], ""
            # "Seizure (HP:0001250)", "HP:0001250 ! Seizure"; a short number is more likely part of a name.
            ids = [word for word in re.split(r"[\s,;()\[\]]+", text) if len(word) > 4 and word in terminology]
            return [terminology.positions[id] for id in ids], str(error)

    rows, nodes, problems = [], [], {}
    for row, request in enumerate(requests):
        for text in request.parent[:MOST_PARENTS]:
            found, reason = meanings(text)
            if not found:
                problems[row] = f"The suggested parent was not scored: {reason}"
            found = [node for node in found[:MOST_PARENTS] if node != len(terminology) + row]
            rows += [row] * len(found)
            nodes += found
    links = binary(from_pairs(rows, nodes, (len(requests), len(terminology) + len(requests))))
    return Requested(links[:, : len(terminology)], links[:, len(terminology) :], problems)
