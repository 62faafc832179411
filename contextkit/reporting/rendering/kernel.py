"""A kernel on this very interpreter, whatever kernelspecs the user has."""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any, Literal

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from contextkit.support.errors import ContextKitError

SKIP_SLOW_IMPORT = "rfc3987_syntax"
"""JupyterLab installs it and jsonschema then imports it, for a second, to check a format we never use."""

_LAUNCH = f"""\
import gc, sys
gc.disable()
sys.modules[{SKIP_SLOW_IMPORT!r}] = None
import contextkit.charts, contextkit.conclusions, contextkit.notebook
from ipykernel.kernelapp import launch_new_instance
gc.freeze()
gc.set_threshold(50_000)
gc.enable()
launch_new_instance()
"""
_OPTIONS = (
    "--InteractiveShellApp.ignore_cwd=True",  # The project's own contextkit/ folder must not shadow ours.
    "--HistoryManager.enabled=False",
    "--IPythonKernel._execute_sleep=0",  # We wait for the end of a cell's output, so the kernel need not.
)
_LONGEST_SOCKET_PATH = 100
_START_SECONDS = 120


class KernelDied(Exception):
    """The kernel's process ended while a cell ran."""


class Kernel:
    """Starts at once, without waiting to be ready. Always `close` it."""

    def __init__(self, cwd: Path) -> None:
        if sys.platform == "win32":
            # ZeroMQ needs a selector loop, and starting the kernel is what makes the first loop.
            asyncio.set_event_loop_policy(asyncio.WindowsSelectorEventLoopPolicy())
        self.cwd = cwd
        self._start()

    def restart(self) -> None:
        """Put a fresh kernel in this one's place."""
        self.close()
        self._start()

    def _start(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="contextkit-", ignore_cleanup_errors=True)
        self.client: Any = None
        socket = os.path.join(self._folder.name, "k")
        has_sockets = os.name == "posix" and len(os.fsencode(socket)) < _LONGEST_SOCKET_PATH
        self.manager = KernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=f"{socket}.json",
            **({"transport": "ipc", "ip": socket} if has_sockets else {}),
        )
        assert self.manager.kernel_spec
        launch = [sys.executable, "-P", "-c", _LAUNCH, "-f", "{connection_file}"]
        self.manager.kernel_spec.argv = [*launch, *_OPTIONS]
        # The kernel is killed, not asked to end, so its temporary files go where we remove them.
        own = dict.fromkeys(["IPYTHONDIR", "TMPDIR"], self._folder.name)
        environment = os.environ | own | {"PLOTLY_RENDERER": "plotly_mimetype"}
        try:
            self.manager.start_kernel(
                cwd=str(self.cwd), env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
        except BaseException:
            self.close()
            raise

    def send(self, code: str) -> None:
        """Queue code of our own, which shows nothing and leaves no trace in the history."""
        if self.client is None:
            self.client = self.manager.client()
            self.client.start_channels(hb=False)
            self.client.allow_stdin = False
            self._wait_until_ready()
        self.client.execute(code, silent=True)

    def _wait_until_ready(self) -> None:
        """Any output shows that none will be lost. The client's ``wait_for_ready`` then idles for 0.2 s."""
        deadline = time.monotonic() + _START_SECONDS
        while self.manager.is_alive() and time.monotonic() < deadline:
            self.client.kernel_info()
            with suppress(Empty):
                self.client.iopub_channel.get_msg(timeout=0.25)
                return
        cause = f"no answer in {_START_SECONDS} seconds" if self.manager.is_alive() else "its process ended"
        raise ContextKitError(f"the notebook kernel did not start: {cause}")

    def messages(self, channel: Literal["iopub", "shell"], request: str) -> Iterator[Any]:
        """The kernel's answers to one request, as they come."""
        while True:
            try:
                message = getattr(self.client, f"{channel}_channel").get_msg(timeout=0.25)
            except Empty:
                if not self.manager.is_alive():
                    raise KernelDied from None
            else:
                if message["parent_header"].get("msg_id") == request:
                    yield message

    def kill(self) -> None:
        """End the kernel's process. Any thread may call this; the one that uses the kernel then closes it."""
        if process := getattr(self.manager.provisioner, "process", None):
            process.kill()
            process.wait()

    def close(self) -> None:
        """End the kernel and whatever it started, and remove its files. A second call does nothing."""
        if self.client:
            self.client.stop_channels()
            self.client = None
        self.kill()  # The manager would poll for the end of the process, every 0.1 s.
        with suppress(ProcessLookupError):
            if self.manager.has_kernel:
                self.manager.shutdown_kernel(now=True)
        self._folder.cleanup()
