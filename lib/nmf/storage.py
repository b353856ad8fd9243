"""Dense and sparse matrices behind one interface, in blocks of rows.

`values` holds the stored entries. `multiply` returns WH in the same layout,
and `contract` and `sum_rows` accept any array in that layout.
"""

import copy
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lib._validation import BLOCK_SIZE, split_range
from lib.nmf.divergence import compute_observed_terms

#: An array with a lower fraction of nonzero entries is faster in CSR format.
MAX_SPARSE_DENSITY = 0.04
#: Every block reads all of H, so it should have this many rows to repay that,
EFFICIENT_BLOCK_HEIGHT = 64
#: but no more than this fraction of them, to bound the temporary arrays.
MAX_BLOCK_FRACTION = 1 / 16
#: A sweep makes many NumPy calls for each tile, so a tile has this many bytes.
TILE_BYTES = 2**19
#: With fewer stored entries than this, the time goes to calling NumPy, and
#: neither float32 nor a cheaper step would save any.
LARGE_SIZE = 2**15
ALL = slice(None)


class Matrix:
    """A dense X, with NaN for a missing entry. A large one is never copied.

    With a nonzero `scale`, `take` returns scale * X in single precision.
    """

    #: The factors' memory layout: NumPy is fastest along the long axis.
    order: Literal["C", "F"] = "F"

    def __init__(self, X: Any, has_missing: bool, scale: float = 0) -> None:
        self.X, self.values, self.shape = X, X, X.shape
        self.has_missing, self.scale = has_missing, scale

    @property
    def is_large(self) -> bool:
        return self.values.size > LARGE_SIZE

    def transpose(self) -> "Matrix":
        return Matrix(self.X.T, self.has_missing, self.scale)

    def take(self, rows: NDArray | slice, columns: slice = ALL) -> "Matrix":
        X = self.X[rows, columns]
        if self.scale:
            X = np.multiply(X, self.scale, out=np.empty_like(X, np.float32))
        return Matrix(X, self.has_missing)

    def to_float32(self, scale: float) -> "Matrix":
        """scale * X. A large X is left for `take` to convert block by block."""
        matrix = Matrix(self.X, self.has_missing, scale)
        return matrix if self.X.nbytes > 4 * TILE_BYTES else matrix.take(ALL)

    def split_rows(
        self,
        rank: int = 1,
        size: int = BLOCK_SIZE,
        fraction: float = MAX_BLOCK_FRACTION,
    ) -> list[slice]:
        """Blocks of about `size` entries, which fit the processor's cache.

        A block is taller if that is efficient, up to `fraction` of the rows.
        """
        row_count = self.shape[0]
        row_length = max(self.values.size // row_count, rank)
        limit = min(EFFICIENT_BLOCK_HEIGHT, int(fraction * row_count))
        return split_range(row_count, max(size // row_length, limit, 1))

    def split_columns(self, size: int) -> list[slice]:
        """Cut blocks of an efficient height into tiles of `size` entries."""
        height = min(EFFICIENT_BLOCK_HEIGHT, self.shape[0])
        return split_range(self.shape[1], size // height)

    def multiply(self, W: NDArray, H: NDArray) -> NDArray:
        """WH at the stored entries."""
        return np.matmul(W, H, out=np.empty_like(self.X))

    def contract(self, T: NDArray, H: NDArray) -> NDArray:
        """T Hᵀ."""
        return (H @ T.T).T

    def contract_weights(self, weights: NDArray, basis: Any) -> NDArray:
        """`contract`, where an entry that is not stored has the weight 1."""
        return self.contract(weights, basis.H)

    def sum_rows(self, T: NDArray) -> NDArray:
        return np.einsum("ij->i", T)

    def repeat_by_row(self, values: Any) -> NDArray:
        """Broadcast a number, or one for each row, to the stored entries."""
        return np.reshape(values, (-1, 1))

    def count_observed(self) -> NDArray:
        """The number of entries in each row that are not NaN."""
        if not self.has_missing:
            return np.broadcast_to(self.shape[1], self.shape[:1])
        return self.shape[1] - self.sum_blocks(lambda v: 1.0 * np.isnan(v))

    def sum_observed(self) -> NDArray:
        """The sum of the observed entries in each row."""
        if not self.has_missing:
            return self.sum_rows(self.values)
        return self.sum_blocks(lambda values: np.fmax(values, 0))

    def sum_blocks(self, function: Callable) -> NDArray:
        """The row sums of function(values), with no array as large as X."""
        blocks = map(self.take, self.split_rows())
        return np.hstack([b.sum_rows(function(b.values)) for b in blocks])

    def compute_divergences(self, W: NDArray, H: NDArray, alpha: float) -> Any:
        """The divergence of each row of WH from the observed entries of X."""
        divergences = np.empty(len(W))
        for rows in self.split_rows():
            block = self.take(rows)
            Y = block.multiply(W[rows], H)
            terms = compute_observed_terms(block.values, Y, alpha)
            divergences[rows] = block.sum_rows(terms)
        return divergences


class SparseMatrix(Matrix):
    """A CSR X, for alpha > 0. WH is formed only at the stored entries."""

    order = "C"  # Each stored entry fetches one row of each factor.

    def __init__(self, X: Any, has_missing: bool) -> None:
        super().__init__(X, has_missing)
        self.values = X.data
        self.rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))

    def transpose(self) -> "SparseMatrix":
        return SparseMatrix(self.X.T.tocsr(), self.has_missing)

    def take(self, rows: NDArray | slice, columns: slice = ALL) -> Matrix:
        return SparseMatrix(self.X[rows], self.has_missing)

    def split_columns(self, size: int) -> list[slice]:
        return [ALL]

    def to_float32(self, scale: float) -> Matrix:
        X = (scale * self.X).astype(np.float32)
        return SparseMatrix(X, self.has_missing)

    def multiply(self, W: NDArray, H: NDArray) -> NDArray:
        return entries(W, H, self.rows, self.X.indices)

    def contract(self, T: NDArray, H: NDArray) -> NDArray:
        matrix = copy.copy(self.X)
        matrix.data = T
        return np.asfortranarray(matrix @ H.T)

    def contract_weights(self, weights: NDArray, basis: Any) -> NDArray:
        difference = basis.sums - self.contract(1 - weights, basis.H)
        return np.fmax(difference, np.spacing(basis.sums))  # It can cancel.

    def sum_rows(self, T: NDArray) -> NDArray:
        return np.bincount(self.rows, T, self.shape[0]).astype(float)

    def repeat_by_row(self, values: Any) -> NDArray:
        return values[self.rows] if np.ndim(values) else values

    def compute_divergences(self, W: NDArray, H: NDArray, alpha: float) -> Any:
        Y = self.multiply(W, H)
        stored = self.sum_rows(compute_observed_terms(self.values, Y, alpha))
        # A zero contributes y / alpha, so only the total of those y is needed.
        absent = W @ H.sum(axis=1) - self.sum_rows(Y)
        return stored + np.maximum(absent, 0) / alpha


def entries(W: NDArray, H: NDArray, rows: NDArray, columns: NDArray) -> NDArray:
    """(W @ H)[rows, columns], without the rest of the product."""
    left, right = np.ascontiguousarray(W), np.ascontiguousarray(H.T)
    Y = np.empty(len(rows), np.result_type(W, H))
    ones = np.ones(len(H), Y.dtype)
    for batch in split_range(len(rows), BLOCK_SIZE // len(H) + 1):
        products = left.take(rows[batch], 0) * right.take(columns[batch], 0)
        np.matmul(products, ones, out=Y[batch])
    return Y


def wrap_matrix(X: Any) -> Matrix:
    """Wrap a validated float64 array or sparse matrix."""
    is_dense, limit = not sparse.issparse(X), MAX_SPARSE_DENSITY * X.size
    if is_dense and (X.size < BLOCK_SIZE or np.count_nonzero(X) > limit):
        return Matrix(X, has_missing=bool(np.isnan(X.min())))
    X = sparse.csr_array(X)
    if X.nnz == X.shape[0] * X.shape[1]:  # `data` is already the dense array.
        return wrap_matrix(X.data.reshape(X.shape))
    return SparseMatrix(X, has_missing=bool(np.isnan(X.data).any()))
