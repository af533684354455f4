"""The findings of the rule files, and the words that qualify them."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from medgraft.severity.text.tokens import NUMBER, RATIO
from medgraft.severity.text.vocabulary import Vocabulary, rules

DEGREES = ("trace", "mild", "plain", "moderate", "severe", "complete")


@dataclass(frozen=True)
class Finding:
    """One entry of findings.toml, which explains the fields."""

    name: str
    system: str
    grades: tuple[int, ...]
    wide: tuple[int, ...] = ()
    wide_from: int = 5
    basis: Literal["exam", "symptom", "any"] = "exam"
    general: bool = False
    only: str | None = None

    def grade(self, degree: str, limbs: int) -> int:
        return (self.wide if limbs >= self.wide_from else self.grades)[DEGREES.index(degree)]


@dataclass(frozen=True, slots=True)
class Word:
    """`kind` is sign, test, whole, number, or a table of modifiers.toml; `value` is the key in that table."""

    kind: str
    value: str = ""
    finding: Finding | None = None


@cache
def lexicon() -> Vocabulary[Word]:
    listings = [(Word("number"), f"{NUMBER}, {RATIO}")]
    for kind, table in {**rules("modifiers"), "whole": rules("findings")["whole"]}.items():
        listings += [(Word(kind, value), listing) for value, listing in table.items()]
    for entry in rules("findings")["finding"]:
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()
        }
        named = {kind: fields.pop(f"{kind}s", "") for kind in ("sign", "test")}
        listings += [(Word(kind, finding=Finding(**fields)), listing) for kind, listing in named.items()]
    return Vocabulary(listings, dict.fromkeys(",()", Word("grammar", "comma")))
