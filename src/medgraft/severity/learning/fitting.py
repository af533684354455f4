"""From labelled notes to a trained model."""

import logging
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from medgraft.base.errors import MedgraftError, count
from medgraft.base.inputs import PathLike
from medgraft.base.progress import progress
from medgraft.jobs import ordered_map
from medgraft.metrics.classification import macro_f1
from medgraft.notes import Note
from medgraft.notes.splits import patient_key
from medgraft.severity.learning import weak
from medgraft.severity.learning.arrays import MISSING, Floats, Ints
from medgraft.severity.learning.blend import leaning
from medgraft.severity.learning.examples import Examples, deal, label_cells, shortfall
from medgraft.severity.learning.labelling import label_column
from medgraft.severity.learning.mentions import Mentions
from medgraft.severity.learning.model import Model, Reader, recipe_module
from medgraft.severity.learning.predictor import Fitted, Predictor
from medgraft.severity.learning.reading import Reading
from medgraft.severity.learning.recipe import Recipe
from medgraft.severity.patterns import Pattern, apply_patterns, check_labels
from medgraft.severity.results import Label
from medgraft.severity.scales import Scale

log = logging.getLogger(__name__)


def fit_model(
    notes: Sequence[Note],
    source: str,
    targets: Sequence[str],
    recipe: Recipe,
    *,
    corrections: PathLike | None,
    patterns: Sequence[Pattern],
    order: Mapping[str, Sequence[Label]],
    categorical: Collection[str],
    workers: int | None,
) -> Model:
    started = time.monotonic()
    cells = label_cells(notes, targets, source, corrections)
    patients = [patient_key(note) for note in notes]
    columns = [
        label_column(
            name,
            own,
            patients,
            _ruled(name, patterns, notes),
            order=order.get(name),
            categorical=name in categorical,
        )
        for name, own in cells.items()
    ]
    scales, gold = tuple(scale for scale, _ in columns), np.column_stack([places for _, places in columns])
    for scale in scales if recipe.weak else ():
        if len(scale.labels) < 2:
            raise MedgraftError(
                f"{source} and the rules give fewer than two classes of {scale.name}; add more."
            )
    if not recipe.weak:  # before the slow part
        _check(source, scales, gold, patients)
    check_labels(patterns, scales)
    wanted = np.flatnonzero((gold != MISSING).any(axis=1) | bool(recipe.weak))
    read = _read(
        [notes[row] for row in wanted.tolist()], Reader.of(scales, deidentify=recipe.deidentify), workers
    )
    notes, gold = [notes[wanted[row]] for row in read], gold[wanted[list(read)]]
    patients = [patient_key(note) for note in notes]
    if unknown := sum(not note.patient_id for note in notes):
        limit = " and the limit on rare words" if unknown == len(notes) else ""
        log.warning(
            "With no patient id, each of %s counts as a patient, for the splits%s.",
            count(unknown, "note"),
            limit,
        )
    folds = deal(patients, gold, recipe.seed)
    examples = Examples(scales, list(read.values()), patients, gold, gold, folds, recipe.seed)
    voters: list[weak.Voter] = []
    if recipe.weak:
        examples, voters = _voted(examples, notes, patterns, recipe)
    _check(source, scales, examples.labels, patients)
    mentions = _mentions(examples)
    fitted: Fitted = recipe_module(recipe.name).fit(examples, mentions, recipe)
    learnt = np.flatnonzero((examples.labels != MISSING).any(axis=1)).tolist()
    checked = (
        _checked(*own, lean=recipe.name == "default")
        for own in zip(examples.gold.T, fitted.checks, strict=True)
    )
    leanings, validation = zip(*checked, strict=True)
    training = {
        "notes": len(learnt),
        "patients": len({patients[row] for row in learnt}),
        "seconds": round(time.monotonic() - started, 1),
        "seed": recipe.seed,
        "validation": dict(zip(cells, validation, strict=True)),
        "history": fitted.history,
        "voters": list(map(asdict, voters)),
    }
    return Model(recipe.name, mentions, fitted.predictor, leanings, recipe.deidentify, training)


