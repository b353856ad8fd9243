"""The alpha-divergence: as printed, and in a form that keeps its digits.

References
----------
Amari (1985), "Differential-Geometrical Methods in Statistics".
Cichocki, Lee, Kim and Choi (2008), "Non-negative matrix factorization with
α-divergence".
"""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lib import _validation as validation

TINY = np.finfo(float).tiny
#: Where |log(x / y)| is below this, eight terms of the series give 14 digits.
SERIES_RADIUS = 0.02
#: The significant digits that a fit needs, to compare two iterations.
FIT_DIGITS = 10


def textbook_terms(X: NDArray, Y: NDArray, alpha: float) -> NDArray:
    """Each entry's term as printed in equation `alpha-divergence`."""
    if alpha == 0:
        return textbook_terms(Y, X, 1)
    if alpha == 1:
        R = np.divide(X, Y)
        return X * np.log(R + np.finfo(R.dtype).tiny) - X + Y  # 0 log 0 is 0.
    mixed = Y * (X / Y) ** alpha
    return (alpha * X + (1 - alpha) * Y - mixed) / (alpha * (1 - alpha))


def stable_terms(X: NDArray, Y: NDArray, alpha: float) -> NDArray:
    """Each positive entry's term, by equation `stable-divergence`."""
    if alpha > 0.5:  # Duality keeps the divisor 1 - alpha away from zero.
        return stable_terms(Y, X, 1 - alpha)
    u = compute_log_ratio(X, Y)
    terms = (X - Y - Y * box_cox(u, alpha)) / (1 - alpha)
    close = np.abs(u) < SERIES_RADIUS / max(1, abs(alpha))
    terms[close] = Y[close] * sum_series(u[close], alpha)
    return terms


def compute_log_ratio(X: NDArray, Y: NDArray) -> NDArray:
    """u = log(x / y), to full precision even where x is close to y."""
    u = np.copysign(np.log1p(np.abs(X - Y) / np.minimum(X, Y)), X - Y)
    overflowed = np.isinf(u)
    u[overflowed] = np.log(X[overflowed]) - np.log(Y[overflowed])
    return u


def box_cox(u: NDArray, alpha: float) -> NDArray:
    """(exp(alpha u) - 1) / alpha, which tends to u as alpha tends to 0."""
    return np.expm1(alpha * u) / alpha if abs(alpha) > 1e-100 else u


def sum_series(u: NDArray, alpha: float) -> NDArray:
    """u²/2! + (1 + alpha) u³/3! + (1 + alpha + alpha²) u⁴/4! + ..."""
    total, term, power = np.zeros_like(u), u * u, u * u
    for n in range(2, 10):
        total += term / math.factorial(n)
        power = power * u
        term = power + alpha * u * term
    return total


@np.errstate(all="ignore")
def divergence_terms(X: Any, Y: Any, alpha: float = 1.0) -> NDArray:
    """Each entry's term, with the limits at zero; NaN where X is missing.

    X and Y are nonnegative numbers or arrays that broadcast together.
    """
    X, Y = np.broadcast_arrays(np.asarray(X, float), np.asarray(Y, float))
    x, y = np.atleast_1d(X, Y)
    terms = stable_terms(x, y, alpha)
    # (x / y)^alpha can overflow although y times it does not.
    if not 0 <= alpha <= 1 and np.isinf(terms).any():
        logs = np.log(y) + alpha * compute_log_ratio(x, y)
        logs -= np.log(abs(alpha)) + np.log(abs(1 - alpha))
        terms = np.where(np.isinf(terms), np.exp(logs), terms)
    terms = np.where(x == 0, y / alpha if alpha > 0 else np.inf, terms)
    limit = x / (1 - alpha) if alpha < 1 else x * np.inf
    terms = np.where(y == 0, limit, terms)
    return np.where(x == y, 0.0, terms).reshape(X.shape)


