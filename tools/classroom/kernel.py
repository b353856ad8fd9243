"""Execute cells in a Jupyter kernel, under resource limits."""

import contextlib
import os
import queue
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.blocking import BlockingKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from nbformat import NotebookNode
from nbformat.v4 import new_output

from tools.classroom.course import MEGABYTE, Limits
from tools.execution import reserve_kernel_address

POLL_SECONDS = 0.05
STARTUP_TIMEOUT_SECONDS = 120
# A sleeping cell uses no CPU time, and a busy machine delays every cell.
WALL_TIME_FACTOR = 3
MAX_OUTPUT_CHARACTERS = 10_000
MAX_OUTPUT_COUNT = 20
# One thread each, so that CPU time is comparable between machines.
ENVIRONMENT = {
    "NBGRADER_EXECUTION": "autograde",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


class CellAbortedError(Exception):
    """A cell exceeded a limit or killed the kernel, which must be restarted."""


def create_error_output(name: str, message: str) -> NotebookNode:
    traceback = [f"{name}: {message}"]
    return new_output("error", ename=name, evalue=message, traceback=traceback)


def create_deadline_error(limits: Limits) -> CellAbortedError:
    return CellAbortedError(
        f"exceeded the notebook's time limit of {limits.notebook_seconds:g} s"
    )


class Kernel:
    """A running kernel.

    nbgrader's executor limits only time, by an interrupt that a cell can
    catch, and abandons the whole notebook when the kernel dies.
    """

    def __init__(
        self, client: BlockingKernelClient, pid: int, limits: Limits
    ) -> None:
        self.client = client
        self.process = psutil.Process(pid)
        self.limits = limits

    def execute_cell(self, code: str, deadline: float) -> list[NotebookNode]:
        """Return the cell's outputs. If it failed, the last is the error."""
        limits = self.limits
        start_time, (start_cpu_time, _) = time.monotonic(), self._get_usage()
        request_id = self.client.execute(
            code, allow_stdin=False, stop_on_error=False
        )
        outputs: list[NotebookNode] = []
        output_size, poll_time, channel = 0, 0.0, self.client.iopub_channel
        while True:
            if (now := time.monotonic()) > poll_time + POLL_SECONDS:
                poll_time = now
                if now > deadline:
                    raise create_deadline_error(limits)
                self._enforce_limits(now - start_time, start_cpu_time)
            try:
                message = channel.get_msg(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            kind, content = message["msg_type"], message["content"]
            output_size += len(content.get("text") or str(content.get("data")))
            if output_size > limits.output_megabytes * MEGABYTE:
                raise CellAbortedError(
                    "exceeded the output limit of "
                    f"{limits.output_megabytes:g} MB"
                )
            if message["parent_header"].get("msg_id") != request_id:
                continue
            if kind == "execute_reply":
                return outputs + _get_error_outputs(content)
            if content.get("execution_state") == "idle":
                channel = self.client.shell_channel
            _append_output(outputs, kind, content)

    def _enforce_limits(self, wall_time: float, start_cpu_time: float) -> None:
        limits, (cpu_time, memory) = self.limits, self._get_usage()
        seconds = max(cpu_time - start_cpu_time, wall_time / WALL_TIME_FACTOR)
        if seconds > limits.cell_seconds:
            raise CellAbortedError(
                f"exceeded the time limit of {limits.cell_seconds:g} s"
            )
        if memory > limits.memory_megabytes * MEGABYTE:
            raise CellAbortedError(
                f"exceeded the memory limit of {limits.memory_megabytes:g} MB"
            )

    def _get_usage(self) -> tuple[float, int]:
        """Return CPU seconds and bytes of memory, including child processes."""
        try:
            if self.process.status() == psutil.STATUS_ZOMBIE:
                raise psutil.ZombieProcess(self.process.pid)
            processes = [self.process, *self.process.children(recursive=True)]
        except psutil.NoSuchProcess:
            raise CellAbortedError("killed the kernel") from None
        cpu_time, memory = 0.0, 0
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                cpu_time += sum(process.cpu_times()[:2])
                memory += process.memory_info().rss
        return cpu_time, memory


@contextlib.contextmanager
def start_kernel(working_directory: Path, limits: Limits) -> Iterator[Kernel]:
    """Start a kernel of the current Python interpreter."""
    with reserve_kernel_address() as address:
        manager = KernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **address
        )
        manager.start_kernel(
            cwd=working_directory,
            env=os.environ | ENVIRONMENT,
            extra_arguments=["--HistoryManager.enabled=False"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        client: Any = manager.client()
        try:
            client.start_channels(stdin=False, hb=False, control=False)
            client.wait_for_ready(timeout=STARTUP_TIMEOUT_SECONDS)
            provisioner: Any = manager.provisioner
            yield Kernel(client, provisioner.pid, limits)
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


def _get_error_outputs(reply: dict[str, Any]) -> list[NotebookNode]:
    if any(p["source"] == "ask_exit" for p in reply.get("payload", [])):
        raise CellAbortedError("killed the kernel")
    if reply["status"] == "ok":
        return []
    name, message = reply.get("ename", "Error"), reply.get("evalue", "")
    return [create_error_output(name[:80], message[:MAX_OUTPUT_CHARACTERS])]


def _append_output(
    outputs: list[NotebookNode], kind: str, content: Any
) -> None:
    """Append a message's plain text and PNG image, up to the size limits."""
    if kind == "stream":
        if not outputs or outputs[-1].output_type != "stream":
            # nbgrader scores a warning on stderr as a failure.
            outputs.append(new_output("stream", name="stdout", text=""))
        text = outputs[-1].text + content["text"]
        if len(text) > MAX_OUTPUT_CHARACTERS:
            text = text[:MAX_OUTPUT_CHARACTERS] + "\n[Output truncated.]\n"
        outputs[-1].text = text
    elif kind in ("display_data", "execute_result"):
        bundle = content["data"]
        text = bundle.get("text/plain", "")
        data = {"text/plain": text[:MAX_OUTPUT_CHARACTERS]}
        if "image/png" in bundle:
            data["image/png"] = bundle["image/png"]
        outputs.append(new_output(kind, data))
    del outputs[MAX_OUTPUT_COUNT:]