def _mentions(examples: Examples) -> list[Mentions]:
    return [
        Mentions.fit(scale, examples.readings, examples.donors, labels)
        for scale, labels in zip(examples.scales, examples.labels.T, strict=True)
    ]


def _ruled(target: str, patterns: Sequence[Pattern], notes: Sequence[Note]) -> list[tuple[Label, str]]:
    """What each of the user's rules reads in each note, and whose note it is."""
    read = ((apply_patterns([one], target, note.text).value, note) for one in patterns for note in notes)
    return [(label, patient_key(note)) for label, note in read if label is not None]


def _check(source: str, scales: Sequence[Scale], labels: Ints, patients: Sequence[str]) -> None:
    for scale, own in zip(scales, labels.T, strict=True):
        if reason := shortfall(scale.name, own, patients):
            raise MedgraftError(f"{source} {reason}.")


def _read(notes: Sequence[Note], reader: Reader, workers: int | None) -> dict[int, Reading]:
    """By position, less the notes that have nothing to learn from."""
    results = progress("Reading", ordered_map(reader, notes, workers=workers), total=len(notes), unit="notes")
    read = {row: one for row, one in enumerate(results) if isinstance(one, Reading) and len(one.starts)}
    if not read:
        raise MedgraftError("The notes hold no text to learn from; check the text column.")
    if len(read) < len(notes):
        log.warning("Left out %s with no readable text.", count(len(notes) - len(read), "note"))
    return read


def _voted(
    examples: Examples, notes: Sequence[Note], patterns: Sequence[Pattern], recipe: Recipe
) -> tuple[Examples, list[weak.Voter]]:
    scales, gold = examples.scales, examples.gold
    if (gold != MISSING).all():
        raise MedgraftError("Every note has its labels, so there is nothing to vote on; leave out --weak.")
    ballots = [weak.rule_ballots(scale, patterns, notes, examples.readings) for scale in scales]
    # Models vote only on the targets that have enough labels to learn from.
    shown = np.where(examples.held_out[:, None], MISSING, gold)
    taught = [
        n for n, scale in enumerate(scales) if not shortfall(scale.name, shown[:, n], examples.patients)
    ]
    models = list(dict.fromkeys(recipe.voters)) if taught else []
    for target, scale in enumerate(scales):
        weak.check_voters(scale.name, len(ballots[target]) + len(models) * (target in taught), recipe)
    own = replace(
        examples, scales=tuple(scales[n] for n in taught), labels=shown[:, taught], gold=gold[:, taught]
    )
    asked = examples.held_out | (gold == MISSING).any(axis=1)
    for name in models:
        # A network needs the held-out patients to know when to stop. The default would learn from them.
        voter = fit_voter(name, replace(own, gold=own.labels) if name == "default" else own, recipe)
        votes = weak.model_votes(voter, examples.readings, asked, len(taught))
        for target, column in zip(taught, votes.T, strict=True):
            ballots[target][f"{name} model"] = column
    return weak.with_silver(examples, ballots, recipe, taught=taught if models else [])


def fit_voter(name: str, examples: Examples, recipe: Recipe) -> Predictor:
    log.info("Training the %s voter.", name)
    fitted: Fitted = recipe_module(name).fit(examples, _mentions(examples), recipe)
    return fitted.predictor


def _checked(gold: Ints, checks: Floats, *, lean: bool) -> tuple[list[float], dict[str, Any]]:
    """A target's leaning, and its figures on held-out patients."""
    rows = (gold != MISSING) & ~np.isnan(checks[:, 0])
    factors = leaning(checks[rows], gold[rows]) if lean else np.ones(checks.shape[1])
    figures: dict[str, Any] = {"notes": int(rows.sum()), "accuracy": None, "macro_f1": None}
    if rows.any():
        truth, predicted = gold[rows], (checks[rows] * factors).argmax(axis=1)
        figures |= {"accuracy": float((truth == predicted).mean()), "macro_f1": macro_f1(truth, predicted)}
    return factors.tolist(), figures
