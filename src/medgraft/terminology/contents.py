"""What a reader finds in a release, before it is checked and indexed."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from medgraft.base.errors import MedgraftError

CONCEPT_SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "name": pl.String(),
        "active": pl.Boolean(),
        "definition": pl.String(),
        "synonyms": pl.List(pl.String()),  # other names for the same thing
        "related_synonyms": pl.List(pl.String()),  # broader, narrower or merely related names
        "replaced_by": pl.List(pl.String()),  # ids, for a concept that is not active
        "semantic_tag": pl.String(),
        "primitive": pl.Boolean(),
    }
)


def links(pairs: list[tuple[str, str]] | None = None) -> pl.DataFrame:
    return pl.DataFrame(pairs, {"child": pl.String, "parent": pl.String}, orient="row")


@dataclass(frozen=True)
class Contents:
    """A release as its format's reader hands it over. Ids are text, or all integers, which join faster."""

    format: str
    version: str | None
    concepts: pl.DataFrame
    """One row per id: `id`, `name`, `active`, and any other columns of `CONCEPT_SCHEMA`."""
    edges: pl.DataFrame
    """IS-A as `child` and `parent` ids. Repeats, and edges to inactive or unknown ids, may be present."""
    problems: list[str] = field(default_factory=list)
    """Sentences for the user about what was skipped or is missing."""
    other_ids: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema={"id": pl.String}))
    """Further ids that the release uses: `id`, and `replaced_by` for a concept's alternative id."""
    genera: pl.DataFrame = field(default_factory=links)
    """Like `edges`: each concept with the named classes of its logical definition."""
    language: str | None = None
    dialect: str | None = None


def _primary(tag: pl.Expr) -> pl.Expr:
    return tag.str.to_lowercase().str.extract(r"^([a-z]+)")


def choose_language(tags: pl.Series, wanted: str | None, path: Path) -> str | None:
    """The user's language if some name has it; else English, or the commonest. Untagged names say nothing."""
    counts = tags.to_frame("tag").select(_primary(pl.col("tag"))).drop_nulls().group_by("tag").len()
    present: list[str] = counts.sort("len", "tag", descending=[True, False])["tag"].to_list()
    if not wanted:
        return "en" if "en" in present or (present and tags.has_nulls()) else next(iter(present), None)
    wanted = wanted.strip().lower().replace("_", "-")
    if wanted.partition("-")[0] not in (present or ["en"]) and not (wanted == "en" and tags.has_nulls()):
        remedy = f"choose {' or '.join(present[:8])}" if present else "leave out --language"
        raise MedgraftError(f"{path} has no names in the language '{wanted}'; {remedy}.")
    return wanted


def language_rank(tag: pl.Expr, language: str | None) -> pl.Expr:
    """Lower is better: the very tag, another region of its language, no tag, English, any other."""
    wanted = language or "en"
    return (
        pl.when(tag.str.to_lowercase() == wanted)
        .then(0)
        .when(_primary(tag) == wanted.partition("-")[0])
        .then(1)
        .when(tag.is_null())
        .then(2)
        .when(_primary(tag) == "en")
        .then(3)
        .otherwise(4)
    )
