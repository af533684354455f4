"""Looking things up in the terminology: a search as you type, and a concept in its surroundings."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import polars as pl

from medgraft.terminology import Terminology
from medgraft.terminology.hierarchy import row

_SIBLINGS = 6
_MOST_WORDS = 12


class Browser:
    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology
        self._names = terminology.table["name"]

    @cached_property
    def _labels(self) -> pl.DataFrame:
        labels = pl.concat_list("name", "id", "synonyms", "related_synonyms").list.join("\n")
        return self.terminology.table.select(
            name=pl.col("name").str.to_lowercase(), labels=pl.format("\n{}\n", labels).str.to_lowercase()
        ).with_row_index("position")

    def search(self, query: str, limit: int) -> list[dict[str, Any]]:
        """The concepts that have every word in a name, a synonym or the id; exact and short ones first."""
        words = query.encode(errors="replace").decode().lower().split()
        name, labels, whole = pl.col("name"), pl.col("labels"), " ".join(words)
        found = self._labels
        # The longest word leaves the fewest rows for the others.
        words = sorted(set(words), key=len, reverse=True)[:_MOST_WORDS]
        if not words:
            return []
        for word in words:
            found = found.filter(labels.str.contains(word, literal=True))
        rank = [
            name != whole,
            ~labels.str.contains(f"\n{whole}\n", literal=True),
            ~pl.all_horizontal(name.str.contains(word, literal=True) for word in words),
            ~name.str.starts_with(whole),
            name.str.len_bytes(),
            pl.col("position"),
        ]
        best = found.lazy().sort(rank).head(limit).select("position").collect()
        return [self._card(position) for position in best["position"]]

    def card(self, id: str, similar: Sequence[str] = ()) -> dict[str, Any]:
        """`similar` names the children to show first."""
        return self._card(self.terminology.positions[id], similar)

    def _card(self, position: int, similar: Sequence[str] = ()) -> dict[str, Any]:
        terminology, hierarchy = self.terminology, self.terminology.hierarchy
        cells = terminology.table.row(position, named=True)
        children = row(hierarchy.children, position)
        others = self._names.gather(children[:_SIBLINGS]).to_list()
        return {name: cells[name] for name in ("id", "name", "definition", "synonyms", "semantic_tag")} | {
            "children": len(children),
            "siblings": list(dict.fromkeys([*similar, *others]))[:_SIBLINGS],
            "path": [self._brief(each) for each in self._path(position)],
            "ancestors": [terminology.table["id"][each] for each in hierarchy.above([position])],
        }

    def _brief(self, position: int) -> dict[str, str]:
        return {"id": self.terminology.table["id"][position], "name": self._names[position]}

    def _path(self, position: int) -> list[int]:
        """One line of ancestors, from the top down, through the most specific parent at each step."""
        hierarchy, path = self.terminology.hierarchy, [position]
        while parents := [each for each in row(hierarchy.parents, path[-1]).tolist() if each not in path]:
            path.append(max(parents, key=lambda each: len(hierarchy.above([each])) if parents[1:] else 0))
        return path[:0:-1]