def compute_observed_terms(
    X: NDArray, Y: NDArray, alpha: float, digits: int = FIT_DIGITS
) -> NDArray:
    """Each entry's term, or 0 if missing, with `digits` right in their sum.

    The printed form is quicker, so it is kept when it has lost few enough.
    """
    loss = 1 if alpha in (0, 1) else (1 + abs(alpha)) / abs(alpha * (1 - alpha))
    # A NaN is a missing entry, or 0 / 0 in an empty row. Both contribute 0.
    errors = np.errstate(all="raise", invalid="ignore")
    with suppress(FloatingPointError), errors:
        terms = np.fmax(textbook_terms(X, Y, alpha), 0)
        total = terms.sum()
        if total > 10.0 ** (digits - 15) * loss * (Y.sum() + total):
            return terms
    terms = divergence_terms(X, Y, alpha)
    terms[np.isnan(terms)] = np.inf  # Unless X is missing, Y has overflowed.
    return np.where(np.isnan(X), 0, terms)


@np.errstate(all="ignore")
def alpha_divergence(X: Any, Y: Any, alpha: float = 1.0) -> float:
    """Measure how far Y is from X.

    The sum over entries of
    ``(a x + (1 - a) y - x**a y**(1 - a)) / (a (1 - a))`` with ``a = alpha``,
    or of its limit at 0 and 1. It is right to 12 digits, also where that
    formula cancels, and is never negative.

    Parameters
    ----------
    X : array-like or sparse matrix
        The data, nonnegative. NaN or masked entries are left out of the sum.
    Y : array-like or sparse matrix
        The approximation, nonnegative and of the same shape. Entries are
        paired by position, so two pandas objects must have the same labels.
    alpha : float, default=1.0
        Any finite number. 1 gives the Kullback-Leibler divergence, 0 its
        reverse, 0.5 ``2 (sqrt(x) - sqrt(y))**2``, which is proportional to the
        squared Hellinger distance, and 2 ``(x - y)**2 / (2 y)``, which is half
        of Pearson's chi-squared.

    Returns
    -------
    float
        Infinite if some ``x = 0 < y`` with ``alpha <= 0``, or some
        ``y = 0 < x`` with ``alpha >= 1``.

    Examples
    --------
    >>> from lib import alpha_divergence
    >>> alpha_divergence([[1, 4]], [[1, 2]], alpha=2)
    1.0
    >>> round(alpha_divergence([[1, 4]], [[1, 2]]), 6)
    0.772589
    """
    validation.check_number("alpha", alpha)
    data, model = _read_nonnegative(X, "X"), _read_nonnegative(Y, "Y")
    if data.shape != model.shape:
        raise ValueError(f"X has shape {data.shape} and Y {model.shape}.")
    for axis in 0, -1:
        validation.check_labels(X, Y, "Y", axis)
    if sparse.issparse(data) and sparse.issparse(model):
        indices = (data + model).nonzero()
        if indices[0].size == 0:
            return 0.0
        data, model = data[indices], model[indices]
    total = 0.0
    height = max(1, validation.BLOCK_SIZE // math.prod(data.shape[1:]))
    for rows in validation.split_range(data.shape[0], height):
        blocks = data[rows], model[rows]
        x, y = (b.toarray() if sparse.issparse(b) else b for b in blocks)
        if np.isnan(y).any() and (np.isnan(y) > np.isnan(x)).any():
            raise ValueError("Y is missing (NaN) where X is not. Mask X there.")
        total += compute_observed_terms(x, y, float(alpha), digits=12).sum()
    return float(total)


def _read_nonnegative(source: Any, name: str) -> Any:
    values = [source] if np.isscalar(source) else source
    options = {"ensure_2d": np.ndim(source) == 2, "allow_nd": True}
    array = validation.read_array(values, name, accept_sparse="csr", **options)
    validation.check_entries(
        array, source, name, allow_nan=True, nonnegative=True
    )
    return sparse.csr_array(array) if sparse.issparse(array) else array
