"""What an export adds to a release, in the form that every writer takes."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from medgraft.base.errors import MedgraftError
from medgraft.terminology.rf2.sctid import is_sctid
from medgraft.terminology.rf2.spec import IRI_BASE

_ROWS_NAMED = 20


@dataclass(frozen=True)
class NewConcept:
    id: str
    name: str
    parents: tuple[str, ...]
    synonyms: tuple[str, ...] = ()
    definition: str | None = None
    semantic_tag: str | None = None
    place: str = "The request"
    """Where the user can change it, for messages: "placed.csv, row 7"."""
    row: int = 0
    name_tag: str | None = None
    """The semantic tag that ends `name`, as requesters often write the fully specified name."""

    def texts(self) -> Iterator[tuple[str, str]]:
        """Each piece of the user's text, after what it is."""
        yield "name", self.name
        yield from (("synonym", synonym) for synonym in self.synonyms)
        if self.definition:
            yield "definition", self.definition


@dataclass(frozen=True)
class Move:
    """An existing concept that goes under new ones."""

    id: str
    parents: tuple[str, ...]
    redundant: tuple[str, ...] = ()
    """Its present parents that the new ones lead to."""


@dataclass(frozen=True)
class Additions:
    concepts: tuple[NewConcept, ...]
    moves: tuple[Move, ...]
    names: Mapping[str, str]
    """The name of every concept that is mentioned, old or new."""
    synonyms: tuple[NewConcept, ...] = ()
    """Further synonyms of existing concepts, each as a concept with no name or parent."""

    def refuse(self, fault_of: Callable[[NewConcept], str | None]) -> None:
        """Stop at the first concept with a fault, naming the other rows so that one edit can mend all."""
        worded = (*self.concepts, *self.synonyms)
        faults = [(concept, fault) for concept in worded if (fault := fault_of(concept))]
        if faults:
            (first, fault), *others = faults
            also = f" (likewise {name_rows([concept.row for concept, _ in others])})" if others else ""
            raise MedgraftError(f"{first.place}: {fault}{also}.")

    def forbid(self, pattern: str, sign: str, format: str, remedy: str = "remove it") -> None:
        """Refuse text that a format cannot hold, rather than change it."""

        def fault_of(concept: NewConcept) -> str | None:
            for what, text in concept.texts():
                if re.search(pattern, text):
                    return f"the {what} {text[:60]!r} has {sign}, which {format} cannot hold; {remedy}"
            return None

        self.refuse(fault_of)

    def with_ids(self, ids: Mapping[str, str]) -> Self:
        """With these ids changed wherever they occur."""

        def changed(old: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(ids.get(id, id) for id in old)

        return replace(
            self,
            concepts=tuple(
                replace(c, id=ids.get(c.id, c.id), parents=changed(c.parents)) for c in self.concepts
            ),
            moves=tuple(
                Move(ids.get(m.id, m.id), changed(m.parents), changed(m.redundant)) for m in self.moves
            ),
            names={ids.get(id, id): name for id, name in self.names.items()},
        )


def name_rows(rows: Sequence[int]) -> str:
    """For a message: "row 7", "rows 7, 9"."""
    listed = ", ".join(map(str, rows[:_ROWS_NAMED]))
    return f"row{'s' * (len(rows) > 1)} {listed}{' and more' * (len(rows) > _ROWS_NAMED)}"


def owl_name(id: str, format: str) -> str:
    """An id as the CURIE or IRI that tools for OWL need."""
    if is_sctid(id):
        return IRI_BASE + id
    if not re.fullmatch(r"[A-Za-z][\w.-]*:[^\s|<>\"']+", id):
        raise MedgraftError(
            f"{format} needs ids with a prefix, such as HP:0000118, and '{id}' has none; export as .obo."
        )
    return id
