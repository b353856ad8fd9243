"""What must hold for every matrix, tried on seeded random ones."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from lib import alpha_divergence
from lib.nmf import update_h, update_w
from tests.nmf.helpers import ALPHAS, SOLVERS, fit_model

pytestmark = pytest.mark.filterwarnings(
    "ignore:The fit keeps only", "ignore:solver='mu' met tol"
)
seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=40
)
alphas = st.sampled_from(ALPHAS) | st.floats(-3, 4)
solvers = st.sampled_from(SOLVERS)
positive_values = st.floats(1e-3, 1e3)
#: One ratio dominates the first Hessian, whose condition number is about 1e11.
SINGULAR_PROBLEM = (
    np.array([[238, 0.1, 0.1], [0.1, 0, 0]]),
    np.array([[0.637, 0.270], [0.041, 0.017]]),
    np.array([[0.813, 0.913, 0.607], [0.729, 0.544, 0.935]]),
    4.0,
)


@st.composite
def draw_problem(draw, alphas=alphas):
    """X with NaN, and zeros where alpha allows them; a start; and alpha."""
    alpha, rank = draw(alphas), draw(st.integers(1, 3))
    shape = draw(array_shapes(min_dims=2, max_dims=2, max_side=7))
    special = st.sampled_from([np.nan, 0] if alpha > 0.05 else [np.nan])
    X = draw(arrays(float, shape, elements=positive_values | special))
    X[0], X[:, 0] = np.fmax(X[0], 0.1), np.fmax(X[:, 0], 0.1)
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    return X, rng.random((shape[0], rank)), rng.random((rank, shape[1])), alpha


def reconstruct_briefly(X, W, H, alpha, solver):
    model, W = fit_model(
        X, len(H), W, H, alpha=alpha, solver=solver, tol=0, max_iter=10
    )
    return W @ model.components_


@seeded
@given(draw_problem())
def test_neither_half_step_raises_the_objective(problem):
    X, W, H, alpha = problem
    new = update_w(X, W, H, alpha)
    products = W @ H, new @ H, new @ update_h(X, new, H, alpha)
    divergences = [alpha_divergence(X, Y, alpha) for Y in products]
    assert np.diff(divergences).max() <= 1e-12 * (divergences[0] + np.nansum(X))


@seeded
@given(draw_problem(), solvers)
def test_the_recorded_objective_never_rises_and_is_true(problem, solver):
    X, W, H, alpha = problem
    model, actual = fit_model(
        X, len(H), W, H, alpha=alpha, solver=solver, tol=0, max_iter=45
    )
    divergences, zero = (
        model.history_["divergence"].to_numpy(),
        1e-12 * np.nansum(X),
    )
    assert (divergences[1:] <= divergences[:-1] * (1 + 1e-10) + zero).all()
    ends = [
        alpha_divergence(X, Y, alpha)
        for Y in (W @ H, actual @ model.components_)
    ]
    assert model.divergence_ == pytest.approx(ends[1], rel=1e-9, abs=zero)
    if solver == "auto" and np.isnan(X).any():  # The prior adds a penalty.
        assert divergences[-1] >= ends[1] * (1 - 1e-9) - zero
    elif X.shape[1] > 1:  # One column makes components collinear: perturbed.
        assert_allclose(divergences[[0, -1]], ends, rtol=1e-9, atol=zero)


@seeded
@given(draw_problem(), solvers, st.integers(-120, 120))
def test_units_do_not_matter(problem, solver, exponent):
    X, W, H, alpha = problem
    unit = 10.0**exponent
    scaled = reconstruct_briefly(X * unit, W * unit, H, alpha, solver)
    assert_allclose(
        scaled / unit, reconstruct_briefly(*problem, solver), 1e-7, 1e-9
    )


@seeded
@given(draw_problem(), solvers, st.data())
def test_the_order_of_rows_does_not_matter(problem, solver, data):
    X, W, H, alpha = problem
    order = data.draw(st.permutations(range(len(X))))
    shuffled = reconstruct_briefly(X[order], W[order], H, alpha, solver)
    assert_allclose(
        shuffled, reconstruct_briefly(*problem, solver)[order], 1e-7, 1e-9
    )


@seeded
@given(draw_problem(st.floats(0.1, 4)), solvers)
@example(SINGULAR_PROBLEM, "auto")
def test_sparse_equals_dense(problem, solver):
    X, *rest = problem
    actual = reconstruct_briefly(sparse.csr_array(X), *rest, solver)
    assert_allclose(actual, reconstruct_briefly(*problem, solver), 1e-6, 1e-9)


@seeded
@given(draw_problem(), solvers)
def test_inputs_are_never_changed(problem, solver):
    X, W, H, alpha = problem
    inputs = X, W, H, H[:1].copy()
    before = [array.copy() for array in inputs]
    options = {"solver": solver, "fixed_components": inputs[3], "tol": 0.1}
    model, actual = fit_model(X, len(H), W, H, alpha=alpha, **options)
    model.transform(X)
    actual[:] = model.components_[:] = -1  # Nor do the results fraction memory.
    for array, copy in zip(inputs, before, strict=True):
        assert_array_equal(array, copy)


@seeded
@given(arrays(float, (2, 5), elements=positive_values | st.just(0.0)), alphas)
def test_the_divergence_is_dual_and_never_negative(pair, alpha):
    x, y = pair
    dual = 1 - alpha
    forward = alpha_divergence(x, y, 1 - dual)
    assert forward >= 0
    assert_allclose(forward, alpha_divergence(y, x, dual), rtol=1e-12)
