"""The labels that a target can take, and reading them from a table's cells."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from medgraft.base.errors import MedgraftError
from medgraft.base.table_header import heading_key
from medgraft.severity.calculator import HIGHEST, STEPS, checked_score
from medgraft.severity.grade_table import cell_number
from medgraft.severity.results import TARGETS, Label

# Fewer than among numbers: "none", "-" and "unknown" can be categories.
_NO_CATEGORY = ("", "na", "n/a", "#n/a", "nan", "null", "\\n", "?")
_NO_NUMBER = re.compile(r"unk(nown)?|pending|missing|tb[cd]|not[ _]\w+", re.IGNORECASE)
_TRUTH = {"true": True, "false": False}
_SAME = {"yes": "true", "no": "false"}
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,14})(\.0)?")
_RESERVED = ("id", "text", "patientid", "date", "flags")
_STRAY_SHARE = 0.1


def target_name(name: str, among: Iterable[str] = ()) -> str:
    """A target as results spell it: as one of `among` or the built-in ones does, or else as it is."""
    if heading_key(name) in ("", *_RESERVED):
        raise MedgraftError(f"'{name}' cannot be a target; name a column of labels.")
    known = [*among, *TARGETS]
    return name if name in known else next((x for x in known if heading_key(x) == heading_key(name)), name)


def spelt(label: Label | None) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def read_step(cell: str) -> Label:
    """A cell's number, if it is one; else as `read_category`."""
    number = cell_number(cell.strip())
    if isinstance(number, float) and math.isfinite(number) and abs(number) < 1e15:
        return int(number) if number.is_integer() else number
    return read_category(cell)


def read_category(cell: str) -> Label:
    """A cell's text, unless it is a truth value or a plain whole number. A code such as 042 is text."""
    text = " ".join(cell.split())
    return int(whole[1]) if (whole := _WHOLE.fullmatch(text)) else _TRUTH.get(text.casefold(), text)


def is_number(label: Label | None) -> bool:
    return isinstance(label, int | float) and not isinstance(label, bool)


def _says_nothing(cell: str, *, among_numbers: bool) -> bool:
    cell = cell.strip()
    if cell.casefold() in _NO_CATEGORY:
        return True
    return among_numbers and (cell_number(cell) is None or bool(_NO_NUMBER.fullmatch(cell)))


@dataclass(frozen=True)
class Scale:
    """A target's labels. They are steps in rising order if it is `ordered`, and categories if not."""

    name: str
    labels: tuple[Label, ...]
    ordered: bool

    @cached_property
    def numeric(self) -> bool:
        return all(map(is_number, self.labels))

    @property
    def is_built_in(self) -> bool:
        """Whether it is the EDSS or one of its subscores, which the built-in rules read."""
        return self.name in TARGETS and self == built_in(self.name)

    def parse(self, cell: str) -> Label:
        return read_step(cell) if self.ordered else read_category(cell)

    def key(self, label: Label) -> Hashable:
        """What the spellings of one label share."""
        label = self.parse(spelt(label))
        if is_number(label):
            return label
        text = re.sub(r"[\s_]|(?<=[a-z])-(?=\w)", "", spelt(label).casefold())
        return _SAME.get(text, text)

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {self.key(label): place for place, label in enumerate(self.labels)}

    def place(self, label: Label | None) -> int | None:
        """Where a label, however it is spelt, stands among `labels`."""
        return None if label is None else self._places.get(self.key(label))

    def own(self, label: Label | None) -> Label | None:
        """A label as the scale spells it; None if it is not on the scale."""
        return None if (place := self.place(label)) is None else self.labels[place]

    def value(self, label: Label | None) -> float:
        """A number for one of the labels: its own, or else its place."""
        place = self.place(label) or 0
        return float(self.labels[place]) if self.numeric else place

    def admits(self, label: Label) -> bool:
        """Whether the label could be added without spoiling the order."""
        return not self.ordered or (self.numeric and not self.is_built_in and is_number(label))

    def read(self, cell: str, where: str) -> Label | None:
        """The cell's label, which may be new to the scale; None if it has none."""
        label = self.parse(cell)
        if self.place(label) is not None:
            return self.own(label)
        if _says_nothing(cell, among_numbers=self.ordered):
            return None
        if self.is_built_in:
            return checked_score(self.name, spelt(label) if isinstance(label, bool) else label, where)
        if self.admits(label):
            return label
        if not self.numeric:
            steps = ", ".join(map(spelt, self.labels))
            raise MedgraftError(f"{where}{self.name} must be one of {steps}; correct it or leave it blank.")
        raise MedgraftError(
            f"{where}{self.name} is not a number like the other labels; correct it, leave it blank, "
            "or train with --categorical."
        )

    def with_labels(self, labels: Iterable[Label]) -> "Scale":
        """This scale and whatever labels it lacks, each in its commonest spelling."""
        new: dict[Hashable, Label] = {}
        for text, _ in Counter(
            spelt(label).strip() for label in labels if self.place(label) is None
        ).most_common():
            new.setdefault(self.key(text), self.parse(text))
        if not new:
            return self
        every = [*self.labels, *new.values()]
        # A column of results has one type.
        if all(map(is_number, every)) and any(isinstance(label, float) for label in every):
            every = [float(label) for label in every]
        if len(set(map(type, every))) > 1 or isinstance(every[0], str):
            words = sorted(map(spelt, every), key=str.casefold)
            return Scale(self.name, tuple(words), self.ordered)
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
        return _ordered(name, [read_step(spelt(label)) for label in order])
    given = [read_step(cell) for cell in cells if not _says_nothing(cell, among_numbers=True)]
    numbers = list(filter(is_number, given))
    if name in TARGETS and not categorical and (name == "edss" or 2 * len(numbers) >= len(given)):
        return built_in(name)
    if numbers and not categorical and len(numbers) >= (1 - _STRAY_SHARE) * len(given):
        return Scale(name, (), True).with_labels(numbers)
    return Scale(name, (), False).with_labels(c for c in cells if not _says_nothing(c, among_numbers=False))


def _ordered(name: str, labels: list[Label]) -> Scale:
    scale = Scale(name, (), True).with_labels(labels)
    if len(scale.labels) != len(labels) or len(labels) < 2 or "" in labels:
        raise MedgraftError(f"The order of {name} must list two or more labels, each of them once.")
    return Scale(name, tuple(scale.labels[scale.place(label) or 0] for label in labels), True)
