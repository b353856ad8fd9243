"""The default solver's half steps for W: a coordinate sweep, and a Newton step.

Chapter 10 derives both. They minimise a quadratic model of each row's problem,
and the sweep is cheaper because all rows share one matrix of correlations.

References
----------
Nocedal and Wright (2006), "Numerical Optimization": Newton's method with
conjugate gradients, and Levenberg-Marquardt damping.
"""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lib.nmf._objective import Objective
from lib.nmf.divergence import TINY
from lib.nmf.storage import TILE_BYTES
from lib.nmf.update import Basis, compute_power_mean, compute_sums

#: A Newton step leaves an entry at least this fraction of its value,
MIN_STEP_RATIO = 0.01
#: and is shortened if that clipping would cost more than this fraction of the
#: predicted decrease. Speed changes little between 0.05 and 0.5.
MAX_CLIPPING_COST = 0.1
#: A sweep's model is rougher. So it leaves this fraction of an entry, and takes
#: this fraction of each step: with whole steps, some rows oscillate.
MIN_SWEEP_RATIO, RELAXATION = 0.2, 0.85
#: If the components' correlations have a smaller eigenvalue, as on a large
#: offset, neither sweeps nor a few conjugate gradients make progress.
MIN_EIGENVALUE = 1e-3
#: Conjugate gradients stop at this many iterations, or after one that adds
#: less than this fraction to the predicted decrease.
CG_MAX_ITER, CG_TOL = 12, 0.1
#: Where r^alpha is huge, λs / w is negligible beside Q. So λ also multiplies
#: this fraction of Q's diagonal, which limits the growth of rounding error.
HESSIAN_RIDGE = 1e-7
#: An entry of a factor stays above this fraction of the largest in its row,
#: and above this value, so that WH is positive and never underflows.
ROW_FLOOR_RATIO, MIN_ENTRY = 1e-15, 1e-140
FLOORS = {np.float64: (ROW_FLOOR_RATIO, MIN_ENTRY), np.float32: (1e-7, 1e-15)}


def dot_rows(A: NDArray, B: NDArray) -> NDArray:
    """The dot product of each row of A with that row of B, as a column."""
    return np.einsum("...k,...k", A, B)[:, None]


def apply_floor(W: NDArray) -> NDArray:
    """Raise the smallest entries of W, and replace NaN, in place."""
    ratio, minimum = FLOORS[W.dtype.type]
    floors = np.fmax(ratio * W.max(axis=1, keepdims=True), minimum)
    return np.fmax(W, floors, out=W)


def compute_derivatives(F: Objective, W: NDArray, basis: Basis) -> tuple:
    """R^α / Y, the diagonal of each Q, and the three sums of `compute_sums`."""
    Y = F.X.multiply(W, basis.H)
    powers, *sums = compute_sums(F, Y, basis)
    curvature = np.divide(powers, Y, out=Y)
    return curvature, F.X.contract(curvature, basis.squares), *sums


def compute_shift(W: NDArray, sums: list, damping: Any) -> NDArray:
    """The diagonal that equation `damped-newton` adds to each Q."""
    _, denominator, gradient = sums
    shift = (np.maximum(gradient, 0) + damping * denominator) / W
    return shift + np.finfo(W.dtype).tiny


def scale_rows(F: Objective, W: NDArray, updated: NDArray, sums: list) -> Any:
    """Give each updated row the total of equation `row-scale`, in place."""
    if F.n_fixed == 0:
        best_total = dot_rows(W, sums[0])  # At alpha = 1, the total of x.
        if F.alpha != 1:
            totals = [dot_rows(W, array) for array in sums]
            best_total = totals[1] * compute_power_mean(F.alpha, *totals)
        updated *= best_total / dot_rows(updated, sums[1])
    return apply_floor(updated)


def normalize_columns(H: NDArray) -> NDArray:
    """H over its column sums. Times Hᵀ, it is Q̄ of `shared-correlation`."""
    return H / (H.sum(axis=0) + np.finfo(H.dtype).tiny)


def compute_correlations(H: NDArray) -> NDArray:
    """The matrix C of equation `shared-correlation`."""
    gram = normalize_columns(H) @ H.T
    norms = np.sqrt(gram.diagonal() + np.finfo(H.dtype).tiny)
    return gram / norms / norms[:, None]


def is_ill_conditioned(H: NDArray) -> bool:
    """Whether some mixture of the components nearly cancels."""
    return np.linalg.eigvalsh(compute_correlations(H))[0] < MIN_EIGENVALUE


