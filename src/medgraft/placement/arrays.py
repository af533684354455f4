"""Array operations that the features are written in. Each works on all requests at once."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Matrix: TypeAlias = sparse.csr_array
Features = dict[str, Any]
"""Named columns, each with one number per (request, candidate) pair."""

_STRIPE = 16


def scaled(matrix: Matrix, rows: Any = None, columns: Any = None) -> Matrix:
    """A float32 copy with each row, or each column, multiplied by a factor."""
    result = matrix.tocsr().astype(np.float32)
    if rows is not None:
        result.data *= np.repeat(rows, np.diff(result.indptr))
    if columns is not None:
        result.data *= columns[result.indices]
    result.eliminate_zeros()
    return result


def binary(matrix: Matrix) -> Matrix:
    result = scaled(matrix)
    result.data[:] = 1
    return result


def shares(matrix: Matrix) -> Matrix:
    """Rows that sum to one."""
    return scaled(matrix, 1 / np.maximum(matrix.sum(axis=1), 1e-9))


def unit(vectors: Any) -> Any:
    """Rows of length one, dense or sparse."""
    inverse = 1 / np.sqrt(np.maximum((vectors * vectors).sum(axis=1), 1e-12))
    return scaled(vectors, inverse) if sparse.issparse(vectors) else vectors * inverse[:, None]


def rarity(bags: Matrix) -> Floats:
    """The inverse document frequency of each column."""
    frequency = np.bincount(bags.indices, minlength=bags.shape[1])
    return np.asarray(np.log((bags.shape[0] + 1) / (frequency + 1)) + 0.3, dtype=np.float32)


def from_pairs(rows: Any, columns: Any, shape: tuple[int, int], values: Any = 1) -> Matrix:
    """A sparse matrix from coordinates that broadcast together; repeats add up."""
    rows, columns, values = (array.ravel() for array in np.broadcast_arrays(rows, columns, values))
    return Matrix((values.astype(np.float32), (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def from_lists(columns: Ints, values: Any, width: int) -> Matrix:
    """A sparse matrix whose row `i` has `values[i]` at `columns[i]`."""
    return from_pairs(np.arange(len(columns))[:, None], columns, (len(columns), width), values)


def lookup(matrix: Matrix, rows: Any, columns: Any) -> Floats:
    """The values at coordinates that broadcast together."""
    rows, columns = np.broadcast_arrays(rows, columns)
    # scipy warns of a view into a broadcast array, which is what `ravel` gives for a single row.
    values = matrix[rows.flatten(), columns.flatten()] if rows.size else np.zeros(0)
    return np.asarray(values, dtype=np.float32).reshape(rows.shape)


def pick(values: Any, columns: Ints) -> Any:
    """`values[i, columns[i]]` for each row `i`."""
    return values[np.arange(len(columns))[:, None], columns]


def top(scores: Floats, count: int) -> Ints:
    """The columns of each row's highest scores, best first."""
    rows, width = scores.shape
    stripes = width // _STRIPE
    if stripes > 4 * count:
        # The best scores lie in the stripes with the best maxima, and a maximum is far cheaper than a sort.
        best = top(scores[:, : stripes * _STRIPE].reshape(rows, _STRIPE, stripes).max(axis=1), count)
        striped = (best[:, :, None] + stripes * np.arange(_STRIPE)).reshape(rows, -1)
        columns = np.hstack([striped, np.tile(np.arange(stripes * _STRIPE, width), (rows, 1))])
        return np.asarray(pick(columns, _top_of_few(pick(scores, columns), count)))
    return _top_of_few(scores, count)


def _top_of_few(scores: Floats, count: int) -> Ints:
    # One integer that holds both score and column sorts quickly, however many scores tie.
    bits = np.ascontiguousarray(-scores + 0.0, dtype=np.float32).view(np.int32)
    keys = ((bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64) << 32) | np.arange(scores.shape[1])
    if count < scores.shape[1]:
        keys = np.partition(keys, count - 1, axis=1)[:, :count]
    return np.sort(keys, axis=1) & 0xFFFFFFFF


def stack(features: Features, shape: tuple[int, ...]) -> Floats:
    """Features as one array of requests × candidates × features. A column may be flat, or per request."""
    result = np.empty((len(features), *shape), dtype=np.float32)
    for plane, column in zip(result, features.values(), strict=True):
        plane[...] = column.reshape(shape) if column.ndim == 1 else column
    return np.ascontiguousarray(np.moveaxis(result, 0, -1))


class Entries:
    """The stored entries of chosen rows of a sparse matrix, with ways to fold them to one value a row."""

    def __init__(self, matrix: Matrix, rows: Ints) -> None:
        chosen = matrix[rows]
        self.column: Ints = chosen.indices
        self.value: Floats = chosen.data
        self.count: Ints = np.diff(chosen.indptr)
        self._filled = self.count > 0
        self._starts = chosen.indptr[:-1][self._filled]

    def spread(self, per_row: Any) -> Any:
        """One value a row, repeated for each of the row's entries."""
        return np.repeat(per_row, self.count)

    def within(self, matrix: Matrix, rows: Ints) -> Floats:
        """For each entry, the value in the same column of another matrix's corresponding row."""
        return lookup(matrix, self.spread(rows), self.column)

    def sum(self, values: Any) -> Floats:
        return self._fold(np.add, values)

    def weighted(self, values: Any) -> Floats:
        return self.sum(values * self.value)

    def mean(self, values: Any) -> Floats:
        return np.asarray(self.sum(values) / np.maximum(self.count, 1), dtype=np.float32)

    def max(self, values: Any) -> Floats:
        return self._fold(np.maximum, values)

    def min(self, values: Any) -> Floats:
        return self._fold(np.minimum, values)

    def best(self, values: Floats, count: int) -> Ints:
        """The columns of each row's highest values, which lie between -1 and 1; -1 where it has no more."""
        keys = ((values + 2) * (1 << 20)).astype(np.int64) << 32 | self.column
        result = np.full((len(self.count), count), -1)
        for place in range(count):
            highest = np.zeros(len(self.count), dtype=np.int64)
            highest[self._filled] = np.maximum.reduceat(keys, self._starts)
            result[:, place] = np.where(highest > 0, highest & 0xFFFFFFFF, -1)
            keys[keys == self.spread(highest)] = 0
        return result

    def _fold(self, operation: np.ufunc, values: Any) -> Floats:
        """Rows with no entries get zero."""
        result = np.zeros(len(self.count), dtype=np.float32)
        result[self._filled] = operation.reduceat(np.asarray(values, dtype=np.float32), self._starts)
        return result
