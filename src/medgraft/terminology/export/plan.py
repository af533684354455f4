"""Settling which requests become concepts, under which parents, and which concepts move under them."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from medgraft.base.errors import MedgraftError
from medgraft.terminology.export.additions import Additions, Move, NewConcept
from medgraft.terminology.export.placed import NEW, PlacedRequest
from medgraft.terminology.hierarchy import Hierarchy, row
from medgraft.terminology.model import Terminology


@dataclass(frozen=True)
class Plan:
    additions: Additions
    """New concepts have `provisional_id`s."""
    left_out: dict[int, str]
    """The reason, by the request's place in the batch."""
    notes: dict[int, str]


def provisional_id(index: int) -> str:
    return f"{NEW}{index}"


def name_key(name: str) -> str:
    return " ".join(name.casefold().split())


@dataclass
class _Batch:
    """Release and requests as one graph: request `i` is node `len(terminology) + i`."""

    terminology: Terminology
    requests: Sequence[PlacedRequest]
    left_out: dict[int, str] = field(default_factory=dict)
    repeats: dict[int, int] = field(default_factory=dict)
    by_name: dict[str, list[int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        firsts: dict[tuple[str, frozenset[str]], int] = {}
        for index, request in enumerate(self.requests):
            self.by_name.setdefault(name_key(request.name), []).append(index)
            if request.duplicate_of:
                self.left_out[index] = "synonym" if request.is_synonym else "duplicate"
            elif not request.name:
                self.left_out[index] = "no name"
            elif not request.parents:
                self.left_out[index] = "no proposed parent"
            elif (
                first := firsts.setdefault((name_key(request.name), frozenset(request.parents)), index)
            ) != index:
                self.left_out[index], self.repeats[index] = "repeat of an earlier row", first

    def existing(self, reference: str, request: PlacedRequest) -> int:
        try:
            return self.terminology.positions[
                reference if reference in self.terminology else self.terminology.find(reference).id
            ]
        except MedgraftError as error:
            raise MedgraftError(f"{request.place}: {error}") from None

    def node(self, reference: str, request: PlacedRequest) -> int:
        """The concept or request that a parent stands for; for a duplicate, that is its target."""
        passed: set[int] = set()
        while reference.lower().startswith(NEW):
            index = self._named(reference[len(NEW) :], request, passed)
            request = self.requests[index]
            if not request.duplicate_of:
                return len(self.terminology) + self.repeats.get(index, index)
            passed.add(index)
            reference = request.duplicate_of
        if passed and reference not in self.terminology:
            # A request can duplicate a retired concept, whose replacement then stands in.
            successors = self._successors.get(reference, ())
            reference = successors[0] if len(successors) == 1 else reference
        return self.existing(reference, request)

    @cached_property
    def _successors(self) -> dict[str, list[str]]:
        return dict(self.terminology.replacements().iter_rows())

    def _named(self, name: str, request: PlacedRequest, passed: set[int]) -> int:
        bearers = [index for index in self.by_name.get(name_key(name), ()) if index not in passed]
        exported = [index for index in bearers if index not in self.left_out]
        exported = [index for index in exported if self.requests[index].name == name.strip()] or exported
        if not bearers:
            raise MedgraftError(
                f"{request.place}: no other request is named {name.strip()!r}; "
                f"after '{NEW}' write the name of a row that is to be added, or give a concept's id."
            )
        if len(exported) > 1:
            rows = " and ".join(str(self.requests[index].row) for index in exported[:2])
            raise MedgraftError(f"{request.place}: rows {rows} are both named {name.strip()!r}; rename one.")
        return (exported or bearers)[0]


def plan_additions(terminology: Terminology, requests: Sequence[PlacedRequest]) -> Plan:
    batch, size = _Batch(terminology, requests), len(terminology)
    wanted = {
        size + index: list(dict.fromkeys(batch.node(parent, request) for parent in request.parents))
        for index, request in enumerate(requests)
        if index not in batch.left_out
    }
    parents = _attached(wanted, size)
    left_out = batch.left_out | {node - size: "parent left out" for node in wanted if node not in parents}
    notes = {
        node - size: "one of its parents was left out" for node in parents if parents[node] != wanted[node]
    }
    adopted: dict[int, list[int]] = {}
    for node in parents:
        request = requests[node - size]
        for child in dict.fromkeys(batch.existing(child, request) for child in request.children):
            adopted.setdefault(child, []).append(node)

    links = [(lower, upper) for lower, uppers in (parents | adopted).items() for upper in uppers]
    edges = np.concatenate([terminology.hierarchy.edges, np.array(links, dtype=int).reshape(-1, 2)])
    graph = Hierarchy(size + len(requests), edges)
    for cycle in graph.cycles():
        if cycle[-1] >= size:
            request = requests[cycle[-1] - size]
            raise MedgraftError(
                f"{request.place}: {request.name!r} would be its own ancestor; remove one of its proposed "
                "parents or children."
            )

    names: dict[str, str] = {}

    def id_of(node: int) -> str:
        id, name = (
            terminology.table.row(node)[:2]
            if node < size
            else (provisional_id(node - size), requests[node - size].name)
        )
        names[id] = name
        return str(id)

    tags = terminology.table["semantic_tag"].to_list() + [None] * len(requests)
    known_tags = {tag.lower(): tag for tag in set(tags) if tag}
    concepts, further = [], _synonyms(batch, parents, known_tags, notes)
    for node, uppers in parents.items():
        request = requests[node - size]
        ending = re.search(r"\S\s+\(([^()]+)\)$", request.name)
        name_tag = known_tags.get(ending[1].lower()) if ending else None
        asked = name_tag or known_tags.get(request.semantic_tag.lower(), request.semantic_tag)
        fitting = _fitting_tags(node, graph, tags)
        tag = asked if asked in fitting else next(iter(fitting), name_tag)
        if asked and tag and asked != tag:
            note = f"its tag is '{tag}', as '{asked}' does not fit its parents"
            notes[node - size] = "; ".join(filter(None, [notes.get(node - size), note]))
        concepts.append(
            NewConcept(
                id_of(node),
                request.name,
                tuple(map(id_of, uppers)),
                request.synonyms + (further.pop(node).synonyms if node in further else ()),
                request.definition,
                tag,
                request.place,
                request.row,
                name_tag,
            )
        )
    moves = []
    for child, uppers in adopted.items():
        redundant = sorted(
            graph.above(uppers).intersection(row(terminology.hierarchy.parents, child).tolist())
        )
        moves.append(Move(id_of(child), tuple(map(id_of, uppers)), tuple(map(id_of, redundant))))
    synonyms = tuple(replace(each, id=id_of(node)) for node, each in further.items())
    additions = Additions(tuple(concepts), tuple(moves), names, synonyms)
    return Plan(additions, dict(sorted(left_out.items())), notes)


def _synonyms(
    batch: _Batch, exported: Container[int], tags: Container[str], notes: dict[int, str]
) -> dict[int, NewConcept]:
    """The words that each node gains from the requests that are its synonyms."""
    size, gained = len(batch.terminology), dict[int, NewConcept]()
    for index, request in enumerate(batch.requests):
        if not request.is_synonym:
            continue
        node = batch.node(request.duplicate_of, request)
        if node >= size and node not in exported:
            notes[index] = "the request that it is a synonym of was left out"
            continue
        target = batch.terminology.concept(node) if node < size else batch.requests[node - size]
        entry = gained.get(node) or NewConcept("", "", (), place=request.place, row=request.row)
        term, _, ending = request.name.removesuffix(")").rpartition(" (")
        offered = (term if term and ending.lower() in tags else request.name, *request.synonyms)
        fresh: dict[str, str] = {}
        for text in filter(None, offered):
            fresh.setdefault(name_key(text), text)
        for text in (target.name, *target.synonyms, *entry.synonyms):
            fresh.pop(name_key(text), None)
        if fresh:
            gained[node] = replace(entry, synonyms=(*entry.synonyms, *fresh.values()))
        else:
            notes[index] = "its concept has these words already"
    return gained


def _attached(wanted: dict[int, list[int]], size: int) -> dict[int, list[int]]:
    """Without the parents that are left out, and then without the requests that have no other."""
    parents: dict[int, list[int]] = {}
    while parents != wanted:
        parents = wanted
        kept = {
            node: [upper for upper in uppers if upper != node and (upper < size or upper in parents)]
            for node, uppers in parents.items()
        }
        wanted = {node: uppers for node, uppers in kept.items() if uppers}
    return parents


def _fitting_tags(node: int, graph: Hierarchy, tags: list[str | None]) -> list[str]:
    """The tag of the nearest tagged ancestor, then those of its children: a finding can have disorders.

    Of several such ancestors, the one whose tag refines most counts: disorder, not finding.
    """
    nearest = graph.most_specific(upper for upper in graph.above([node]) if tags[upper])
    best = max(
        nearest,
        key=lambda upper: len({tags[other] for other in graph.above([upper]) | {upper}}),
        default=None,
    )
    family = [] if best is None else [best, *row(graph.children, best).tolist()]
    return list(dict.fromkeys(tag for member in family if (tag := tags[member])))
