"""Splitting notes so that no patient is on both sides."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from medgraft.notes.note import Note


def patient_key(note: Note) -> str:
    """Whose note this is. With no patient id, a note stands alone with its exact copies."""
    if note.patient_id:
        return f"patient {note.patient_id.casefold()}"
    return f"text {hashlib.sha256(note.text.encode(errors='replace')).hexdigest()}"


def is_anonymous(patient: str) -> bool:
    """Whether a key stands for a note with no patient id."""
    return patient.startswith("text ")


def patient_folds(
    patients: Sequence[str], folds: int, *, strata: Sequence[int] | None = None, seed: int = 0
) -> NDArray[np.intp]:
    """Each note's fold. Patients are dealt out in turn, by the highest stratum among their notes."""
    names, owner = np.unique(np.asarray(patients), return_inverse=True)
    stratum = np.full(len(names), np.iinfo(np.intp).min)
    np.maximum.at(stratum, owner, 0 if strata is None else np.asarray(strata))
    order = np.lexsort((np.random.default_rng(seed).random(len(names)), stratum))
    return (np.argsort(order) % folds)[owner]
