"""Input checks and size limits shared by both estimators.

scikit-learn converts the input. This module rejects what its checks let
through, and names the row and column of an invalid value.
"""

import functools
import math
import numbers
import sys
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

#: The most numbers that one result may hold: 8 GB of float64.
MAX_ENTRIES = 10**9
#: Entries in one block of rows: 256 kB, which stays in the CPU cache.
BLOCK_SIZE = 2**15
#: The most row or column labels that a message lists.
MAX_LISTED_LABELS = 8


def rollback_on_error[Method: Callable[..., Any]](fit: Method) -> Method:
    """Make a failed or interrupted `fit` leave the estimator as it was.

    The method must assign its results, not change earlier ones in place.
    """

    @functools.wraps(fit)
    def call_fit(self: BaseEstimator, *args: Any, **kwargs: Any) -> Any:
        state = self.__dict__.copy()
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = state
            raise

    return cast(Method, call_fit)


def split_range(length: int, size: int) -> list[slice]:
    """Cut range(length) into consecutive slices of `size` indices."""
    return [slice(i, i + size) for i in range(0, length, size)]


def check_size(name: str, *shape: int, advice: str) -> None:
    """Refuse a result of more than `MAX_ENTRIES` numbers before it is made."""
    if math.prod(map(int, shape)) > MAX_ENTRIES:
        size = " x ".join(f"{length:,}" for length in shape)
        raise ValueError(
            f"{name} would hold {size} numbers, and the limit is "
            f"{MAX_ENTRIES:,}. {advice}"
        )


def check_number(
    name: str,
    value: Any,
    *,
    integer: bool = False,
    at_least: float = -math.inf,
    above: float = -math.inf,
    below: float = math.inf,
) -> None:
    """Require a finite number in range. `check_scalar` passes NaN and True."""
    kind = numbers.Integral if integer else numbers.Real
    is_number = isinstance(value, kind) and not isinstance(value, bool)
    if not (is_number and at_least <= value and above < value < below):
        limits = {"at least": at_least, "above": above, "below": below}
        rules = ["an integer" if integer else "a finite number"]
        rules += [f"{w} {x:g}" for w, x in limits.items() if math.isfinite(x)]
        raise ValueError(f"{name} must be {', '.join(rules)}; got {value!r}.")


def check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    """Require one of a few values."""
    if not (value is None or np.isscalar(value)) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def convert_polars(data: Any) -> Any:
    """Return a Polars frame or series as pandas, and anything else as it is."""
    polars = sys.modules.get("polars")
    if polars and isinstance(data, polars.Series):
        return pd.Series(data.to_numpy(), name=data.name)
    if polars and isinstance(data, polars.DataFrame):
        # Polars' own to_pandas needs PyArrow.
        columns = {column.name: column.to_numpy() for column in data}
        return pd.DataFrame(columns, copy=False)
    return data


def read_array(data: Any, name: str = "X", **options: Any) -> Any:
    """Convert a table to float64, with NaN where an entry is missing.

    `options` go to scikit-learn's `check_array`. The result may share memory
    with `data`, so never write to it. `check_entries` checks its values.
    """
    # check_array would change nothing here, and take a quarter of a small fit.
    is_float_array = type(data) is np.ndarray and data.dtype == float
    ndim = 2 if options.get("ensure_2d", True) else 1
    if is_float_array and data.ndim == ndim and data.size:
        return data
    data = convert_polars(data)
    is_frame = isinstance(data, pd.DataFrame)
    dtypes = list(data.dtypes) if is_frame else [getattr(data, "dtype", None)]
    if not dtypes:
        raise ValueError(f"{name} has no columns. Select at least one.")
    _reject_ambiguous_types(data, dtypes, name)
    if np.ma.isMaskedArray(data):
        data = np.where(np.ma.getmaskarray(data), np.nan, data.data)
    elif isinstance(data, pd.DataFrame | pd.Series) and object in dtypes:
        data = data.mask(pd.isna, np.nan)  # float() refuses pd.NA.
    options.update(dtype=np.float64, ensure_all_finite=False, input_name=name)
    try:
        array = check_array(data, **options)
    except (TypeError, ValueError):
        _reject_non_numeric(data, name)
        raise
    if sparse.issparse(array) and not array.has_canonical_format:
        array = array.copy()
        array.sum_duplicates()
    return array


def read_features(
    estimator: BaseEstimator, X: Any, *, reset: bool, **options: Any
) -> Any:
    """`read_array`, and record (`reset`) or compare X's columns."""
    X = convert_polars(X)
    array = read_array(X, "X", **options)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    # scikit-learn compares labels only when they are strings.
    labels = X.columns if isinstance(X, pd.DataFrame) else None
    if reset:
        estimator._column_labels = labels
        return array
    fitted = estimator._column_labels
    if labels is None or fitted is None or labels.equals(fitted):
        return array
    # A frame made from a bare array is numbered 0, 1, ... and has no names.
    if isinstance(labels, pd.RangeIndex) and not labels.isin(fitted).any():
        return array
    raise ValueError(
        f"X has the columns {format_labels(labels)}, but the model was fitted "
        f"on {format_labels(fitted)}. Pass the same columns in the same order."
    )


