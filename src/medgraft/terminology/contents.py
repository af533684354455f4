"""What a reader finds in a release, before it is checked and indexed."""

from dataclasses import dataclass, field

import polars as pl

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


@dataclass(frozen=True)
class Contents:
    """A release as its format's reader hands it over."""

    format: str
    version: str | None
    concepts: pl.DataFrame
    """One row per id: `id`, `name`, `active`, and any other columns of `CONCEPT_SCHEMA`."""
    edges: pl.DataFrame
    """IS-A as `child` and `parent` ids. Repeats, and edges to inactive or unknown ids, may be present."""
    problems: list[str] = field(default_factory=list)
    """Sentences for the user about what was skipped or is missing."""
