"""The notes that a model learns from, with their labels."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from medgraft.base.errors import MedgraftError, count
from medgraft.base.inputs import PathLike
from medgraft.base.table_header import Column
from medgraft.base.table_reader import read_rows
from medgraft.notes import Note
from medgraft.notes.layout import Layout
from medgraft.notes.splits import is_anonymous, patient_folds
from medgraft.notes.tables import identifier
from medgraft.severity.learning.arrays import MISSING, Flags, Ints
from medgraft.severity.learning.reading import Reading
from medgraft.severity.scales import Scale

FEWEST_PATIENTS = 10
FOLDS = 5

log = logging.getLogger(__name__)

Cell = tuple[str, str]
"""A label as written, and its place for a message."""


@dataclass(frozen=True, repr=False)
class Examples:
    """`labels` are learnt from, and `gold` ones check and calibrate. Weak supervision makes them differ.

    Both are notes × targets.
    """

    scales: tuple[Scale, ...]
    readings: Sequence[Reading]
    patients: Sequence[str]
    labels: Ints
    gold: Ints
    folds: Ints
    seed: int

    @property
    def donors(self) -> Sequence[str]:
        """The patients, for counting who shares a word. Notes that alone lack an id may all be one's."""
        if all(map(is_anonymous, self.patients)):
            return self.patients
        return ["" if is_anonymous(patient) else patient for patient in self.patients]

    @property
    def held_out(self) -> Flags:
        """The patients on whom a network is checked, and not trained."""
        return np.asarray(self.folds == 0)


def deal(patients: Sequence[str], gold: Ints, seed: int) -> Ints:
    """Folds that are balanced on the target with the fewest labels, and among the notes that have any."""
    known = gold != MISSING
    strata = np.where(known.any(axis=1), gold[:, known.sum(axis=0).argmin()], MISSING - 1)
    return patient_folds(patients, FOLDS, strata=strata.tolist(), seed=seed)


def shortfall(target: str, labels: Ints, patients: Sequence[str]) -> str | None:
    """Why a target cannot be learnt from these labels, if it cannot."""
    rows = np.flatnonzero(labels != MISSING).tolist()
    if not rows:
        return f"has no {target} labels; fill in a column of that name"
    if (found := len({patients[row] for row in rows})) < FEWEST_PATIENTS:
        return f"has {target} labels for only {count(found, 'patient')}; label at least {FEWEST_PATIENTS}"
    if len(set(labels[rows])) < 2:
        return f"has a single class of {target}; label notes of at least two classes"
    return None


def label_cells(
    notes: Sequence[Note], targets: Sequence[str], source: str, corrections: PathLike | None
) -> dict[str, list[Cell]]:
    """Each note's cell for each target. Those of the table `corrections` come before the note's own."""
    corrected = _corrections(corrections, targets, {note.id for note in notes}) if corrections else {}
    labelled, texts = {id for id, _ in corrected}, dict[str, str]()
    for number, note in enumerate(notes, 1):
        if note.id in labelled and texts.setdefault(note.id, note.text) != note.text:
            raise MedgraftError(
                f"{source}, note {number}: a different note has the same id, so {corrections} cannot say "
                "which it labels; give each note its own id."
            )
    return {
        target: [
            corrected.get((note.id, target)) or (_field(note, target), f"{source}, note {number}: ")
            for number, note in enumerate(notes, 1)
        ]
        for target in targets
    }


def _field(note: Note, target: str) -> str:
    return "" if (cell := note.fields.get(target)) is None else str(cell)


def _corrections(path: PathLike, targets: Sequence[str], ids: set[str]) -> Mapping[tuple[str, str], Cell]:
    id_headings = next(column.aliases for column in Layout().note_columns() if column.name == "id")
    columns = [Column("id", id_headings, required=True), *Layout((), tuple(targets)).field_columns()]
    cells = {
        (identifier(row, "id"), target): (cell, f"{path}, row {row.number}: ")
        for row in read_rows(path, columns)
        for target in targets
        if (cell := row.text(f"'{target}'"))
    }
    if not cells:
        raise MedgraftError(
            f"{path} has no labels for {' or '.join(targets)}; fill in a column of that name."
        )
    labelled = {id for id, _ in cells}
    if not labelled & ids:
        raise MedgraftError(f"No id in {path} is that of a note; use the notes' own ids.")
    if strays := labelled - ids:
        log.warning("%s has labels for %s that the notes lack.", path, count(len(strays), "id"))
    return cells
