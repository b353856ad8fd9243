"""Run a notebook in a new kernel."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
import zmq
from nbclient import NotebookClient
from nbformat import NotebookNode
from traitlets.config import Config

from tools.notebooks import read_notebook

CELL_TIMEOUT_SECONDS = 300
# No version numbers: they would differ from one contributor to the next.
METADATA = {
    "kernelspec": {
        "display_name": "Python 3",
        "language": "python",
        "name": "python3",
    },
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def is_timing_cell(cell: NotebookNode) -> bool:
    """Whether the cell prints timings, which differ on every run."""
    return "nbval-ignore-output" in cell.metadata.get("tags", [])


@contextmanager
def reserve_kernel_address() -> Iterator[dict[str, str]]:
    """Yield the `transport` and `ip` options for one kernel's manager."""
    # ipc has no ports for parallel kernels to race for. Windows lacks it.
    with tempfile.TemporaryDirectory() as socket_directory:
        if zmq.has("ipc"):
            yield {"transport": "ipc", "ip": f"{socket_directory}/kernel"}
        else:
            yield {"transport": "tcp", "ip": "127.0.0.1"}


def execute_notebook(path: Path, **kernel_options: object) -> NotebookNode:
    """Return the notebook with new outputs; the file is not modified."""
    with reserve_kernel_address() as address:
        notebook = NotebookClient(
            read_notebook(path),
            config=Config({"KernelManager": address}),
            kernel_name="python3",
            timeout=CELL_TIMEOUT_SECONDS,
            record_timing=False,
            coalesce_streams=True,
            resources={"metadata": {"path": path.parent}},
        ).execute(**kernel_options)
    notebook.metadata = nbformat.from_dict(METADATA)
    return notebook
