"""From a table to its `Spectrum`, by the fastest method that is accurate.

The eigenvectors of the smaller Gram matrix, ΦᵀΦ or ΦΦᵀ, cost several times
less than an SVD, but lose twice the digits. So they come first, with QR and
the SVD as the fallback for an ill-conditioned Gram matrix. Chapter 5 derives
the treatment of the intercept and of sample weights.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import linalg

from lib._validation import BLOCK_SIZE, read_array, split_range
from lib.regression import _inputs
from lib.regression._inputs import Table
from lib.regression.scaling import Scaling
from lib.regression.spectrum import Pair, Spectrum, compute_noise_floor

#: Matrix products lose speed on blocks of fewer rows.
MIN_BLOCK_ROWS = 128
#: The size of the subsample whose mean is subtracted before the Gram matrix
#: is formed. An approximate mean is enough to prevent cancellation.
ORIGIN_SAMPLE_SIZE = 256
#: The Gram matrix is used up to a condition number of 1000 K², which admits
#: random square designs, and never beyond 1e9, which leaves seven digits.
MAX_CONDITION_FACTOR, MAX_CONDITION = 1e3, 1e9
#: A difference below this fraction of its terms has lost five digits.
CANCELLATION_RATIO = 1e-5
#: LAPACK's faster SVD loses columns that are this much shorter than the rest.
MAX_NORM_RATIO = 1e4
#: Singular values below this fraction of the largest are treated as zero.
MIN_SINGULAR_RATIO = 1e-30

#: The first four fields of a `Spectrum`: d, c, V and the residual.
type Factors = tuple[np.ndarray, np.ndarray, np.ndarray, float]


def design_spectrum(Phi: Any, t: Any) -> Spectrum:
    """Decompose a design as it stands: no intercept, no standardising.

    Parameters
    ----------
    Phi : array-like of shape (N, M)
        The design. With no rows, the posterior is the prior.
    t : array-like of shape (N,)
        The target.

    Returns
    -------
    Spectrum

    Examples
    --------
    >>> design_spectrum([[3], [4]], [1, 2]).eigenvalues.round(6)
    array([25.])
    """
    X = read_array(Phi, "Phi", ensure_min_samples=0)
    t, M = _inputs.read_vector(t, "t", Phi, len(X)), X.shape[1]
    if len(t) == 0:
        return Spectrum(t, t, np.empty((M, 0)), 0, 0, M, compute_noise_floor(0))
    table = Table(X, t, np.ones(len(t)), False, Phi)
    return factor_table(table, centre=False, standardize=False)[0]


def factor_table(
    table: Table, centre: bool, standardize: bool
) -> tuple[Spectrum, Scaling]:
    """Weight, centre and standardise a table, and decompose the result."""
    X, y, weight, is_weighted, raw = table
    N, M = int(np.count_nonzero(weight > 0)), X.shape[1]
    mean_weight, log_jacobian = 1.0, 0.0
    if is_weighted:
        mean_weight = (weight / N).sum()
        weight = weight / mean_weight
        log_jacobian = np.log(weight[weight > 0]).sum() / 2
        table = table._replace(weight=weight)
    is_tall = N - centre > M
    with np.errstate(all="ignore"):  # check_range names any overflow.
        if is_tall:
            origin, gram = _accumulate_gram(table, centre, N)
            squares = np.abs(gram.diagonal())
        else:
            x_origin, Phi = _copy_contrasts(X, weight, centre)
            y_origin, t = _copy_contrasts(y[:, None], weight, centre)
            origin = np.append(x_origin, y_origin)
            squares = np.append(np.einsum("ij,ij->j", Phi, Phi), t.T @ t)
        spread = np.sqrt(squares / N)
        sizes = np.abs(origin) + spread
    _inputs.check_range(table, sizes, standardize)
    error = _inputs.get_rounding_tolerances(raw, M) * sizes
    # The multiplier of each column of [X, y]. Constant columns become 0.
    gain = (spread > error).astype(float)
    if standardize:
        gain[:-1] /= np.where(gain, spread, 1.0)[:-1]
    # The decomposition adds an error that grows with the number of terms.
    error += _inputs.FLOAT64_TOLERANCE * np.sqrt(max(N, M)) * spread
    error_norms = (np.sqrt(N) * error * gain)[:-1]
    # The blocks are a generator, so X is read again only if they are needed.
    blocks = _iter_centred_blocks(table, origin)
    if is_tall:
        if not (factors := _factor_gram(gram, gain, blocks, centre / N)):
            Phi, t = _reduce_by_qr(blocks, gain, centre)
    else:
        Phi *= gain[:-1]
        t = t[:, 0] * gain[-1]
        factors = _factor_kernel(Phi, t)
    factors = factors or _factor_svd(Phi, t, error_norms)
    floor = compute_noise_floor(spread[-1] if gain[-1] else abs(origin[-1]))
    factor = gain[:-1] if standardize else np.ones(M)
    weighting = centre / N, mean_weight, log_jacobian
    scaling = Scaling(origin[:-1], factor, float(origin[-1]), *weighting)
    return Spectrum(*factors, N - centre, M, floor), scaling


def split_rows(N: int, width: int, min_rows: int = MIN_BLOCK_ROWS) -> list:
    """Return slices of about `BLOCK_SIZE` entries, or of `min_rows` rows."""
    return split_range(N, max(BLOCK_SIZE // width, min_rows))


def _iter_centred_blocks(table: Table, origin: Any) -> Iterator[np.ndarray]:
    """Yield blocks of √weight * [1, X - origin, y - origin], in one buffer."""
    X, y, weight, is_weighted, _ = table
    width = X.shape[1] + 2
    # Each block is reduced to a square matrix, which pays only if it is tall.
    slices = split_rows(len(X), width, min_rows=4 * width)
    buffer = np.ones((len(y[slices[0]]), width))
    for rows in slices:
        block = buffer[: len(y[rows])]
        np.subtract(X[rows], origin[:-1], out=block[:, 1:-1])
        np.subtract(y[rows], origin[-1], out=block[:, -1])
        yield block * np.sqrt(weight[rows, None]) if is_weighted else block


def _accumulate_gram(table: Table, centre: bool, N: int) -> Pair:
    """Return the origin and the Gram matrix of [X, y], without copying X."""
    X, y, weight, is_weighted, _ = table
    # Any subsample might miss the rows that have the weight.
    step = 1 if is_weighted else N // ORIGIN_SAMPLE_SIZE + 1
    fractions = centre * weight[::step] / weight[::step].sum()
    origin = np.append(fractions @ X[::step], fractions @ y[::step])
    sums: Any = sum(b.T @ b for b in _iter_centred_blocks(table, origin))
    shift = centre * sums[0, 1:] / N
    return origin + shift, sums[1:, 1:] - shift[:, None] * sums[0, 1:]


def _copy_contrasts(X: np.ndarray, weight: np.ndarray, centre: bool) -> Pair:
    """Return the origin and a weighted copy of X: N - 1 rows if centred."""
    rows = np.argsort(-weight, kind="stable")[: np.count_nonzero(weight)]
    origin, copy = np.zeros(X.shape[1]), X[rows[centre:]]
    if centre:
        # A Householder reflection maps the intercept's column to the first
        # axis. The other axes are contrasts, which ignore any offset.
        copy -= X[rows[0]]
        shift = weight[rows[1:]] @ copy / len(rows)
        copy -= shift / (1 + np.sqrt(weight[rows[0]] / len(rows)))
        origin = X[rows[0]] + shift
    copy *= np.sqrt(weight[rows[centre:], None])
    return origin, copy


def _compute_eigen(gram: np.ndarray) -> Pair | None:
    """Return eigenvalues, largest first, and vectors; None if inaccurate."""
    d, vectors = np.linalg.eigh(gram)
    max_condition = min(MAX_CONDITION_FACTOR * len(d) ** 2, MAX_CONDITION)
    if len(d) and d[-1] >= d[0] * max_condition:
        return None
    return d[::-1], vectors[:, ::-1]


def _factor_gram(
    gram: np.ndarray, gain: np.ndarray, blocks: Iterator, origin_variance: float
) -> Factors | None:
    """Diagonalise ΦᵀΦ, unless it is ill-conditioned."""
    gram, active = gram * gain * gain[:, None], np.flatnonzero(gain[:-1])
    if not (eigen := _compute_eigen(gram[active[:, None], active])):
        return None
    d, V = eigen[0], np.zeros((len(gain) - 1, len(active)))
    V[active] = eigen[1]
    c = gram[-1, :-1] @ V / np.sqrt(d)
    rss, w = gram[-1, -1] - c @ c, V @ (c / np.sqrt(d))
    if len(d) and rss < CANCELLATION_RATIO * d[0] * (w @ w):
        combination = np.r_[0, -w * gain[:-1], gain[-1]]
        # Measure the residual directly, and centre it as before.
        pairs = (np.c_[block[:, 0], block @ combination] for block in blocks)
        sums: Any = sum(pair.T @ pair for pair in pairs)
        rss = max(sums[1, 1] - origin_variance * sums[0, 1] ** 2, 0.0)
    return d, c, V, float(rss)


def _reduce_by_qr(blocks: Iterator, gain: np.ndarray, centre: bool) -> Pair:
    """Return M + 1 rows of Φ and t with the same Gram matrix as all N."""
    R: Any = np.empty((0, len(gain) + centre))
    for block in blocks:
        R = np.linalg.qr(np.vstack([R, block[:, 1 - centre :]]), mode="r")
    R = R[int(centre) :, int(centre) :] * gain
    return R[:, :-1], R[:, -1]


def _factor_kernel(Phi: np.ndarray, t: np.ndarray) -> Factors | None:
    """Diagonalise ΦΦᵀ, unless it is ill-conditioned. Vᵀ overwrites Φ."""
    if not (eigen := _compute_eigen(Phi @ Phi.T)):
        return None
    d, U = eigen
    return d, t @ U, _multiply_inplace(Phi.T, U / np.sqrt(d)), 0.0


def _factor_svd(Phi: np.ndarray, t: np.ndarray, errors: np.ndarray) -> Factors:
    """Decompose Φ in place, given the norm of each column's rounding error."""
    # With the longest columns first and pivoting, the small singular values
    # are accurate too. Φ[pivots] = RᵀQᵀ, and Q overwrites Φ.
    norms = np.sqrt(np.einsum("ij,ij->j", Phi, Phi))
    order = np.argsort(-norms, kind="stable")
    for row in Phi:
        row[:] = row[order]
    Q, R, pivots = linalg.qr(
        Phi.T, True, mode="economic", pivoting=True, check_finite=False
    )
    is_graded = np.any((norms > 0) & (norms * MAX_NORM_RATIO < norms.max()))
    driver = "gesvd" if is_graded else "gesdd"
    rotation, s, Ut = linalg.svd(R, full_matrices=False, lapack_driver=driver)
    for column in Q.T:
        column[order] = column.copy()
    V = _multiply_inplace(Q, rotation)
    V[norms == 0] = 0
    # A singular value counts if it exceeds the error along its own direction.
    cutoffs = np.sqrt(np.einsum("jk,jk,j->k", V, V, errors**2))
    kept = np.flatnonzero(s > np.maximum(cutoffs, MIN_SINGULAR_RATIO * s[0]))
    for destination, source in enumerate(kept):
        V[:, destination] = V[:, source]
    c = Ut[kept] @ t[pivots]
    residual = t[pivots] - c @ Ut[kept]
    rss = float(residual @ residual) if len(c) < len(t) else 0.0
    return s[kept] ** 2, c, V[:, : len(c)], rss


def _multiply_inplace(tall: np.ndarray, square: np.ndarray) -> np.ndarray:
    """Overwrite `tall` with `tall @ square`, a block at a time."""
    for rows in split_rows(*tall.shape):
        tall[rows] = tall[rows] @ square
    return tall
