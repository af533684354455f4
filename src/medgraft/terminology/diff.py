"""What changed between two releases."""

from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.table_writer import is_nested, write_rows
from medgraft.terminology.model import Terminology

KINDS = ("added", "retired", "renamed", "moved")
_IDS = pl.List(pl.String)
_SCHEMA: dict[str, pl.DataType] = {
    **dict.fromkeys(["change", "id", "name", "old_name"], pl.String()),
    **dict.fromkeys(["parents", "old_parents", "replaced_by"], _IDS),
}


@dataclass(frozen=True)
class Change:
    id: str
    name: str
    """The name in the newer release, or the last one of a retired concept."""
    old_name: str | None
    parents: tuple[str, ...]
    old_parents: tuple[str, ...]
    replaced_by: tuple[str, ...]


@dataclass(frozen=True)
class Diff:
    """A concept that was both renamed and moved is in both lists."""

    added: tuple[Change, ...]
    retired: tuple[Change, ...]
    """Active before, and now inactive, merged or gone."""
    renamed: tuple[Change, ...]
    moved: tuple[Change, ...]
    """With another set of direct parents."""

    def counts(self) -> dict[str, int]:
        return {kind: len(getattr(self, kind)) for kind in KINDS}

    def to_dict(self) -> dict[str, Any]:
        return {"counts": self.counts(), **asdict(self)}

    def to_frame(self) -> pl.DataFrame:
        """One row per change, with its kind under `change`."""
        rows = [{"change": kind, **vars(change)} for kind in KINDS for change in getattr(self, kind)]
        return pl.DataFrame(rows, _SCHEMA)

    def write(self, path: PathLike) -> None:
        """Write `to_frame` as a table; flat formats separate ids with `|`."""
        frame = self.to_frame()
        if not is_nested(path):
            frame = frame.with_columns(pl.col(_IDS).list.join("|"))
        write_rows(path, frame.iter_rows(named=True), frame.columns)


def diff_terminologies(old: Terminology, new: Terminology, *, root: str | None = None) -> Diff:
    """Compare two whole releases by id. With `root`, list the concepts that are under it in either."""

    def side(terminology: Terminology) -> pl.DataFrame:
        return terminology.to_frame().select("id", "name", pl.col("parents").list.sort())

    both = side(new).join(side(old), on="id", how="full", coalesce=True, suffix="_old")
    if root:
        both = both.filter(pl.col("id").is_in(_under(root, old, new).implode()))
    both = both.join(new.replacements(), on="id", how="left").sort("id")
    name, old_name = pl.col("name"), pl.col("name_old")

    def changes(which: pl.Expr) -> tuple[Change, ...]:
        rows = both.filter(which).select(
            "id", pl.coalesce(name, old_name), old_name, "parents", "parents_old", "replaced_by"
        )
        return tuple(Change(*row[:3], *(tuple(ids or ()) for ids in row[3:])) for row in rows.iter_rows())

    return Diff(
        added=changes(old_name.is_null()),
        retired=changes(name.is_null()),
        renamed=changes(name != old_name),
        moved=changes(pl.col("parents") != pl.col("parents_old")),
    )


def _under(root: str, old: Terminology, new: Terminology) -> pl.Series:
    try:
        top = new.find(root).id
    except MedgraftError:
        top = old.find(root).id  # the root may itself be renamed or retired
    return pl.concat([release.under(top).table["id"] for release in (old, new) if top in release])
