"""The IS-A graph over concept positions. Everything here tolerates cycles."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

Positions = NDArray[np.integer]


def row(matrix: sparse.csr_array, position: int) -> Positions:
    """The columns that are set in one row of a sparse matrix."""
    columns: Positions = matrix.indices[matrix.indptr[position] : matrix.indptr[position + 1]]
    return columns


class Hierarchy:
    """Boolean sparse matrices whose row `i` marks the parents, children or ancestors of concept `i`."""

    def __init__(self, size: int, edges: Positions) -> None:
        """`edges` has one (child, parent) row per link."""
        marks = np.ones(len(edges), dtype=bool)
        self.size = size
        self.parents = sparse.csr_array((marks, tuple(edges.astype(np.int32).T)), shape=(size, size))

    @property
    def edges(self) -> Positions:
        return np.column_stack(self.parents.nonzero())

    @cached_property
    def children(self) -> sparse.csr_array:
        return self.parents.T.tocsr()

    @cached_property
    def lineage(self) -> sparse.csr_array:
        """Each concept together with all its ancestors."""
        return self._reach(np.arange(self.size), self.parents)

    def _reach(self, starts: Positions, steps: sparse.csr_array) -> sparse.csr_array:
        """A row for each start, marking itself and all that any number of steps lead to."""
        frontier = reached = sparse.eye_array(self.size, dtype=bool, format="csr")[starts]
        while frontier.nnz:
            frontier = (frontier @ steps) > reached
            reached = reached + frontier
        return reached

    @cached_property
    def subtrees(self) -> sparse.csr_array:
        """Each concept together with all its descendants."""
        return self.lineage.T.tocsr()

    def below(self, position: int) -> Positions:
        """One concept and its descendants, without the cost of `subtrees`."""
        return np.sort(csgraph.breadth_first_order(self.children, position, return_predecessors=False))

    def sizes_below(self, positions: Positions) -> Positions:
        """How many concepts each of these hierarchies holds."""
        sizes: Positions = np.diff(self._reach(positions, self.children).indptr)
        return sizes

    def above(self, positions: Iterable[int]) -> set[int]:
        """The ancestors of a few concepts, without the cost of `lineage`."""
        found: set[int] = set()
        waiting = list(positions)
        while waiting:
            parents = set(row(self.parents, waiting.pop()).tolist()) - found
            found |= parents
            waiting += parents
        return found

    def most_specific(self, positions: Iterable[int]) -> list[int]:
        """Those of a few concepts that are not above another of them. Members of a cycle count as level."""
        ancestors = {position: self.above([position]) for position in sorted(set(positions))}
        return [
            position
            for position, own in ancestors.items()
            if not any(position in theirs and other not in own for other, theirs in ancestors.items())
        ]

    def roots(self) -> Positions:
        return np.flatnonzero(np.diff(self.parents.indptr) == 0)

    def cycles(self) -> list[Positions]:
        """Each set of concepts that are all ancestors of one another."""
        _, labels = csgraph.connected_components(self.parents, connection="strong")
        return [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1)]
