"""The scikit-learn estimator: it checks its input, solves and stores."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import base
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from lib import _validation as validation
from lib._validation import check_choice, check_number, check_size
from lib.nmf import _inputs
from lib.nmf._activations import solve_activations
from lib.nmf._fitting import fit_once
from lib.nmf._initialization import draw_seeds
from lib.nmf._parallel import run_parallel
from lib.nmf.storage import Matrix, wrap_matrix

#: Restarts whose objectives agree to this fraction tie, and the first is kept.
TIE_TOL = 1e-9
#: "mu" warns above this Newton decrement, a predicted decrease of 1%. The
#: decrease that remains is typically several times the predicted one.
MAX_DECREMENT = 0.1
NOT_CONVERGED = "Did not converge in max_iter={max_iter} iterations; raise it."
EARLY_STOP = "solver='mu' met tol={tol:g} far from a stationary point."


@dataclass(repr=False, eq=False)
class AlphaNMF(
    base.ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """Nonnegative matrix factorisation under the alpha-divergence.

    Finds nonnegative W and H that minimise ``alpha_divergence(X, W @ H,
    alpha)``. The rows of H are the components, and each row of W holds their
    activations in that row of X. X may be dense or sparse. NaN or a masked
    entry means missing, and an absent sparse entry means zero.

    Parameters
    ----------
    n_components : int
        The rank: the number of components, fixed ones included.
        `held_out_scores` helps to choose it.
    alpha : float, default=1.0
        Any finite number; 1 is the Kullback-Leibler divergence, which suits
        counts. A lower alpha is robust to entries of X that are too large, and
        a higher one to entries that are too small. Zeros need ``alpha > 0``.
    solver : {"auto", "mu"}, default="auto"
        "auto" alternates damped Newton steps for W and H, with momentum, after
        cheaper coordinate sweeps if X stores over 32,768 entries (Chapter 10).
        It puts a weak prior on missing entries (Chapter 8), scales each
        learned row of H to sum to 1 and, unless ``tol=0``, ends by finding W
        exactly as `transform` does. "mu" is the textbook multiplicative
        update, W first, with no prior.
    init : {"auto", "svd", "random", "custom"}, default="auto"
        "auto" and "svd" start from a least-squares fit to a randomised singular
        value decomposition, which discounts large outliers when ``alpha <= 0``.
        "random" starts from uniform factors, and "custom" from the `W` and `H`
        given to `fit`.
        The default solver first makes zeros positive, and perturbs components
        that are proportional.
    n_init : int, default=1
        The number of initialisations. Each is fitted until it converges, and
        the lowest objective is kept. The first follows `init`, and the rest
        are random.
    max_iter : int, default=2000
        The iteration limit for each. Reaching it warns, unless ``tol=0``. An
        iteration is one update, one Newton step or up to four sweeps.
    tol : float, default=1e-3
        "auto" stops when it estimates that less than this fraction of the
        objective remains to be removed, or that only rounding error does. The
        estimate is ``(n * newton_decrement_)**2``, where n counts the
        iterations up to 300, with an allowance for the initialisation's sweeps
        (Chapter 10). "mu" stops when ten updates gain less than `tol` times the
        initial objective, and warns if `newton_decrement_` is then above 0.1.
        0 runs all `max_iter` iterations.
    random_state : int, Generator, RandomState or None, default=None
        Seeds the initialisations. Give a number for a repeatable fit.
    fixed_components : array-like of shape (n_fixed, n_features), default=None
        Known components. They become the first rows of H, unchanged. If both
        this and X have column labels, those must be equal.
    verbose : bool, default=False
        Show a progress bar, of iterations or of restarts.
    n_jobs : int or None, default=None
        How many restarts joblib runs at once; under
        ``joblib.parallel_config(backend="dask")`` they go to a Dask cluster.
        The result does not depend on it.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        H. A column of X that is wholly missing gives NaN, with a warning, as
        does a wholly missing row in W. `get_components` adds the labels.
    divergence_ : float
        The divergence of the returned factors, on the observed entries. Below
        1e-12 of the total of X, it counts as zero.
    newton_decrement_ : float
        The distance from a stationary point, at the last iteration. Its square
        is the fraction of the objective that a Newton step on each factor
        predicts that it can remove, or a sweep if `max_iter` ends the fit
        there. It is 0 for an exact fit.
    prior_weight_ : float
        The weight of the prior on a missing entry, where an observed entry has
        weight 1. It is the divergence of this fit over that of the rank-one
        fit, so it vanishes on exact data, and is scaled down so that the prior
        counts as at most two observations for each entry of W and H, or up to
        four when ``alpha > 1``. `transform` uses it too, scaled down likewise
        in a row with more missing entries than any had in training.
    n_iter_ : int
        The number of iterations from the initialisation that was kept.
    history_ : DataFrame
        The objective, in the column `divergence`, after each `iteration`. Row
        0 is the initial value, and it never rises. With missing entries, the
        objective of "auto" includes the prior's penalty, so it ends above
        `divergence_`. The closing solve for W is not recorded.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of str
        Their names, if X had names.

    Notes
    -----
    The objective has local minima, and a fit finds one of them. Raise `n_init`
    and run `assess_stability` before you interpret the components.

    A fit's sweeps, and their rows of `history_`, are computed in float32, and
    everything else in float64. So on over 32,768 entries, another processor or
    storage format can change the fit by about as much as `tol` allows or, near
    a saddle point, lead to another minimum.

    Beyond a float64 X, a fit holds up to four copies of the factors, two more
    with restarts, and a few megabytes or one block of rows. A sparse X adds up
    to four copies, and a few numbers for each stored entry. W, H and the
    square of the rank may each reach a billion numbers, and the total of X
    must lie between 1e-150 and 1e150.

    Examples
    --------
    >>> import numpy as np
    >>> from lib import AlphaNMF
    >>> model = AlphaNMF(1, random_state=0)
    >>> W = model.fit_transform([[1, 2], [2, np.nan]])
    >>> model.components_.round(3)
    array([[0.333, 0.667]])
    >>> model.inverse_transform(W).round(3)
    array([[1., 2.],
           [2., 4.]])
    """

    n_components: int
    _: KW_ONLY
    alpha: float = 1.0
    solver: str = "auto"
    init: str = "auto"
    n_init: int = 1
    max_iter: int = 2000
    tol: float = 1e-3
    random_state: Any = None
    fixed_components: Any = None
    verbose: bool = False
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None, W: Any = None, H: Any = None) -> Self:
        """Learn the components as `fit_transform` does; return the model."""
        self._fit(X, W, H)
        return self

    def fit_transform(
        self, X: Any, y: Any = None, W: Any = None, H: Any = None
    ) -> np.ndarray:
        """Learn the components, and return their activations in each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Nonnegative values, with NaN where one is missing.
        y : ignored
        W : array-like of shape (n_samples, n_components), default=None
        H : array-like of shape (n_components, n_features), default=None
            The initial factors, with ``init="custom"``. Neither is changed.

        Returns
        -------
        W : ndarray of shape (n_samples, n_components)
        """
        return self._fit(X, W, H)

    @np.errstate(all="ignore")
    def transform(self, X: Any) -> np.ndarray:
        """Find the best W for X, with the components fixed.

        Each row is solved on its own. Missing entries get the prior of the
        fit. Values in a column that was empty or missing in training are
        ignored, with a warning.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        W : ndarray of shape (n_samples, n_components)
        """
        check_is_fitted(self)
        X = validation.convert_polars(X)
        matrix = wrap_matrix(self._read(X, reset=False))
        W, converged = self._solve_activations(X, matrix)
        if not converged:
            self._warn_not_converged()
        _inputs.warn_about(_inputs.UNOBSERVED, X, np.isnan(W[:, 0]), ())
        return W

    @np.errstate(under="ignore")
    def inverse_transform(self, X: Any) -> np.ndarray:
        """Reconstruct X as a dense array, imputing its missing entries.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)
            The activations, W.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            ``W @ components_``.
        """
        check_is_fitted(self)
        rank, count = self.components_.shape
        W = _inputs.read_factor(X, "W", (None, rank), allow_nan=True)
        check_size("W @ H", len(W), count, advice="Pass fewer rows at once.")
        return W @ self.components_

    def get_components(self) -> pd.DataFrame:
        """Return H with the names of the components and of the features.

        Returns
        -------
        DataFrame of shape (n_components, n_features)
            A copy of `components_`. Its columns are those of X. A fixed
            component has its label in `fixed_components`, if that is text, and
            any other its name in `get_feature_names_out`.
        """
        names = self.get_feature_names_out().tolist()
        fixed, columns = self.fixed_components, self._column_labels
        if isinstance(fixed, pd.Series | pd.DataFrame):
            labels = [fixed.name] if fixed.ndim == 1 else fixed.index
            for k, label in enumerate(labels):
                names[k] = label if isinstance(label, str) else names[k]
        return pd.DataFrame(self.components_, names, columns, copy=True)

    def get_top_features(self, count: int = 10) -> pd.DataFrame:
        """Return the features that most distinguish each component.

        With each component scaled to sum to 1, a feature scores
        ``sqrt(p) - sqrt(q)``, where p is its share of this component and q its
        largest share of any other. So a feature that is large in every
        component ranks low, and so does one that is tiny in all of them.

        Parameters
        ----------
        count : int, default=10
            The number of features for each component, up to all of them.

        Returns
        -------
        DataFrame of shape (n_components, count)
            Feature names, or positions if X had no names, best first. The rows
            are those of `get_components`, and the columns are 1 to `count`.
        """
        check_number("count", count, integer=True, at_least=1)
        H = self.get_components()
        roots = np.sqrt(H.div(H.sum(axis=1), axis=0).fillna(0).to_numpy())
        others = (np.delete(roots, k, axis=0) for k in range(len(H)))
        scores = roots - [other.max(axis=0, initial=0) for other in others]
        scores[roots == 0] = -np.inf  # An empty or missing column comes last.
        order = np.argsort(-scores, axis=1, stable=True)[:, :count]
        ranks = range(1, order.shape[1] + 1)
        return pd.DataFrame(H.columns.to_numpy()[order], H.index, ranks)

    @property
    def history_(self) -> pd.DataFrame:
        check_is_fitted(self)
        columns = ["iteration", "divergence"]
        return pd.DataFrame(self._history.items(), columns=columns)

    @validation.rollback_on_error
    @np.errstate(all="ignore")
    def _fit(self, X: Any, W: Any, H: Any) -> np.ndarray:
        self._check_parameters()
        X, fixed = validation.convert_polars(X), self.fixed_components
        array, rank = self._read(X, reset=True), self.n_components
        validation.check_labels(X, fixed, "fixed_components")
        start = _inputs.read_start(X, W, H, self.init, (*array.shape, rank))
        fit = self._fit_array(array, self.random_state, start)
        W, H = map(np.ascontiguousarray, (fit.W, fit.H))
        self.components_, self._prior = H, fit.prior
        self._history, self._n_features_out = dict(enumerate(fit.history)), rank
        self.n_iter_, self.prior_weight_ = max(self._history), fit.prior_weight
        self.newton_decrement_, converged = float(fit.decrement), fit.converged
        matrix = wrap_matrix(array)
        del fit  # The closing solve needs the memory.
        if self.solver == "auto" and self.tol > 0:
            del W
            W, has_solved = self._solve_activations(X, matrix)
            converged &= has_solved
        divergences = matrix.compute_divergences(W, H, self.alpha)
        self.divergence_ = float(np.nansum(divergences))
        if matrix.has_missing:
            n_fixed = len(_inputs.read_fixed(fixed, rank, H.shape[1]))
            H[n_fixed:, matrix.transpose().count_observed() == 0] = np.nan
            W[matrix.count_observed() == 0] = np.nan
        masks = np.isnan(W[:, 0]), np.isnan(H[-1])
        _inputs.warn_about(_inputs.UNOBSERVED, X, *masks)
        _inputs.warn_if_shrunk(self.alpha, self.divergence_, matrix)
        is_far = self.solver == "mu" and self.newton_decrement_ > MAX_DECREMENT
        if self.tol > 0 and (is_far or not converged):
            self._warn_not_converged(EARLY_STOP if converged else NOT_CONVERGED)
        return W

    def _fit_array(self, array: Any, seed: Any, start: Any = None) -> Any:
        """Fit a validated array from every start, with no warning or change."""
        first = start or ("random" if self.init == "random" else "svd")
        seeds = enumerate(draw_seeds(seed, self.n_init))
        jobs = [(self, "random" if i else first, seed) for i, seed in seeds]
        if self.n_init == 1:
            return fit_once(array, *jobs[0])
        fits = run_parallel(fit_once, array, jobs, self.n_jobs, self.verbose)
        best = next(fits)
        for fit in fits:
            is_lower = fit.history[-1] * (1 + TIE_TOL) < best.history[-1]
            if is_lower and best.decrement > 0:  # Exact fits tie too.
                best = fit
        return best

    def _solve_activations(self, X: Any, matrix: Matrix) -> tuple[Any, bool]:
        """W for `matrix`, which was read from X, and whether it converged."""
        H, b = np.fmax(self.components_, 0), self._prior[0]
        if not (is_seen := H.any(axis=0)).all():
            is_ignored = ~is_seen & (matrix.transpose().sum_observed() > 0)
            _inputs.warn_about(_inputs.UNSEEN, X, (), is_ignored)
            if is_ignored.any() and is_seen.any():
                matrix = wrap_matrix(matrix.X[:, is_seen])
                H, b = H[:, is_seen], b[is_seen]
        return solve_activations(matrix, H, b, self)

    def _read(self, X: Any, reset: bool) -> Any:
        options = {"accept_sparse": _inputs.SPARSE_FORMATS}
        array = validation.read_features(self, X, reset=reset, **options)
        _inputs.check_data(array, X, self.alpha, self.n_components)
        return array

    def _check_parameters(self) -> None:
        for name in "n_components", "max_iter":
            check_number(name, getattr(self, name), integer=True, at_least=1)
        check_number("n_init", self.n_init, integer=True, at_least=1, below=1e6)
        check_number("alpha", self.alpha)
        check_number("tol", self.tol, at_least=0)
        check_choice("solver", self.solver, ("auto", "mu"))
        check_choice("init", self.init, ("auto", "svd", "random", "custom"))
        if self.n_jobs is not None:
            check_number("n_jobs", self.n_jobs, integer=True)

    def _warn_not_converged(self, message: str = NOT_CONVERGED) -> None:
        warnings.warn(message.format_map(vars(self)), ConvergenceWarning, 2)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.pop("_w_tol", None) is not None:  # Format 1 had no prior.
            state.update(prior_weight_=0.0, newton_decrement_=np.nan)
            state["_prior"] = np.ones(state["n_features_in_"]), 1
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.positive_only = True
        tags.input_tags.sparse = True
        return tags
