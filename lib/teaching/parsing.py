"""Convert a column of cells to numbers, dates or normalised text."""

import re
import unicodedata
from statistics import mode

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

SAMPLE_SIZE = 1000  # Values that decide a type. Conversion then checks all.
MISSING = {"", "?", "-", "--", "–", "—", ".", "..", "#N/A", "#DIV/0!"}
MISSING |= {"NA", "na", "N/A", "n/a", "n.a.", "NaN", "nan", "NULL"}

# Typographic and full-width forms. Unicode's NFKC would also turn 10² into 102.
TO_ASCII = str.maketrans("−–’\xa0\u3000", "--'  ")
TO_ASCII |= {code + 0xFEE0: code for code in range(0x21, 0x7F)}

# What may surround the digits, as in -$3, (3), 3%, 3 mm and 3-.
PREFIX = r"^(?P<minus>[-(])?\+?(?P<currency>[$€£¥]?) ?(?=[.,]?\d)"
SUFFIX = r"\s?(?P<unit>[%$€£]|°?[^\W\d]*)(\)|(?P<trailing_minus>-))?$"
# The digits, for each decimal mark. The other mark must group them in threes,
# whereas pandas' own `thousands=","` would read 1,5 as 15.
POINT = r"(?P<digits>([1-9]\d?\d?([,'\s]\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?)"
COMMA = r"(?P<digits>([1-9]\d?\d?([.'\s]\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?)"
NUMBER = {".": PREFIX + POINT + SUFFIX, ",": PREFIX + COMMA + SUFFIX}

DAY_AND_MONTH = r"^(\d\d?)[-/.](\d\d?)[-/.](?=\d\d)"
# pandas alone would also read "May", "1-2" and "12:30" as dates.
DATE = r"\d+[-/. ]\w+[-/. ]\d\d|[A-Za-z]{3}.*\W\d{4}"
DATE_NAME = r"(?i)^(year|yr)$|(\b|_)(date|timestamp)$"
# Spreadsheets count days from EPOCH. This range, 1927 to 2173, excludes years.
EPOCH, SERIAL_DAYS = "1899-12-30", (10_000, 100_000)


def convert_column(column: pd.Series, role: str | None) -> pd.Series:
    """Convert to the type that `role` needs, or else that most values have."""
    is_date = role == "date" or re.search(DATE_NAME, str(column.name))
    if column.dtype.kind not in "iuf" or np.isinf(column).any():
        column = _parse_cells(column, role)
    if column.dtype.kind in "iuf" and role in (None, "date"):
        column = _parse_day_numbers(column, bool(is_date))
    return column


def _parse_cells(column: pd.Series, role: str | None) -> pd.Series:
    """Parse each distinct cell once, and report one that has another type."""
    codes, distinct = factorize(column)
    text = values = _clean_text(distinct, column.attrs["decimal"])
    kind = role or _infer_type(text, column.attrs)
    if kind in ("number", "target"):
        values = parse_numbers(text, column.attrs["decimal"])
    elif kind == "date":
        values = _parse_dates(text, column.attrs["dayfirst"])
    if values.hasnans and not role:
        code = values.index[values.isna()][0]
        raise ValueError(
            f"{text[code]!r} in line {column.index[codes == code][0]} is no "
            f"{kind}. Use skip_lines, or the role {kind!r} to make it missing."
        )
    return values.reindex(codes).set_axis(column.index)