def sweep_coordinates(u: NDArray, C: NDArray, bounds: NDArray) -> NDArray:
    """Correct each row of steps u for the earlier rows, in place."""
    for k, row in enumerate(u):
        np.maximum(row - C[k, :k] @ u[:k], bounds[k], out=row)
    return u


def apply_sweep(
    F: Objective,
    W: NDArray,
    H: NDArray,
    damping: float,
    relaxation: float = RELAXATION,
) -> float:
    """Overwrite W by equation `coordinate-sweep`; return the sum of the Δ."""
    predicted, C = 0.0, relaxation * compute_correlations(H)
    size, free = TILE_BYTES // W.itemsize, slice(F.n_fixed, None)
    tiles = [(j, Basis(H[:, j])) for j in F.X.split_columns(size)]
    for rows in F.X.split_rows(len(H), size, fraction=1):
        w = np.asfortranarray(W[rows])
        parts = (compute_derivatives(F.take(rows, j), w, B) for j, B in tiles)
        diagonal, *sums = reduce(add_arrays, (part[1:] for part in parts))
        scales = np.sqrt(diagonal + compute_shift(w, sums, damping))
        u = (-relaxation * sums[2] / scales).T
        bounds = ((MIN_SWEEP_RATIO - 1) * w * scales).T
        u[: F.n_fixed] = 0
        sweep_coordinates(u[free], C[free, free], bounds[free])
        step = u.T / scales
        W[rows, free] = scale_rows(F, w, w + step, sums)[:, free]
        predicted -= float(np.vdot(sums[2].T, step.T)) / 2
    return predicted


def compute_momentum(step_count: int) -> float:
    """η, after this many steps since the last restart."""
    return step_count / (step_count + 3)


def extrapolate_linearly(W: NDArray, last: NDArray, momentum: float) -> NDArray:
    """The momentum of a sweep, which needs no power."""
    extrapolated = W + momentum * (W - last)
    return np.fmax(extrapolated, W / 2, out=extrapolated)


def add_arrays(first: tuple, second: tuple) -> tuple:
    return tuple(map(np.add, first, second))


def apply_newton(F: Objective, W: NDArray, H: NDArray, damping: float) -> float:
    """Overwrite W by a Newton step in each row; return the sum of the Δ."""
    predicted, basis, limits = 0.0, Basis(H), (min(CG_MAX_ITER, len(H)), CG_TOL)
    for rows, block in F.iter_blocks(len(H)):
        updated, decrease = solve_newton(block, W[rows], basis, damping, limits)
        W[rows, F.n_fixed :] = updated[:, F.n_fixed :]
        predicted += decrease.sum()
    return predicted


def solve_newton(
    F: Objective, W: NDArray, basis: Basis, damping: Any, cg_limits: tuple
) -> tuple[NDArray, NDArray]:
    """Return the new W, and the decrease that the step predicts in each row.

    The step solves equation `damped-newton` by conjugate gradients. They take
    at most `cg_limits[0]` iterations, and stop after one that adds less than
    the fraction `cg_limits[1]` to the block's predicted decrease.
    """
    X, H, (cg_max_iter, cg_tol) = F.X, basis.H, cg_limits
    W = np.asfortranarray(W)
    curvature, diagonal, *sums = compute_derivatives(F, W, basis)
    gradient, shift = sums[2], compute_shift(W, sums, damping)
    shift += HESSIAN_RIDGE * damping * diagonal
    preconditioner = 1 / (diagonal + shift)
    preconditioner[:, : F.n_fixed] = 0

    step, decrease = np.zeros_like(W), np.zeros((len(W), 1))
    residual, direction = -gradient, -gradient * preconditioner
    norm = dot_rows(residual, direction)
    for i in range(1, cg_max_iter + 1):
        change = X.multiply(direction, H) * curvature
        product = X.contract(change, H) + shift * direction
        length = norm / (dot_rows(direction, product) + TINY)
        step += length * direction
        gain = length * norm / 2
        decrease += gain
        if i == cg_max_iter or gain.sum() < cg_tol * decrease.sum():
            break
        residual -= length * product
        scaled = preconditioner * residual
        norm, previous_norm = dot_rows(residual, scaled), norm
        direction = scaled + norm / (previous_norm + TINY) * direction

    limit = W + np.sqrt(2 * MAX_CLIPPING_COST * decrease * preconditioner)
    step /= np.fmax((-step / limit).max(axis=1, keepdims=True), 1)
    updated = np.fmax(W + step, MIN_STEP_RATIO * W)
    return scale_rows(F, W, updated, sums), decrease[:, 0]
