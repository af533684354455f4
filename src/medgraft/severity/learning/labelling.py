"""From a column of cells to a scale that is fit to learn, and each note's place on it."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from medgraft.base.errors import MedgraftError, count
from medgraft.severity.learning.arrays import MISSING, Ints
from medgraft.severity.learning.examples import Cell
from medgraft.severity.learning.mentions import ROMAN
from medgraft.severity.learning.reading import WORD
from medgraft.severity.results import Label
from medgraft.severity.scales import Scale, infer_scale, spelt

MOST_LABELS = 100
_NUMBERS = {numeral: str(value) for value, numeral in enumerate(ROMAN, 1)}
_NUMBERS |= {"true": "1", "yes": "1", "false": "0", "no": "0"}

log = logging.getLogger(__name__)


def label_column(
    name: str,
    cells: Sequence[Cell],
    patients: Sequence[str],
    ruled: Sequence[tuple[Label, str]],
    *,
    order: Sequence[Label] | None,
    categorical: bool,
) -> tuple[Scale, Ints]:
    """`ruled` are the labels that voting rules read, with their patients; they too belong on the scale."""
    scale = infer_scale(name, [cell for cell, _ in cells], order=order, categorical=categorical)
    if not scale.labels:
        scale = infer_scale(name, [spelt(label) for label, _ in ruled], categorical=categorical)
    elif order is None:
        scale = scale.with_labels(label for label, _ in ruled if scale.admits(label))
    labels = [scale.read(*cell) for cell in cells]
    for label, (_, where) in zip(labels, cells, strict=True):
        if label is not None and scale.place(label) is None:
            raise MedgraftError(f"{where}{name} is not in the order given; correct one of them.")
    if blank := [cell for (cell, _), label in zip(cells, labels, strict=True) if label is None]:
        marked = sum(bool(cell.strip()) for cell in blank)
        such = f", {marked:,} of them marked n/a or the like" if marked else ""
        log.info("There is no %s label for %s%s.", name, count(len(blank), "note"), such)
    if not scale.ordered:
        scale = _shared(scale, [*zip(labels, patients, strict=True), *ruled])
        if lone := [
            c[1] for c, x in zip(cells, labels, strict=True) if x is not None and scale.own(x) is None
        ]:
            log.warning(
                "%sonly one patient has this %s label, so it is not learnt; %s like that.",
                *(lone[0], name, f"{count(len(lone), 'note')} left out"),
            )
    if len(scale.labels) > MOST_LABELS:
        raise MedgraftError(
            f"{name} has {len(scale.labels):,} different labels, and the limit is {MOST_LABELS}; "
            "group them into steps or categories."
        )
    if not (scale.ordered or categorical):
        _refuse_variants(scale)
    places = np.array([MISSING if (place := scale.place(label)) is None else place for label in labels])
    counts = np.bincount(places[places != MISSING], minlength=len(scale.labels))
    if listed := [f"{spelt(label)} ({n:,})" for label, n in zip(scale.labels, counts, strict=True) if n]:
        log.info("%s, as %s: %s.", name, "steps" if scale.ordered else "categories", ", ".join(listed))
    return scale, places


def _shared(scale: Scale, uses: Sequence[tuple[Label | None, str]]) -> Scale:
    """A category of one patient cannot be learnt, and may be a remark that names someone."""
    patients = defaultdict(set)
    for label, patient in uses:
        patients[scale.own(label)].add(patient)
    return Scale(scale.name, (), False).with_labels(x for x in scale.labels if len(patients[x]) > 1)


def _refuse_variants(scale: Scale) -> None:
    """Such as T2, pT2 and 2, or "Stage II" and "stage 2"."""
    forms = {label: [word.lower() for word in WORD.findall(spelt(label))] for label in scale.labels}
    forms = {label: [_NUMBERS.get(word, word) for word in words] for label, words in forms.items()}
    for (one, short), (other, long) in permutations(forms.items(), 2):
        numbered, extra = any(map(str.isdecimal, short)), len(long) - len(short)
        same = long[extra:] == short and all(map(str.isalpha, long[:extra]))
        # "-1" and "1", or "1+" and "1", differ in signs that the words do not show.
        if numbered and extra >= 0 and same and not re.search(r"[-–≤≥]", f"{one}{other}"):
            raise MedgraftError(
                f"{scale.name} has both '{one}' and '{other}'; spell each label one way, "
                "or keep them apart with --categorical."
            )
