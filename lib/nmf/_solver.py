"""The iterations: the textbook's, and the default that Chapter 10 derives.

References
----------
Ang and Gillis (2019), "Accelerating nonnegative matrix factorization
algorithms using extrapolation": momentum with restarts, for least squares.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lib.nmf import _steps, update
from lib.nmf._objective import Objective

#: An objective below this fraction of X's total is zero to rounding error.
ZERO_RATIO = 1e-13
#: Imputed values depend on X only through the entries of W and H. With more
#: pseudo-observations than this for each, the prior would bias them; with one,
#: some were four times the largest observed value (Chapter 8).
PRIOR_COUNT_PER_PARAMETER = 2
#: An alpha above 1 raises Y, so it multiplies that count, by at most this.
MAX_PRIOR_FACTOR = 2
#: The first step's damping, and its factors after an accepted step and after
#: a rejected one. Speed changes little if any of them is halved or doubled.
INITIAL_DAMPING, DAMPING_DECAY, DAMPING_GROWTH = 1.0, 0.1, 10
#: The SVD initialisation ends near a minimum, so it needs less damping. To
#: allow for its sweeps, the horizon (n in the stopping rule) starts above 0,
#: though lower for a large X, where the extra precision would cost more time.
WARM_DAMPING, WARM_HORIZON, WARM_SWEEP_HORIZON = 0.01, 30, 3
#: The least damping keeps a singular Hessian from amplifying rounding error.
#: A small one barely changes a step, so a stop can rely on its prediction. If a
#: step still fails at the largest, only rounding error is left.
MIN_DAMPING, SMALL_DAMPING, MAX_DAMPING = 1e-9, 1e-4, 1e4
#: A fit of a large X starts with sweeps. They use float32, so every nonzero row
#: and column must also exceed this fraction of the largest.
SWEEP_MIN_RATIO = 1e-9
#: A sweep predicts about a third of the decrease that a Newton step does, so it
#: gets a third of the default tolerance. A fit that takes more than this many
#: iterations per component is usually ill-conditioned, and needs Newton steps.
SWEEP_TOL, SWEEP_ITER_PER_COMPONENT = 3e-4, 10
#: A rejection within this many sweeps of a restart means that they overshoot,
#: as they can at a high rank. Their relaxation then falls, to at least this.
OVERSHOOT_STREAK, MIN_RELAXATION = 24, 0.5
#: Components whose Bhattacharyya coefficient is nearer to 1 than the first
#: differ by under 0.1%: a saddle point, which noise of the second size leaves.
COLLINEARITY_TOL, PERTURBATION = 1e-8, 0.01


def normalize_components(W: NDArray, H: NDArray, sums: Any) -> None:
    """Scale the nonzero rows of H to these sums, in place, keeping WH."""
    scales = H.sum(axis=1) / sums
    W *= scales
    H /= np.where(scales > 0, scales, 1)[:, None]


def update_damping(damping: Any, is_accepted: Any) -> NDArray:
    raised = np.fmax(DAMPING_GROWTH * damping, SMALL_DAMPING)
    lowered = np.fmax(DAMPING_DECAY * damping, MIN_DAMPING)
    return np.where(is_accepted, lowered, np.fmin(raised, MAX_DAMPING))


class Stage(NamedTuple):
    """The half step of one stage of the default solver, and its limits."""

    half_step: Callable
    extrapolate: Callable
    #: The most steps in one iteration, which evaluates the objective once.
    max_steps: int
    #: The decrease that remains is estimated as n² times the predicted one. n
    #: counts iterations up to this limit, past which it would only add time.
    max_horizon: int
    #: The stage ends when rejections have raised the damping this far.
    max_damping: float


SWEEPS = Stage(_steps.apply_sweep, _steps.extrapolate_linearly, 4, 20, 10)
NEWTON = Stage(_steps.apply_newton, update.extrapolate, 1, 300, MAX_DAMPING)


class Fit:
    """The factors of one fit, which `run_auto` or `run_mu` improves.

    `F` is the objective as a function of W, and `FT` as a function of Hᵀ.
    `weight` is the prior's ε, and `decrement` the relative Newton decrement.
    """

    def __init__(self, F: Objective, FT: Objective, W: Any, H: Any) -> None:
        self.F, self.FT, self.total = F, FT, F.X.sum_observed().sum()
        self.W = np.array(W, order=F.X.order)
        self.H = np.array(H.T, order=F.X.order).T
        self.rank_one_divergence = F.evaluate(F.a, F.b.T).sum()
        # The prior counts as at most this many observations, however many
        # entries are missing.
        count = PRIOR_COUNT_PER_PARAMETER * (W.size + H.size)
        self.prior_count = min(max(F.alpha, 1), MAX_PRIOR_FACTOR) * count
        self.missing_counts = F.X.shape[1] - F.X.count_observed()
        self.converged, self.decrement, self.weight = False, np.inf, 1.0
        self.damping, self.horizon = INITIAL_DAMPING, 0
        self.history: list[float] = []

    def compute_weight(self, divergence: float) -> float:
        """ε, the divergence relative to that of the rank-one fit."""
        reference = self.rank_one_divergence + ZERO_RATIO * self.total
        scale = np.fmin(1, self.prior_count / self.missing_counts.sum())
        return float(scale * np.fmin(1, divergence / reference))

    def make_positive(self, W: NDArray, H: NDArray) -> None:
        """Give W and H the same scale and no zeros, as a Newton step needs."""
        scale = np.sqrt(self.total)
        normalize_components(W, H, scale)
        np.fmax(W, _steps.ROW_FLOOR_RATIO / scale * self.F.a, out=W)
        np.fmax(H, _steps.ROW_FLOOR_RATIO * scale * self.F.b.T, out=H)
        normalize_components(W, H, scale)
        _steps.apply_floor(W)
        _steps.apply_floor(H.T)

    def run_auto(self, iterations: Iterable, tol: float, is_warm: bool) -> None:
        """Take Newton steps, after sweeps if X is large."""
        if is_warm:
            self.damping, self.horizon = WARM_DAMPING, WARM_HORIZON
        self.make_positive(self.W, self.H)
        perturb_collinear(self.H, self.FT.n_fixed)
        ratio = min(v[v > 0].min() / v.max() for v in (self.F.a, self.F.b))
        iterations = iter(iterations)
        if self.F.X.is_large and ratio > SWEEP_MIN_RATIO:
            count = SWEEP_ITER_PER_COMPONENT * len(self.H)
            self.run_sweeps(islice(iterations, count), max(tol / 3, SWEEP_TOL))
        self.run_stage(NEWTON, (self.F, self.FT, 1), iterations, tol)
        # Rounding can leave a float32 value just below a later float64 one.
        self.history = np.maximum.accumulate(self.history[::-1])[::-1].tolist()

    def run_sweeps(self, iterations: Iterable[int], tol: float) -> None:
        """Descend by sweeps in float32, with the mean of X as the unit."""
        fixed = self.H[: self.FT.n_fixed].copy()
        mean = float(self.total / np.prod(self.F.X.shape))
        X, root = self.F.X.to_float32(1 / mean), mean**0.5
        a, b = (self.F.a / mean).astype(np.float32), self.F.b.astype(np.float32)
        F = self.F._replace(X=X, a=a, b=b)
        FT = self.FT._replace(X=X.transpose(), a=b, b=a)
        self.W = _steps.apply_floor((self.W / root).astype(np.float32))
        self.H = _steps.apply_floor((self.H.T / root).astype(np.float32)).T
        self.horizon = min(self.horizon, WARM_SWEEP_HORIZON)
        self.run_stage(SWEEPS, (F, FT, mean), iterations, tol)
        self.W, self.H = (A.astype(float) * root for A in (self.W, self.H))
        self.H[: len(fixed)] = fixed
        self.converged, self.damping = False, min(self.damping, INITIAL_DAMPING)

    def run_stage(
        self, stage: Stage, problem: tuple, iterations: Iterable, tol: float
    ) -> None:
        """Take steps with momentum, and reject each iteration that ascends."""
        *objectives, unit = problem
        divergence, penalty = unit * objectives[0].sum_terms(self.W, self.H)
        self.weight = min(self.weight, self.compute_weight(divergence))
        value, streak = divergence + self.weight * penalty, 0
        self.history[-1:] = [value]
        if stage is SWEEPS and value == np.inf:  # Beyond the range of float32.
            return
        step, relaxation = stage.half_step, _steps.RELAXATION
        for _ in iterations:
            if streak == 0:
                W, H = W_last, H_last = self.W, self.H
            F, FT = (f._replace(prior_weight=self.weight) for f in objectives)
            for m in range(streak, streak + min(streak + 1, stage.max_steps)):
                momentum = _steps.compute_momentum(m)
                W_last, W = W, stage.extrapolate(W, W_last, momentum)
                H_last, H = H, stage.extrapolate(H, H_last, momentum)
                predicted = unit * step(F, W, H, self.damping)
                predicted += unit * step(FT, H.T, W.T, self.damping)
            divergence, penalty = unit * objectives[0].sum_terms(W, H)
            decrease = value - (divergence + self.weight * penalty)
            if self.damping <= INITIAL_DAMPING:  # More would understate it.
                self.decrement = np.sqrt(predicted / value)
            self.horizon = min(self.horizon + 1, stage.max_horizon)
            is_close = self.horizon**2 * predicted < tol * value
            self.converged = is_close and self.damping <= SMALL_DAMPING
            if is_accepted := decrease > 0 or value == np.inf:
                self.W, self.H = W, H
                self.weight = min(self.weight, self.compute_weight(divergence))
                value = divergence + self.weight * penalty
            elif stage is SWEEPS and streak < OVERSHOOT_STREAK:
                relaxation = max(relaxation * _steps.RELAXATION, MIN_RELAXATION)
                step = partial(stage.half_step, relaxation=relaxation)
            streak = m + 1 if is_accepted else 0
            self.damping = float(update_damping(self.damping, is_accepted))
            self.history.append(value)
            if value <= ZERO_RATIO * self.total:
                self.converged, self.decrement = True, 0.0
            self.converged |= self.damping >= stage.max_damping
            is_stalled = stage is SWEEPS and _steps.is_ill_conditioned(self.H)
            if is_stalled or (self.converged and tol > 0):
                break

    def run_mu(self, iterations: Iterable[int], tol: float) -> None:
        """`textbook.fit_nmf` on any storage. As there, a zero stays zero."""
        W, H, zero = self.W, self.H, ZERO_RATIO * self.total
        history = self.history = [self.F.evaluate(W, H).sum()]
        for i in iterations:
            for F, factor, other in (self.F, W, H), (self.FT, H.T, W.T):
                updated = update.apply_multiplicative_step(F, factor, other)
                factor[:, F.n_fixed :] = updated[:, F.n_fixed :]
            history.append(self.F.evaluate(W, H).sum())
            if tol > 0 and i > 1 and i % 10 == 1:
                initial = next((d for d in history if d < np.inf), 0)
                decrease = history[i - 10] - history[i]
                self.converged = decrease < tol * initial or history[i] <= zero
            if self.converged:
                break
        W, H = W.copy("K"), H.copy("K")
        self.make_positive(W, H)
        predicted = _steps.apply_newton(self.F, W, H, SMALL_DAMPING)
        predicted += _steps.apply_newton(self.FT, H.T, W.T, SMALL_DAMPING)
        is_exact = history[-1] <= 10 * zero  # "mu" approaches 0 slowly.
        self.decrement = 0 if is_exact else np.sqrt(predicted / history[-1])
        self.weight = self.compute_weight(history[-1])  # For `transform`.


def perturb_collinear(H: NDArray, n_fixed: int) -> None:
    """Separate proportional rows of H, which every step would treat alike."""
    roots = np.sqrt(H / H.sum(axis=1, keepdims=True))
    if np.count_nonzero(roots @ roots.T > 1 - COLLINEARITY_TOL) > len(H):
        rng = np.random.default_rng(0)
        H[n_fixed:] *= rng.lognormal(0, PERTURBATION, H[n_fixed:].shape)
