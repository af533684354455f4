"""What scoring a note gives."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, overload

from medgraft.severity.calculator import SUBSCORES

if TYPE_CHECKING:
    import polars as pl

Source = Literal["stated", "derived", "model"]
Label = float | str
"""A step, a grade or a category."""
TARGETS = ("edss", *SUBSCORES)


@dataclass(frozen=True, slots=True)
class Passage:
    """Characters `start` to `end` of the note, and what they were read as."""

    start: int
    end: int
    text: str = field(repr=False)
    reading: str

    def record(self) -> dict[str, Any]:
        return {"start": self.start, "end": self.end, "text": self.text, "reading": self.reading}


@dataclass(frozen=True, slots=True)
class Score:
    """One target's value in one note. With no value, the scorer abstained."""

    value: Label | None = None
    source: Source | None = None
    evidence: tuple[Passage, ...] = ()
    lower_bound: bool = False
    """Whether what the note leaves out could raise the value."""
    probability: float | None = None
    """From a trained model: that of the value, or of the value that it was not sure enough to give."""
    range: tuple[Label, ...] = ()
    """The plausible labels: a run of steps in order, or categories with the likeliest first."""
    probabilities: Mapping[Label, float] = field(default_factory=dict, hash=False, repr=False)

    @property
    def number(self) -> float | None:
        """The value, unless it is a category."""
        return None if isinstance(self.value, str) else self.value


@dataclass(frozen=True, slots=True)
class PastScore:
    """An EDSS that the note gives for another time. `date` is as precise as written: 2021, 2021-03."""

    edss: float
    date: str | None = field(repr=False)
    when: str | None = field(repr=False)
    """The words that date it, such as "last visit"."""
    evidence: Passage

    def record(self) -> dict[str, Any]:
        return {"edss": self.edss, "date": self.date, "when": self.when, "evidence": self.evidence.record()}


@dataclass(frozen=True, slots=True)
class ScoredNote:
    """A note's scores by target: `scored["edss"].value`."""

    id: str = field(repr=False)
    patient_id: str | None = field(repr=False)
    date: datetime.date | None = field(repr=False)
    scores: Mapping[str, Score]
    past: tuple[PastScore, ...] = ()
    flags: tuple[str, ...] = ()
    modelled: bool = False
    """Whether a trained model took part, so that the row has its probabilities."""

    def __getitem__(self, target: str) -> Score:
        return self.scores[target]

    def record(self) -> dict[str, Any]:
        """The row that `notes score` writes."""
        record: dict[str, Any] = {"id": self.id, "patient_id": self.patient_id, "date": self.date}
        for target, score in self.scores.items():
            record[target], record[f"{target}_source"] = score.value, score.source
            record[f"{target}_evidence"] = [passage.record() for passage in score.evidence]
            if self.modelled:
                record[f"{target}_probability"], record[f"{target}_range"] = score.probability, [*score.range]
                record[f"{target}_probabilities"] = [
                    {"label": label, "probability": share} for label, share in score.probabilities.items()
                ]
            if target == "edss":
                record["edss_lower_bound"] = None if score.value is None else score.lower_bound
                record["edss_past"] = [past.record() for past in self.past]
        return record | {"flags": list(self.flags)}


def unscored(id: str, targets: Sequence[str], reason: str, *, modelled: bool = False) -> ScoredNote:
    """The row that keeps the place of a note that could not be read."""
    flags = (f"Not read: {reason}.",)
    return ScoredNote(id, None, None, dict.fromkeys(targets, Score()), flags=flags, modelled=modelled)


@dataclass(frozen=True, repr=False)
class Scores(Sequence[ScoredNote]):
    """Scored notes, in the input's order."""

    notes: tuple[ScoredNote, ...]

    @overload
    def __getitem__(self, index: int) -> ScoredNote: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[ScoredNote]: ...
    def __getitem__(self, index: int | slice) -> ScoredNote | Sequence[ScoredNote]:
        return self.notes[index]

    def __iter__(self) -> Iterator[ScoredNote]:
        return iter(self.notes)

    def __len__(self) -> int:
        return len(self.notes)

    def __repr__(self) -> str:
        return f"Scores({len(self)} notes)"

    def to_frame(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame([note.record() for note in self], infer_schema_length=None)
