"""A release of a terminology: its active, named concepts and the IS-A links between them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from medgraft.base.errors import MedgraftError, count
from medgraft.terminology.contents import CONCEPT_SCHEMA, Contents
from medgraft.terminology.hierarchy import Hierarchy, Positions, row
from medgraft.terminology.iris import compact
from medgraft.terminology.links import index_links

_id, _named = pl.col("id"), pl.col("name").is_not_null()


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
        reserved: pl.DataFrame | None = None,
    ) -> None:
        self.release = release
        self.table = table
        self.hierarchy = Hierarchy(len(table), edges)
        self.retired = retired
        self.problems = tuple(problems)
        self.reserved = _conform(retired.clear() if reserved is None else reserved).select(
            "id", "replaced_by"
        )
        """The ids in neither `table` nor `retired`: alternative, unnamed, or outside the root."""

    @classmethod
    def from_contents(cls, contents: Contents, name: str) -> Self:
        """Keep the active, named concepts and the distinct links between them; note what is amiss."""
        concepts = _conform(contents.concepts)
        kept = concepts["active"] & concepts["name"].is_not_null()
        if not kept.any():
            raise MedgraftError(f"{name} holds no active, named concepts; check that it is a whole release.")
        problems = list(contents.problems)
        if unnamed := concepts.filter("active", ~_named)["id"].to_list():
            problems.append(f"Left out {count(len(unnamed), 'concept')} with no name, such as {unnamed[0]}.")
        edges, dangling = index_links(contents, contents.concepts["id"].filter(kept), problems)
        undeclared = dangling.cast(pl.String).to_frame("id")
        if len(undeclared):
            undeclared = undeclared.join(concepts, on="id", how="anti", maintain_order="left")
        reserved = pl.concat(map(_conform, [concepts.filter(~_named), contents.other_ids, undeclared]))
        return cls(
            Release(
                name, contents.format, contents.version, language=contents.language, dialect=contents.dialect
            ),
            concepts.filter(kept),
            edges,
            concepts.filter(~pl.col("active"), _named),
            problems,
            reserved,
        )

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
        by_id = _is_id(" ".join(id_or_name.split()).strip("<>"))
        term, _, tag = wanted.removesuffix(")").rpartition(" (")
        name, tagged = pl.col("name").str.to_lowercase(), pl.col("semantic_tag").str.to_lowercase() == tag
        synonyms = pl.col("synonyms").list.eval(pl.element().str.to_lowercase())
        for matches in (
            by_id,
            pl.col("name") == id_or_name.strip(),
            name == wanted,
            tagged & (name == term),
            synonyms.list.contains(wanted),
            tagged & synonyms.list.contains(term),
        ):
            found = self.table.filter(matches)
            if len(found) == 1:
                return self[found["id"][0]]
            if len(found) > 1:
                choices = found.head(5).select(
                    pl.concat_str("id", "semantic_tag", separator=" ", ignore_nulls=True)
                )
                raise MedgraftError(
                    f"'{id_or_name}' names several concepts in {self.release.name} "
                    f"({', '.join(choices['id'])}); give an id."
                )
        for id, successors in self.replacements().filter(by_id).rows():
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
        left_out = np.ones(len(self), dtype=bool)
        left_out[positions] = False
        reserved = pl.concat([self.reserved, self.table.filter(left_out).select(self.reserved.columns)])
        return Terminology(self.release, self.table[positions], edges, self.retired, self.problems, reserved)

    def used_ids(self) -> pl.Series:
        """Every id that a new concept or description must not take, from the whole release."""
        return pl.concat([self.table["id"], self.retired["id"], self.reserved["id"]])

    def replacements(self) -> pl.DataFrame:
        """Each retired or alternative `id`, with the ids that it is `replaced_by`, if any."""
        merged = self.reserved.filter(pl.col("replaced_by").list.len() > 0)
        both = pl.concat([self.retired.select(merged.columns), merged])
        return both.group_by("id", maintain_order=True).agg(
            pl.col("replaced_by").explode().drop_nulls().unique(maintain_order=True)
        )

    def primitive_ancestors(self, ids: Iterable[str]) -> list[str]:
        """The ids of the nearest primitive concepts at or above these: what a SNOMED CT author states."""
        if not len(self._primitive):
            return []
        own = {self.positions[id] for id in ids}
        primitives = [position for position in own | self.hierarchy.above(own) if self._primitive[position]]
        return [self.table["id"][position] for position in self.hierarchy.most_specific(primitives)]

    @cached_property
    def _primitive(self) -> list[bool | None]:
        return self.table["primitive"].to_list() if self.table["primitive"].any() else []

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

    def digest(self) -> str:
        """Equal for two terminologies with the same concepts and links, so it can name cached work."""
        digest = hashlib.sha256(self.hierarchy.edges.tobytes())
        for table in (self.table, self.retired):
            digest.update(table.write_ndjson().encode())
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        """Write the concepts and links into a model folder; the caller records `release`."""
        reserved = self.reserved.with_columns(active=False)
        pl.concat([self.table, self.retired, reserved], how="diagonal").write_parquet(
            folder / "concepts.parquet"
        )
        pl.DataFrame(self.hierarchy.edges, ["child", "parent"], orient="row").write_parquet(
            folder / "is_a.parquet"
        )

    @classmethod
    def load(cls, folder: Path, release: Release) -> Self:
        concepts = _conform(pl.read_parquet(folder / "concepts.parquet", glob=False))
        edges = pl.read_parquet(folder / "is_a.parquet", glob=False).to_numpy()
        retired = concepts.filter(~pl.col("active"), _named)
        return cls(release, concepts.filter("active"), edges, retired, reserved=concepts.filter(~_named))


def _is_id(text: str) -> pl.Expr:
    """Matches an id in any letter case, as an IRI, with `_` for `:`, or as the last part of an IRI."""

    def plain(id: pl.Expr) -> pl.Expr:
        return id.str.to_lowercase().str.replace_all(":", "_", literal=True)

    wanted = plain(compact(pl.lit(text)))
    return (plain(_id) == wanted) | (plain(_id.str.extract(r"^https?:.*[/#](.+)$")) == wanted)


def _conform(concepts: pl.DataFrame) -> pl.DataFrame:
    """All of `CONCEPT_SCHEMA`, with null for blank text and an empty list for no synonyms."""
    columns = []
    for name, dtype in CONCEPT_SCHEMA.items():
        column = (pl.col(name) if name in concepts.columns else pl.lit(None)).cast(dtype)
        if dtype == pl.String:
            column = pl.when(column != "").then(column)
        columns.append((column.fill_null([]) if dtype == pl.List else column).alias(name))
    return concepts.with_columns(columns).select(CONCEPT_SCHEMA.names())
