"""Finding the concepts that many ids and names mean, by look-up rather than a search for each."""

import re
from contextlib import suppress

import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.terminology import Terminology

# A prefixed id, an IRI or a SNOMED CT id, perhaps with its name beside it.
_ID = re.compile(r"(?<![\w:/.-])(?:https?://[^\s>]+|[A-Za-z]{1,20}[:_][A-Z]?\d{4,}|\d{6,18})(?![\w.-])")


class References:
    def __init__(self, terminology: Terminology) -> None:
        self._terminology = terminology
        table = terminology.table.with_row_index("position")
        tagged = pl.format("{} ({})", "name", "semantic_tag")
        self._own = _positions(table, pl.concat_list("id", "name", tagged))
        self._synonyms = _positions(table, pl.col("synonyms"))

    def child(self, text: str) -> int | None:
        """Only an id or a concept's own name counts, as a new concept often takes over a synonym."""
        found = self._own.get(text.lower(), [])
        if not found and _ID.fullmatch(text):
            return self._find(text)
        return self._terminology.positions.get(text, found[0] if len(found) == 1 else None)

    def parent(self, text: str) -> int | None:
        """None for a name that is new. An unknown or retired id, or an ambiguous name, is an error."""
        found = self._own.get(text.lower()) or self._synonyms.get(text.lower(), [])
        if found:
            return found[0] if len(found) == 1 else self._find(text)
        ids = _ID.findall(text)
        if len(ids) == 1 and ids[0] != text:
            with suppress(MedgraftError):  # a long number may be part of a name
                return self._find(ids[0])
            return self._find(ids[0]) if "|" in text or not ids[0].isdigit() else None
        return self._find(text) if ids or not any(map(str.isalpha, text)) else None

    def _find(self, text: str) -> int:
        return self._terminology.positions[self._terminology.find(text).id]


def _positions(table: pl.DataFrame, labels: pl.Expr) -> dict[str, list[int]]:
    flat = table.select("position", label=labels).explode("label").drop_nulls()
    grouped = flat.group_by(pl.col("label").str.to_lowercase()).agg(pl.col("position").unique())
    return dict(grouped.rows())
