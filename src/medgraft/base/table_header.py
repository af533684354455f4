"""Recognising the columns of a table, whatever they are called and wherever the header sits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from medgraft.base.errors import MedgraftError


@dataclass(frozen=True)
class Column:
    """A column that a reader wants, and the headings that mean it, best first."""

    name: str
    aliases: tuple[str, ...] = ()
    required: bool = False
    heading: str | None = None
    """The heading that the user named, which then is the only one accepted."""
    many: bool = False
    """Take every column that fits, numbered ones too ("Synonym 2"); `Row.every` gives their cells."""

    @property
    def headings(self) -> tuple[str, ...]:
        if self.heading:
            return (self.heading,)
        return self.aliases if self.name in self.aliases else (self.name, *self.aliases)

    @property
    def needed(self) -> bool:
        return self.required or self.heading is not None


def heading_key(heading: str) -> str:
    """A heading without case, spacing, punctuation or a closing remark such as "(optional)"."""
    return re.sub(r"[\W_]+", "", re.sub(r"(?<=\S)\s*\([^()]*\)[\s*:]*$", "", heading[:200])).casefold()


def locate(header: Sequence[str], columns: Sequence[Column]) -> dict[str, list[int]]:
    """The positions under each wanted column's best heading; more than one if it is repeated."""
    keys = [heading_key(cell) for cell in header]
    found: dict[str, list[int]] = {}
    for column in sorted(columns, key=lambda column: column.heading is None):
        taken = {position for positions in found.values() for position in positions}
        if column.many:
            wanted = set(map(heading_key, column.headings))
            fitting = (
                i for i, key in enumerate(keys) if key.rstrip("0123456789") in wanted and i not in taken
            )
            found |= {column.name + (f"#{i}" if nth else ""): [i] for nth, i in enumerate(fitting)}
            continue
        for heading in column.headings:
            key = heading_key(heading)
            matches = [i for i, other in enumerate(keys) if other == key and i not in taken]
            if matches:
                exact = [i for i in matches if header[i].strip() == heading]
                found[column.name] = exact if column.heading and exact else matches
                break
    return found


def fit(header: Sequence[str], columns: Sequence[Column]) -> tuple[int, int]:
    """How much a row looks like the header: the needed columns in it, then all wanted ones."""
    found = locate(header, columns)
    return sum(column.needed and column.name in found for column in columns), len(found)


def resolve(header: Sequence[str], columns: Sequence[Column], source: str) -> dict[str, int]:
    """One position per wanted column that is present. Cells are never quoted: they may be note text."""
    found = locate(header, columns)
    for column in columns:
        positions = found.get(column.name, [])
        if not positions and column.needed:
            choices = " or ".join(
                f"'{heading}'" for heading in sorted(column.headings, key=lambda h: h != column.name)[:2]
            )
            raise MedgraftError(f"{source} has no {column.name} column; head one {choices}.")
        if len(positions) > 1:
            raise MedgraftError(
                f"{source} has two {column.name} columns (numbers {positions[0] + 1} and "
                f"{positions[1] + 1}); rename or remove one."
            )
    return {name: positions[0] for name, positions in found.items()}
