"""The default initialisation: least squares on a truncated SVD."""

import numpy as np
import pytest
from scipy.linalg import block_diag

from lib import alpha_divergence
from lib.nmf import _least_squares
from tests.nmf.helpers import fit_model, make_counts, make_offset_problem


@pytest.mark.parametrize("alpha", [0.5, 1, 2])
@pytest.mark.parametrize("shape", [(100, 60), (2000, 40), (30, 3000)])
def test_the_initial_objective_is_near_the_minimum(shape, alpha):
    model, _ = fit_model(make_counts(*shape, 4), 4, alpha=alpha)
    assert model.history_["divergence"][0] < 1.2 * model.divergence_


def test_centering_shortens_a_fit_with_an_offset(monkeypatch):
    def count_iterations():
        problems = (make_offset_problem(seed)[0] for seed in range(5))
        return sum(fit_model(X, 4)[0].n_iter_ for X in problems)

    centered_count = count_iterations()
    monkeypatch.setattr(_least_squares, "CENTERING_PERIOD", np.inf)
    assert centered_count < 0.7 * count_iterations()


@pytest.mark.parametrize("alpha", [0.5, 1, 2])
def test_blocks_of_very_different_sizes_each_get_a_component(alpha):
    rng = np.random.default_rng(0)
    units = 10.0 ** np.arange(1, 6)
    blocks = (
        np.outer(rng.gamma(2, u, 100), rng.gamma(2, 1, 20)) for u in units
    )
    mean = block_diag(*blocks)
    X = 1.0 * rng.poisson(mean)
    model, _ = fit_model(X, 5, alpha=alpha)
    assert model.divergence_ < alpha_divergence(X, mean, alpha)
