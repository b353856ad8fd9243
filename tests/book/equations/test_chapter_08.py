"""Expectations are exact sums, and the bound is minimised numerically."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize, minimize_scalar
from scipy.stats import chi2, poisson

from lib import AlphaNMF, alpha_divergence, held_out_scores
from lib.nmf import divergence_terms as d
from lib.nmf import update_w

rng = np.random.default_rng(8)
X = rng.uniform(0.5, 4, (3, 5))
W_current, H = rng.uniform(0.5, 2, (3, 2)), rng.uniform(0.5, 2, (2, 5))
mask = np.array([[1, 0, 1, 1, 1], [1, 1, 0, 0, 1], [0, 1, 1, 1, 1]])
X_missing = np.where(mask, X, np.nan)
Y_current = W_current @ H
R = X / Y_current
each_alpha = pytest.mark.parametrize("alpha", [-1, 0.5, 1, 2])


def find_best_constant(values, probabilities, alpha):
    """The y of least expected divergence, found with no power mean."""
    result = minimize_scalar(
        lambda u: np.log(probabilities @ d(values, np.exp(u), alpha)),
        bounds=(-20, 5),
        options={"xatol": 1e-9},
    )
    return np.exp(result.x)


def compute_auxiliary(w, alpha):
    """G as printed, with the axes i, j and k."""
    shares = W_current[:, None] * H.T / Y_current[..., None]
    Y_rescaled = (
        Y_current[..., None] * (w.reshape(W_current.shape) / W_current)[:, None]
    )
    return np.sum(mask[..., None] * shares * d(X[..., None], Y_rescaled, alpha))


@pytest.mark.equation("expected-cost-split", "4864bf")
@pytest.mark.parametrize("alpha", [-1, 0, 0.5, 1, 2])
def test_expected_divergence_is_noise_plus_distance_from_the_power_mean(alpha):
    x, probabilities = X[0], np.array([0.1, 0.3, 0.2, 0.15, 0.25])
    if alpha == 0:
        mean = np.exp(probabilities @ np.log(x))
    else:
        mean = (probabilities @ x**alpha) ** (1 / alpha)
    for y in 0.1, 1.7, 9:
        split = probabilities @ d(x, mean, alpha) + d(mean, y, alpha)
        assert probabilities @ d(x, y, alpha) == approx(split)


@pytest.mark.equation("fault-level", "b1b551")
@each_alpha
@pytest.mark.parametrize("c", [0.1, 10])
def test_outlier_bias_minimises_the_expected_divergence(alpha, c):
    mu, p = 3, 0.05
    best = find_best_constant([mu, c * mu], np.array([1 - p, p]), alpha)
    assert best / mu == approx((1 - p + p * c**alpha) ** (1 / alpha), rel=1e-5)


@pytest.mark.equation("rare-count-level", "fdc33d")
@pytest.mark.parametrize("alpha", [0.5, 0.75, 2])
@pytest.mark.parametrize("mu", [1e-2, 1e-3])
def test_rare_count_bias_is_right_to_first_order(alpha, mu):
    x = np.arange(10)
    best = find_best_constant(x, poisson.pmf(x, mu), alpha)
    assert best / mu == approx(mu ** (1 / alpha - 1), rel=mu)


@pytest.mark.equation("masked-cost", "4307d2")
@each_alpha
def test_masked_objective_is_what_lib_reports_with_missing_entries(alpha):
    printed = np.sum(mask * d(X, Y_current, alpha))
    assert printed == approx(alpha_divergence(X_missing, Y_current, alpha))


@pytest.mark.equation("masked-bound", "25db84")
@each_alpha
def test_masked_bound_lies_above_the_objective_and_touches_it(alpha):
    for W in np.random.default_rng(0).lognormal(size=(20, 3, 2)):
        assert alpha_divergence(X_missing, W @ H, alpha) < compute_auxiliary(
            W, alpha
        )
    objective = alpha_divergence(X_missing, Y_current, alpha)
    assert compute_auxiliary(W_current, alpha) == approx(objective)


@pytest.mark.equation("masked-votes", "77741e")
@each_alpha
def test_separated_terms_sum_to_the_auxiliary_function(alpha):
    W = W_current[::-1] + 0.3
    terms = d(W_current[:, None] * R[..., None], W[:, None], alpha)
    assert np.sum(mask[..., None] * H.T * terms) == approx(
        compute_auxiliary(W, alpha)
    )


@pytest.mark.equation("masked-update", "6b3906")
@each_alpha
def test_masked_update_minimises_the_bound_and_is_what_lib_does(alpha):
    printed = W_current * (((mask * R**alpha) @ H.T) / (mask @ H.T)) ** (
        1 / alpha
    )
    result = minimize(
        lambda u: compute_auxiliary(np.exp(u), alpha), np.zeros(W_current.size)
    )
    assert printed.ravel() == approx(np.exp(result.x), rel=1e-4)
    assert printed == approx(update_w(X_missing, W_current, H, alpha))


@pytest.mark.equation("lost-total", "6ed67e")
@pytest.mark.parametrize(
    ("alpha", "options"),
    # Above alpha = 1, the default solver meets the identity only to about 0.2%.
    [(-1, {}), (0.5, {}), (2, {"solver": "mu", "tol": 0, "max_iter": 200})],
)
def test_a_converged_fit_loses_total_in_proportion_to_its_objective(
    alpha, options
):
    model = AlphaNMF(1, alpha=alpha, random_state=0, **options)
    Y = model.fit_transform(X_missing) @ model.components_
    assert np.sum(mask * (X - Y)) == approx((1 - alpha) * model.divergence_)


@pytest.fixture(scope="module", params=[-1, 0.5, 1, 2])
def prior_fit(request):
    """A default rank-2 fit to noisy data, with its D(Y), P(Y) and D_Z."""
    alpha, rng = request.param, np.random.default_rng(0)
    data = rng.gamma(1, 1, (30, 2)) @ rng.gamma(1, 1, (2, 30))
    data *= rng.lognormal(0, 0.1, data.shape)
    missing = rng.random(data.shape) < (0.6 if alpha > 1 else 0.5)
    data[missing] = np.nan
    rank_one, model = (
        AlphaNMF(rank, alpha=alpha, random_state=0) for rank in (1, 2)
    )
    Z = rank_one.fit_transform(data) @ rank_one.components_

    def compute_terms(W):
        Y = W.reshape(-1, 2) @ model.components_
        penalties = d(Z, Y, min(alpha, 1))[missing]
        return alpha_divergence(data, Y, alpha), penalties.sum()

    count = np.clip(2 * alpha, 2, 4)  # The chapter's changes for alpha > 1.
    return SimpleNamespace(
        W=model.fit_transform(data),
        model=model,
        compute_terms=compute_terms,
        D_Z=rank_one.divergence_,
        observed_count=np.sum(~missing),
        kappa=min(1, count * 2 * sum(data.shape) / missing.sum()),
    )


@pytest.mark.equation("imputation-objective", "72ef7e")
def test_default_fit_minimises_the_penalised_objective(prior_fit):
    def compute_objective(w):
        D, P = prior_fit.compute_terms(w)
        return D + prior_fit.model.prior_weight_ * P

    size = prior_fit.W.size
    result = minimize(
        compute_objective, np.ones(size), bounds=[(1e-9, None)] * size
    )
    assert compute_objective(prior_fit.W) == approx(result.fun, rel=1e-4)


@pytest.mark.equation("imputation-discount", "0e6213")
@pytest.mark.equation("imputation-posterior", "084824")
@pytest.mark.equation("imputation-strength", "b431e0")
def test_prior_weight_is_the_ratio_of_the_best_dispersions(prior_fit):
    (D, P), n = prior_fit.compute_terms(prior_fit.W), prior_fit.observed_count

    def find_dispersion(divergence, prior_term):
        return minimize_scalar(
            lambda phi: divergence / phi + n / 2 * np.log(phi) + prior_term,
            bounds=(1e-6, 10),
            options={"xatol": 1e-10},
        ).x

    phi_Z = find_dispersion(prior_fit.D_Z, 0)
    kappa = prior_fit.kappa
    epsilon = kappa * find_dispersion(D, kappa * P / phi_Z) / phi_Z
    assert kappa < 1
    assert epsilon == approx(kappa * D / prior_fit.D_Z, rel=1e-4)
    assert epsilon == approx(prior_fit.model.prior_weight_, rel=0.02)


@pytest.mark.equation("imputation-bound", "76739e")
def test_default_fit_satisfies_the_imputation_bound(prior_fit):
    D, P = prior_fit.compute_terms(prior_fit.W)
    assert 0 < P <= prior_fit.D_Z / prior_fit.kappa * np.log(prior_fit.D_Z / D)


@pytest.mark.equation("winsorised-error", "1d7287")
def test_winsorised_error_matches_its_expectation_for_gaussian_noise():
    """For x ~ N(100, 1), each divergence is about a χ² variable over 200."""
    data = np.random.default_rng(0).normal(100, 1, (300, 300))
    scores = held_out_scores(data, 1, random_state=0)
    q = chi2(1).ppf(0.8)
    expected = chi2(1).expect(lambda v: min(v, q)) / 200
    assert scores["robust_error"].item() == approx(expected, rel=0.03)


@pytest.mark.equation("selection-rule", "a911c8")
@pytest.mark.parametrize("seed", range(3))
def test_selection_follows_the_paired_standard_error(seed):
    rng = np.random.default_rng(seed)
    data = rng.poisson(rng.gamma(1, 1, (25, 3)) @ rng.gamma(1, 1, (3, 20)))
    # The first T repeats do not depend on n_repeats, so the means over 1, 2
    # and 3 repeats give each repeat's errors.
    tables = [
        held_out_scores(data, range(1, 5), n_repeats=T, random_state=0)
        for T in (1, 2, 3)
    ]
    sums = [T * table["robust_error"] for T, table in enumerate(tables, 1)]
    e = np.diff(sums, axis=0, prepend=0)
    delta = e - e[:, [e.mean(axis=0).argmin()]]
    mean = delta.mean(axis=0)
    s = np.sqrt(((delta - mean) ** 2).sum(axis=0) / (3 * 2))
    assert tables[-1]["paired_std_error"].to_numpy() == approx(s)
    assert tables[-1]["selected"].argmax() == np.argmax(mean <= s)
