"""Comparing scores with a user's labels, for notes that state the score and those that do not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import tee
from typing import TYPE_CHECKING, Any

from medgraft.base.errors import MedgraftError
from medgraft.base.progress import progress
from medgraft.metrics.classification import Calibration, Confusion, calibration, confusion
from medgraft.metrics.ordinal import METRICS, OrdinalReport, ordinal_report
from medgraft.notes import Note, Notes
from medgraft.notes.splits import patient_key
from medgraft.severity.published_rule import published_rule
from medgraft.severity.results import Label, Score
from medgraft.severity.scales import Scale, infer_scale, spelt
from medgraft.severity.scorer import Scorer, target_names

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
    confusion: Confusion
    calibration: Calibration | None
    """None where the method gives no probabilities."""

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
        return record | {"calibration_error": self.calibration.error if self.calibration else None}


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
    cell: str
    place: str
    stated: bool
    answers: dict[str, Score]


def stated_column(target: str) -> str:
    """The optional column that says whether a note states its score."""
    return f"{target}_stated"


def evaluate(
    notes: Iterable[Note],
    targets: str | Sequence[str] | None = None,
    *,
    scorer: Scorer | None = None,
    baseline: bool = False,
    hide_stated: bool = False,
    min_confidence: float = 0,
    workers: int | None = None,
) -> Evaluation:
    """Score notes that have columns of labels: by default, the scorer's own targets or else `edss`.

    `baseline` adds the published rule. A note counts as stated if its `TARGET_stated` field says so or,
    with no such field, if the scorer finds the score written. `hide_stated` blanks it before scoring.
    """
    scorer = scorer or Scorer()
    names = target_names(
        targets or (scorer.targets if scorer.model or scorer.patterns else "edss"), scorer.targets
    )
    source = getattr(notes, "name", "The table of notes")
    for target in names:
        if target not in scorer.targets:
            choices = ", ".join(scorer.targets)
            raise MedgraftError(
                f"'{target}' is not a target; choose among {choices}, or train a model for it."
            )
    if baseline and "edss" not in names:
        raise MedgraftError("The published rule reads only the EDSS; leave out --baseline.")
    labelled = notes.with_fields([*names, *map(stated_column, names)]) if isinstance(notes, Notes) else notes
    cases: dict[str, list[_Case]] = {target: [] for target in names}
    to_hide, to_label = tee(labelled)
    to_score, shown = tee(_hidden(scorer, to_hide, names) if hide_stated else to_hide)
    scores = scorer.stream(to_score, min_confidence=min_confidence, workers=workers)
    rows = progress("Scoring", zip(to_label, shown, scores, strict=True), unit="notes")
    for number, (note, seen, scored) in enumerate(rows, 1):
        place = f"{source}, note {number}: "
        written = _written(scorer, note, names) if scorer.model or hide_stated else {}
        for target in names:
            answers = {"medgraft": Score(scored[target].value, probability=scored[target].probability)}
            if baseline and target == "edss":
                answers["published rule"] = Score(published_rule(seen.text))
            stated = _is_stated(
                note, target, place, found=written.get(target, scored[target].source == "stated")
            )
            cell = "" if (field := note.fields.get(target)) is None else str(field)
            cases[target].append(_Case(patient_key(note), cell, place, stated, answers))
    if isinstance(notes, Notes) and isinstance(labelled, Notes):
        notes.rejected = labelled.rejected
    return _evaluation(cases, scorer, source)


def _hidden(scorer: Scorer, notes: Iterable[Note], targets: Sequence[str]) -> Iterator[Note]:
    from medgraft.severity.written import hidden

    return (hidden(scorer, note, targets) for note in notes)


def _written(scorer: Scorer, note: Note, targets: Sequence[str]) -> dict[str, bool]:
    from medgraft.severity.written import written_spans

    return {target: bool(spans) for target, spans in written_spans(scorer, note, targets).items()}


def _evaluation(cases: dict[str, list[_Case]], scorer: Scorer, source: str) -> Evaluation:
    agreements, blank = [], {}
    for target, found in cases.items():
        scale = scorer.scales.get(target) or infer_scale(target, [case.cell for case in found])
        labels = [scale.read(case.cell, case.place) for case in found]
        known = [(case, label) for case, label in zip(found, labels, strict=True) if label is not None]
        if not known:
            raise MedgraftError(f"{source} has no {target} labels; fill in a column of that name.")
        blank[target] = [case for case, label in zip(found, labels, strict=True) if label is None]
        if scorer.model and not any(scale.own(label) is not None for _, label in known):
            own = ", ".join(map(spelt, scale.labels))
            raise MedgraftError(f"No {target} label of {source} is one of the model's; use {own}.")
        # An answer that has no place among the steps counts as an abstention.
        answers = {score.value for case in found for score in case.answers.values()}
        others = [answer for answer in answers if answer is not None and scale.admits(answer)]
        agreements += list(_agreements(scale.with_labels([*(label for _, label in known), *others]), known))
    return Evaluation(
        tuple(agreements),
        {target: len(found) for target, found in blank.items()},
        {
            target: sum(c.answers["medgraft"].value is not None for c in found)
            for target, found in blank.items()
        },
    )


def _is_stated(note: Note, target: str, place: str, *, found: bool) -> bool:
    cell = note.fields.get(stated_column(target), "").strip().casefold()
    if cell and cell not in _YES_NO:
        raise MedgraftError(
            f"{place}{stated_column(target)} must be true or false; correct it or leave it blank."
        )
    return _YES_NO.get(cell, found)


def _agreements(scale: Scale, cases: list[tuple[_Case, Label]]) -> Iterator[Agreement]:
    for method in cases[0][0].answers:
        for name, kinds in (("all", (True, False)), ("stated", (True,)), ("unstated", (False,))):
            chosen = [(case, label) for case, label in cases if case.stated in kinds]
            scores = [case.answers[method] for case, _ in chosen]
            truth = [scale.own(label) for _, label in chosen]
            answers = [scale.own(score.value) for score in scores]
            report = ordinal_report(
                [scale.value(label) for label in truth],
                [None if answer is None else scale.value(answer) for answer in answers],
                groups=[case.patient for case, _ in chosen],
                ordered=scale.ordered,
            )
            sure = [
                (score.probability, answer == label)
                for score, answer, label in zip(scores, answers, truth, strict=True)
                if score.probability is not None and answer is not None
            ]
            calibrated = calibration([share for share, _ in sure], [right for _, right in sure])
            yield Agreement(
                scale.name, method, name, report, confusion(truth, answers, scale.labels), calibrated
            )
