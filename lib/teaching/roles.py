"""Decide how each column of a table is used, and give the reason."""

import re

import pandas as pd
from tqdm import tqdm

from lib.teaching.parsing import DATE_NAME, convert_column
from lib.teaching.totals import find_total_columns

ROLES = ("target", "number", "category", "date", "row label", "left out")
MAX_LEVELS = 100  # Each level adds a dense column to the design matrix.
# Identifiers are named like shop_id, PatientID, "Sample No." or "Unnamed: 0".
ID_SUFFIX = r"(?i:(\b|_)(id|identifier|zip|(zip|post)?code)$)|[a-z]I[dD]$"
ID_NOUN = "obs|index|row|sample|subject|patient|participant|order|unnamed: 0"
ID_NAME = rf"{ID_SUFFIX}|(?i:^\W*({ID_NOUN}) ?_?(id|no|number|names)?\W*$)"
# A column with one of these names is a feature even if it counts 1, 2, 3, ...
SEQUENCE_NAME = r"(?i)^[xt]$|time|hour|day|week|month|period|dose|age"


def assign_roles(
    cells: pd.DataFrame, roles: dict[str, str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the typed table, and each column's role with the reason."""
    columns, decided = {}, {}
    unknown = (set(roles) - set(cells)) | (set(roles.values()) - set(ROLES))
    errors = [f"{n!r} is neither a column nor one of {ROLES}." for n in unknown]
    for name in tqdm(cells.columns, unit="column", delay=5):
        role = roles.get(name)
        try:
            columns[name] = convert_column(cells[name], role)
            decided[name] = _choose_role(name, columns[name], role)
        except ValueError as error:
            errors.append(f"Column {name!r}: {error}")
    if errors:
        raise ValueError("\n".join(errors))
    table = pd.DataFrame(columns, copy=False)
    decisions = pd.DataFrame(decided, index=["role", "reason"]).T
    totals = find_total_columns(table).difference(list(roles))
    decisions.loc[totals] = "left out", "total of other columns"
    if "target" not in roles.values():
        last = decisions.index[decisions["role"] == "number"][-1:]
        decisions.loc[last] = "target", "last column of numbers"
    labels = list(decisions.index[decisions["role"] == "row label"])
    row_numbers = pd.RangeIndex(1, len(table) + 1, name="row")
    table.index = cells[labels].set_index(labels or row_numbers).index
    return table, decisions


def _choose_role(name: str, column: pd.Series, role: str | None) -> tuple:
    """Return the role and the reason; a given `role` overrides the rules."""
    is_text = column.dtype.kind == "O"
    if role == "row label" and not column.is_unique:
        raise ValueError("Its values repeat, so it cannot be a row label.")
    if role:
        return role, "set in ROLES"
    # Missing text is a level of its own, whereas a missing number is imputed.
    values = column if is_text else column.dropna()
    if values.empty or values.isin(values.head(1)).all():
        return "left out", "constant or empty"
    if column.dtype.kind == "M" or (re.search(DATE_NAME, name) and not is_text):
        return "date", "dates or years"
    # A column that counts the rows from 0 or 1 is an identifier.
    may_count = not re.search(SEQUENCE_NAME, name) and column.iloc[0] in (0, 1)
    is_counter = may_count and column.diff()[1:].eq(1).all()
    if not (is_text or is_counter or re.search(ID_NAME, name)):
        return "number", "numbers"
    level_count = column.nunique()
    reason = f"{'text' if is_text else 'codes'}, {level_count} distinct values"
    if level_count + column.hasnans == len(column):  # No value repeats.
        return "row label", reason
    if level_count > min(MAX_LEVELS, len(column) / 2):
        return "left out", f"{reason}: too many for a category"
    # Levels such as "Male", "male" and "male." are probably one.
    levels = column.drop_duplicates().dropna().astype(str)
    keys = levels.str.normalize("NFKC").str.casefold().str.rstrip(".")
    if similar := list(levels[keys.duplicated(keep=False)]):
        raise ValueError(f"Respell {similar}, or set its role to 'category'.")
    return "category", reason