def check_labels(
    X: Any, other: Any, name: str, axis: int = -1, order_only: bool = False
) -> None:
    """Entries are paired by position, so refuse labels that disagree.

    `order_only` allows different labels, which a lagged target has.
    """
    X, other = convert_polars(X), convert_polars(other)
    if not all(isinstance(A, pd.DataFrame | pd.Series) for A in (X, other)):
        return
    expected, actual = X.axes[axis], other.axes[axis]
    if expected.equals(actual):
        return
    advice = f"Reindex {name} to match, or pass an array to pair by position."
    unmatched = expected.symmetric_difference(actual, sort=False)
    if unmatched.empty:
        raise ValueError(f"{name} has its labels in another order. {advice}")
    # A frame made from a bare array is numbered 0, 1, ... and has no names.
    if not order_only and pd.RangeIndex not in (type(expected), type(actual)):
        labels = format_labels(unmatched)
        raise ValueError(f"Only one of the two inputs has {labels}. {advice}")


def check_entries(
    array: Any,
    source: Any = None,
    name: str = "X",
    *,
    allow_nan: bool = False,
    nonnegative: bool = False,
) -> None:
    """Name the first entry of `array` that is infinite, NaN or negative.

    `source` is what `array` was read from; a frame supplies the labels.
    """
    values = array.data if sparse.issparse(array) else array
    # fmin and fmax skip NaN, and no reduction makes a copy.
    pair: Any = (np.fmin, np.fmax) if allow_nan else (np.minimum, np.maximum)
    low, high = (ufunc.reduce(values, None, initial=0) for ufunc in pair)
    if np.isinf(low) or np.isinf(high):
        entry = describe_entry(array, np.isinf, source, name)
        raise ValueError(f"{entry}. Replace or drop the infinite entries.")
    if np.isnan(low) and not allow_nan:
        entry = describe_entry(array, np.isnan, source, name)
        raise ValueError(f"{entry}. Impute or drop the missing (NaN) entries.")
    if nonnegative and low < 0:
        entry = describe_entry(array, lambda x: x < 0, source, name)
        raise ValueError(
            f"Negative values in data: {entry}. Entries must be nonnegative; "
            "correct it, or mark it as missing with NaN."
        )


def describe_entry(
    array: Any,
    is_invalid: Callable[[np.ndarray], np.ndarray],
    source: Any = None,
    name: str = "X",
) -> str:
    """Say "X has -2 in row 0, column 'b'" of the first invalid entry."""
    if not sparse.issparse(array):
        index: Any = np.unravel_index(np.argmax(is_invalid(array)), array.shape)
        value = array[index]
    else:
        stored = array.tocoo()
        first = np.argmax(is_invalid(stored.data))
        value, index = stored.data[first], [c[first] for c in stored.coords]
    axes: Any = [range(length) for length in array.shape]
    source = convert_polars(source)
    if isinstance(source, pd.DataFrame | pd.Series):
        axes = [axis.tolist() for axis in source.axes]
    where = zip(("row", "column"), axes, index, strict=False)
    position = ", ".join(f"{word} {axis[i]!r}" for word, axis, i in where)
    return f"{name} has {value:g} in {position}"


def format_labels(labels: Any) -> str:
    """Return "'a', 'b'" for an index or array, shortened if it is long."""
    text = ", ".join(map(repr, labels[:MAX_LISTED_LABELS].tolist()))
    omitted_count = len(labels) - MAX_LISTED_LABELS
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text


def _reject_ambiguous_types(data: Any, dtypes: list[Any], name: str) -> None:
    """Name a column whose type could be read as numbers in several ways."""
    is_frame = isinstance(data, pd.DataFrame)
    all_sparse = is_frame and all(isinstance(d, pd.SparseDtype) for d in dtypes)
    for j, dtype in enumerate(dtypes):
        if getattr(dtype, "kind", None) in ("M", "m"):
            reason = (
                f"holds dates or durations ({dtype}). Convert them to "
                "numbers, such as days since a fixed date, or drop them."
            )
        elif all_sparse and (pd.isna(dtype.fill_value) or dtype.fill_value):
            reason = (
                f"is sparse, and its absent entries read {dtype.fill_value}. "
                "If they are zeros, pass the SciPy matrix or X.fillna(0). "
                "Otherwise pass X.sparse.to_dense()."
            )
        else:
            continue
        if is_frame:
            name = f"Column {data.columns.tolist()[j]!r} of {name}"
        raise ValueError(f"{name} {reason}")


def _reject_non_numeric(data: Any, name: str) -> None:
    """Name the first column with a value that does not read as a number."""
    if not isinstance(data, pd.DataFrame | pd.Series):
        data = np.asarray(data, dtype=object)
        if data.ndim not in (1, 2):
            return
    for label, column in pd.DataFrame(data).items():
        if pd.api.types.is_numeric_dtype(column):
            continue
        subject = f"Column {label!r} of {name}" if data.ndim == 2 else name
        for row, value in column.dropna().items():
            try:
                float(value)
            except (TypeError, ValueError) as error:
                # scikit-learn has its own error for ragged and complex input.
                if isinstance(value, list | tuple | np.ndarray | complex):
                    return
                kind = "text, such as " if isinstance(value, str) else ""
                raise type(error)(
                    f"{subject} holds {kind}{value!r:.60} in row {row!r}. "
                    "Convert, encode or drop it, or check the file's decimal "
                    f"mark, separator and header rows ({error!s:.100})."
                ) from None
