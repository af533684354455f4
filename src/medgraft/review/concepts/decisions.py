"""Accepting a request under some parents, making it a synonym, or rejecting it."""

from collections import defaultdict
from typing import Annotated, Any, Literal

from pydantic import Field

from medgraft.base.errors import MedgraftError
from medgraft.placement import Request
from medgraft.review.concepts.requests import Requests
from medgraft.review.flow import Flow, Strict
from medgraft.review.inputs import Inputs
from medgraft.review.models import Models
from medgraft.review.queue import Entry, Queue
from medgraft.review.store import Store
from medgraft.terminology.hierarchy import row
from medgraft.terminology.rf2.reader import FORMAT as RF2

_Ids = Annotated[list[str], Field(max_length=500)]


class Wording(Strict):
    name: str
    definition: Annotated[str | None, Field(max_length=100_000)] = None
    synonyms: list[str] = Field(default_factory=list)

    def request(self) -> Request:
        request = Request(self.name, None, self.definition, self.synonyms)
        if request.problem:
            raise MedgraftError(f"The request cannot be used. {request.problem}")
        return request


class Verdict(Strict):
    status: Literal["accepted", "synonym", "rejected"]
    parents: _Ids = Field(default_factory=list)
    children: _Ids = Field(default_factory=list)
    of: str | None = None
    """The concept, or other request, that it is a synonym of."""
    wording: Wording | None = None
    """The curator's own, in place of the requester's."""
    comment: Annotated[str, Field(max_length=10_000)] = ""


class ConceptsFlow(Flow[Verdict]):
    choice = Verdict

    def __init__(self, store: Store, inputs: Inputs, models: Models) -> None:
        super().__init__(Queue(store, "concepts"))
        self.inputs, self.requests = inputs, Requests(self.queue, inputs, models)
        self.terminology = self.requests.terminology

    def about(self) -> dict[str, Any]:
        release = self.terminology.release
        example = self.terminology.table["id"][len(self.terminology) // 2]
        return {"source": release.name, "snomed": release.format == RF2, "example": example}

    def _screen(self, entry: Entry) -> dict[str, Any]:
        return self.requests.screen(entry)

    def _decision(self, entry: Entry, choice: Verdict) -> dict[str, Any]:
        decision: dict[str, Any] = {"status": choice.status, "comment": choice.comment.strip()}
        if choice.wording:
            request = choice.wording.request()
            decision["wording"] = {name: getattr(request, name) for name in Wording.model_fields}
        elif choice.status != "rejected":
            Wording(name=entry.body["name"], synonyms=entry.body["synonyms"]).request()
        if choice.status == "accepted":
            if not choice.parents:
                raise MedgraftError("Choose at least one parent, or reject the request.")
            if any(child not in self.terminology for child in choice.children):
                raise MedgraftError("Only an existing concept can move under a new one.")
            decision |= {name: list(dict.fromkeys(getattr(choice, name))) for name in ("parents", "children")}
        elif choice.status == "synonym":
            decision["of"] = choice.of or ""
        for reference in _uppers(decision):
            if reference not in self.terminology and not self.requests.key_of(reference):
                raise MedgraftError(
                    f"The terminology has no active concept '{reference[:100]}'; choose another."
                )
        if self._is_own_ancestor(entry.key, decision):
            raise MedgraftError("That would make the request its own ancestor or synonym; choose another.")
        return decision

    def _is_own_ancestor(self, key: str, decision: dict[str, Any]) -> bool:
        """Under this decision and all others. A node is a request's key or a concept's position."""
        positions, parents = self.terminology.positions, self.terminology.hierarchy.parents
        added: defaultdict[str | int | None, list[str | int | None]] = defaultdict(list)
        for other, each in (self.queue.decisions() | {key: decision}).items():
            added[other] += [self.requests.key_of(id) or positions.get(id) for id in _uppers(each)]
            for child in filter(positions.__contains__, each.get("children", ())):
                added[positions[child]].append(other)
        waiting, seen = list(added[key]), set()
        while waiting:
            if (node := waiting.pop()) not in seen:
                seen.add(node)
                waiting += added[node] + (row(parents, node).tolist() if isinstance(node, int) else [])
        return key in seen


def _uppers(decision: dict[str, Any]) -> list[str]:
    return [decision["of"]] if "of" in decision else list(decision.get("parents", ()))
