"""Save results as CSV files, with no overwriting and no formula injection."""

import csv
from pathlib import Path

import pandas as pd
from tqdm import tqdm

FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


def save_beside(path: str | Path, suffix: str, **tables: pd.DataFrame) -> Path:
    """Write each table as a CSV file, in a new directory next to `path`."""
    source = Path(path).expanduser()
    directory, number = source.with_name(f"{source.stem}-{suffix}"), 1
    while directory.exists():
        number += 1
        directory = source.with_name(f"{source.stem}-{suffix}-{number}")
    directory.mkdir()
    for name, table in tqdm(tables.items(), unit="file", delay=2):
        labels = [escape_formula(n or "name") for n in table.index.names]
        table.rename(index=escape_formula, columns=escape_formula).to_csv(
            directory / f"{name}.csv",
            index_label=labels,
            quoting=csv.QUOTE_NONNUMERIC,
            encoding="utf-8-sig",  # Excel needs the byte-order mark.
        )
    print(f"Saved in {directory.name}:", ", ".join(f"{n}.csv" for n in tables))
    return directory


def escape_formula(name: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate."""
    is_formula = isinstance(name, str) and name.startswith(FORMULA_PREFIXES)
    return f"'{name}" if is_formula else name
