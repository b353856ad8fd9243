"""The default start, solver and stop give answers to publish from."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from lib import alpha_divergence
from tests.nmf.helpers import (
    ALPHAS,
    SOLVERS,
    A,
    fit_model,
    get_data_path,
    make_counts,
    make_founding_problem,
    mask_entries,
    reconstruct_matrix,
    replace_entries,
)


def test_leukaemia_splits_into_all_and_aml():
    table = pd.read_csv(get_data_path("leukaemia.csv"))
    model, _ = fit_model(table, 2)
    assert model.divergence_ == pytest.approx(16_272_228, rel=1e-5)
    agree = model.components_.argmax(axis=0) == table.columns.str.contains(
        "AML"
    )
    assert min(agree.sum(), (~agree).sum()) <= 2


@pytest.mark.parametrize("seed", range(3))
def test_leukaemia_at_rank_three_has_the_published_objective(seed):
    table = pd.read_csv(get_data_path("leukaemia.csv"), nrows=200)
    assert (
        543_534.9
        < fit_model(table, 3, random_state=seed)[0].divergence_
        < 543_535.7
    )
    tight, _ = fit_model(table, 3, random_state=seed, tol=1e-6)
    assert tight.divergence_ == pytest.approx(543_535.0, abs=0.05)


@pytest.mark.slow
def test_restarts_find_the_swimmers_sixteen_limbs():
    X = np.loadtxt(get_data_path("swimmer.csv"), delimiter=",")
    model, _ = fit_model(X, 17, n_init=12)
    assert model.divergence_ < 1e-12 * X.sum()
    # A limb is a set of pixels that come and go together.
    moving = X.std(axis=0) > 0
    _, limb = np.unique(X[:, moving], axis=1, return_inverse=True)
    limbs = {tuple(limb.ravel() == i) for i in range(limb.max() + 1)}
    supports = {tuple(h[moving] > 0.01 * h.max()) for h in model.components_}
    assert len(limbs) == 16
    assert limbs <= supports


@pytest.mark.parametrize(
    ("X", "rank"),
    [
        (make_founding_problem()[0], 2),
        (make_counts(100, 60, 5), 5),
        (load_wine().data, 3),
        (load_digits().data[:400], 8),
    ],
    ids=["uniform", "counts", "wine", "digits"],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_objective_is_below_scikit_learns_and_near_its_own_limit(X, rank):
    reference = NMF(rank, beta_loss=1, solver="mu", random_state=0).fit(X)
    model, _ = fit_model(X, rank)
    assert model.divergence_ <= reference.reconstruction_err_**2 / 2
    assert (
        model.divergence_ < 1.01 * fit_model(X, rank, tol=1e-6)[0].divergence_
    )


@pytest.mark.parametrize("alpha", ALPHAS)
def test_thirty_iterations_beat_two_hundred_multiplicative_updates(alpha):
    X, options = make_counts(30, 30) + 1, {"alpha": alpha, "tol": 0}
    # Five updates first, so that both solvers approach the same minimum.
    start, W = fit_model(X, 2, max_iter=5, solver="mu", **options)
    H = start.components_
    fast, _ = fit_model(X, 2, W, H, max_iter=30, **options)
    slow, _ = fit_model(X, 2, W, H, max_iter=200, solver="mu", **options)
    assert fast.divergence_ <= 1.001 * slow.divergence_


@pytest.mark.parametrize("alpha", [0.5, 1, 2])
@pytest.mark.parametrize("noise", [0, 1e-12, 1e-6, 1e-3, 1e-2, 0.1])
def test_a_plateau_is_not_taken_for_convergence(alpha, noise):
    X, rng = make_counts(), np.random.default_rng(0)
    W, H = (1 + noise * rng.random(shape) for shape in [(30, 3), (3, 20)])
    model, _ = fit_model(X, 3, W, H, alpha=alpha)
    assert (
        model.divergence_ < 1.05 * fit_model(X, 3, alpha=alpha)[0].divergence_
    )


@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.parametrize(
    ("W", "H"),
    [
        ([[1], [1]], [[1, 0]]),
        ([[0], [1]], [[1, 1e-300]]),
        ([[0], [0]], [[0, 0]]),
    ],
)
def test_zeros_in_the_initialization_become_positive(alpha, W, H):
    assert_allclose(
        reconstruct_matrix(A, 1, W=W, H=H, alpha=alpha), A, rtol=1e-5
    )


def test_a_zero_component_in_the_initialization_is_learned():
    X = make_counts()
    two, W = fit_model(X, 2)
    W, H = np.c_[W, np.zeros(30)], np.r_[two.components_, np.zeros((1, 20))]
    assert (
        fit_model(X, 3, W, H)[0].divergence_
        < 1.01 * fit_model(X, 3)[0].divergence_
    )


def test_a_perfect_initialization_is_kept():
    W, H = np.eye(3), np.array([[1.0, 0, 0, 2], [0, 3, 0, 0], [0, 0, 1, 1]])
    model, actual = fit_model(H, 3, W, H, tol=0, max_iter=10)
    assert_allclose(actual @ model.components_, H, rtol=1e-13, atol=1e-13)


@pytest.mark.parametrize("alpha", [0.1, 0.5, 1, 2, 5])
def test_separate_blocks_are_fitted_exactly(alpha):
    X = np.kron(np.diag([1, 2, 3]), np.ones((4, 5)))
    assert fit_model(X, 3, alpha=alpha)[0].divergence_ < 1e-12 * X.sum()


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.parametrize("tol", [0, 1e-3])
def test_reported_values_belong_to_the_returned_factors(solver, alpha, tol):
    X = mask_entries(make_counts() + 0.5)
    limit = 2000 if tol else 23
    model, W = fit_model(
        X, 2, solver=solver, alpha=alpha, tol=tol, max_iter=limit
    )
    cost = alpha_divergence(X, W @ model.components_, alpha)
    steps, divergences = model.history_.T.to_numpy()
    assert model.divergence_ == pytest.approx(cost, rel=1e-10)
    assert divergences[-1] >= cost * (1 - 1e-4)
    assert (steps[0], steps[-1]) == (0, model.n_iter_)
    assert tol or model.n_iter_ == 23
    if solver == "auto":
        assert_allclose(model.components_.sum(axis=1), 1)


@pytest.mark.parametrize("solver", SOLVERS)
def test_reaching_max_iter_warns_once(solver):
    with pytest.warns(ConvergenceWarning, match="max_iter=3") as caught:
        fit_model(make_counts(), 3, solver=solver, max_iter=3, n_init=2)
    assert len(caught) == 1


@pytest.mark.parametrize("alpha", [-1, 0, 0.5, 1, 2])
@pytest.mark.parametrize("rank", [1, 3, 25])
def test_transform_agrees_and_treats_each_row_alone(alpha, rank):
    # At rank 25 there are more components than columns, so W is not unique.
    X = mask_entries(make_counts() + 0.5, 0.1 * (rank < 25))
    model, W = fit_model(X, rank, alpha=alpha)
    assert_array_equal(model.transform(X), W)
    for rows in [4], [9, 2, 2]:
        assert_allclose(model.transform(X[rows]), W[rows], atol=1e-6)
    with_large_row = model.transform(np.r_[X[:2], 1e50 * X[:1]])
    assert_allclose(with_large_row[:2], W[:2], atol=1e-6)


@pytest.mark.parametrize("alpha", ALPHAS)
def test_a_missing_entry_changes_no_other_row_of_transform(alpha):
    X = make_counts(60, 20, 4) + 0.5
    model, W = fit_model(X, 4, alpha=alpha)
    actual = model.transform(replace_entries(X, (-1, 0), np.nan))
    assert_allclose(actual[:-1], W[:-1], atol=1e-9)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("alpha", [0.5, 1, 2])
def test_transform_finds_what_a_general_optimiser_finds(solver, alpha):
    model, _ = fit_model(make_counts(), 3, alpha=alpha, solver=solver)
    new = make_counts(4, seed=5)
    for x, w in zip(new, model.transform(new), strict=True):

        def compute_objective(w, x=x):
            return alpha_divergence(x, w @ model.components_, alpha)

        best = optimize.minimize(
            compute_objective, w + 1, bounds=[(1e-9, None)] * 3
        )
        assert compute_objective(w) <= best.fun * (1 + 1e-4)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("fraction", [0, 0.1])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_a_large_matrix_reaches_a_stationary_point(
    transpose, fraction, storage
):
    X = mask_entries(make_counts(2000, 25), fraction)
    X = X.T if transpose else X
    model, W = fit_model(storage(X), 3)
    H, is_missing = model.components_, np.isnan(X)
    weights = np.where(is_missing, model.prior_weight_, 1)
    imputed = np.where(is_missing, reconstruct_matrix(X, 1), X)
    slopes = weights * (1 - imputed / (W @ H))
    # Each term is the derivative with respect to the logarithm of one entry.
    for factor, gradient in (W, slopes @ H.T), (H, W.T @ slopes):
        assert np.abs(factor * gradient).sum() < 1e-3 * np.nansum(X)


def test_transform_gives_repeated_rows_the_same_result():
    model, W = fit_model(make_counts(30, 5), 2)
    long = np.tile(make_counts(30, 5), (1200, 1))
    assert_allclose(model.transform(long), np.tile(W, (1200, 1)), atol=1e-8)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.filterwarnings("ignore:solver='mu' met tol")
def test_fixed_components_stay_while_the_rest_are_learned(solver, unit):
    rng = np.random.default_rng(0)
    H = replace_entries(rng.random((3, 12)), (0, 3), 0)
    X = rng.gamma(0.5, 1, (40, 3)) @ H
    fixed = unit * H[:2]
    model, W = fit_model(X, 3, fixed_components=fixed, solver=solver, tol=1e-5)
    assert_array_equal(model.components_[:2], fixed)
    assert_allclose(W @ model.components_, X, atol=0.02 * X.max())


@pytest.mark.parametrize("alpha", [0.5, 1, 2])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_with_every_component_fixed_the_activations_are_recovered(
    alpha, storage
):
    rng = np.random.default_rng(0)
    W, H = rng.random((20, 3)), rng.random((3, 12))
    W[0, 1] = H[:, 2] = 0
    _, actual = fit_model(storage(W @ H), 3, fixed_components=H, alpha=alpha)
    assert_allclose(actual, W, atol=1e-4)


def test_rounding_in_the_data_is_not_amplified():
    X = load_digits().data[:300]
    perturbed = X * (1 + 1e-15 * np.random.default_rng(0).normal(size=X.shape))
    first, second = fit_model(X, 8)[0], fit_model(perturbed, 8)[0]
    assert first.n_iter_ == second.n_iter_
    assert_allclose(first.components_, second.components_, atol=1e-10)
