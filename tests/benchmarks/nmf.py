"""AlphaNMF against scikit-learn's multiplicative updates, at alpha = 1."""

import bisect
import statistics
import warnings
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from lib import AlphaNMF, alpha_divergence
from tests.benchmarks import _matrices, harness
from tests.benchmarks._matrices import make_counts, make_sparse_noise

#: Two objectives are equal if they are within this factor.
MARGIN = 1.001
#: scikit-learn is stopped here if it has not reached the objective.
MAX_SKLEARN_UPDATES = 2_000
#: scikit-learn's default max_iter, which sets the target from a shared start.
SKLEARN_UPDATES = 200
#: Our limit from that start.
MAX_SHARED_ITERATIONS = 40

make_sklearn = partial(NMF, beta_loss=1, solver="mu", random_state=0)
make_model = partial(AlphaNMF, random_state=0)
measure_times = partial(harness.time_interleaved, seconds=0.3, min_rounds=1)


def format_case(name, X, rank):
    return f"{name}, {harness.format_shape(*X.shape)}, rank {rank}"


def get_objective(sklearn_model):
    return sklearn_model.reconstruction_err_**2 / 2


def fit_from(make, X, start, iteration_count):
    W, H = (factor.copy() for factor in start)
    model = make(len(H), init="custom", tol=0, max_iter=iteration_count)
    return model, model.fit_transform(X, W=W, H=H)


