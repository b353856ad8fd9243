"""The multiplicative half step for W, and the sums that every half step needs.

The half step for H is the same on the transposed problem. Each row of W is a
convex problem of its own, so a step can work on a block of rows.

References
----------
Cichocki, Lee, Kim and Choi (2008), "Non-negative matrix factorization with
α-divergence": the multiplicative update.
"""

import numpy as np
from numpy.typing import NDArray

from lib.nmf._objective import Objective
from lib.nmf.divergence import TINY, box_cox
from lib.nmf.storage import Matrix, SparseMatrix

#: Nearer to 0 than this, r^alpha - 1 cancels and `box_cox` must compute it.
SMALL_ALPHA = 0.01
#: r^alpha is clipped to within this factor of 1, so that its sums are finite.
MAX_POWER = 1e87
#: A multiplicative step keeps a positive entry above this fraction of the
#: largest, since arithmetic on subnormal numbers is slow and ratios overflow.
MU_FLOOR_RATIO = 1e-60
#: Extrapolation is clipped to these ratios, so that an entry that has just
#: fallen steeply, or risen from near zero, does not repeat that move.
EXTRAPOLATION_RANGE = 0.9, 2


class Basis:
    """H, with the arrays that every block of a half step derives from it."""

    def __init__(self, H: NDArray) -> None:
        self.H, self.sums, self.squares = H, H.sum(axis=1), H * H


def compute_sums(F: Objective, Y: NDArray, basis: Basis) -> tuple:
    """R^α, then R^α Hᵀ, 1 Hᵀ and the gradient, with each entry's weight."""
    X, alpha, H = F.X, F.alpha, basis.H
    R, weights = F.compute_ratios(Y)
    powers = R if alpha == 1 else R**alpha
    if F.has_large_alpha:
        powers.clip(1 / MAX_POWER, MAX_POWER, out=powers)
    denominator = basis.sums
    if X.has_missing:
        powers = weights * powers
        denominator = X.contract_weights(weights, basis)
    numerator = X.contract(powers, H)
    if abs(alpha) >= SMALL_ALPHA or isinstance(X, SparseMatrix):
        gradient = (denominator - numerator) / alpha
    else:
        gradient = -X.contract(weights * box_cox(np.log(R), alpha), H)
    return powers, numerator, denominator, gradient


def compute_power_mean(alpha: float, *sums: NDArray) -> NDArray:
    """(numerator / denominator)^(1/α), accurate at every α."""
    numerator, denominator, gradient = sums
    if abs(alpha) >= SMALL_ALPHA:
        return (numerator / denominator) ** (1 / alpha)
    excess = -gradient / denominator
    if abs(alpha) < TINY:
        return np.exp(excess)  # The geometric mean.
    return np.exp(np.log1p(np.maximum(alpha * excess, -1)) / alpha)


def apply_multiplicative_step(F: Objective, W: NDArray, H: NDArray) -> NDArray:
    """W times a power mean of the ratios: equation `multiplicative-update`."""
    basis, updated = Basis(H), np.empty_like(W, dtype=float)
    for rows, block in F.iter_blocks(len(H)):
        Y = block.X.multiply(W[rows], H)
        Y[Y == 0] = 1  # The ratio there multiplies a zero, but must be finite.
        means = compute_power_mean(F.alpha, *compute_sums(block, Y, basis)[1:])
        means[np.isnan(means)] = 1  # No entry has any weight.
        updated[rows] = W[rows] * means
    floor = MU_FLOOR_RATIO * updated.max()
    return np.fmax(updated, floor, out=updated, where=W > 0)


@np.errstate(all="ignore")
def update_w(X: NDArray, W: NDArray, H: NDArray, alpha: float = 1) -> NDArray:
    """One multiplicative half step: the new W. NaN in X means missing."""
    matrix = Matrix(np.asarray(X, float), bool(np.isnan(X).any()))
    return apply_multiplicative_step(Objective(matrix, alpha), W, H)


def update_h(X: NDArray, W: NDArray, H: NDArray, alpha: float = 1) -> NDArray:
    """The other half step, which is the first on the transpose: the new H."""
    return update_w(X.T, H.T, W.T, alpha).T


def extrapolate(W: NDArray, previous: NDArray, momentum: float) -> NDArray:
    """Continue along the last step, in log space: equation `extrapolation`."""
    return W * (W / previous).clip(*EXTRAPOLATION_RANGE) ** momentum
