"""Find the rows and columns of a table that summarise the others."""

import re

import numpy as np
import pandas as pd
from scipy.ndimage import binary_propagation
from scipy.optimize import nnls

from lib.teaching.parsing import SAMPLE_SIZE, factorize, parse_numbers

TOTAL_NAME = r"(?i)\W*((grand |sub.?)?totals?|sum|mean|average)\W*"
# These words also occur in data: "Total Recall", Max, SD (South Dakota).
SUMMARY = re.compile("total|sum|mean|median|average|sd|std|stdev|min|max")
TOTAL_COLUMN_NAME = r"(?i)total|(\b|_)sum(\b|_)|^(all|mean|average)$"
TOLERANCE = 0.01  # Allows for totals that were rounded.


def drop_total_rows(cells: pd.DataFrame) -> pd.DataFrame:
    """Drop and report totals, and the statistics in the rows next to them."""
    names = _find_summary_names(cells.select_dtypes(exclude="number"))
    is_named = cells.index.isin(names.index)
    # A row is a total by its name alone, or by its values.
    is_total = cells.index.isin(names.index[names.str.fullmatch(TOTAL_NAME)])
    is_total |= _find_sums(cells, is_named)
    # Extend each total over the named rows that adjoin it, such as SD.
    dropped = cells.iloc[binary_propagation(is_total, mask=is_named), 0]
    print(f"Rows of totals left out, by line: {dropped.head(20).to_dict()}")
    return cells.drop(dropped.index) if len(dropped) else cells


def _find_summary_names(text: pd.DataFrame) -> pd.Series:
    """Return the cells that have a word of SUMMARY, indexed by their lines."""
    # Substrings are faster to find than words, so they are found first.
    distinct = (cell for name in text for cell in factorize(text[name])[1])
    found = [cell for cell in distinct if SUMMARY.search(str(cell).lower())]
    lines = text.index.repeat(text.shape[1])
    cells = pd.Series(text.to_numpy().ravel(), lines, dtype=object)
    names = cells[cells.isin(found)].astype(str)
    names = names[names.str.contains(rf"(?i)total|\b(?:{SUMMARY.pattern})\b")]
    # A repeated "Average" is the level of a category.
    return names[~names.duplicated(False) | names.str.contains("(?i)tot|mean")]


def _find_sums(cells: pd.DataFrame, is_named: np.ndarray) -> np.ndarray:
    """Mark each first, last or named row that sums the rest of its block."""
    if len(cells) <= SAMPLE_SIZE:  # Few enough to parse $1,250 here as well.
        text, decimal = cells.iloc[:, :20].map(str), cells.attrs["decimal"]
        cells = text.apply(parse_numbers, decimal=decimal or ".")
        cells = cells.dropna(axis="columns", how="all")
    numbers = cells.select_dtypes("number").iloc[:, :5]
    is_sum = is_named.copy()
    is_sum[[0, -1]] |= len(cells) > 3
    # A named row closes a block, and a total is half the sum of its block.
    blocks = is_named.cumsum() - is_named
    halves = numbers.groupby(blocks).sum().loc[blocks[is_sum]] / 2
    matches = np.isclose(numbers[is_sum], halves, TOLERANCE, 0) & (halves != 0)
    is_sum[is_sum] = matches.sum(axis=1) > max(1, numbers.shape[1] / 2)
    return is_sum


def find_total_columns(table: pd.DataFrame) -> pd.Index:
    """List columns named like totals that are a weighted sum of the others."""
    numbers = table.head(1000).select_dtypes("number").fillna(0)
    named = numbers.filter(regex=TOTAL_COLUMN_NAME)
    errors = [nnls(numbers.assign(**{f"{n}": 0}), named[n])[1] for n in named]
    return named.columns[errors < TOLERANCE * named.std() * len(named) ** 0.5]
