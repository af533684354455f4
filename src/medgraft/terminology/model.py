"""A release of a terminology: its active, named concepts and the IS-A links between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from medgraft.base.errors import MedgraftError, count
from medgraft.terminology.contents import CONCEPT_SCHEMA, Contents
from medgraft.terminology.hierarchy import Hierarchy, Positions, row


@dataclass(frozen=True)
class Concept:
    id: str
    name: str
    synonyms: tuple[str, ...]
    definition: str | None
    parents: tuple[str, ...]
    children: tuple[str, ...]
    semantic_tag: str | None = None
    primitive: bool | None = None


@dataclass(frozen=True)
class Release:
    """Where a terminology came from, and the choices that it was read with."""

    name: str
    format: str
    version: str | None = None
    root: str | None = None
    add: tuple[str, ...] = ()
    as_of: str | None = None
    language: str | None = None
    dialect: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "add", tuple(self.add))  # a model's manifest gives it back as a list


class Terminology:
    """Concepts by id (`terminology["HP:0001250"]`), or in bulk as `table` and `hierarchy`."""

    def __init__(
        self,
        release: Release,
        table: pl.DataFrame,
        edges: Positions,
        retired: pl.DataFrame,
        problems: Sequence[str] = (),
    ) -> None:
        self.release = release
        self.table = table
        self.hierarchy = Hierarchy(len(table), edges)
        self.retired = retired
        self.problems = tuple(problems)

    @classmethod
    def from_contents(cls, contents: Contents, name: str) -> Self:
        """Keep the active, named concepts and the distinct links between them; note what is amiss."""
        concepts = _conform(contents.concepts)
        named = pl.col("name").is_not_null()
        table = concepts.filter("active", named)
        if table.is_empty():
            raise MedgraftError(f"{name} holds no active, named concepts; check that it is a whole release.")
        positions = table.select("id").with_row_index()
        links = contents.edges.join(positions.rename({"id": "child", "index": "lower"}), on="child").join(
            positions.rename({"id": "parent", "index": "upper"}), on="parent", how="left"
        )
        edges = links.filter(pl.col("lower") != pl.col("upper")).select("lower", "upper").to_numpy()
        retired = concepts.filter(~pl.col("active"), named)
        terminology = cls(Release(name, contents.format, contents.version), table, edges, retired)

        problems = list(contents.problems)
        if unnamed := concepts.filter("active", ~named)["id"].to_list():
            problems.append(f"Left out {count(len(unnamed), 'concept')} with no name, such as {unnamed[0]}.")
        if dangling := sorted(set(links.filter(pl.col("upper").is_null()).select("child", "parent").rows())):
            problems.append(
                f"Left out {count(len(dangling), 'IS-A link')} to a dangling parent (missing, unnamed or "
                f"retired), such as {dangling[0][0]} to {dangling[0][1]}."
            )
        cycles = [[own] for own in links.filter(pl.col("lower") == pl.col("upper"))["child"].unique().sort()]
        cycles += [terminology.ids(members) for members in terminology.hierarchy.cycles()]
        if cycles:
            problems.append(
                f"Found {count(len(cycles), 'IS-A cycle')}, such as one through {', '.join(cycles[0][:5])}."
            )
        terminology.problems = tuple(problems)
        return terminology

    def __len__(self) -> int:
        return len(self.table)

    def __contains__(self, id: object) -> bool:
        return id in self.positions

    def __getitem__(self, id: str) -> Concept:
        return self.concept(self.positions[id])

    def __iter__(self) -> Iterator[Concept]:
        return map(self.concept, range(len(self)))

    def __repr__(self) -> str:
        return f"<Terminology {self.release.name}: {count(len(self), 'concept')}>"

    @property
    def is_a(self) -> int:
        """The number of distinct IS-A links."""
        return int(self.hierarchy.parents.nnz)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {id: position for position, id in enumerate(self.table["id"].to_list())}

    def ids(self, positions: Positions) -> list[str]:
        return self.table["id"].gather(positions).to_list()

    def concept(self, position: int) -> Concept:
        cells = self.table.row(position, named=True)
        return Concept(
            id=cells["id"],
            name=cells["name"],
            synonyms=tuple(dict.fromkeys(cells["synonyms"] + cells["related_synonyms"])),
            definition=cells["definition"],
            parents=tuple(self.ids(row(self.hierarchy.parents, position))),
            children=tuple(self.ids(row(self.hierarchy.children, position))),
            semantic_tag=cells["semantic_tag"],
            primitive=cells["primitive"],
        )

    def find(self, id_or_name: str) -> Concept:
        """The one concept that a person means by an id, a name or a synonym, in any letter case."""
        if id_or_name in self:
            return self[id_or_name]
        wanted = " ".join(id_or_name.lower().split())
        name = pl.col("name").str.to_lowercase()
        by_id = pl.col("id").str.to_lowercase().is_in([wanted, wanted.replace("_", ":")])
        for matches in (
            by_id,
            name == wanted,
            pl.format("{} ({})", name, "semantic_tag") == wanted,
            pl.col("synonyms").list.eval(pl.element().str.to_lowercase()).list.contains(wanted),
        ):
            found = self.table.filter(matches)["id"]
            if len(found) == 1:
                return self[found[0]]
            if len(found) > 1:
                choices = ", ".join(found.head(5))
                raise MedgraftError(
                    f"'{id_or_name}' names several concepts in {self.release.name} ({choices}); give an id."
                )
        for id, successors in self.retired.filter(by_id).select("id", "replaced_by").rows():
            remedy = f"use {' or '.join(successors)}" if successors else "give an active concept"
            raise MedgraftError(f"{id} is retired in {self.release.name}; {remedy}.")
        scope = f" under {self.release.root}" if self.release.root else ""
        raise MedgraftError(
            f"{self.release.name} has no concept '{id_or_name}'{scope}; give an id or an exact name."
        )

    def under(self, root: str) -> "Terminology":
        """The hierarchy of one concept, given by id or name: itself and its descendants."""
        top = self.find(root).id
        part = self.select(self.hierarchy.below(self.positions[top]))
        part.release = replace(self.release, root=top)
        return part

    def select(self, positions: Positions) -> "Terminology":
        """Only these concepts, in this order, and the links between them."""
        edges = np.column_stack(self.hierarchy.parents[positions][:, positions].nonzero())
        return Terminology(self.release, self.table[positions], edges, self.retired, self.problems)

    def to_frame(self) -> pl.DataFrame:
        """One row per concept, with its parents' ids."""
        child, parent = self.hierarchy.edges.T
        links = pl.DataFrame(
            {"id": self.table["id"].gather(child), "parents": self.table["id"].gather(parent)}
        )
        joined = self.table.join(
            links.group_by("id").agg("parents"), on="id", how="left", maintain_order="left"
        )
        return joined.with_columns(pl.col("parents").fill_null([])).drop("active", "replaced_by")

    def save(self, folder: Path) -> None:
        """Write the concepts and links into a model folder; the caller records `release`."""
        pl.concat([self.table, self.retired]).write_parquet(folder / "concepts.parquet")
        pl.DataFrame(self.hierarchy.edges, ["child", "parent"], orient="row").write_parquet(
            folder / "is_a.parquet"
        )

    @classmethod
    def load(cls, folder: Path, release: Release) -> Self:
        concepts = _conform(pl.read_parquet(folder / "concepts.parquet", glob=False))
        edges = pl.read_parquet(folder / "is_a.parquet", glob=False).to_numpy()
        return cls(release, concepts.filter("active"), edges, concepts.filter(~pl.col("active")))


def _conform(concepts: pl.DataFrame) -> pl.DataFrame:
    """All of `CONCEPT_SCHEMA`, with null for blank text and an empty list for no synonyms."""
    columns = []
    for name, dtype in CONCEPT_SCHEMA.items():
        column = (pl.col(name) if name in concepts.columns else pl.lit(None)).cast(dtype)
        if dtype == pl.String:
            column = pl.when(column != "").then(column)
        columns.append((column.fill_null([]) if dtype == pl.List else column).alias(name))
    return concepts.select(columns)
