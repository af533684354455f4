"""Exporting a batch of placed requests."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Protocol, runtime_checkable

import polars as pl

from medgraft.base.errors import MedgraftError, count
from medgraft.base.inputs import PathLike
from medgraft.base.model_folder import PLACEMENT_FORMAT, is_model, read_manifest
from medgraft.base.outputs import atomic, check_output
from medgraft.terminology.export.additions import Additions, Move, name_rows
from medgraft.terminology.export.delta import delta_package, write_delta
from medgraft.terminology.export.id_ranges import SctidRange, parse_range
from medgraft.terminology.export.kgcl import write_kgcl
from medgraft.terminology.export.ledger import ledger_path, open_ledger
from medgraft.terminology.export.obo import write_obo
from medgraft.terminology.export.placed import Placed, PlacedRequest, read_placed
from medgraft.terminology.export.plan import Plan, name_key, plan_additions, provisional_id
from medgraft.terminology.export.robot import write_robot
from medgraft.terminology.model import Release, Terminology
from medgraft.terminology.opener import read_terminology
from medgraft.terminology.rf2.sctid import MAX_NAMESPACE_ITEM, Partition

log = logging.getLogger(__name__)

_TEXT_WRITERS: dict[str, Callable[[Path, Additions], None]] = {
    "robot": write_robot,
    "obo": write_obo,
    "kgcl": partial(write_kgcl, java=False),
    "kgcl-java": partial(write_kgcl, java=True),
}
FORMATS = (*_TEXT_WRITERS, "rf2")
_BY_EXTENSION = {".tsv": "robot", ".csv": "robot", ".obo": "obo", ".kgcl": "kgcl", ".zip": "rf2"}
_CONTROL = r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"


@runtime_checkable
class Trained(Protocol):
    """A `Placer`."""

    terminology: Terminology


@dataclass(frozen=True)
class Outcome:
    """What became of one request."""

    row: int
    request_id: str
    name: str
    id: str | None
    """The new concept's id, unless the request was left out."""
    left_out: str | None
    note: str | None


@dataclass(frozen=True)
class Export:
    path: Path
    format: str
    outcomes: tuple[Outcome, ...]
    """One per request, in order."""
    moves: tuple[Move, ...]

    @property
    def exported(self) -> int:
        return sum(outcome.id is not None for outcome in self.outcomes)

    def to_frame(self) -> pl.DataFrame:
        schema = {field.name: pl.Int64 if field.name == "row" else pl.String for field in fields(Outcome)}
        return pl.DataFrame([vars(outcome) for outcome in self.outcomes], schema)


def export_concepts(
    release: Terminology | Trained | PathLike,
    placed: PathLike | Iterable[Placed] | Placed,
    output: PathLike,
    *,
    format: str | None = None,
    ids: str | None = None,
    namespace: str | None = None,
    module: str | None = None,
    after: Sequence[PathLike] | PathLike = (),
    ledger: PathLike | None = None,
) -> Export:
    """Write the proposals in `placed` as a file that imports into `release`, which may be a model.

    `placed` is the result of `Placer.place` or `place_all`, or a file of them.
    New ids come from the range `ids`, such as "HP:9000001-HP:9000999", or from a SNOMED CT `namespace`.
    They avoid the release's ids, all that the `ledger` has recorded, and those in the exports `after`.
    """
    format = _format(format, Path(output))
    namespace, module = (str(value).strip() if value else None for value in (namespace, module))
    allowed, record = parse_range(ids, namespace), ledger_path(ledger)
    after = [after] if isinstance(after, str | os.PathLike) else after
    files = [each for each in (release, placed) if isinstance(each, str | os.PathLike)]
    check_output(output, *files, record, *after)
    requests = read_placed(placed)
    terminology = _open(release)
    package = delta_package(terminology.release, namespace, module) if format == "rf2" else None
    plan = plan_additions(terminology, requests)
    concepts = plan.additions.concepts
    if not (concepts or plan.additions.synonyms):
        reasons = ", ".join(dict.fromkeys(plan.left_out.values()))
        source = f" in {placed}" if isinstance(placed, str | os.PathLike) else ""
        raise MedgraftError(f"Every request{source} is left out ({reasons}); give one a parent to export it.")
    plan.additions.forbid(_CONTROL, "a line break or control character", "a terminology")

    # A module is itself a concept of the namespace, often its first, and the release may lack it.
    used = pl.concat([terminology.used_ids(), pl.Series([module] if module else [], dtype=pl.String)])
    # The ledger commits before the file takes its place, so that no id gets out unrecorded.
    with atomic(output) as draft, open_ledger(record, used, after) as issuer:
        issued = issuer.issue(allowed, _purposes(plan.additions))
        new_ids = dict(zip((concept.id for concept in concepts), issued, strict=True))
        additions = plan.additions.with_ids(new_ids)
        if package and package.namespace:
            # A concept has several descriptions, so the range of concepts' item numbers does not bind them.
            descriptions = SctidRange(
                1, MAX_NAMESPACE_ITEM, namespace=package.namespace, partition=Partition.DESCRIPTION
            )
            write_delta(draft, additions, package, partial(issuer.issue, descriptions))
        else:
            _TEXT_WRITERS[format](draft, additions)
    outcomes = _outcomes(terminology, requests, plan, new_ids)
    _report(outcomes)
    if package and not (terminology.used_ids() == module).any():
        log.warning(
            "%s lacks the module %s; if it is published, give it with --add so that its ids are avoided.",
            terminology.release.name,
            module,
        )
    return Export(Path(output), format, outcomes, additions.moves)


