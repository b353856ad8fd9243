"""A default fit ends at a minimum, on matrices where simpler solvers stall."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import (
    load_breast_cancer,
    load_digits,
    load_sample_image,
    load_wine,
)
from sklearn.exceptions import ConvergenceWarning

from lib import alpha_divergence
from lib.nmf import divergence_terms
from tests.nmf.helpers import (
    fit_model,
    make_catalogue,
    make_counts,
    make_dominant_rows,
    make_founding_problem,
    make_offset_problem,
    reconstruct_matrix,
)


def measure_remaining_decrease(X, rank, alpha, seed):
    """The fraction of the objective that continuing with tol=1e-8 removes."""
    X = X + 0.3 * (alpha <= 0)
    model, W = fit_model(X, rank, alpha=alpha, random_state=seed)
    # The continuation may reach max_iter; the default fit must not.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        H = model.components_
        continued, _ = fit_model(X, rank, W, H, alpha=alpha, tol=1e-8)
    return 1 - continued.divergence_ / model.divergence_


def assert_converged_at_each_alpha(problems):
    decreases = [
        measure_remaining_decrease(X, rank, alpha, seed)
        for X, rank in problems
        for seed, alpha in enumerate([-1, 0, 0.5, 1, 2, 3])
    ]
    assert np.quantile(decreases, 0.9) < 1e-3
    assert max(decreases) < 0.02


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The fit keeps only")
def test_continuing_a_default_fit_gains_little():
    problems = [
        (make_founding_problem()[0], 2),
        (make_counts(200, 100, 5), 5),
        (make_counts(80, 60, 4), 12),
        (make_offset_problem(0)[0], 4),
        (make_dominant_rows(0)[0], 5),
        (make_catalogue(0), 5),
        (load_wine().data, 5),
        (load_breast_cancer().data[:200], 5),
        (load_digits().data[:300], 10),
        (load_sample_image("flower.jpg").mean(axis=2)[::5, ::5], 10),
    ]
    assert_converged_at_each_alpha(problems)


def make_jittered_copies(X, count):
    copies = np.tile(X, (count, 1))
    return copies * np.random.default_rng(5).lognormal(0, 0.02, copies.shape)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The fit keeps only")
def test_continuing_a_fit_that_starts_with_sweeps_gains_little():
    problems = [
        (make_jittered_copies(load_wine().data, 15), 5),
        (make_jittered_copies(make_catalogue(0), 20), 5),
        (make_jittered_copies(make_dominant_rows(0)[0], 6), 5),
        (make_counts(250, 150, 4), 12),
        (load_digits().data[:600], 10),
        (load_sample_image("flower.jpg").mean(axis=2)[::2, ::3], 10),
    ]
    assert_converged_at_each_alpha(problems)


@pytest.mark.parametrize("alpha", [0, 0.5, 2])
@pytest.mark.parametrize(
    ("X", "rank"),
    [
        (make_jittered_copies(load_wine().data, 2), 5),
        (load_breast_cancer().data[:150] + 0.3, 9),
        (make_offset_problem(0)[0], 8),
    ],
    ids=["wine", "cancer", "offset"],
)
def test_transform_converges_in_every_ill_conditioned_row(X, rank, alpha):
    model, _ = fit_model(X, rank, alpha=alpha, max_iter=80, tol=0)
    default, tight = (
        model.set_params(tol=tol).transform(X) @ model.components_
        for tol in (1e-3, 1e-10)
    )
    actual, best = (divergence_terms(X, Y, alpha) for Y in (default, tight))
    assert (actual.sum(axis=1) < 1.001 * best.sum(axis=1)).all()


def test_the_newton_decrement_falls_with_the_distance_from_the_minimum():
    X = make_counts(60, 40, 4)
    early, _ = fit_model(X, 4, init="random", max_iter=3, tol=0)
    default, _ = fit_model(X, 4)
    tight, _ = fit_model(X, 4, tol=1e-8)
    assert early.newton_decrement_ > 0.05
    assert (default.n_iter_ * default.newton_decrement_) ** 2 < 1e-3
    assert tight.newton_decrement_ < 1e-5
    assert default.divergence_ == pytest.approx(tight.divergence_, rel=1e-3)


@pytest.mark.parametrize("alpha", [-1, 0.5, 1, 3])
def test_a_tight_fit_satisfies_the_kkt_conditions(alpha):
    X = make_counts() + 0.5
    model, W = fit_model(X, 3, alpha=alpha, tol=1e-10)
    H = model.components_
    slopes = (1 - (X / (W @ H)) ** alpha) / alpha
    for factor, gradient in (W, slopes @ H.T), (H, W.T @ slopes / X.sum()):
        assert gradient.min() > -1e-5
        assert np.abs(factor * gradient).max() < 1e-5 * factor.max()


@pytest.mark.parametrize("init", ["auto", "random"])
@pytest.mark.parametrize("seed", range(6))
def test_a_large_offset_does_not_stop_the_fit(init, seed):
    X, mean = make_offset_problem(seed)
    model, _ = fit_model(X, 4, init=init, random_state=seed)
    assert model.divergence_ <= alpha_divergence(X, mean)


@pytest.mark.parametrize("offset", [10, 1e4])
@pytest.mark.parametrize("alpha", [-1, 1, 2])
def test_an_offset_does_not_stop_a_fit_of_higher_rank(offset, alpha):
    rng = np.random.default_rng(0)
    mean = offset + rng.gamma(1, 1, (60, 7)) @ rng.gamma(1, 1, (7, 40))
    X = mean + rng.normal(0, 0.05, mean.shape)
    model, _ = fit_model(X, 8, alpha=alpha)
    assert model.divergence_ <= alpha_divergence(X, mean, alpha)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_dominant_rows_do_not_stop_the_fit(transpose, seed):
    X, W, H = make_dominant_rows(seed)
    minimum = fit_model(X, 5, W, H, tol=1e-8)[0].divergence_
    model, _ = fit_model(X.T if transpose else X, 5, random_state=seed)
    assert model.divergence_ < 1.005 * minimum


@pytest.mark.parametrize("seed", range(5))
def test_total_activations_have_converged(seed):
    X = make_catalogue(seed)
    model, W = fit_model(X, 5)
    _, converged = fit_model(X, 5, W, model.components_, tol=1e-10)
    assert_allclose(W.sum(axis=0), converged.sum(axis=0), rtol=0.05)


@pytest.mark.parametrize(
    ("alpha", "seed"),
    [*((-1, seed) for seed in range(20)), (-3, 0), (0, 0), (3, 0)],
)
def test_every_cluster_is_found_whatever_its_size(alpha, seed):
    rng = np.random.default_rng(seed)
    centers = rng.gamma(1, 1, (8, 40)) + 0.05
    mean = np.repeat(centers, [60, 40, 25, 15, 10, 6, 4, 3], axis=0)
    X = mean * rng.lognormal(0, 0.05, mean.shape)
    model, _ = fit_model(X, 8, alpha=alpha, random_state=seed)
    assert model.divergence_ < alpha_divergence(X, mean, alpha)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.filterwarnings("ignore:The fit keeps only")
def test_a_negative_alpha_ignores_outliers(seed):
    rng = np.random.default_rng(seed)
    mean = rng.gamma(2, 1, (80, 3)) @ rng.gamma(1, 1, (3, 50))
    X = np.where(rng.random(mean.shape) < 0.01, 100 * mean, mean)
    error = np.abs(reconstruct_matrix(X, 3, alpha=-1) - mean).mean()
    assert error < 0.05 * mean.mean()
