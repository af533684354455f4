"""What placing a request gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import polars as pl

from medgraft.base.inputs import PathLike
from medgraft.base.table_writer import is_nested, write_rows

NEW = "new:"
"""Before a request's name, this stands in for the id that it does not have yet."""


LIKELY = 0.5
"""From this probability a duplicate is flagged."""
POSSIBLE = 0.1
"""From this probability a duplicate is shown on screen and in spreadsheets."""


@dataclass(frozen=True)
class Link:
    """A concept, or with `new` another request of the batch, and the probability of the link to it."""

    id: str
    name: str
    probability: float
    new: bool = False


@dataclass(frozen=True)
class Suggestion:
    """An existing concept as a parent, with its children most like the request as the reason."""

    id: str
    name: str
    probability: float
    similar_children: tuple[str, ...] = ()


@dataclass(frozen=True)
class Duplicate:
    id: str
    name: str
    probability: float
    reason: str
    retired: bool = False


@dataclass(frozen=True)
class Proposal:
    """The parents to accept, none an ancestor of another, and the concepts to move under the new one."""

    parents: tuple[Link, ...] = ()
    children: tuple[Link, ...] = ()
    confidence: float = 0.0
    """The probability that every proposed parent is right."""
    semantic_tag: str | None = None
    primitive_ancestors: tuple[str, ...] = ()


@dataclass(frozen=True)
class Placement:
    id: str | None
    name: str
    definition: str | None = None
    synonyms: tuple[str, ...] = ()
    parents: tuple[Suggestion, ...] = ()
    duplicates: tuple[Duplicate, ...] = ()
    duplicate_of: str | None = None
    """The concept, or earlier request, that this one almost certainly is."""
    proposal: Proposal = field(default_factory=Proposal)
    requested_parents: tuple[Link, ...] = ()
    problem: str | None = None

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = _plain(self)
        return record

    def to_frame(self) -> pl.DataFrame:
        return Placements([self]).to_frame()


class Placements(Sequence[Placement]):
    """One placement per request, in the requests' order."""

    def __init__(self, placements: Iterable[Placement]) -> None:
        self._placements = list(placements)

    @overload
    def __getitem__(self, index: int) -> Placement: ...
    @overload
    def __getitem__(self, index: slice) -> "Placements": ...
    def __getitem__(self, index: int | slice) -> "Placement | Placements":
        return Placements(self._placements[index]) if isinstance(index, slice) else self._placements[index]

    def __len__(self) -> int:
        return len(self._placements)

    def __repr__(self) -> str:
        return f"<Placements of {len(self):,} requests>"

    def to_frame(self) -> pl.DataFrame:
        """One flat row per request, as in a spreadsheet."""
        return pl.DataFrame(self._flat_rows(), infer_schema_length=None)

    def save(self, path: PathLike, **columns: Sequence[Any]) -> None:
        """Write nested records (.jsonl, .parquet) or flat rows (.csv, .tsv, .xlsx), with any `columns`."""
        rows = [placement.to_dict() for placement in self] if is_nested(path) else self._flat_rows()
        for name, cells in columns.items():
            for row, cell in zip(rows, cells, strict=True):
                row[name] = cell
        write_rows(path, rows, list(rows[0]) if rows else ["id", "name"])

    def _flat_rows(self) -> list[dict[str, Any]]:
        ranks = max((len(placement.parents) for placement in self), default=0)
        return [_flat(placement, ranks) for placement in self]


def _plain(value: Any) -> Any:
    """Like `dataclasses.asdict`, but with lists, and several times quicker for not copying."""
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return {key: _plain(item) for key, item in vars(value).items()} if hasattr(value, "__dict__") else value


def joined_items(items: Iterable[str]) -> str:
    return "|".join(item.replace("|", "\\|") + " " * item.endswith("\\") for item in items)


def _described(links: Iterable[Link | Duplicate]) -> str:
    return joined_items(f"{link.id} {link.name} ({link.probability:.2f})" for link in links)


def _flat(placement: Placement, ranks: int) -> dict[str, Any]:
    proposal, requested = placement.proposal, placement.requested_parents
    row: dict[str, Any] = {
        "id": placement.id,
        "name": placement.name,
        "proposed_parents": joined_items(link.id for link in proposal.parents),
        "proposed_parent_names": joined_items(link.name for link in proposal.parents),
        "confidence": proposal.confidence,
        "proposed_children": joined_items(link.id for link in proposal.children),
        "proposed_child_names": joined_items(link.name for link in proposal.children),
        "duplicate_of": placement.duplicate_of,
        "possible_duplicates": _described(
            each for each in placement.duplicates if each.probability >= POSSIBLE
        ),
        "requested_parents": _described(requested),
        "problem": placement.problem,
        "semantic_tag": proposal.semantic_tag,
        "primitive_ancestors": joined_items(proposal.primitive_ancestors),
        "definition": placement.definition,
        "synonyms": joined_items(placement.synonyms),
    }
    for rank in range(ranks):
        parent = placement.parents[rank] if rank < len(placement.parents) else None
        row[f"parent_{rank + 1}_id"] = parent and parent.id
        row[f"parent_{rank + 1}_name"] = parent and parent.name
        row[f"parent_{rank + 1}_probability"] = parent and parent.probability
        row[f"parent_{rank + 1}_similar_children"] = parent and joined_items(parent.similar_children)
    return row
