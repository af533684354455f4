"""The labels that a target can take, and reading them from a table's cells."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from medgraft.base.errors import MedgraftError
from medgraft.base.table_header import heading_key
from medgraft.severity.calculator import HIGHEST, STEPS, checked_score
from medgraft.severity.grade_table import cell_number
from medgraft.severity.results import TARGETS, Label

MOST_LABELS = 100
# Fewer than among numbers: "none" and "-" can be categories.
_NO_CATEGORY = ("", "na", "n/a", "#n/a", "nan", "null", "\\n", "?")
_TRUTH = {"true": True, "false": False}
_RESERVED = ("id", "text", "patientid", "date", "flags")
_STRAY_SHARE = 0.1


def target_name(name: str) -> str:
    """A target as results spell it: "EDSS" is edss, and a name of the user's own stays as it is."""
    if heading_key(name) in ("", *_RESERVED):
        raise MedgraftError(f"'{name}' cannot be a target; name a column of labels.")
    return next((known for known in TARGETS if heading_key(known) == heading_key(name)), name)


def spelt(label: Label | None) -> str:
    return f"{label:g}" if isinstance(label, float) else str(label)


def read_label(cell: str) -> Label:
    """A cell's number or truth value, if it is one; else its text."""
    text = " ".join(cell.split())
    number = cell_number(text)
    if isinstance(number, float) and math.isfinite(number):
        return int(number) if number.is_integer() else number
    return _TRUTH.get(text.casefold(), text)


def _key(label: Label) -> Label:
    """What the spellings of one label share."""
    label = read_label(label) if isinstance(label, str) else label
    return label.casefold() if isinstance(label, str) else label


@dataclass(frozen=True)
class Scale:
    """A target's labels. They are steps in rising order if it is `ordered`, and categories if not."""

    name: str
    labels: tuple[Label, ...]
    ordered: bool

    @property
    def numeric(self) -> bool:
        return not any(isinstance(label, str | bool) for label in self.labels)

    @property
    def is_built_in(self) -> bool:
        """Whether it is the EDSS or one of its subscores, which the built-in rules read."""
        return self.name in TARGETS and self == built_in(self.name)

    @cached_property
    def _places(self) -> dict[Label, int]:
        return {_key(label): place for place, label in enumerate(self.labels)}

    def place(self, label: Label | None) -> int | None:
        """Where a label, however it is spelt, stands among `labels`."""
        return None if label is None else self._places.get(_key(label))

    def own(self, label: Label | None) -> Label | None:
        """A label as the scale spells it; None if it is not on the scale."""
        return None if (place := self.place(label)) is None else self.labels[place]

    def value(self, label: Label | None) -> float:
        """A number for one of the labels: its own, or else its place."""
        place = self.place(label) or 0
        return float(self.labels[place]) if self.numeric else place

    def read(self, cell: str, where: str) -> Label | None:
        """The cell's label, which may be new to the scale; None if it has none."""
        label = read_label(cell)
        if self.place(label) is not None:
            return self.own(label)
        if cell.strip().casefold() in _NO_CATEGORY or (self.numeric and cell_number(cell.strip()) is None):
            return None
        if self.is_built_in:
            return checked_score(self.name, label, where)
        if self.ordered and not self.numeric:
            steps = ", ".join(map(spelt, self.labels))
            raise MedgraftError(f"{where}{self.name} must be one of {steps}; correct it or leave it blank.")
        if self.ordered and isinstance(label, str):
            raise MedgraftError(
                f"{where}{self.name} is not a number like the other labels; correct it, leave it blank, "
                "or train with --categorical."
            )
        return label

    def with_labels(self, labels: Iterable[Label]) -> "Scale":
        """This scale and whatever labels it lacks, each in its commonest spelling."""
        new: dict[Label, Label] = {}
        for label, _ in Counter(label for label in labels if self.place(label) is None).most_common():
            new.setdefault(_key(label), label)
        if not new:
            return self
        every = [*self.labels, *new.values()]
        if any(isinstance(label, str) for label in every):
            words = sorted(map(spelt, every), key=str.casefold)
            return Scale(self.name, tuple(words), self.ordered)
        if any(isinstance(label, float) for label in every):
            every = [float(label) for label in every]
        return Scale(self.name, tuple(sorted(every)), self.ordered)


def built_in(name: str) -> Scale:
    return Scale(name, STEPS if name == "edss" else tuple(range(HIGHEST[name] + 1)), True)


def infer_scale(
    name: str, cells: Sequence[str], *, order: Sequence[Label] | None = None, categorical: bool = False
) -> Scale:
    """Numbers are steps and words are categories, unless the user says otherwise.

    A few words among numbers are mistakes, which `Scale.read` then reports with their place.
    """
    if order is not None:
        return _ordered(name, [read_label(str(label)) for label in order])
    given = [read_label(cell) for cell in cells if cell.strip().casefold() not in _NO_CATEGORY]
    numbers = [label for label in given if not isinstance(label, str | bool)]
    words = [x for x in given if isinstance(x, bool) or (isinstance(x, str) and cell_number(x) is not None)]
    if name in TARGETS and not categorical and (name == "edss" or len(words) <= len(numbers)):
        return built_in(name)
    stepped = bool(numbers) and not categorical and len(words) <= _STRAY_SHARE * (len(numbers) + len(words))
    scale = Scale(name, (), stepped).with_labels(numbers if stepped else given)
    if len(scale.labels) > MOST_LABELS:
        raise MedgraftError(
            f"{name} has {len(scale.labels):,} different labels, and the limit is {MOST_LABELS}; "
            "group them into steps or categories."
        )
    return scale


def _ordered(name: str, labels: list[Label]) -> Scale:
    if len(set(map(_key, labels))) != len(labels) or len(labels) < 2 or "" in labels:
        raise MedgraftError(f"The order of {name} must list two or more labels, each of them once.")
    scale = Scale(name, (), True).with_labels(labels)
    return Scale(name, tuple(scale.labels[scale.place(label) or 0] for label in labels), True)