def _format(format: str | None, output: Path) -> str:
    if output.expanduser().is_dir():
        raise MedgraftError(f"{output} is a folder; name a file.")
    chosen = format.lower() if format else _BY_EXTENSION.get(output.suffix.lower())
    if chosen is None:
        raise MedgraftError(
            f"{output} does not name a format; end it in {', '.join(_BY_EXTENSION)} or give --format."
        )
    if chosen not in FORMATS:
        raise MedgraftError(f"There is no format '{format}'; choose {', '.join(FORMATS)}.")
    return chosen


def _open(release: Terminology | Trained | PathLike) -> Terminology:
    if isinstance(release, Terminology):
        return release
    if isinstance(release, Trained):
        return release.terminology
    if not is_model(release):
        return read_terminology(release)
    manifest = read_manifest(release, "placement", PLACEMENT_FORMAT)
    return Terminology.load(Path(release).expanduser() / "terminology", Release(**manifest["release"]))


def _purposes(additions: Additions) -> list[str]:
    """A concept is the same from one export to the next if its name and its parents are."""
    new = {concept.id: name_key(concept.name) for concept in additions.concepts}
    return [
        repr((new[concept.id], sorted(new.get(parent, parent) for parent in concept.parents)))
        for concept in additions.concepts
    ]


def _outcomes(
    terminology: Terminology, requests: Sequence[PlacedRequest], plan: Plan, ids: dict[str, str]
) -> tuple[Outcome, ...]:
    names = [request.name.lower() for request in requests]
    namesakes = terminology.table.select(pl.col("name").str.to_lowercase()).filter(
        pl.col("name").is_in(names)
    )
    taken, outcomes = set(namesakes["name"]), []
    for index, (request, name) in enumerate(zip(requests, names, strict=True)):
        id = ids.get(provisional_id(index))
        notes = [plan.notes.get(index), "another concept has the same name" if id and name in taken else None]
        note = "; ".join(filter(None, notes)) or None
        outcomes.append(Outcome(request.row, request.id, request.name, id, plan.left_out.get(index), note))
        if id:
            taken.add(name)
    return tuple(outcomes)


def _report(outcomes: Iterable[Outcome]) -> None:
    groups: dict[tuple[str, str], list[int]] = {}
    for outcome in outcomes:
        left_out = None if outcome.left_out == "synonym" else outcome.left_out
        if reason := left_out or outcome.note:
            groups.setdefault(("Left out" if left_out else "Check", reason), []).append(outcome.row)
    for (verb, reason), rows in groups.items():
        log.warning("%s %s (%s): %s.", verb, count(len(rows), "request"), reason, name_rows(rows))
