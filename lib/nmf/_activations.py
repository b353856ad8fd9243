"""The best W for fixed components: `transform`, and the last step of a fit.

Each row has its own damping and stop, and a number of sweeps and of conjugate
gradient iterations that H alone decides. So no row depends on the others.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lib._validation import split_range
from lib.nmf import _inputs, _steps, update
from lib.nmf._initialization import multiply_imputed
from lib.nmf._least_squares import fit_activations
from lib.nmf._objective import Objective
from lib.nmf._solver import ZERO_RATIO, update_damping
from lib.nmf.storage import Matrix

#: After this many sweeps with this damping, most rows need one Newton step.
SWEEP_COUNT, SWEEP_DAMPING = 3, 0.001
#: One row is a convex problem, so it has its own iteration limit, and at most
#: the default tolerance.
MAX_ITER, MAX_TOL = 500, 1e-3
#: A row stops only at a damping too small to hide a direction of low curvature.
#: The least damping keeps rounding error from moving a W that is not unique.
ROW_DAMPING, MIN_DAMPING = 1e-7, 1e-8
#: A row that takes more Newton steps than this is ill-conditioned. Conjugate
#: gradients then run to convergence, since cut short they could stop the row.
TRUNCATED_ITER = 12
#: An entry below this fraction of its row's largest is damped less. Otherwise
#: one that must grow would predict almost no decrease.
SMALL_ENTRY = 1e-3


def solve_activations(X: Matrix, H: NDArray, b: NDArray, model: Any) -> tuple:
    """The best W for H, and whether it converged. b belongs to the prior."""
    totals, sums = X.sum_observed()[:, None], H.sum(axis=1)
    # As in a fit, the two factors share the scale of X.
    scale = np.sqrt(np.clip(totals.sum(), _inputs.MIN_TOTAL, _inputs.MAX_TOTAL))
    scales = np.where(sums > 0, scale / sums, 0)
    H = _steps.apply_floor(np.asarray(H.T * scales, order=X.order)).T
    H[sums == 0] = 0
    F, counts = Objective(X, float(model.alpha)), X.count_observed()
    if X.has_missing or F.alpha <= 0:  # Either needs the rank-one fit.
        a = update.apply_multiplicative_step(F, totals, b[None])
        weights = np.fmin(1, model._prior[1] / (len(b) - counts))
        F = Objective(X, F.alpha, a, b[:, None], model.prior_weight_ * weights)
    W = initialize_activations(F, H, totals[:, 0] / scale / len(H))
    converged = solve_rows(F, W, H, min(model.tol, MAX_TOL), totals[:, 0])
    W *= scales
    W[totals[:, 0] == 0], W[counts == 0] = 0, np.nan
    return W, converged


def initialize_activations(F: Objective, H: NDArray, share: NDArray) -> NDArray:
    """Least squares from an equal share of each row's total, then sweeps."""
    share = np.fmax(share, _steps.MIN_ENTRY)
    if F.has_large_alpha:  # Sweeps check no objective, and could diverge.
        return np.tile(share, (len(H), 1)).T
    weighted = _steps.normalize_columns(H)
    gram, targets = weighted @ H.T, multiply_imputed(F, weighted)
    W = W_last = fit_activations(gram, targets, share).T
    del weighted, targets  # Each is as large as a factor.
    for m in range(SWEEP_COUNT):
        momentum = _steps.compute_momentum(m)
        W_last, W = W, _steps.extrapolate_linearly(W, W_last, momentum)
        _steps.apply_sweep(F, W, H, SWEEP_DAMPING)
    return W


def solve_rows(
    F: Objective, W: NDArray, H: NDArray, tol: float, totals: NDArray
) -> bool:
    """Take Newton steps in place, and say whether every row converged."""
    truncated_iter = 0 if _steps.is_ill_conditioned(H) else TRUNCATED_ITER
    basis, batch_size = update.Basis(H), F.X.split_rows(len(H))[0].stop
    # After sweeps, the first step is accepted without a comparison.
    values = F.evaluate(W, H) if F.has_large_alpha else np.nan * totals
    damping = np.full(len(W), ROW_DAMPING)
    is_active = ZERO_RATIO * totals > 0  # Underflow skips a subnormal row.
    for i in range(1, MAX_ITER + 1):
        cg_count = min(max(4, 1 + i // 2), len(H))
        limits = cg_count if i <= truncated_iter else 3 * len(H), 0
        active = np.flatnonzero(is_active)
        for rows in (active[s] for s in split_range(len(active), batch_size)):
            block, w = F.take(rows), np.asfortranarray(W[rows])
            scales = np.fmin(w / (SMALL_ENTRY * w.max(axis=1)[:, None]), 1)
            trial, predicted = _steps.solve_newton(
                block, w, basis, scales * damping[rows, None], limits
            )
            trial_values = block.evaluate(trial, H)
            decrease = values[rows] - trial_values
            rounding = ZERO_RATIO * totals[rows]
            is_accepted = ~(decrease < -rounding)  # True for NaN.
            W[rows[is_accepted]] = trial[is_accepted]
            values[rows] = np.fmin(values[rows], trial_values)
            updated = update_damping(damping[rows], is_accepted)
            damping[rows] = np.fmax(updated, MIN_DAMPING)
            # Far below its scale, a row gains much more than a step predicts.
            excess = np.fmax(predicted, decrease) - tol * values[rows] / i**2
            is_active[rows] = (excess > rounding) | (updated > ROW_DAMPING)
        if not is_active.any():
            return True
    return False
