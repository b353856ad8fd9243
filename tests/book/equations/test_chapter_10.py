"""Chapter 10's equations, each against an independent computation."""

import numpy as np
import pytest
import sympy
from pytest import approx
from scipy import optimize

from lib import alpha_divergence
from lib.nmf import divergence_terms, extrapolate, update_w
from lib.nmf._least_squares import compute_centering, update_factor
from lib.nmf._steps import compute_correlations
from tools.notebooks import ROOT, read_notebook

rng = np.random.default_rng(10)
N, M, K = 5, 4, 3
X, W, H = (rng.uniform(0.2, 3, shape) for shape in [(N, M), (N, K), (K, M)])
R = X / (W @ H)


@pytest.mark.equation("half-step-two-ways", "8ad4e0")
@pytest.mark.parametrize("alpha", [-1, 0.5, 1, 2])
def test_both_forms_are_the_half_step_of_lib(alpha):
    expected = update_w(X, W, H, alpha)
    for i, k in np.ndindex(N, K):
        mean = sum(R[i] ** alpha * H[k]) / sum(H[k])
        assert W[i, k] * mean ** (1 / alpha) == approx(expected[i, k])
    means = (R**alpha @ H.T) / (np.ones((N, M)) @ H.T)
    assert W * means ** (1 / alpha) == approx(expected)


@pytest.mark.equation("half-step-work", "2d5816")
def test_the_chapters_functions_multiply_as_often_as_it_says():
    work = []

    class CountingArray(np.ndarray):
        def __matmul__(self, other):
            product = super().__matmul__(other)
            work.append(product.size * len(other))
            return product

    names = run_cell("def update_by_entry")
    printed = {
        "update_by_products": 2 * N * M * K,
        "update_by_entry": (N * K + 1) * N * M * K,
    }
    for name, count in printed.items():
        work.clear()
        names[name](*(A.view(CountingArray) for A in (X, W, H)))
        assert sum(work) == count


@pytest.mark.equation("sparse-cost", "20e4a5")
@pytest.mark.parametrize("alpha", [0.5, 1, 2])
def test_sparse_cost_is_the_sum_over_every_entry(alpha):
    stored, Y = np.median(X) < X, W @ H
    terms = divergence_terms(X[stored], Y[stored], alpha) - Y[stored] / alpha
    printed = terms.sum() + sum(W.sum(axis=0) * H.sum(axis=1)) / alpha
    assert printed == approx(alpha_divergence(X * stored, Y, alpha))


def run_cell(marker):
    """Execute the chapter's cell that contains `marker`; return its names."""
    cells = read_notebook(ROOT / "book/nmf/10-speed.ipynb").cells
    names = {"np": np}
    exec(next(c.source for c in cells if marker in c.source), names)
    return names


def differentiate_row(alpha):
    """SymPy's gradient and Hessian of the first row's objective, at W[0]."""
    w = sympy.symbols(f"w:{K}")
    objective = sum(
        (alpha * x + (1 - alpha) * y - x**alpha * y ** (1 - alpha))
        / (alpha * (1 - alpha))
        for x, y in zip(X[0].tolist(), w @ H, strict=True)
    )
    derivatives = [objective.diff(v) for v in w], sympy.hessian(objective, w)
    return [np.array(sympy.lambdify(w, d)(*W[0])) for d in derivatives]


@pytest.mark.equation("row-derivatives", "fbe980")
@pytest.mark.parametrize("alpha", [-1, 0.5, 2])
def test_row_derivatives_are_the_symbolic_ones(alpha):
    gradient, hessian = differentiate_row(alpha)
    assert H @ (1 - R[0] ** alpha) / alpha == approx(gradient)
    assert (H * R[0] ** alpha / (W[0] @ H)) @ H.T == approx(hessian)


@pytest.mark.equation("damped-newton", "588a1c")
def test_undamped_step_is_newtons_for_the_complementarity_equations():
    compute_step = run_cell("def compute_newton_step")["compute_newton_step"]
    gradient, hessian = differentiate_row(2)
    assert (gradient > 0).all()
    jacobian = np.diag(gradient) + W[0][:, None] * hessian
    expected = np.linalg.solve(jacobian, -W[0] * gradient)
    assert compute_step(X, W, H, 2, 0)[0][0] == approx(expected)
    # Heavy damping gives the direction of the multiplicative update.
    direction = 1e9 * compute_step(X, W, H, 1, 1e9)[0]
    assert direction == approx(update_w(X, W, H) - W, rel=1e-6)


