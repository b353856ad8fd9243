"""`solver="mu"` is the textbook iteration, on every kind of storage."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from lib import alpha_divergence
from lib.nmf import extrapolate, textbook, update_w
from tests.nmf.helpers import (
    ALPHAS,
    A,
    fit_model,
    make_founding_problem,
    make_offset_problem,
    mask_entries,
)


def fit_mu(X, W, H, max_iter, alpha=1):
    return fit_model(
        X, len(H), W, H, alpha=alpha, solver="mu", tol=0, max_iter=max_iter
    )


def compute_masked_update(X, W, H, alpha):
    """The textbook's update of each row, on its observed columns alone."""
    rows = [
        textbook.update_w(x[None, mask], w[None], H[:, mask], alpha)
        for x, w, mask in zip(X, W, ~np.isnan(X), strict=True)
    ]
    return np.vstack(rows)


def test_history_has_a_row_for_every_update():
    history = fit_mu(*make_founding_problem(), 20)[0].history_
    assert list(history) == ["iteration", "divergence"]
    assert history["iteration"].tolist() == list(range(21))


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_factors_equal_scikit_learns(storage):
    X, W, H = make_founding_problem()
    X = storage(X * (X > 0.2))
    reference = NMF(
        2, init="custom", solver="mu", beta_loss=1, tol=0, max_iter=200
    )
    expected = reference.fit_transform(X, W=W.copy(), H=H.copy())
    model, actual = fit_mu(X, W, H, 200)
    assert_allclose(actual, expected, rtol=0, atol=1e-8)
    assert_allclose(model.components_, reference.components_, rtol=0, atol=1e-8)
    assert_allclose(model.divergence_, reference.reconstruction_err_**2 / 2)


def test_scikit_learns_founding_fit_has_the_reference_objective():
    X = make_founding_problem()[0]
    reference = NMF(2, init="random", random_state=0, beta_loss=1, solver="mu")
    Y = reference.fit_transform(X) @ reference.components_
    assert alpha_divergence(X, Y) == pytest.approx(69.432928, abs=5e-7)


def test_it_stops_when_ten_updates_gain_under_tol_of_the_initialization():
    X, W, H = make_founding_problem()
    divergences = fit_mu(X, W, H, 200)[0].history_["divergence"]
    expected = next(
        i
        for i in range(11, 200, 10)
        if divergences[i - 10] - divergences[i] < 1e-3 * divergences[0]
    )
    assert fit_model(X, 2, W, H, solver="mu")[0].n_iter_ == expected


@pytest.mark.parametrize("alpha", [-3, -1, 0, 0.005, 0.5, 1, 2, 5])
def test_a_half_step_is_a_weighted_power_mean(alpha):
    X, W, H = make_founding_problem()
    X = mask_entries(X)
    expected = np.empty_like(W)
    for i, k in np.ndindex(W.shape):
        is_observed = ~np.isnan(X[i])
        ratios, weights = (X[i] / (W[i] @ H))[is_observed], H[k, is_observed]
        if alpha == 0:
            step = np.prod(ratios ** (weights / weights.sum()))
        else:
            step = np.average(ratios**alpha, weights=weights) ** (1 / alpha)
        expected[i, k] = W[i, k] * step
    assert_allclose(update_w(X, W, H, alpha), expected, rtol=1e-12)


@pytest.mark.parametrize("alpha", [1e-14, -1e-14, 1e-200])
def test_the_update_is_continuous_at_alpha_zero(alpha):
    X, W, H = make_founding_problem()
    assert_allclose(update_w(X, W, H, alpha), update_w(X, W, H, 0), rtol=1e-12)


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
@pytest.mark.parametrize("shape", [(40, 1000), (1000, 40)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("fraction", [0, 0.2])
def test_a_large_matrix_gets_the_row_by_row_update(
    alpha, shape, order, fraction
):
    rng = np.random.default_rng(0)
    X = np.asarray(mask_entries(rng.random(shape), fraction), order=order)
    W, H = rng.random((shape[0], 3)), rng.random((3, shape[1]))
    model, actual = fit_mu(X, W, H, 1, alpha)
    W = compute_masked_update(X, W, H, alpha)
    H = compute_masked_update(X.T, H.T, W.T, alpha).T
    assert_allclose(actual, W, rtol=1e-12)
    assert_allclose(model.components_, H, rtol=1e-12)
    assert_allclose(model.divergence_, alpha_divergence(X, W @ H, alpha), 1e-10)


@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.filterwarnings("ignore:The fit keeps only")
def test_a_zero_in_the_initialization_stays_zero(alpha):
    model, W = fit_mu(A, [[1], [1]], [[1, 0]], 5, alpha)
    assert_allclose(W @ model.components_, [[1, 0], [2, 0]])


def test_extrapolation_repeats_a_clipped_ratio():
    W, previous = np.array([1.0, 3, 8, 1]), np.array([1.0, 2, 1, 2])
    assert_allclose(extrapolate(W, previous, 1), [1, 4.5, 16, 0.9])
    assert_allclose(extrapolate(W, previous, 0), W)


def test_stopping_far_from_a_stationary_point_warns():
    X, mean = make_offset_problem(0)
    with pytest.warns(ConvergenceWarning, match="far from a stationary point"):
        model, _ = fit_model(X, 4, solver="mu", init="random")
    assert model.n_iter_ < model.max_iter
    assert model.divergence_ > 100 * alpha_divergence(X, mean)


def test_stopping_near_a_stationary_point_does_not_warn(recwarn):
    X, W, H = make_founding_problem()
    assert 0 < fit_model(X, 2, W, H, solver="mu")[0].newton_decrement_ < 0.1
    assert not recwarn
