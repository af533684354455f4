"""Joining the notes of one patient on one day into a visit."""

import datetime
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from medgraft.base.inputs import PathLike
from medgraft.base.table_writer import write_rows
from medgraft.severity.calculator import CONVENTION
from medgraft.severity.results import Score, ScoredNote
from medgraft.severity.scales import spelt

if TYPE_CHECKING:
    import polars as pl

_TRUST = {None: 0, "model": 1, "derived": 2, "stated": 3}


@dataclass(frozen=True, slots=True, repr=False)
class Visit:
    """The best score for each target among the visit's notes, without its evidence."""

    patient_id: str | None
    date: datetime.date | None
    note_ids: list[str] = field(default_factory=list)
    scores: dict[str, Score] = field(default_factory=dict)
    scored_in: dict[str, str] = field(default_factory=dict)
    """The id of the note that gave each score."""
    flags: list[str] = field(default_factory=list)

    def add(self, note: ScoredNote) -> None:
        """A stated score beats a derived one; of two that are stated, the later note's holds."""
        self.note_ids.append(note.id)
        self.flags.extend(flag for flag in note.flags if flag not in self.flags)
        for target, score in note.scores.items():
            held = self.scores.setdefault(target, Score())
            if score.value is None:
                continue
            if held.source == score.source == "stated" and held.value != score.value:
                both = f"{spelt(held.value)} and {spelt(score.value)}"
                self.flags.append(f"The visit's notes state {target} as {both}.")
            if _rank(score) >= _rank(held):
                self.scores[target], self.scored_in[target] = replace(score, evidence=()), note.id

    def record(self) -> dict[str, Any]:
        record: dict[str, Any] = {"patient_id": self.patient_id, "date": self.date}
        for target, score in self.scores.items():
            record |= {target: score.value, f"{target}_source": score.source}
            if target == "edss":
                record["edss_lower_bound"] = None if score.value is None else score.lower_bound
                record["edss_convention"] = CONVENTION if score.source == "derived" else None
        return record | {"note_ids": "; ".join(self.note_ids), "flags": " ".join(self.flags)}


def _rank(score: Score) -> tuple[int, bool, float]:
    """Of two lower bounds, the higher says more."""
    return _TRUST[score.source], not score.lower_bound, (score.number or 0) if score.lower_bound else 0


@dataclass(frozen=True, repr=False)
class Visits:
    """Visits in the order of their first notes."""

    visits: tuple[Visit, ...]

    def __iter__(self) -> Iterator[Visit]:
        return iter(self.visits)

    def __len__(self) -> int:
        return len(self.visits)

    def records(self) -> Iterator[Mapping[str, Any]]:
        return (visit.record() for visit in self)

    def save(self, path: PathLike) -> None:
        write_rows(path, self.records(), list(next(self.records(), {})))

    def to_frame(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(list(self.records()), infer_schema_length=None)


def group_visits(scores: Iterable[ScoredNote]) -> Visits:
    """A note with no patient or no date is a visit of its own."""
    visits: dict[object, Visit] = {}
    for number, note in enumerate(scores):
        key = (note.patient_id, note.date) if note.patient_id and note.date else number
        visits.setdefault(key, Visit(note.patient_id, note.date)).add(note)
    return Visits(tuple(visits.values()))