def factorize(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return codes and values, so that a repeated value is converted once."""
    if column.head(SAMPLE_SIZE).is_unique:  # Hashing would only cost time.
        return np.arange(len(column)), column.to_numpy()
    return pd.factorize(column.to_numpy())


def _infer_type(text: pd.Series, settings: dict) -> str:
    """Return the type of most values. Codes such as 007 are text."""
    sample = text.iloc[:: len(text) // SAMPLE_SIZE + 1]
    if sample.empty or sample.str.fullmatch(r"0\d+").any():
        return "text"
    if parse_numbers(sample, settings["decimal"]).notna().mean() > 0.5:
        return "number"
    dates = _parse_dates(sample, settings["dayfirst"])
    return "date" if dates.notna().mean() > 0.5 else "text"


def _clean_text(cells: np.ndarray, decimal: str | None) -> pd.Series:
    """Return the cells that are not missing, as normalised text."""
    text = pd.Series([_normalize_cell(c, decimal) for c in cells], dtype=str)
    # Among codes, "NA" is Namibia and "-" is the opposite of "+".
    is_coded = text.head(SAMPLE_SIZE).str.fullmatch("[A-Z]{2}|[-+]?").all()
    return text[~text.isin({""} if is_coded else MISSING)]


def _normalize_cell(cell: object, decimal: str | None = None) -> str:
    """Give one spelling to cells that differ only in padding or typography."""
    if not isinstance(cell, str):  # pandas parses numbers far from any text.
        return str(cell).replace(".", decimal or ".")
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(TO_ASCII))
    return cell.strip()


def _find_decimal_marks(cell: str) -> list[str]:
    """List the decimal marks under which `cell` is a number."""
    return [m for m in NUMBER if re.match(NUMBER[m], _normalize_cell(cell))]


def has_number(cells: list[str]) -> bool:
    """Whether any cell is a number, under either decimal mark."""
    return any(map(_find_decimal_marks, cells))


def is_plain(cells: list[str], decimal: str | None) -> bool:
    """Whether pandas reads all `cells` correctly: it turns "007" into 7."""
    plain = rf"-?(?!0\d)\d*([{decimal or '_'}]\d+)?([eE][-+]?\d+)?"
    return all(re.fullmatch(plain, c, re.ASCII) for c in set(cells) - MISSING)


def infer_decimal(rows: list, default: str | None) -> str | None:
    """Return the mark that most values require: "." for 1.5, not for 1.500."""
    marks = [_find_decimal_marks(cell) for row in rows for cell in row]
    return mode([m[0] for m in marks if len(m) == 1] or [default])


def parse_numbers(text: pd.Series, decimal: str | None) -> pd.Series:
    """Parse each value; NaN if it is no number in the most frequent unit."""
    mark = infer_decimal([text.head(SAMPLE_SIZE)], decimal)
    parts = text.str.extract(NUMBER[mark or "."])
    if not mark and parts["digits"].str.contains("[.,]").any():
        raise ValueError("Unclear decimal mark. Set decimal='.' or ','.")
    grouping = r"[.'\s]" if mark == "," else r"[,'\s]"
    digits = parts["digits"].str.replace(grouping, "", regex=True)
    values = digits.str.replace(",", ".").astype(float)
    is_negative = parts["minus"].notna() | parts["trailing_minus"].notna()
    units = parts["currency"] + parts["unit"]
    return values.mask(is_negative, -values).where(units.isin(units.mode()[:1]))


def _parse_dates(text: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Parse each value, converting time zones to UTC; NaT if it is no date."""
    iso_dates = pd.to_datetime(text, "coerce", utc=True, format="ISO8601")
    text = text[iso_dates.isna()]
    fields = text.str.extract(DAY_AND_MONTH).dropna().astype(int)
    if dayfirst is None and len(fields):
        # A field above 12 is a day. Where there is none, pandas would guess.
        dayfirst, monthfirst = fields.max() > 12
        if dayfirst == monthfirst:
            raise ValueError("Unclear date order. Set dayfirst=True or False.")
    order = r"\2/\1/" if dayfirst else r"\1/\2/"
    text = text[text.str.match(DATE)].replace(DAY_AND_MONTH, order, regex=True)
    # One format for the whole column is 25 times faster than "mixed".
    style = guess_datetime_format(text.max()) if len(fields) else None
    dates = pd.to_datetime(text, "coerce", utc=True, format=style or "mixed")
    return iso_dates.fillna(dates).dt.tz_localize(None)


def _parse_day_numbers(column: pd.Series, is_date: bool) -> pd.Series:
    """Convert a spreadsheet's serial days, and numbers like 20260301."""
    if is_date and column.dropna().between(*SERIAL_DAYS).all():
        return pd.to_datetime(column, unit="D", origin=EPOCH)
    if column.min() >= 1800_01_01:
        digits = column.map("{:.0f}".format)
        dates = pd.to_datetime(digits, errors="coerce", format="%Y%m%d")
        return dates if dates.count() == column.count() else column
    return column
