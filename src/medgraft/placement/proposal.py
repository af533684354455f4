"""Choosing, for a whole batch, links that are likely and that together still make a hierarchy."""

from collections import defaultdict
from collections.abc import Iterable

from medgraft.terminology.hierarchy import Hierarchy, row

FURTHER_PARENT = 0.35
MOVE = 0.4

Option = tuple[float, int, int]
"""A probability, a child and a parent. Request `r` is node `hierarchy.size + r`."""


class Graft:
    """The hierarchy with the links accepted so far laid over it."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self.parents: dict[int, dict[int, float]] = defaultdict(dict)
        self.moved: dict[int, dict[int, float]] = defaultdict(dict)

    def lineage(self, node: int) -> set[int]:
        """The node and everything above it."""
        reached: set[int] = set()
        waiting = [node]
        while waiting:
            node = waiting.pop()
            if node not in reached:
                above = row(self._hierarchy.lineage, node).tolist() if node < self._hierarchy.size else [node]
                waiting += [
                    parent for each in above if each not in reached for parent in self.parents.get(each, ())
                ]
                reached.update(above)
        return reached

    def add_parents(self, options: Iterable[Option]) -> None:
        """Likeliest first: each request gets its best parent that closes no cycle, and unrelated others."""
        for probability, child, parent in sorted(options, key=lambda option: -option[0]):
            chosen = self.parents[child]
            if chosen and probability < FURTHER_PARENT:
                continue
            above = self.lineage(parent)
            if child not in above and not any(
                other in above or parent in self.lineage(other) for other in chosen
            ):
                chosen[parent] = probability

    def add_moves(self, options: Iterable[Option]) -> None:
        for probability, child, parent in sorted(options, key=lambda option: -option[0]):
            if probability >= MOVE and child not in self.lineage(parent):
                self.parents[child][parent] = probability

    def prune(self) -> None:
        """Drop each new link that the others imply, since later links can make earlier ones needless."""
        size = self._hierarchy.size
        for child, chosen in self.parents.items():
            existing = row(self._hierarchy.parents, child).tolist() if child < size else []
            for parent in list(chosen):
                if any(parent in self.lineage(other) for other in [*chosen, *existing] if other != parent):
                    del chosen[parent]
                elif child < size:
                    self.moved[parent][child] = chosen[parent]