@pytest.mark.equation("predicted-decrease", "640d35")
def test_predicted_decrease_is_the_actual_one_near_the_minimum():
    compute_step = run_cell("def compute_newton_step")["compute_newton_step"]
    data, start = W @ H, W * np.linspace(0.99999, 1.00002, K)
    step, decrease, _ = compute_step(data, start, H, 0.5, 0)
    before, after = (
        alpha_divergence(data, V @ H, 0.5) for V in (start, start + step)
    )
    assert decrease.sum() == approx(before - after, rel=1e-3, abs=0)


@pytest.mark.equation("row-scale", "db5ed0")
@pytest.mark.parametrize("alpha", [-1, 0.5, 1, 2])
def test_row_scale_minimises_the_objective(alpha):
    y = W[0] @ H
    best = optimize.minimize_scalar(
        lambda log_c: alpha_divergence(X[0], np.exp(log_c) * y, alpha)
    )
    printed = (y @ R[0] ** alpha / y.sum()) ** (1 / alpha)
    assert printed == approx(np.exp(best.x), rel=1e-6)


@pytest.mark.equation("hessian-product", "87e28d")
def test_hessian_product_equals_the_product_with_the_symbolic_hessian():
    P = np.random.default_rng(0).normal(size=W.shape)
    printed = (R**2 / (W @ H) * (P @ H)) @ H.T
    assert printed[0] == approx(differentiate_row(2)[1] @ P[0])


@pytest.mark.equation("momentum-recurrence", "65477d")
def test_recurrence_is_extrapolation_then_a_contraction_in_log_space():
    rho, eta, before, now = 0.9, 0.6, 0.3, 0.25
    extrapolated = extrapolate(np.exp([now]), np.exp([before]), eta)
    assert rho * ((1 + eta) * now - eta * before) == approx(
        np.log(extrapolated**rho)
    )


@pytest.mark.equation("best-momentum", "5ed001")
def test_best_momentum_gives_a_double_root_and_no_other_is_faster():
    rho, z = sympy.symbols("rho z")
    eta = (1 - sympy.sqrt(1 - rho)) / (1 + sympy.sqrt(1 - rho))
    root = 1 - sympy.sqrt(1 - rho)
    quadratic = z**2 - rho * (1 + eta) * z + rho * eta
    assert sympy.simplify(sympy.expand(quadratic - (z - root) ** 2)) == 0
    for other in np.linspace(0, 1, 51):
        roots = np.roots([1, -0.99 * (1 + other), 0.99 * other])
        assert np.abs(roots).max() > root.subs(rho, 0.99)


@pytest.mark.equation("extrapolation", "764285")
def test_extrapolation_is_what_lib_does():
    ratios = np.geomspace(0.1, 10, N * K).reshape(N, K)
    printed = W * np.clip(ratios, 0.9, 2) ** 0.7
    assert printed == approx(extrapolate(W, W / ratios, 0.7))


@pytest.mark.equation("gram-spectrum", "30563f")
def test_gram_matrix_gives_the_singular_values_and_coordinates():
    Phi, t = X, W[:, 0]
    U, s, Vt = np.linalg.svd(Phi, full_matrices=False)
    assert Phi.T @ Phi @ Vt.T == approx(s**2 * Vt.T)
    assert Vt @ Phi.T @ t / s == approx(U.T @ t)


@pytest.mark.equation("gram-error", "f50444")
@pytest.mark.parametrize("kappa", [1e4, 1e7])
def test_errors_have_the_stated_orders_of_magnitude(kappa):
    draws = np.random.default_rng(0).normal
    U, V = (np.linalg.qr(draws(size=(50, n, 4))).Q for n in (8, 4))
    Phi = U * np.geomspace(kappa, 1, 4) @ V
    by_svd = np.linalg.svd(Phi).S[:, -1] ** 2
    by_gram = np.linalg.eigvalsh(Phi.mT @ Phi)[:, 0]
    for actual, printed in (by_svd, 1e-16 * kappa), (by_gram, 1e-16 * kappa**2):
        assert printed / 30 < np.median(abs(actual - 1)) < printed * 30


