"""Locate the table in a CSV file or workbook, and read it with pandas."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from statistics import median, mode
from typing import Any, TextIO

import numpy as np
import pandas as pd
from tqdm import tqdm

from lib.teaching.parsing import MISSING, has_number, infer_decimal, is_plain

MAX_MEGABYTES = 1000  # The analysis needs about 15 times this much memory.
SEPARATORS = "\t;|, "  # In order of precedence, where two fit equally well.
SAMPLE_CHARACTERS = 100_000  # Enough for a long preamble, and fast to parse.
UNIT = re.compile(r"\D{0,3}|[\[(].*|.*[/°].*")  # Such as kg, [years] or mg/L.


def read_table(
    path: str | Path,
    encoding: str = "utf-8-sig",
    separator: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    has_header: bool | None = None,
    skip_lines: Collection[int] = (),
    sheet: str | int | None = None,
) -> pd.DataFrame:
    """Read the cells of a table, indexed by their line numbers in the file.

    A column of plain numbers is numeric, and every other column is text.
    `attrs` holds `decimal` and `dayfirst`, which are None if undetermined.
    """
    with _open_text(Path(path).expanduser(), encoding, sheet) as file:
        # 1. Find the header in a sample. A wide table needs the extra lines.
        sample = file.readlines(SAMPLE_CHARACTERS)
        sample += [file.readline() for _ in range(3)]
        separator = separator or _find_separator(sample)
        numbered = enumerate(_split_lines(sample, separator), 1)
        rows = {line: row for line, row in numbered if line not in skip_lines}
        start, names = _read_header(rows, has_header, sample, separator)

        # 2. Check the shape of every line.
        skipped = {*range(1, start), *skip_lines}
        lines = _check_lines(file, separator, len(names), skipped)

        # 3. Decide from the sample which columns pandas may convert.
        body = [row for line, row in rows.items() if line in lines]
        default = "." if separator == "," else None
        decimal = decimal or infer_decimal(body, default)
        columns = zip(names, *body, strict=False)
        plain = {name for name, *values in columns if is_plain(values, decimal)}

        # 4. Read every line.
        file.seek(0)
        cells = pd.read_csv(
            file,
            sep=separator,
            decimal=decimal or "_",  # If undetermined, accept neither mark.
            names=names,
            usecols=range(len(names)),
            dtype=dict.fromkeys(set(names) - plain, object),
            na_values=dict.fromkeys(plain, list(MISSING)),
            keep_default_na=False,
            skiprows=[line - 1 for line in skipped],
            skipinitialspace=True,
        ).set_axis(lines)
    print(f"Read {len(cells)} rows. Lines with no data: {sorted(skipped)[:20]}")
    cells.attrs = {"decimal": decimal, "dayfirst": dayfirst}
    return cells


def four_digits(value: float) -> str:
    """Format a number of any size to four significant digits."""
    return np.format_float_positional(value, 4, fractional=False, trim="-")


@contextmanager
def _open_text(path: Path, encoding: str, sheet: Any) -> Iterator[TextIO]:
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods")
    limit = MAX_MEGABYTES // 4 if is_workbook else MAX_MEGABYTES
    if (size := path.stat().st_size) > limit * 10**6:
        raise ValueError(f"{path.name} exceeds the limit of {limit} MB.")
    text = _convert_sheet(path, sheet) if is_workbook and size > 0 else None
    # An unclosed quote makes one long field, which _check_lines must see.
    field_size_limit = csv.field_size_limit(MAX_MEGABYTES * 10**6)
    try:
        with text or path.open(encoding=encoding) as file:
            yield file
    except UnicodeError:
        others = sorted({"utf-8-sig", "cp1252", "utf-16"} - {encoding})
        raise ValueError(
            f"{path.name} is not {encoding} text. Save it as 'CSV UTF-8', or "
            f"set encoding to the one that wrote it, usually one of {others}."
        ) from None
    finally:
        csv.field_size_limit(field_size_limit)


def _convert_sheet(path: Path, sheet: Any) -> TextIO:
    """Return `sheet` as CSV text; by default, the one with the most cells."""
    options: Any = {"header": None, "na_filter": False, "engine": "calamine"}
    sheets = pd.read_excel(path, None if sheet is None else [sheet], **options)
    name = max(sheets, key=lambda name: sheets[name].ne("").sum().sum())
    print(f"Reading the sheet {name!r} of {list(sheets)}.")
    return io.StringIO(sheets[name].to_csv(header=False, index=False))


def _split_lines(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_separator(lines: list[str]) -> str:
    """Return the separator that splits most lines into equally many fields."""
    shapes = [(s, len(r)) for s in SEPARATORS for r in _split_lines(lines, s)]
    return mode([shape for shape in shapes if shape[1] > 1] or [(",", 1)])[0]


def _read_header(
    rows: dict, has_header: bool | None, sample: list[str], separator: str
) -> tuple[int, list[str]]:
    """Return the first line of data, and the columns' names.

    `rows` maps the line numbers of `sample` to their fields.
    """
    line = _find_header(rows)
    below = [n for n in rows if n > line and has_number(rows[n])]
    header, first_row = rows[line], rows[below[0]]
    if has_header is False:
        return line, [f"column {j + 1}" for j in range(len(header))]
    if not has_header and has_number(header) and _is_data(header, first_row):
        raise ValueError(f"Is line {line} the header? Set has_header.")
    if separator == " " and len(header) > len(first_row):
        header = _split_aligned(sample[line - 1], sample[below[0] - 1])
    names = _name_columns(header, [rows[n] for n in below])
    has_units = _is_units(rows.get(line + 1, []), first_row)
    return line + (2 if has_units else 1), names


def _find_header(rows: dict[int, list[str]]) -> int:
    """Return the number of the fullest line above the data."""
    # A title fills only its first field, so that field does not count.
    sizes = {line: sum(map(bool, row[1:])) for line, row in rows.items()}
    numeric = [line for line in rows if sizes[line] and has_number(rows[line])]
    if len(numeric) < 2:
        raise ValueError("No table found. Check separator, encoding and sheet.")
    typical_size = median(sizes[line] for line in numeric)
    first = next(line for line in numeric if sizes[line] >= typical_size)
    # That line may itself be a header, such as years. It counts as half full,
    # so that a line of names above it takes precedence.
    sizes[first] = (sizes[first] + 1) // 2
    return max((n for n in rows if n <= first), key=lambda n: sizes[n])


def _is_data(row: list[str], next_row: list[str]) -> bool:
    """Whether `row` has no text above a number, and no equally spaced years."""
    steps = pd.to_numeric(pd.Series(row), errors="coerce").dropna().diff()
    pairs = zip(row, next_row, strict=False)
    below_text = [b for a, b in pairs if not (a in MISSING or has_number([a]))]
    return not (has_number(below_text) or steps.std() < abs(steps.mean()) / 10)


def _is_units(row: list[str], next_row: list[str]) -> bool:
    """Whether `row` holds units, rather than data or another header."""
    has_date = re.search(r"\d\d", " ".join(row))
    if has_date or has_number(row) or not any(map(UNIT.fullmatch, row)):
        return False
    return set(row) <= MISSING or not _is_data(row, next_row)


def _split_aligned(header: str, values: str) -> list[str]:
    """Split names that contain spaces, given an aligned line of values."""
    ends = [value.end() for value in re.finditer(r"\S+", values)]
    names = [header[a:b] for a, b in zip([0, *ends], ends, strict=False)]
    # If that cuts a word, the names are not right-aligned.
    is_cut = " ".join(names).split() != header.split()
    return re.split(r"\s{2,}", header.strip()) if is_cut else names


def _name_columns(header: list[str], body: list) -> list[str]:
    """Give each column a name of its own."""
    if mode(any(row[len(header) :]) for row in body):
        header = ["", *header]  # R writes no name above its row names.
    elif not header[-1] and len(header) > len(body[0]):
        header = header[:-1]  # Only the header has a trailing separator.
    names = pd.Series([header[0].strip() or "row", *header[1:]]).str.strip()
    numbered = (names + [f" column {j + 1}" for j in names.index]).str.strip()
    return [*names.mask(names.duplicated() | names.eq(""), numbered)]


def _check_lines(file: TextIO, separator: str, width: int, skipped: set) -> Any:
    """Add notes and blank lines to `skipped`; return the other line numbers.

    pandas would pad a short line, and join the lines between two stray quotes.
    """
    file.seek(0)
    is_spaced = separator == " "
    padding = separator * (width - 1), '""', " "  # How a padded note can end.
    for line, text in enumerate(tqdm(file, unit=" lines", delay=5), 1):
        # Counting separators is faster than parsing, and clears most lines.
        bare, is_open = text.rstrip("\n"), False
        is_padded = bare.endswith(padding)
        if '"' in bare:
            parts = bare.split('"')  # Every second part is inside quotes.
            bare, is_open = "_".join(parts[::2]), len(parts) % 2 == 0
        size = len(bare.split()) if is_spaced else bare.count(separator) + 1
        is_full = size == width or (size == width + 1 and bare[-1] == separator)
        if is_full and not (is_open or is_padded):
            continue
        row = next(_split_lines(chain([text], file), separator))
        for cell in row if is_open else ():
            if cell.count(separator) >= (width - 1) * cell.count("\n") > 0:
                raise ValueError(f'Remove the stray quote (") in line {line}.')
        if line in skipped or (len(row) == width and row[1]):
            continue
        if not has_number(row) and (len(row) < width or not any(row[1:])):
            skipped.add(line)
        elif len(row) < width or any(row[width:]):
            raise ValueError(
                f"Line {line}, {row[:3]}, has {len(row)} fields, not {width}. "
                f"Correct it, or add {line} to skip_lines."
            )
    return pd.RangeIndex(1, line + 1).difference(list(skipped))
