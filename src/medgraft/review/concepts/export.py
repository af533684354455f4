"""The decisions as a sheet, and through it as any format of `terms export`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from medgraft.base.errors import MedgraftError
from medgraft.base.table_writer import write_rows
from medgraft.placement.results import NEW, joined_items
from medgraft.review.concepts.decisions import ConceptsFlow
from medgraft.review.flow import Strict
from medgraft.terminology import export_concepts
from medgraft.terminology.export import Outcome

FILES = {
    "robot": "new-concepts.tsv",
    "obo": "new-concepts.obo",
    "kgcl": "new-concepts.kgcl",
    "kgcl-java": "new-concepts.kgcl",
    "rf2": "delta.zip",
    "xlsx": "decisions.xlsx",
    "csv": "decisions.csv",
}
_COLUMNS = (
    *("id", "name", "decision", "proposed_parents", "proposed_parent_names", "proposed_children"),
    *("synonym_of", "duplicate_of", "comment", "definition", "synonyms", "semantic_tag", "requested_name"),
)


class Order(Strict):
    format: Literal["robot", "obo", "kgcl", "kgcl-java", "rf2", "xlsx", "csv"]
    ids: str | None = None
    namespace: str | None = None
    module: str | None = None


@dataclass(frozen=True)
class _Decided:
    """A row, in the guise of a placement."""

    proposal: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return self.proposal


def write_decisions(flow: ConceptsFlow, order: Order, path: Path) -> list[Outcome]:
    """Write the file, and say what became of each request that was accepted or made a synonym."""
    rows = list(_rows(flow))
    if order.format in ("xlsx", "csv"):
        write_rows(path, ({name: _flat(cell) for name, cell in row.items()} for row in rows), _COLUMNS)
        return []
    wanted = [row["decision"] in ("accepted", "synonym") for row in rows]
    if not any(wanted):
        raise MedgraftError("No request has been accepted yet; accept one first.")
    result = export_concepts(
        flow.terminology, map(_Decided, rows), path, **order.model_dump(), ledger=flow.inputs.ledger
    )
    return [outcome for outcome, kept in zip(result.outcomes, wanted, strict=True) if kept]


def _rows(flow: ConceptsFlow) -> Iterator[dict[str, Any]]:
    """Every request, so that row numbers are the queue's. Only an accepted one has parents."""
    decisions, terminology = flow.queue.decisions(), flow.terminology

    def reference(id: str) -> str:
        renamed = decisions.get(flow.requests.key_of(id) or "", {}).get("wording")
        return NEW + renamed["name"] if renamed else id

    for entry in flow.queue:
        decision = entry.decision or {"status": "open"}
        wording = decision.get("wording") or entry.body
        parents, of = list(map(reference, decision.get("parents", ()))), reference(decision.get("of", ""))
        proposal = entry.body["proposal"]
        as_proposed = set(decision.get("parents", ())) == {each["id"] for each in proposal["parents"]}
        yield {name: wording[name] for name in ("name", "definition", "synonyms")} | {
            "id": entry.body["id"],
            "decision": decision["status"],
            "proposed_parents": parents,
            "proposed_parent_names": [
                terminology[id].name if id in terminology else id.removeprefix(NEW) for id in parents
            ],
            "proposed_children": decision.get("children", []),
            "synonym_of": of,
            "duplicate_of": of,
            "comment": decision.get("comment"),
            # The tag came from the proposed parent's children; under other parents the export chooses it.
            "semantic_tag": proposal["semantic_tag"] if as_proposed else None,
            "requested_name": entry.body["name"],
        }


def _flat(cell: Any) -> Any:
    return joined_items(cell) if isinstance(cell, list) else cell
