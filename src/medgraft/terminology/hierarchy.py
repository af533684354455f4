"""The IS-A graph over concept positions. Everything here tolerates cycles."""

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
        reached = sparse.eye_array(self.size, dtype=bool, format="csr")
        frontier = reached
        while frontier.nnz:
            frontier = (frontier @ self.parents) > reached
            reached = reached + frontier
        return reached

    @cached_property
    def subtrees(self) -> sparse.csr_array:
        """Each concept together with all its descendants."""
        return self.lineage.T.tocsr()

    def below(self, position: int) -> Positions:
        """One concept and its descendants, without the cost of `subtrees`."""
        return np.sort(csgraph.breadth_first_order(self.children, position, return_predecessors=False))

    def roots(self) -> Positions:
        return np.flatnonzero(np.diff(self.parents.indptr) == 0)

    def cycles(self) -> list[Positions]:
        """Each set of concepts that are all ancestors of one another."""
        _, labels = csgraph.connected_components(self.parents, connection="strong")
        return [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1)]