@pytest.mark.equation("shared-correlation", "afa36c")
def test_shared_correlations_are_exact_for_an_evenly_mixed_row():
    y = 7 * H.sum(axis=0)
    hessian = (H / y) @ H.T  # x = y, so every ratio is 1.
    sigma = np.sqrt(hessian.diagonal())
    Q = np.einsum("kj,lj,j->kl", H, H, 1 / H.sum(axis=0))
    C = Q / np.sqrt(np.outer(Q.diagonal(), Q.diagonal()))
    assert sigma[:, None] * C * sigma == approx(hessian)
    assert compute_correlations(H) == approx(C)


@pytest.mark.equation("coordinate-sweep", "6c987b")
@pytest.mark.parametrize("scale", [0.01, 1.5])
def test_a_sweep_moves_each_coordinate_toward_the_models_minimum(scale):
    names = run_cell("def update_by_sweep")
    names["scale_rows"] = lambda X, W, W_new, H, alpha: W_new
    x, w, C = scale * W[0] @ H, W[0], compute_correlations(H)
    gradient = H @ (1 - x / (w @ H))
    sigma = np.sqrt(H**2 @ (x / (w @ H) ** 2) + np.maximum(gradient, 0) / w)
    d = np.zeros(K)

    def evaluate_model(d_k, k):
        step = d + d_k * np.eye(K)[k]
        return gradient @ step + (sigma * step) @ C @ (sigma * step) / 2

    for k in range(K):
        best = optimize.minimize_scalar(evaluate_model, args=(k,)).x
        d[k] = max(0.85 * best, -0.8 * w[k])
    actual = names["update_by_sweep"](x[None], w[None], H, 1, 0)[0][0]
    assert actual == approx(w + d)
    assert gradient @ d < 0


def test_full_momentum_tolerates_steps_up_to_four_thirds_too_long():
    sizes = [
        np.abs(np.roots([1, -2 * (1 - theta), 1 - theta])).max()
        for theta in (1.33, 4 / 3, 1.34)
    ]
    assert sizes[0] < sizes[1] == approx(1)
    assert sizes[2] > 1


@pytest.mark.equation("weighted-least-squares", "2df933")
@pytest.mark.parametrize("alpha", [-1, 0.5, 1, 2])
def test_near_rank_one_the_objective_is_the_rescaled_squared_error(alpha):
    W_near = np.outer(W[:, 0], np.ones(K)) * (1 + 1e-3 * W)
    data = W_near @ H * (1 + 1e-3 * X)
    t, f = data.sum(axis=1, keepdims=True), data.sum(axis=0) / data.sum()
    errors = data / np.sqrt(t * f) - W_near / np.sqrt(t) @ (H / np.sqrt(f))
    expected = alpha_divergence(data, W_near @ H, alpha)
    assert np.sum(errors**2) / 2 == approx(expected, rel=5e-3)


def test_least_squares_sweeps_match_lib_and_reach_the_constrained_minimum():
    update = run_cell("def update_by_least_squares")["update_by_least_squares"]
    actual, expected = W, W.T.copy()
    for _ in range(500):
        actual = update(actual, H, X, np.eye(M), floor=0)
        update_factor(expected, H @ H.T, H @ X.T, 0)
        assert actual == approx(expected.T)
    best = np.array([optimize.nnls(H.T, x)[0] for x in X])
    assert best.min() == 0
    assert actual == approx(best, abs=1e-6)


@pytest.mark.equation("centring", "6a2f7d")
def test_each_shift_is_the_midpoint_of_those_that_keep_both_factors_positive():
    def find_limit(i, k, far):
        def compute_least_entry(shift):
            B = np.eye(K)
            B[i, k] = shift
            return min((W @ B).min(), np.linalg.solve(B, H).min())

        return optimize.brentq(compute_least_entry, 0, far)

    B = np.eye(K)
    for i, k in np.argwhere(B == 0):
        B[i, k] = (find_limit(i, k, -99) + find_limit(i, k, 99)) / 2 / (K - 1)
    assert compute_centering(W.T, H) == approx(B)
    W_new, H_new = run_cell("def center_factors")["center_factors"](W, H)
    assert W_new == approx(W @ B)
    assert W_new @ H_new == approx(W @ H)
    assert (W_new >= W / 2).all()
