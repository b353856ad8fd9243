"""One fit from one initialisation."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from lib.nmf import _inputs, _solver
from lib.nmf._initialization import add_prior, initialize
from lib.nmf.storage import wrap_matrix


class Solution(NamedTuple):
    """The result of one fit. It holds no reference to X."""

    W: NDArray
    H: NDArray
    #: The prior's b, and the most missing entries that get its whole weight in
    #: one row of `transform`. No row of the training data exceeds that.
    prior: tuple[NDArray, float]
    history: list[float]
    decrement: float = 0.0
    prior_weight: float = 0.0
    converged: bool = True


@np.errstate(all="ignore")
def fit_once(array: Any, model: Any, start: Any, seed: int) -> Solution:
    """Fit a validated array with the parameters of the AlphaNMF `model`.

    `start` is "svd", "random" or a pair (W, H).
    """
    X, rank = wrap_matrix(array), model.n_components
    fixed = _inputs.read_fixed(model.fixed_components, rank, X.shape[1])
    totals, count = X.sum_observed(), len(fixed)
    _inputs.check_fittable(totals, X.count_observed())
    if not totals.any():
        H = np.vstack([fixed, np.zeros((rank - count, X.shape[1]))])
        return Solution(np.zeros((len(totals), rank)), H, (H[-1], 1), [0.0])
    F, FT = add_prior(X, float(model.alpha), count)
    fit = _solver.Fit(F, FT, *initialize(F, FT, rank, start, seed))
    sums = np.r_[fixed.sum(axis=1), np.ones(rank - count)]
    if count and isinstance(start, str):
        _solver.normalize_components(fit.W, fit.H, sums)
    fit.H[:count] = fixed
    iterations = range(1, model.max_iter + 1)
    if model.verbose and model.n_init == 1:
        iterations = tqdm(iterations, unit="update")
    if model.solver == "mu":
        fit.run_mu(iterations, model.tol)
    else:
        is_warm = start == "svd" and count == 0  # Else H was overwritten.
        fit.run_auto(iterations, model.tol, is_warm)
        _solver.normalize_components(fit.W, fit.H, sums)
    fit.W[totals == 0] = fit.H[:, FT.X.sum_observed() == 0] = 0
    fit.H[:count] = fixed
    diagnostics = fit.history, fit.decrement, fit.weight, fit.converged
    limit = max(fit.missing_counts.max(), fit.prior_count / len(totals))
    return Solution(fit.W, fit.H, (F.b[:, 0], limit), *diagnostics)
