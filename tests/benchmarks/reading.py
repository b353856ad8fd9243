"""Chapter 12's reader against a bare `read_csv`, on files of 200 MB."""

import contextlib
import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from lib.teaching import roles, tables, totals
from tests.benchmarks.harness import (
    measure_peak_memory,
    print_table,
    time_interleaved,
)

FILE_BYTES = 200e6
BLOCK_ROWS = 100_000


def make_numbers(rng, start):
    numbers = pd.DataFrame(rng.normal(size=(BLOCK_ROWS, 20)).round(6))
    return numbers.add_prefix("x")


def make_dated(rng, start):
    table = make_numbers(rng, start).iloc[:, :6].mask(lambda x: x > 2)
    table["region"] = rng.choice(["north", "south", "east"], BLOCK_ROWS)
    table["time"] = pd.to_datetime(start + table.index, unit="m")
    return table


def make_labelled(rng, start):
    table = make_numbers(rng, start).iloc[:, :6]
    table.insert(0, "name", [f"Doe, {start + i}" for i in table.index])
    return table


# No time or name repeats, since repeated text is much faster to convert.
CASES = {
    "20 numbers": (make_numbers, {}),
    "20 numbers with decimal commas": (
        make_numbers,
        {"sep": ";", "decimal": ","},
    ),
    "6 numbers, a category and a time": (make_dated, {}),
    "6 numbers and a quoted name": (make_labelled, {}),
}


def write_file(path, make_block, options):
    rng, start = np.random.default_rng(0), 0
    with path.open("w") as file:
        while file.tell() < FILE_BYTES:
            block = make_block(rng, start)
            block.to_csv(
                file, header=start == 0, index=False, na_rep="NA", **options
            )
            start += BLOCK_ROWS


def load_table(path):
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        cells = totals.drop_total_rows(tables.read_table(path))
        return roles.assign_roles(cells, {})


def read_serially(path, **options):
    with pd.option_context("mode.max_threads", 1):
        return pd.read_csv(path, **options)


def measure_case(name, path):
    make_block, options = CASES[name]
    write_file(path, make_block, options)
    load = partial(load_table, path)
    reads = [partial(f, path, **options) for f in (read_serially, pd.read_csv)]
    ours, serial, parallel = time_interleaved(load, *reads, min_rounds=2)
    memory = measure_peak_memory(load) / measure_peak_memory(reads[0])
    return name, *(
        f"{r:.1f}×" for r in (ours / serial, ours / parallel, memory)
    )


def run():
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        rows = (measure_case(name, path) for name in CASES)
        header = ["Columns", "Time, one thread", "All cores", "Peak memory"]
        print_table("Reading 200 MB, relative to `read_csv`", header, rows)
