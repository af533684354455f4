"""A user's own rules: regular expressions that read a label from a note."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from medgraft.base.errors import MedgraftError, count
from medgraft.base.inputs import PathLike
from medgraft.base.table_header import Column, heading_key
from medgraft.base.table_reader import Row, read_rows
from medgraft.severity.results import TARGETS, Passage, Score
from medgraft.severity.scales import Scale, built_in, read_category, read_step, spelt, target_name

_COLUMNS = [
    Column("target", required=True),
    Column("pattern", ("regex",), required=True),
    Column("label", ("value",)),
    Column("name", ("voter",)),
]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pattern:
    target: str
    expression: re.Pattern[str]
    label: str | None
    """None if the expression's first group holds the label."""
    voter: str
    """Under weak supervision, the patterns of one name cast one vote."""
    where: str


def read_patterns(path: PathLike) -> tuple[Pattern, ...]:
    """From a table with `target` and `pattern`, and optionally `label` and `name`."""
    patterns = tuple(_pattern(row, f"{path}, row {row.number}: ") for row in read_rows(path, _COLUMNS))
    if not patterns:
        raise MedgraftError(f"{path} holds no rules; add a row with a target and a pattern.")
    firsts = {heading_key(pattern.target): pattern.target for pattern in reversed(patterns)}
    return tuple(replace(pattern, target=firsts[heading_key(pattern.target)]) for pattern in patterns)


def named(patterns: Sequence[Pattern], targets: Sequence[str]) -> tuple[Pattern, ...]:
    """The patterns for these targets, whatever the spelling of their names."""
    renamed = (replace(pattern, target=target_name(pattern.target, targets)) for pattern in patterns)
    own = tuple(pattern for pattern in renamed if pattern.target in targets)
    if patterns and not own:
        raise MedgraftError(f"None of the rules is for {' or '.join(targets)}; check their target column.")
    if len(own) < len(patterns):
        log.warning("Left out %s for other targets.", count(len(patterns) - len(own), "rule"))
    return own


def check_labels(patterns: Sequence[Pattern], scales: Iterable[Scale]) -> None:
    for scale in scales:
        for pattern in patterns:
            if pattern.target == scale.name and pattern.label and scale.place(pattern.label) is None:
                labels = ", ".join(map(spelt, scale.labels))
                raise MedgraftError(f"{pattern.where}the label must be one of {labels}; correct it.")


def _pattern(row: Row, where: str) -> Pattern:
    if not (row.text("target") and row.text("pattern")):
        raise MedgraftError(f"{where}a rule needs a target and a pattern; fill them in.")
    try:
        expression = re.compile(row.text("pattern"), re.IGNORECASE)
    except (re.error, OverflowError) as error:
        raise MedgraftError(f"{where}the pattern is no regular expression ({error}); correct it.") from None
    if not (row.text("label") or expression.groups):
        raise MedgraftError(f"{where}the rule gives no label; fill in label, or put a (group) around it.")
    label = row.text("label") or None
    return Pattern(target_name(row.text("target")), expression, label, row.text("name") or "patterns", where)


def apply_patterns(patterns: Sequence[Pattern], target: str, text: str, scale: Scale | None = None) -> Score:
    """The last match of the first pattern that gives a label. One that is not on the scale is no match."""
    scale = scale or (built_in(target) if target in TARGETS else None)
    for pattern in (one for one in patterns if one.target == target):
        for match in reversed(list(pattern.expression.finditer(text))):
            cell = pattern.label or match[1] or ""
            # With no scale to say that it is a step, a code such as 042 keeps its zero.
            label = (
                scale.own(cell) if scale else (read_category if re.match(r"0\d", cell) else read_step)(cell)
            )
            if label is not None and label != "":
                return Score(label, "stated", (Passage(*match.span(), match[0], f"{target} {spelt(label)}"),))
    return Score()
