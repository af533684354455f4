"""From the IS-A links that a file states to the edges of its hierarchy."""

import polars as pl

from medgraft.base.errors import count
from medgraft.terminology.contents import Contents
from medgraft.terminology.hierarchy import Hierarchy, Positions

_lower, _upper = pl.col("lower"), pl.col("upper")


def index_links(contents: Contents, ids: pl.Series, problems: list[str]) -> tuple[Positions, pl.Series]:
    """The links between these concepts as (child, parent) positions, and the ids of dangling parents.

    What is amiss goes to `problems`.
    """
    positions = ids.to_frame("id").with_row_index()

    def located(pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs.join(positions.select(child="id", lower="index"), on="child").join(
            positions.select(parent="id", upper="index"), on="parent", how="left"
        )

    links = located(contents.edges)
    genera = located(contents.genera).drop_nulls() if len(contents.genera) else links.clear()
    if only_defined := len(genera) and genera.join(links, on="lower", how="anti")["lower"].n_unique():
        # Releases assert their parents, and so give one hierarchy in every format. An ontology that
        # leaves most of that to a reasoner would have none, so there the definitions stand in.
        if only_defined > len(ids) / 2:
            links = pl.concat([links, genera])
            problems.append(
                "Few parents are asserted, so the named classes of logical definitions count too."
            )
        else:
            problems.append(
                f"Found {count(only_defined, 'concept')} with a logical definition but no asserted parent; "
                "a reasoned release would have them in place."
            )

    dangling = links.filter(_upper.is_null()).select("child", "parent").unique().sort("child", "parent")
    if len(dangling):
        problems.append(
            f"Left out {count(len(dangling), 'IS-A link')} to a dangling parent (missing, unnamed or "
            f"retired), such as {' to '.join(map(str, dangling.row(0)))}."
        )
    edges: Positions = links.filter(_lower != _upper).select(_lower, _upper).to_numpy()
    cycles = [[own] for own in links.filter(_lower == _upper)["child"].unique().sort()]
    cycles += [ids.gather(members).to_list() for members in Hierarchy(len(ids), edges).cycles()]
    if cycles:
        members = ", ".join(map(str, cycles[0][:5]))
        problems.append(f"Found {count(len(cycles), 'IS-A cycle')}, such as one through {members}.")
    return edges, dangling["parent"].unique(maintain_order=True)
