"""A large matrix starts with float32 sweeps, and still ends at a minimum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_sample_image

from lib import alpha_divergence
from lib.nmf import _solver, _steps, storage
from lib.nmf._objective import Objective
from tests.nmf.helpers import (
    ALPHAS,
    fit_model,
    make_counts,
    mask_entries,
    reconstruct_matrix,
    replace_entries,
)

X = make_counts(400, 100, 4)


@pytest.fixture
def sweep_types(monkeypatch):
    """The dtype of the gradient in each sweep of a fit."""
    types = []

    def record_sweep(F, W, H, damping, **options):
        block, basis = F.take(slice(0, 2)), _steps.Basis(H)
        types.append(_steps.compute_derivatives(block, W[:2], basis)[-1].dtype)
        return _steps.apply_sweep(F, W, H, damping, **options)

    stage = _solver.SWEEPS._replace(half_step=record_sweep)
    monkeypatch.setattr(_solver, "SWEEPS", stage)
    return types


@pytest.mark.parametrize("fraction", [0, 0.2])
@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.filterwarnings("ignore:The fit keeps only")
def test_sweeps_reach_the_minimum_of_newton_steps(
    alpha, fraction, sweep_types, monkeypatch
):
    data = mask_entries(X + 1, fraction)
    model, _ = fit_model(data, 4, alpha=alpha)
    assert len(sweep_types) > 10
    assert set(sweep_types) == {np.dtype(np.float32)}
    assert model.history_["divergence"].is_monotonic_decreasing
    monkeypatch.setattr(storage, "LARGE_SIZE", np.inf)
    expected, _ = fit_model(data, 4, alpha=alpha, tol=1e-5)
    assert model.divergence_ == pytest.approx(expected.divergence_, rel=1e-3)


@pytest.mark.parametrize("unit", [1e-120, 1e-10, 3, 1e120])
def test_units_beyond_the_range_of_float32_give_the_same_fit(unit):
    actual = reconstruct_matrix(unit * X, 4) / unit
    assert_allclose(actual, reconstruct_matrix(X, 4), rtol=1e-4)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("unit", [1e-8, 1e-30])
def test_a_tiny_row_or_column_is_fitted_as_well_as_the_rest(unit, transpose):
    rng = np.random.default_rng(0)
    data = rng.gamma(1, 1, (400, 3)) @ rng.gamma(1, 1, (3, 100))
    data[:, 0] *= unit
    data = data.T if transpose else data
    assert_allclose(reconstruct_matrix(data, 3), data, rtol=1e-3)


@pytest.mark.parametrize("fraction", [0, 0.1])
def test_sparse_storage_and_empty_columns_change_nothing(fraction):
    data = mask_entries(X, fraction)
    padded = sparse.csr_array(np.c_[data, np.zeros((400, 3))])
    model, W = fit_model(padded, 4)
    expected, _ = fit_model(data, 4)
    assert model.divergence_ == pytest.approx(expected.divergence_, rel=1e-3)
    assert not model.inverse_transform(W)[:, -3:].any()


def test_sweeps_that_overshoot_are_shortened():
    photograph = load_sample_image("flower.jpg").mean(axis=2)[::2, ::2]
    model, _ = fit_model(photograph, 30, max_iter=250, tol=0)
    rejection_count = (model.history_["divergence"].diff() == 0).sum()
    assert rejection_count < 20


def test_a_large_offset_is_left_to_newton_steps(sweep_types):
    rng = np.random.default_rng(0)
    mean = 1000 + rng.gamma(1, 1, (900, 7)) @ rng.gamma(1, 1, (7, 40))
    data = mean + rng.normal(0, 0.05, mean.shape)
    model, _ = fit_model(data, 8, max_iter=100)
    assert model.divergence_ < alpha_divergence(data, mean)
    assert len(sweep_types) < 100


@pytest.mark.parametrize(
    ("data", "alpha"),
    [
        (make_counts(300, 120), 40),
        (1 + make_counts(300, 120) / 50, -300),
        (replace_entries(X + 1, (3, 4), 1e-80), 0),
    ],
    ids=["alpha=40", "alpha=-300", "1e-80"],
)
def test_values_beyond_float32_still_reach_a_minimum(data, alpha):
    model, W = fit_model(data, 3, alpha=alpha)
    continued, _ = fit_model(data, 3, W, model.components_, alpha=alpha)
    last = model.history_["divergence"].iloc[-1]
    assert model.divergence_ == pytest.approx(last, rel=1e-3)
    assert model.divergence_ == pytest.approx(continued.divergence_, rel=1e-2)


def test_fixed_components_are_not_rounded():
    rng = np.random.default_rng(0)
    H = rng.random((3, 100)) * (rng.random((3, 100)) < 0.7)
    data = rng.gamma(0.5, 1, (400, 3)) @ H
    model, _ = fit_model(data, 3, fixed_components=H[:2])
    assert_array_equal(model.components_[:2], H[:2])
    assert model.divergence_ < 1e-12 * data.sum()


@pytest.mark.parametrize("max_iter", [1, 3])
def test_a_fit_that_ends_among_the_sweeps_reports_float64_values(max_iter):
    model, W = fit_model(X, 4, max_iter=max_iter, tol=0)
    actual = alpha_divergence(X, W @ model.components_)
    assert W.dtype == model.components_.dtype == np.float64
    assert model.n_iter_ == max_iter
    assert model.history_["divergence"].iloc[-1] == pytest.approx(actual, 1e-9)


@pytest.mark.parametrize("transpose", [False, True])
@np.errstate(invalid="ignore")
def test_tiles_do_not_change_a_sweep(transpose, monkeypatch):
    data = mask_entries(X.T if transpose else X)
    rng = np.random.default_rng(0)
    W, H = rng.random((len(data), 4)), rng.random((4, data.shape[1]))
    F = Objective(storage.wrap_matrix(data), 0.5, W[:, :1], H.T[:, :1], 0.1)
    expected, actual = W.copy(), W.copy()
    predicted = _steps.apply_sweep(F, expected, H, 0.01)
    monkeypatch.setattr(_steps, "TILE_BYTES", 8 * 64 * 30)
    assert _steps.apply_sweep(F, actual, H, 0.01) == pytest.approx(predicted)
    assert_allclose(actual, expected, rtol=1e-9)


def test_converting_block_by_block_gives_the_same_fit(monkeypatch):
    expected = reconstruct_matrix(X, 4)
    monkeypatch.setattr(storage, "TILE_BYTES", 0)
    assert_allclose(reconstruct_matrix(X, 4), expected, rtol=1e-4)
