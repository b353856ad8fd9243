"""The prior bounds imputed values, and leaves well-determined ones alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_digits, load_wine

from lib import alpha_divergence, held_out_scores
from tests.nmf.helpers import (
    fit_model,
    make_counts,
    mask_entries,
    reconstruct_matrix,
)

DIGITS = load_digits().data
each_storage = pytest.mark.parametrize(
    "storage", [np.asarray, sparse.csr_array]
)


def compute_rmse(Y, X):
    return np.sqrt(np.mean((Y - X) ** 2))


def make_noisy_matrix(seed=0):
    """A 300 x 300 matrix of rank 3 with 10% noise, and its mean."""
    rng = np.random.default_rng(seed)
    mean = rng.gamma(1, 1, (300, 3)) @ rng.gamma(1, 1, (3, 300))
    return mean * rng.lognormal(0, 0.1, mean.shape), mean


@pytest.mark.parametrize(
    ("storage", "alpha", "row_count"),
    [
        pytest.param(np.asarray, 1, 1797, marks=pytest.mark.slow),
        (sparse.csr_array, 1, 300),
        (np.asarray, 0.5, 300),
    ],
)
def test_imputed_pixels_stay_in_range(storage, alpha, row_count):
    X = storage(mask_entries(DIGITS[:row_count], 0.6))
    assert reconstruct_matrix(X, 10, alpha=alpha).max() < 3 * 16


@pytest.mark.parametrize("seed", range(4))
def test_imputed_pixels_stay_in_range_at_alpha_two(seed):
    X = mask_entries(DIGITS[:300], 0.6)
    Y = reconstruct_matrix(X, 10, alpha=2, random_state=seed)
    assert Y.max() < 3 * 16


@each_storage
@pytest.mark.parametrize("alpha", [1.5, 3])
def test_the_penalty_keeps_alpha_one_at_a_large_alpha(storage, alpha):
    X = mask_entries(make_counts(), 0.4)
    model, W = fit_model(storage(X), 3, alpha=alpha, tol=1e-9)
    Z = reconstruct_matrix(X, 1, alpha=alpha, solver="mu", tol=0, max_iter=99)
    targets, H = np.where(np.isnan(X), Z, np.nan), model.components_

    def compute_objective(W):
        penalty = alpha_divergence(targets, W @ H, 1)
        return alpha_divergence(X, W @ H, alpha) + model.prior_weight_ * penalty

    best = model.history_["divergence"].iloc[-1]
    assert compute_objective(W) == pytest.approx(best, rel=1e-6)
    for change in np.random.default_rng(0).normal(0, 1e-3, (20, *W.shape)):
        assert compute_objective(W * (1 + change)) > compute_objective(W)


@each_storage
def test_transform_imputes_pixels_in_range_from_a_quarter_of_them(storage):
    model, _ = fit_model(DIGITS[:500], 10)
    X = DIGITS[500:] * model.components_.any(axis=0)
    is_missing = np.random.default_rng(0).random(X.shape).argsort(axis=1) >= 16
    W = model.transform(storage(np.where(is_missing, np.nan, X)))
    assert model.inverse_transform(W).max() < 3 * 16


def test_held_out_errors_stay_in_range():
    scores = held_out_scores(
        DIGITS[:200], 10, fraction=0.6, n_repeats=2, random_state=0
    )
    assert scores["rmse"].item() < DIGITS.std()


@pytest.mark.parametrize("seed", range(3))
def test_imputation_is_no_worse_than_column_means(seed):
    X = load_wine().data
    is_missing = np.random.default_rng(seed).random(X.shape) < 0.3
    observed = np.where(is_missing, np.nan, X)
    means = np.broadcast_to(np.nanmean(observed, axis=0), X.shape)
    error, baseline = (
        compute_rmse(Y[is_missing], X[is_missing])
        for Y in (reconstruct_matrix(observed, 5), means)
    )
    assert error < 1.1 * baseline


@pytest.mark.slow
def test_the_prior_does_not_outweigh_a_tenth_of_the_entries():
    X, mean = make_noisy_matrix()
    Y = reconstruct_matrix(mask_entries(X, 0.9), 3)
    assert compute_rmse(Y, mean) < 0.06 * compute_rmse(0, mean)


@each_storage
def test_nor_does_it_in_transform(storage):
    X, mean = make_noisy_matrix()
    model, _ = fit_model(X[:200], 3)
    W = model.transform(storage(mask_entries(X[200:], 0.9)))
    error = compute_rmse(model.inverse_transform(W), mean[200:])
    assert error < 0.06 * compute_rmse(0, mean)


def test_the_prior_weight_is_the_divergence_relative_to_rank_one():
    X = mask_entries(make_counts())
    model, rank_one = fit_model(X, 3)[0], fit_model(X, 1)[0]
    expected = model.divergence_ / rank_one.divergence_
    assert model.prior_weight_ == pytest.approx(expected, rel=1e-3)


@each_storage
def test_the_prior_vanishes_on_exact_data(storage):
    rng = np.random.default_rng(0)
    X = rng.gamma(1, 1, (40, 3)) @ rng.gamma(1, 1, (3, 30))
    X[:, 0] = 0
    model, W = fit_model(storage(mask_entries(X, 0.3)), 3)
    assert model.prior_weight_ < 1e-9
    assert_allclose(model.inverse_transform(W), X, atol=1e-4)


@pytest.mark.parametrize("alpha", [-1, 0, 1, 2])
def test_history_adds_the_penalty_to_the_divergence(alpha):
    X = mask_entries(make_counts() + 0.5)
    model, W = fit_model(X, 3, alpha=alpha, tol=1e-8)
    Y, Z = (
        model.inverse_transform(W),
        reconstruct_matrix(X, 1, alpha=alpha, tol=1e-8),
    )
    penalty = alpha_divergence(Z[np.isnan(X)], Y[np.isnan(X)], min(alpha, 1))
    assert model.divergence_ == pytest.approx(alpha_divergence(X, Y, alpha))
    assert model.history_["divergence"].iloc[-1] == pytest.approx(
        model.divergence_ + model.prior_weight_ * penalty, rel=1e-4
    )
