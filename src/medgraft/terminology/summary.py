"""A release in figures."""

from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from medgraft.terminology.model import Release, Terminology

MAX_LISTED = 25


@dataclass(frozen=True)
class Branch:
    """A concept that could serve as `root`, and the size of its hierarchy."""

    id: str
    name: str
    concepts: int


@dataclass(frozen=True)
class Summary:
    release: Release
    concepts: int
    """Active and named."""
    is_a: int
    """Distinct links between them."""
    roots: int
    leaves: int
    several_parents: int
    with_definition: int
    synonyms: int
    retired: int
    branches: tuple[Branch, ...]
    """The largest hierarchies at the top: the roots, or the children of the only root."""
    problems: tuple[str, ...]

    def to_dict(self) -> dict[str, object]:
        fields = asdict(self)
        return dict(fields.pop("release"), **fields)

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame([self.to_dict()])


def summarize_terminology(terminology: Terminology) -> Summary:
    hierarchy, table = terminology.hierarchy, terminology.table
    roots = hierarchy.roots()
    tops = hierarchy.children[roots].indices if len(roots) == 1 else roots
    sizes = hierarchy.sizes_below(tops)
    branches = (
        Branch(table["id"][int(tops[i])], table["name"][int(tops[i])], int(sizes[i]))
        for i in np.argsort(-sizes, kind="stable")[:MAX_LISTED]
    )
    return Summary(
        release=terminology.release,
        concepts=len(terminology),
        is_a=terminology.is_a,
        roots=len(roots),
        leaves=int((np.diff(hierarchy.children.indptr) == 0).sum()),
        several_parents=int((np.diff(hierarchy.parents.indptr) > 1).sum()),
        with_definition=table["definition"].count(),
        synonyms=sum(int(table[kind].list.len().sum()) for kind in ("synonyms", "related_synonyms")),
        retired=len(terminology.retired),
        branches=tuple(branches),
        problems=terminology.problems,
    )
