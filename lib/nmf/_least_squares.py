"""Initial factors from equation `weighted-least-squares` of Chapter 10.

Near a fit, every α-divergence is about a weighted squared error. With weights
of rank one, a sweep over that error needs no pass over X. Here both factors
have one row for each component, so W stands for Wᵀ. An entry's *share* is its
value if all components contributed equally to the rank-one fit.
"""

from typing import Any

import numpy as np
from numpy.linalg import norm
from numpy.typing import NDArray

from lib._validation import BLOCK_SIZE, split_range
from lib.nmf._steps import (
    RELAXATION,
    compute_momentum,
    extrapolate_linearly,
    sweep_coordinates,
)

#: Each entry starts with a random part, up to this fraction of its share.
RANDOM_INIT_RATIO = 0.5
#: No entry falls below this fraction of its share, since a later step can raise
#: a small entry only slowly.
FLOOR_RATIO = 0.01
#: Both factors get this many sweeps for each component, up to the limit. The
#: error only approximates the divergence, so more would gain nothing.
SWEEPS_PER_COMPONENT, MAX_SWEEPS = 10, 40
#: No objective is checked, so momentum restarts before it can oscillate.
RESTART_PERIOD = 20
#: Centring costs several sweeps, so it follows one sweep in this many.
CENTERING_PERIOD = 5
#: `fit_activations` makes this many sweeps.
ACTIVATION_SWEEPS = 8


def update_factor(
    W: NDArray, gram: NDArray, targets: NDArray, floor: NDArray
) -> None:
    """Sweep once toward gram @ W = targets, in place, keeping W >= floor."""
    scales = RELAXATION / (gram.diagonal()[:, None] + np.finfo(W.dtype).tiny)
    u = scales * (targets - gram @ W)
    W += sweep_coordinates(u, scales * gram, floor - W)


def fit_factors(
    U: NDArray, V: NDArray, shares: tuple, rank: int, rng: Any
) -> tuple[NDArray, NDArray]:
    """W and H with WᵀH near UᵀV. `shares` has one row for each factor."""
    W, H = (
        RANDOM_INIT_RATIO * share * rng.random((rank, share.size), share.dtype)
        for share in shares
    )
    # A singular pair adds its positive or its negative part, if that is larger.
    positive = norm(np.fmax(U, 0), axis=1) * norm(np.fmax(V, 0), axis=1)
    negative = norm(np.fmin(U, 0), axis=1) * norm(np.fmin(V, 0), axis=1)
    is_positive = (positive >= negative)[:, None]
    W[: len(U)] += np.fmax(np.where(is_positive, U, -U), 0)
    H[: len(V)] += np.fmax(np.where(is_positive, V, -V), 0)

    W_last, H_last, floors = W, H, [FLOOR_RATIO * share for share in shares]
    for i in range(min(SWEEPS_PER_COMPONENT * rank, MAX_SWEEPS)):
        momentum = compute_momentum(i % RESTART_PERIOD)
        W_last, W = W, extrapolate_linearly(W, W_last, momentum)
        H_last, H = H, extrapolate_linearly(H, H_last, momentum)
        update_factor(W, H @ H.T, H @ V.T @ U, floors[0])
        update_factor(H, W @ W.T, W @ U.T @ V, floors[1])
        if (i + 1) % CENTERING_PERIOD == 0:
            B = compute_centering(W, H)  # The floor repairs a negative H.
            W, W_last = B.T @ W, B.T @ W_last
            H, H_last = np.linalg.inv(B) @ np.array([H, H_last])
    return np.fmax(W, floors[0]), np.fmax(H, floors[1])


def compute_centering(W: NDArray, H: NDArray) -> NDArray:
    """The matrix B of equation `centring`. fmin skips each 0 / 0."""
    upper = np.array([np.fmin.reduce(h / H, axis=1) for h in H])
    lower = -np.array([np.fmin.reduce(W / w, axis=1) for w in W])
    shifts = (lower + upper) / 2 / max(len(H) - 1, 1)
    return np.eye(len(H), dtype=H.dtype) + shifts


def fit_activations(gram: NDArray, targets: NDArray, share: NDArray) -> NDArray:
    """Overwrite `targets` by a W for fixed H, starting from `share`."""
    for rows in split_range(len(share), BLOCK_SIZE // len(gram) + 1):
        W = W_last = np.tile(share[rows], (len(gram), 1))
        for m in range(ACTIVATION_SWEEPS):
            W_last, W = W, extrapolate_linearly(W, W_last, compute_momentum(m))
            update_factor(W, gram, targets[:, rows], FLOOR_RATIO * share[rows])
        targets[:, rows] = W
    return targets