def measure_sklearn_to(X, rank, target):
    """Its seconds, updates and objective, from its own start to the target.

    The updates are counted in rounds that grow by a tenth, and the time is
    extrapolated from a short run, so that checking the objective is not timed.
    """
    model = make_sklearn(rank, tol=0, max_iter=10)
    W, count = model.fit_transform(X), 10
    while get_objective(model) > target and count < MAX_SKLEARN_UPDATES:
        extra = min(max(10, count // 10), MAX_SKLEARN_UPDATES - count)
        model, W = fit_from(make_sklearn, X, (W, model.components_), extra)
        count += extra
    short, long = measure_times(
        *(
            partial(make_sklearn(rank, tol=0, max_iter=n).fit, X)
            for n in (1, 61)
        )
    )
    return (
        short + (long - short) * (count - 1) / 60,
        count,
        get_objective(model),
    )


def measure_default_fits(problems):
    """Both default fits, and scikit-learn's continued to our objective."""
    for name, X, rank in problems:
        model, default = make_model(rank), make_sklearn(rank)
        seconds, default_seconds = measure_times(
            partial(model.fit_transform, X), partial(default.fit_transform, X)
        )
        sklearn_seconds, count, objective = measure_sklearn_to(
            X, rank, MARGIN * model.divergence_
        )
        yield (
            name,
            model.n_iter_,
            harness.format_duration(seconds),
            f"{count:,}",
            f"{objective / model.divergence_ - 1:+.2%}",
            sklearn_seconds / seconds,
            f"{get_objective(default) / model.divergence_ - 1:+.2%}",
            default_seconds / seconds,
        )


def measure_shared_start(problems):
    for name, X, rank in problems:
        # As scikit-learn's init="random".
        rng, scale = np.random.default_rng(1), np.sqrt(X.mean() / rank)
        shapes = (X.shape[0], rank), (rank, X.shape[1])
        start = [scale * np.abs(rng.normal(size=shape)) for shape in shapes]
        run_sklearn = partial(fit_from, make_sklearn, X, start, SKLEARN_UPDATES)
        target = MARGIN * get_objective(run_sklearn()[0])
        model, _ = fit_from(make_model, X, start, MAX_SHARED_ITERATIONS)
        reached = model.history_.query(f"divergence <= {target}")["iteration"]
        if reached.empty:  # It is in a higher local minimum.
            yield name, "never", "", "", ""
            continue
        seconds = measure_times(
            partial(fit_from, make_model, X, start, reached.min()), run_sklearn
        )
        durations = map(harness.format_duration, seconds)
        yield name, reached.min(), *durations, seconds[1] / seconds[0]


def measure_transform(problems):
    """scikit-learn's transform gets our components, and stops at the margin."""
    for name, X, rank in problems:
        model = make_model(rank, tol=0, max_iter=20).fit(X).set_params(tol=1e-3)
        H = model.components_
        reference = make_sklearn(rank, tol=0, max_iter=1).fit(X)
        reference.components_ = H
        target = MARGIN * alpha_divergence(X, model.transform(X) @ H)

        def is_accurate(count, X=X, H=H, reference=reference, target=target):
            W = reference.set_params(max_iter=count).transform(X)
            return alpha_divergence(X, W @ H) <= target

        counts = np.unique(np.geomspace(1, MAX_SKLEARN_UPDATES, 64).astype(int))
        count = counts[bisect.bisect_left(counts[:-1], True, key=is_accurate)]
        reference.set_params(max_iter=count)
        seconds = measure_times(
            partial(model.transform, X), partial(reference.transform, X)
        )
        durations = map(harness.format_duration, seconds)
        yield name, f"{count:,}", *durations, seconds[1] / seconds[0]


def fit_briefly(X, rank):
    """Every stage of a default fit, but a fixed number of iterations."""
    return make_model(rank, max_iter=5).fit_transform(X)


def measure_memory():
    incomplete = make_counts(50_000, 20, 5)
    incomplete[np.random.default_rng(25).random(incomplete.shape) < 0.1] = (
        np.nan
    )
    for name, X, rank in [
        ("Dense", make_counts(2_000, 1_000, 12), 12),
        ("Dense", make_counts(50_000, 20, 2), 2),
        ("Dense", make_counts(60, 50_000, 10), 10),
        ("Dense", make_counts(1_000, 500, 100), 100),
        ("10% missing", incomplete, 5),
        ("100,000 stored", make_sparse_noise(20_000, 20_000, 100_000), 50),
    ]:
        size = X.data.nbytes if sparse.issparse(X) else X.nbytes
        factors = 8 * rank * sum(X.shape)
        peak = harness.measure_peak_memory(partial(fit_briefly, X, rank))
        limit = (
            ""
            if sparse.issparse(X)
            else f"{peak / (size / 2 + 4 * factors):.0%}"
        )
        sizes = map(harness.format_megabytes, (size, factors, peak))
        yield format_case(name, X, rank), *sizes, limit


def measure_scaling():
    for name, matrices in [
        (
            "Dense, 100 columns",
            [make_counts(n, 100, 5) for n in (4_000, 40_000)],
        ),
        (
            "Sparse, 2,000 columns",
            [make_sparse_noise(n, 2_000, 20 * n) for n in (2_000, 20_000)],
        ),
    ]:
        fits = [partial(fit_briefly, X, 5) for X in matrices]
        seconds = measure_times(*fits, min_rounds=2)
        memory = [harness.measure_peak_memory(fit) for fit in fits]
        rows = " to ".join(f"{X.shape[0]:,}" for X in matrices)
        yield (
            name,
            rows,
            *(harness.format_ratio(b / a) for a, b in (seconds, memory)),
        )


def append_means(rows):
    """Format each float as a speed-up, and end with their geometric means."""
    seen = []
    for row in rows:
        seen.append(row)
        yield [
            harness.format_ratio(x) if isinstance(x, float) else x for x in row
        ]
    ratios = (
        [x for x in c if isinstance(x, float)] for c in zip(*seen, strict=True)
    )
    means = [
        f"**{harness.format_ratio(statistics.geometric_mean(r))}**" if r else ""
        for r in ratios
    ]
    yield "**Geometric mean**", *means[1:]


def list_speed_tables(label, matrices):
    problems = [(format_case(name, X, k), X, k) for name, X, k in matrices]
    times = ["`lib`", "scikit-learn", "Speed-up"]
    return [
        (
            f"NMF, {label}: a whole default fit, against scikit-learn's time "
            "to come within 0.1% of its objective (at most "
            f"{MAX_SKLEARN_UPDATES:,} updates), and against its default fit",
            ["Case", "Iterations", "`lib`", "Its updates", "Its objective"]
            + ["Speed-up", "Its default's objective", "Against its default"],
            append_means(measure_default_fits(problems)),
        ),
        (
            f"NMF, {label}: time from the same start to come within 0.1% of "
            f"scikit-learn's objective after {SKLEARN_UPDATES} updates",
            ["Case", "Iterations", *times],
            append_means(measure_shared_start(problems)),
        ),
        (
            f"NMF, {label}: `transform`, against scikit-learn's time to come "
            "within 0.1% of its objective",
            ["Case", "Its updates", *times],
            append_means(measure_transform(problems)),
        ),
    ]


def run():
    tables = [
        *list_speed_tables("real data", _matrices.load_held_out_data()),
        *list_speed_tables(
            "simulations", _matrices.make_held_out_simulations()
        ),
        *list_speed_tables("development set", _matrices.make_development_set()),
        (
            "NMF: peak memory beyond the input, and as a share of half of X "
            "plus four copies of the factors",
            ["Case", "X", "Factors", "Peak", "Share"],
            measure_memory(),
        ),
        (
            "NMF: ten times the rows",
            ["Case", "Rows", "Time", "Memory"],
            measure_scaling(),
        ),
    ]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for title, header, rows in tables:
            harness.print_table(title, header, rows)
