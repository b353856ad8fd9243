"""The divergence, against 120-digit arithmetic and its closed forms."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lib import alpha_divergence
from lib.nmf import divergence_terms, textbook_terms
from tests.nmf.helpers import A, make_counts, mask_entries, replace_entries

NEAR = [0, 1e-14, -1e-14, 1e-8, -1e-4, 0.03]
ALPHAS = [*NEAR, *(1 + a for a in NEAR), -20, -1, 0.3, 0.5, 0.7, 2, 20]


def compute_exact_term(x, y, alpha):
    with mpmath.workdps(120):
        x, y, a = (mpmath.mpf(float(value)) for value in (x, y, alpha))
        if a == 0:
            x, y, a = y, x, 1
        if a == 1:
            return float(x * mpmath.log(x / y) - x + y)
        return float(
            (a * x + (1 - a) * y - x**a * y ** (1 - a)) / (a * (1 - a))
        )


@pytest.mark.parametrize("alpha", ALPHAS)
def test_every_term_has_twelve_digits(alpha):
    rng = np.random.default_rng(0)
    log_ratios = np.r_[np.logspace(-15, 1.3, 40), np.linspace(0.005, 0.06, 10)]
    y = 10 ** rng.uniform(-100, 100, 2 * len(log_ratios))
    x = y * np.exp(np.r_[log_ratios, -log_ratios])
    expected = [
        compute_exact_term(*pair, alpha) for pair in zip(x, y, strict=True)
    ]
    assert_allclose(divergence_terms(x, y, alpha), expected, rtol=1e-12)
    scalar_results = [
        alpha_divergence(*pair, alpha) for pair in zip(x, y, strict=True)
    ]
    assert_allclose(scalar_results, expected, rtol=1e-12)


@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.parametrize("noise", [1, 0.1, 0.03, 1e-9])
def test_the_sum_has_twelve_digits(alpha, noise):
    rng = np.random.default_rng(1)
    X = rng.gamma(2, 1, (4, 5))
    Y = X * rng.lognormal(0, noise, X.shape)
    expected = np.vectorize(compute_exact_term)(X, Y, alpha).sum()
    assert_allclose(alpha_divergence(X, Y, alpha), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("x", "y", "alpha"),
    [
        (1e-323, 10, 0.01),
        (1e-323, 1, 1),
        (1, 1e-323, 1),
        (1e300, 1e-300, 0.5),
        (1e-127, 1e-120, -50),
        (1e-120, 1e-300, 2),
        (2, 3, 1e-310),
    ],
)
def test_extreme_ratios_neither_overflow_nor_lose_digits(x, y, alpha):
    expected = compute_exact_term(
        x, y, alpha if alpha > 1e-300 or alpha < 0 else 0
    )
    with np.errstate(all="raise"):
        actual = alpha_divergence(x, y, alpha)
    assert_allclose(actual, expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("alpha", "form"),
    [
        (-1, lambda x, y: (x - y) ** 2 / (2 * x)),
        (0, lambda x, y: y * np.log(y / x) - y + x),
        (0.5, lambda x, y: 2 * (np.sqrt(x) - np.sqrt(y)) ** 2),
        (1, lambda x, y: x * np.log(x / y) - x + y),
        (2, lambda x, y: (x - y) ** 2 / (2 * y)),
    ],
)
def test_both_forms_give_the_named_divergences(alpha, form):
    Y = np.array([[3.0, 1.0], [0.5, 9.0]])
    for terms in textbook_terms, divergence_terms:
        assert_allclose(terms(A, Y, alpha), form(A, Y), rtol=1e-13)


@pytest.mark.parametrize("alpha", ALPHAS)
def test_zeros_objective_their_limits(alpha):
    assert alpha_divergence(0, 0, alpha) == alpha_divergence(A, A, alpha) == 0
    assert_allclose(
        [alpha_divergence(0, 3, alpha), alpha_divergence(3, 0, alpha)],
        [3 / a if a > 0 else np.inf for a in (alpha, 1 - alpha)],
        rtol=1e-12,
    )


def test_missing_entries_are_left_out():
    X, Y = mask_entries(make_counts()), make_counts(seed=1) + 1
    is_observed = ~np.isnan(X)
    expected = pytest.approx(
        alpha_divergence(X[is_observed], Y[is_observed]), rel=1e-12
    )
    assert alpha_divergence(X, Y) == expected
    assert (
        alpha_divergence(X, replace_entries(Y, ~is_observed, np.nan))
        == expected
    )
    assert alpha_divergence(np.ma.masked_invalid(X), Y) == expected


@pytest.mark.parametrize(
    "left", [np.asarray, sparse.csr_matrix, sparse.coo_array]
)
@pytest.mark.parametrize("right", [np.asarray, sparse.csc_array, pd.DataFrame])
def test_storage_changes_nothing(left, right):
    X, Y = mask_entries(make_counts(300, 200)), make_counts(300, 200, seed=1)
    expected = np.nansum(2 * (np.sqrt(X) - np.sqrt(Y)) ** 2)
    actual = alpha_divergence(left(X), right(Y), 0.5)
    assert type(actual) is float
    assert actual == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("X", "Y", "alpha", "message"),
    [
        (A, A[:1], 1, r"shape \(2, 2\) and Y \(1, 2\)"),
        (A, -A, 1, "Y has -1 in row 0, column 0"),
        (A * np.inf, A, 1, "X has inf in row 0, column 0"),
        (A, replace_entries(A, 0, np.nan), 1, "Y is missing"),
        (A, A, np.nan, "alpha must be a finite number"),
        (pd.DataFrame(A), pd.DataFrame(A)[::-1], 1, "another order"),
    ],
)
def test_bad_input_is_named(X, Y, alpha, message):
    with pytest.raises(ValueError, match=message):
        alpha_divergence(X, Y, alpha)


@pytest.mark.parametrize("alpha", [0.5, 1, 2])
def test_an_empty_row_contributes_zero_by_the_printed_form(alpha, monkeypatch):
    X, Y = np.array([[1.0, 4], [0, 0]]), np.array([[3.0, 2], [0, 0]])
    expected = divergence_terms(X, Y, alpha).sum()
    monkeypatch.delattr("lib.nmf.divergence.divergence_terms")
    assert alpha_divergence(X, Y, alpha) == pytest.approx(expected, rel=1e-12)
