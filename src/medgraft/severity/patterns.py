"""A user's own rules: regular expressions that read a label from a note."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.table_header import Column
from medgraft.base.table_reader import Row, read_rows
from medgraft.severity.results import TARGETS, Label, Passage, Score
from medgraft.severity.scales import Scale, built_in, read_label, spelt, target_name

_COLUMNS = [
    Column("target", required=True),
    Column("pattern", ("regex",), required=True),
    Column("label", ("value",)),
    Column("name", ("voter",)),
]


@dataclass(frozen=True)
class Pattern:
    target: str
    expression: re.Pattern[str]
    label: Label | None
    """None if the expression's first group holds the label."""
    voter: str
    """Under weak supervision, the patterns of one name cast one vote."""


def read_patterns(path: PathLike) -> tuple[Pattern, ...]:
    """From a table with `target` and `pattern`, and optionally `label` and `name`."""
    patterns = tuple(_pattern(row, f"{path}, row {row.number}: ") for row in read_rows(path, _COLUMNS))
    if not patterns:
        raise MedgraftError(f"{path} holds no rules; add a row with a target and a pattern.")
    return patterns


def _pattern(row: Row, where: str) -> Pattern:
    if not (row.text("target") and row.text("pattern")):
        raise MedgraftError(f"{where}a rule needs a target and a pattern; fill them in.")
    try:
        expression = re.compile(row.text("pattern"), re.IGNORECASE)
    except (re.error, OverflowError) as error:
        raise MedgraftError(f"{where}the pattern is no regular expression ({error}); correct it.") from None
    if not (row.text("label") or expression.groups):
        raise MedgraftError(f"{where}the rule gives no label; fill in label, or put a (group) around it.")
    label = read_label(row.text("label")) if row.text("label") else None
    return Pattern(target_name(row.text("target")), expression, label, row.text("name") or "patterns")


def apply_patterns(patterns: Sequence[Pattern], target: str, text: str, scale: Scale | None = None) -> Score:
    """The last match of the first pattern that gives a label. One that is not on the scale is no match."""
    scale = scale or (built_in(target) if target in TARGETS else None)
    for pattern in (one for one in patterns if one.target == target):
        for match in reversed(list(pattern.expression.finditer(text))):
            label: Label | None = read_label(match[1] or "") if pattern.label is None else pattern.label
            label = scale.own(label) if scale else label
            if label is not None and label != "":
                return Score(label, "stated", (Passage(*match.span(), match[0], f"{target} {spelt(label)}"),))
    return Score()
