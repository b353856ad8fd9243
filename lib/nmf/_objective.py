"""The objective D + εP: the divergence, and a prior on the missing entries.

D is the divergence on the observed entries. P is the divergence on the missing
ones from the rank-one matrix Z = abᵀ, so each acts as an observation z with the
weight ε. Above alpha = 1, P would restrain a large value less, so it keeps
alpha = 1. Chapter 8 derives this prior.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lib.nmf.divergence import compute_observed_terms
from lib.nmf.storage import ALL, Matrix


class Objective(NamedTuple):
    """D + εP as a function of W. With Xᵀ, b and a, it is a function of Hᵀ."""

    X: Matrix
    alpha: float
    #: The two factors of Z, each one column. Only a positive ε needs them.
    a: Any = None
    b: Any = None
    #: ε, as one number or one for each row.
    prior_weight: Any = 0.0
    #: How many leading columns of the factor are constants.
    n_fixed: int = 0

    @property
    def has_large_alpha(self) -> bool:
        """Whether r^alpha can overflow."""
        return abs(self.alpha) > 2

    def take(self, rows: NDArray | slice, columns: slice = ALL) -> "Objective":
        X, alpha, a, b, weights, n_fixed = self
        if a is not None:
            a, b = a[rows], b[columns]
            weights = weights[rows] if np.ndim(weights) else weights
        return Objective(X.take(rows, columns), alpha, a, b, weights, n_fixed)

    def iter_blocks(self, rank: int = 1) -> Iterator[tuple[slice, "Objective"]]:
        return ((rows, self.take(rows)) for rows in self.X.split_rows(rank))

    def compute_targets(self) -> NDArray:
        """z at each missing entry, and NaN at the other stored entries.

        A zero in Z means a row or column with no data, and gives no prior.
        """
        Z = self.X.multiply(self.a, self.b.T) * np.isnan(self.X.values)
        return Z * (Z / Z)  # 0 / 0 is NaN; several times faster than np.where.

    def compute_ratios(self, Y: NDArray) -> tuple[NDArray, Any]:
        """The ratios x / y at the stored entries, and their weights."""
        values = self.X.values
        if not self.X.has_missing:
            return values / Y, 1.0
        weights = (~np.isnan(values)).astype(values.dtype)
        if np.any(self.prior_weight):
            Z, scale = self.compute_targets(), max(self.alpha, 1)
            if scale > 1:
                # The weight αε and the ratio (z / y)^(1/α) give the gradient
                # ε(1 - z / y) of alpha = 1, and α times its curvature.
                Z = Y * (Z / Y) ** (1 / scale)
            values = np.fmax(values, Z)
            prior_weights = self.X.repeat_by_row(scale * self.prior_weight)
            weights += prior_weights * ~np.isnan(Z)
        # An entry with no weight has the ratio 1, which no power can overflow.
        return np.fmax(values / Y, weights == 0), weights

    def compute_penalties(self, W: NDArray, H: NDArray) -> NDArray:
        """Each row's term of P."""
        penalties = np.zeros(len(W))
        for rows, block in self.iter_blocks() if self.X.has_missing else ():
            Z, Y = block.compute_targets(), block.X.multiply(W[rows], H)
            terms = compute_observed_terms(Z, Y, min(self.alpha, 1))
            penalties[rows] = block.X.sum_rows(terms)
        return penalties

    def evaluate(self, W: NDArray, H: NDArray) -> NDArray:
        """Each row's term of D + εP."""
        values = self.X.compute_divergences(W, H, self.alpha)
        if self.X.has_missing and np.any(self.prior_weight):
            values += self.prior_weight * self.compute_penalties(W, H)
        return values

    def sum_terms(self, W: NDArray, H: NDArray) -> NDArray:
        """The array [D, P]."""
        D = self.X.compute_divergences(W, H, self.alpha).sum()
        return np.array([D, self.compute_penalties(W, H).sum()])
