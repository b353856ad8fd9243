"""Initial factors: from an SVD, at random, or from the caller.

References
----------
Boutsidis and Gallopoulos (2008), "SVD based initialization: a head start for
nonnegative matrix factorization".
"""

from typing import Any

import numpy as np
from numpy.linalg import norm
from numpy.typing import NDArray

from lib.nmf._least_squares import fit_factors
from lib.nmf._objective import Objective
from lib.nmf.update import MU_FLOOR_RATIO, apply_multiplicative_step

#: The rank-one fit stops at this relative change, or this many iterations.
RANK_ONE_TOL, RANK_ONE_MAX_ITER = 1e-7, 50
#: This many updates lowered the final objective by 5% on sparse counts at
#: alpha = 0.1.
KL_UPDATE_COUNT = 5
#: Rough singular vectors are enough: a few passes, with a few spare vectors.
POWER_ITERATIONS, OVERSAMPLES = 4, 5
#: This fraction of the median is added to each row's and column's size, so
#: that the noise in the smallest does not decide the singular vectors.
SIZE_SMOOTHING = 0.1
#: This fraction of the largest eigenvalue keeps the others away from zero.
RIDGE = 1e-10


def draw_seeds(random_state: Any, count: int) -> list[int]:
    """One seed for each job, so that no result depends on the scheduling."""
    if isinstance(random_state, np.random.RandomState):
        return random_state.randint(2**31, size=count).tolist()
    try:
        rng = np.random.default_rng(random_state)
    except (TypeError, ValueError):
        message = "random_state must be None, an integer >= 0 or a generator"
        raise ValueError(f"{message}; got {random_state!r}.") from None
    return rng.integers(2**31, size=count).tolist()


def add_prior(X: Any, alpha: float, n_fixed: int = 0) -> tuple:
    """The objectives of W and of Hᵀ, with the rank-one fit abᵀ; b sums to 1."""
    F, FT = Objective(X, alpha), Objective(X.transpose(), alpha)
    means = FT.X.sum_observed() / np.maximum(FT.X.count_observed(), 1)
    a, b = X.sum_observed()[:, None], means[:, None] / means.sum()
    # Without missing entries those are exact at alpha = 1, and close otherwise.
    for _ in range(RANK_ONE_MAX_ITER if X.has_missing else 2 * (alpha != 1)):
        a = apply_multiplicative_step(F, a, b.T)
        b, previous = apply_multiplicative_step(FT, b, a.T), b
        if np.allclose(b, previous, RANK_ONE_TOL, 0):
            break
    a, b = a * b.sum(), b / b.sum()
    return F._replace(a=a, b=b), FT._replace(a=b, b=a, n_fixed=n_fixed)


def initialize(F: Any, FT: Any, rank: int, start: Any, seed: int) -> Any:
    """Return (W, H) for "svd" or "random". Any other `start` is that pair."""
    rng = np.random.default_rng(seed)
    if start == "random":  # On average, WH has the mean of X.
        mean = F.X.sum_observed().sum() / F.X.count_observed().sum()
        shapes = (len(F.a), rank), (rank, len(F.b))
        return [2 * np.sqrt(mean / rank) * rng.random(s) for s in shapes]
    if start != "svd":
        return start
    # Between 0 and 1, zeros make abᵀ degenerate, and a fit discards whatever
    # its first iterations explain badly. So those are made at alpha = 1.
    count = KL_UPDATE_COUNT if 0 < F.alpha < 1 else 0
    F, FT = add_prior(F.X, 1) if count else (F, FT)
    W, H = compute_svd_factors(F, FT, rank, rng)
    for _ in range(count):
        W = apply_multiplicative_step(F, W, H)
        H = apply_multiplicative_step(FT, H.T, W.T).T
    return W, H


def compute_svd_factors(F: Any, FT: Any, rank: int, rng: Any) -> tuple:
    """Fit nonnegative factors to the truncated SVD of the rescaled X."""
    total, dtype = F.a.sum(), np.float32 if F.X.is_large else float
    left, right = compute_scales(F.a, rng), compute_scales(F.b, rng)
    U, V = compute_truncated_svd(F, FT, rank, left / total, right, rng)
    U, V = U.astype(dtype), V.astype(dtype)
    shares = F.a.T * left / total, F.b.T * right
    shares = tuple((share / rank**0.5).astype(dtype) for share in shares)
    W, H = fit_factors(U, V, shares, rank, rng)
    W, H = W * (total / left), H / right
    return tuple(np.fmax(A, MU_FLOOR_RATIO * A.max()) for A in (W.T, H))


def compute_scales(sizes: NDArray, rng: Any) -> NDArray:
    """1 / √t or 1 / √f in equation `weighted-least-squares`, smoothed.

    A jitter of 1% breaks the ties that rounding would otherwise decide.
    """
    median = np.median(sizes[sizes > MU_FLOOR_RATIO * sizes.max()])
    smoothed = sizes[:, 0] + SIZE_SMOOTHING * median
    return rng.uniform(0.99, 1.01, len(sizes)) / (smoothed / sizes.sum()) ** 0.5


def compute_truncated_svd(
    F: Any, FT: Any, rank: int, left: NDArray, right: NDArray, rng: Any
) -> tuple[NDArray, NDArray]:
    """U and V with UᵀV near diag(left) X diag(right), by subspace iteration."""
    V = rng.normal(size=(min(rank + OVERSAMPLES, *F.X.shape), len(right)))
    for _ in range(POWER_ITERATIONS):
        V *= right
        U: Any = None  # On a tall X, U is the largest array.
        U = multiply_imputed(F, V)
        del V  # On a wide X, V is.
        U *= left
        squares, rotation = np.linalg.eigh(U @ U.T)
        # rotationᵀ U has orthonormal rows; eigh puts the leading one last.
        rotation /= np.sqrt(np.abs(squares) + RIDGE * squares[-1])
        U *= left
        V = multiply_imputed(FT, U)
        V *= right
        V = rotation.T[::-1] @ V
    # Both factors get the square root of each singular value.
    roots = np.sqrt(norm(V[:rank], axis=1, keepdims=True) + RIDGE)
    U /= left
    return (roots * rotation.T[::-1][:rank]) @ U, V[:rank] / roots


def multiply_imputed(F: Objective, V: NDArray) -> NDArray:
    """V Xᵀ, with the rank-one fit z in place of a missing entry.

    At alpha <= 0 the divergence ignores large outliers, so the SVD must too:
    x becomes the harmonic mean of x and z, which is below 2z.
    """
    if F.alpha > 0 and not F.X.has_missing:
        return F.X.contract(F.X.values, V).T
    product = np.empty((len(V), F.X.shape[0]))
    for rows, block in F.iter_blocks():
        values = block.X.values
        if F.X.has_missing:
            values = np.fmax(np.fmax(values, block.compute_targets()), 0)
        if F.alpha <= 0:
            values = 2 / (1 / values + 1 / block.X.multiply(block.a, F.b.T))
        product[:, rows] = block.X.contract(values, V).T
    return product
