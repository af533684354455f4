"""The requests under review, with the concepts that each one mentions."""

import json
import threading
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.placement import Request, read_requests
from medgraft.placement.results import LIKELY, NEW, POSSIBLE
from medgraft.review.concepts.browser import Browser
from medgraft.review.concepts.placed import holds_placements, read_placements
from medgraft.review.inputs import Inputs
from medgraft.review.models import Models
from medgraft.review.queue import Entry, Item, Queue
from medgraft.terminology.export.plan import name_key

_SHOWN = 20


class Requests:
    """Those of a sheet, then those that were typed into the page."""

    def __init__(self, queue: Queue, inputs: Inputs, models: Models) -> None:
        self._queue, self._models, self._typing = queue, models, threading.Lock()
        self._keys: dict[str, str] = {}
        with models.placer() as placer:
            self.terminology, self.browser = placer.terminology, Browser(placer.terminology)
            if inputs.requests and not inputs.name_column and holds_placements(inputs.requests):
                placements = list(read_placements(inputs.requests, self.terminology))
            elif inputs.requests:
                batch = read_requests(inputs.requests, name_column=inputs.name_column)
                placements = [each.to_dict() for each in placer.place_all(batch)]
            else:
                placements = []
        self._add(placements, ())
        typed = queue.store.query("SELECT placement FROM typed ORDER BY position")
        self._add([json.loads(row[0]) for row in typed], ("typed",))

    def _add(self, placements: list[dict[str, Any]], tags: tuple[str, ...]) -> list[str]:
        keys = self._queue.add(_item(placement, tags) for placement in placements)
        for placement, key in zip(placements, keys, strict=True):
            self._keys.setdefault(name_key(placement["name"]), key)
        return keys

    def type(self, request: Request) -> str:
        """Place a further request, keep it, and give its key."""
        with self._typing:
            if key := self.key_of(NEW + request.name):
                raise MedgraftError(
                    f"Request {self._queue[key].number} already has that name; review it there."
                )
            with self._models.placer() as placer:
                placement = placer.place(request).to_dict()
            self._queue.store.query("INSERT INTO typed (placement) VALUES (?)", json.dumps(placement))
            return self._add([placement], ("typed",))[0]

    def key_of(self, reference: str) -> str | None:
        """The first request that `new:` and a name refers to."""
        return self._keys.get(name_key(reference[len(NEW) :])) if reference.lower().startswith(NEW) else None

    def search(self, query: str, limit: int) -> list[dict[str, Any]]:
        """Concepts, and then a few other requests, as one of them can be a parent too."""
        words = query.casefold().split()
        peers = [name for name in list(self._keys) if words and all(word in name for word in words)]
        cards = [self.card(NEW + name) for name in sorted(peers, key=len)[:3]]
        return [*self.browser.search(query, limit), *filter(None, cards)]

    def card(
        self, id: str, similar: tuple[str, ...] = (), below: tuple[str, ...] = ()
    ) -> dict[str, Any] | None:
        """A concept or another request in its surroundings; None if it is neither."""
        if id in self.terminology:
            return self.browser.card(id, similar)
        key = self.key_of(id)
        if key is None or key in below or len(below) > 20:
            return None
        entry = self._queue[key]
        body, decision = entry.body, entry.decision or {}
        parents = decision.get("parents") or [each["id"] for each in body["proposal"]["parents"]]
        above = next(filter(None, (self.card(each, (), (*below, key)) for each in parents)), None)
        path = [*above["path"], {"id": above["id"], "name": above["name"]}] if above else []
        wording = decision.get("wording") or body
        return {name: wording[name] for name in ("name", "definition", "synonyms")} | {
            "id": NEW + body["name"],
            "request": {"key": key, "number": entry.number, "status": decision.get("status", "open")},
            "children": 0,
            "siblings": [],
            "path": path,
            "ancestors": [above["id"], *above["ancestors"]] if above else [],
        }

    def screen(self, entry: Entry) -> dict[str, Any]:
        body, decision = entry.body, entry.decision or {}
        proposal, parents = body["proposal"], body["parents"][:_SHOWN]
        duplicates = [each for each in body["duplicates"] if each["probability"] >= POSSIBLE]
        if body["duplicate_of"] and all(each["id"] != body["duplicate_of"] for each in duplicates):
            duplicates.insert(0, {"id": body["duplicate_of"], "name": body["duplicate_of"].removeprefix(NEW)})
        links = [*duplicates, *body["requested_parents"], *proposal["parents"], *proposal["children"]]
        mentioned = [
            *(each["id"] for each in links),
            *decision.get("parents", ()),
            *decision.get("children", ()),
        ]
        similar = dict.fromkeys([*mentioned, *filter(None, [decision.get("of")])], ())
        similar |= {each["id"]: tuple(each["similar_children"]) for each in parents}
        cards = {id: card for id, names in similar.items() if (card := self.card(id, names))}
        return body | {"parents": parents, "duplicates": duplicates, "cards": cards}


def _item(placement: dict[str, Any], tags: tuple[str, ...]) -> Item:
    confidence = placement["proposal"]["confidence"]
    duplicate = bool(placement["duplicate_of"]) or any(
        each["probability"] >= LIKELY for each in placement["duplicates"]
    )
    kinds = {
        "duplicate": duplicate,
        "problem": placement["problem"],
        "moves": placement["proposal"]["children"],
    }
    tags += tuple(tag for tag, applies in kinds.items() if applies)
    summary = {
        "title": placement["name"],
        "line": placement["id"],
        "confidence": confidence,
        "duplicate": duplicate,
    }
    # As a workbook gives them back, so that a decision holds whichever format the results are read from.
    synonyms = (each for each in placement["synonyms"] if each != placement["name"])
    text = "\n".join([" ".join((placement["definition"] or "").split()), *synonyms])
    return Item(
        placement["name"], text, summary, placement, 1 - confidence, tags, label=placement["id"] or ""
    )
