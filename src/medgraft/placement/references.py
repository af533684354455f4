"""Finding the concepts that many ids and names mean, by look-up rather than a search for each."""

import re

import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.placement.requests import items
from medgraft.terminology import Terminology

# An id before or after a name: "ID |name|", "ID ! name", "ID name", "name (ID)".
_WITH_NAME = (
    r"(?P<id>[^\s|!]+)\s*[|!\s]\s*(?P<name>.*?)\|?",
    r"(?P<name>.*?)\s*[(\[](?P<id>[^\s()\[\]]+)[)\]]",
)
# An IRI, or a number, also as a spreadsheet may have spoilt it.
_NO_NAME = re.compile(r"<?https?://\S+|[\d.,]+([eE]\+\d+)?")


class References:
    def __init__(self, terminology: Terminology) -> None:
        self._terminology = terminology
        table = terminology.table.with_row_index("position")
        self._ids = _positions(table, pl.concat_list("id"))
        self._names = _positions(table, pl.concat_list("name", pl.format("{} ({})", "name", "semantic_tag")))
        self._synonyms = _positions(table, pl.col("synonyms"))
        self._retired = set(terminology.replacements()["id"].str.to_lowercase())
        self._shapes = {_shape(id) for id in self._ids if any(map(str.isdigit, id))}

    def resolve(self, text: str, id: str, *, is_parent: bool) -> tuple[int | None, str]:
        """The concept that a cell means, if it exists, and the cell's name. `id` is from a column of ids.

        A child is not found by a synonym, as a new concept often takes one over.
        """
        if not id and text.lower() not in self._names and text.lower() not in self._synonyms:
            id, text = self._split(text, is_parent)
        named = self._names.get(text.lower()) or self._synonyms.get(text.lower(), []) * is_parent
        # Beside a name, an id that the release has never had is one for a new concept.
        if id and not (text and id.lower() not in self._ids and id.lower() not in self._retired):
            concept = self._find(id)
            if named and concept not in named + self._synonyms.get(text.lower(), []):
                raise MedgraftError(f"{id} and '{text}' are different concepts; correct one.")
            return concept, text
        if len(named) > 1:
            return self._find(text) if is_parent else None, text
        return named[0] if named else None, text

    def _split(self, text: str, is_parent: bool) -> tuple[str, str]:
        if self._is_id(text):
            return text, ""
        meant = (self._ids.get(item) or self._names.get(item) for item in items(text.lower()))
        if is_parent and len({concepts[0] for concepts in meant if concepts}) > 1:
            raise MedgraftError("It has several parents; give one pair a row.")
        for form in _WITH_NAME:
            parts = re.fullmatch(form, text)
            if not (parts and self._is_id(parts["id"])):
                continue
            # "5 alpha reductase deficiency" only starts like an id and a name.
            id, name = parts["id"].lower(), parts["name"].lower()
            labels = self._names.get(name, []) + self._synonyms.get(name, [])
            if labels or "|" in text or "!" in text or (id in self._ids and len(id) > 4):
                return parts["id"], parts["name"]
        return "", text

    def _is_id(self, text: str) -> bool:
        """Whether it is one of the terminology's ids, or looks as they do."""
        return (
            text.lower() in self._ids
            or _shape(text.lower()) in self._shapes
            or bool(_NO_NAME.fullmatch(text))
        )

    def _find(self, text: str) -> int:
        found = self._ids.get(text.lower(), [])
        return found[0] if len(found) == 1 else self._terminology.positions[self._terminology.find(text).id]


def _shape(id: str) -> str:
    """One shape serves hp:0001250 and hp_12, and another k00.1 and z99.9."""
    return re.sub(r"^[a-z](?=9)", "a", re.sub(r"\d+", "9", id.replace("_", ":")))


def _positions(table: pl.DataFrame, labels: pl.Expr) -> dict[str, list[int]]:
    flat = table.select("position", label=labels).explode("label").drop_nulls()
    grouped = flat.group_by(pl.col("label").str.to_lowercase()).agg(pl.col("position").unique())
    return dict(grouped.rows())
