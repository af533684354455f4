"""Comparing scores with a user's labels, for notes that state the score and those that do not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import tee
from typing import TYPE_CHECKING, Any

from medgraft.base.errors import MedgraftError
from medgraft.metrics.ordinal import METRICS, OrdinalReport, ordinal_report
from medgraft.notes import Note
from medgraft.severity.calculator import checked_score
from medgraft.severity.grade_table import cell_number
from medgraft.severity.published_rule import published_rule
from medgraft.severity.scorer import Scorer

if TYPE_CHECKING:
    import polars as pl

_YES_NO = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "0.0"), False
)


@dataclass(frozen=True)
class Agreement:
    """One method's figures for one target, on all labelled notes or on the stated or unstated ones."""

    target: str
    method: str
    notes: str
    report: OrdinalReport

    def record(self) -> dict[str, Any]:
        record = {"target": self.target, "method": self.method, "notes": self.notes, "size": self.report.size}
        figures = asdict(self.report)
        for name in METRICS:
            figure = figures[name] or {}
            record |= {
                name: figure.get("value"),
                f"{name}_low": figure.get("low"),
                f"{name}_high": figure.get("high"),
            }
        return record


@dataclass(frozen=True)
class Evaluation:
    agreements: tuple[Agreement, ...]
    unlabelled: dict[str, int]
    """For each target, the notes with no label, which the figures leave out."""
    scored_unlabelled: dict[str, int]
    """How many of those got a score all the same."""

    def records(self) -> list[dict[str, Any]]:
        return [agreement.record() for agreement in self.agreements]

    def to_frame(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self.records(), infer_schema_length=None)


@dataclass(frozen=True, slots=True, repr=False)
class _Case:
    patient: str
    label: float | None
    stated: bool
    answers: dict[str, float | None]


def stated_column(target: str) -> str:
    """The optional column that says whether a note states its score."""
    return f"{target}_stated"


def evaluate(
    notes: Iterable[Note],
    targets: Sequence[str] = ("edss",),
    *,
    scorer: Scorer | None = None,
    baseline: bool = False,
    workers: int | None = None,
) -> Evaluation:
    """Score notes whose `fields` hold labels, as from `read_notes(path, fields=["edss"])`.

    `baseline` adds the published rule. A note counts as stated if its `TARGET_stated` field says so or,
    with no such field, if the scorer found the score written.
    """
    scorer = scorer or Scorer()
    source = getattr(notes, "name", "The notes")
    for target in targets:
        if target not in scorer.targets:
            raise MedgraftError(f"'{target}' is not a target; choose among {', '.join(scorer.targets)}.")
    cases: dict[str, list[_Case]] = {target: [] for target in targets}
    to_score, to_label = tee(notes)
    for number, (note, scored) in enumerate(
        zip(to_label, scorer.stream(to_score, workers=workers), strict=True), 1
    ):
        for target in cases:
            answers = {"medgraft": scored[target].value}
            if baseline and target == "edss":
                answers["published rule"] = published_rule(note.text)
            place = f"{source}, note {number}: "
            stated = _is_stated(note, target, place, found=scored[target].source == "stated")
            patient = f"patient {note.patient_id}" if note.patient_id else f"note {number}"
            cases[target].append(_Case(patient, _label(note, target, place), stated, answers))
    blank = {target: [case for case in found if case.label is None] for target, found in cases.items()}
    for target, found in cases.items():
        if len(blank[target]) == len(found):
            raise MedgraftError(
                f"{source} has no {target} labels; fill in that column, and read it as a field."
            )
    return Evaluation(
        tuple(agreement for target, found in cases.items() for agreement in _agreements(target, found)),
        {target: len(found) for target, found in blank.items()},
        {
            target: sum(case.answers["medgraft"] is not None for case in found)
            for target, found in blank.items()
        },
    )


def _label(note: Note, target: str, place: str) -> float | None:
    value = cell_number(note.fields.get(target, "").strip())
    return None if value is None else checked_score(target, value, place)


def _is_stated(note: Note, target: str, place: str, *, found: bool) -> bool:
    cell = note.fields.get(stated_column(target), "").strip().casefold()
    if cell and cell not in _YES_NO:
        raise MedgraftError(
            f"{place}{stated_column(target)} must be true or false; correct it or leave it blank."
        )
    return _YES_NO.get(cell, found)


def _agreements(target: str, cases: list[_Case]) -> Iterator[Agreement]:
    for method in cases[0].answers:
        for name, kinds in (("all", (True, False)), ("stated", (True,)), ("unstated", (False,))):
            chosen = [(case, case.label) for case in cases if case.label is not None and case.stated in kinds]
            report = ordinal_report(
                [label for _, label in chosen],
                [case.answers[method] for case, _ in chosen],
                groups=[case.patient for case, _ in chosen],
            )
            yield Agreement(target, method, name, report)
