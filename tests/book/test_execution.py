"""Notebooks that run in parallel cannot race for a port."""

import nbformat
import pytest
import zmq
from nbformat.v4 import new_code_cell, new_notebook

from tools.execution import execute_notebook


@pytest.mark.skipif(not zmq.has("ipc"), reason="no ipc transport")
def test_a_notebooks_kernel_opens_no_tcp_port(tmp_path):
    cell = new_code_cell("print(get_ipython().kernel.parent.transport)")
    nbformat.write(new_notebook(cells=[cell]), tmp_path / "a.ipynb")
    (executed,) = execute_notebook(tmp_path / "a.ipynb").cells
    assert executed.outputs[0].text == "ipc\n"
