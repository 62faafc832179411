"""A kernel on this very interpreter, whatever kernelspecs the user has."""

import logging
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from contextkit.errors import ContextKitError
from contextkit.parameters import NOW_VARIABLE, ROOT_VARIABLE

SKIP_SLOW_IMPORT = "rfc3987_syntax"
"""JupyterLab installs it and jsonschema then imports it, for a second, to check a format we never use."""

_LAUNCH = f"""\
import gc, sys
gc.disable()
sys.modules[{SKIP_SLOW_IMPORT!r}] = None
import contextkit.notebook
from ipykernel.kernelapp import launch_new_instance
gc.freeze()
gc.enable()
launch_new_instance()
"""
_OPTIONS = (
    "--InteractiveShellApp.ignore_cwd=True",  # The project's own contextkit/ folder must not shadow ours.
    "--HistoryManager.enabled=False",
)
_LONGEST_SOCKET_PATH = 100


class Kernel:
    """Starts at once, without waiting to be ready. Always `close` it."""

    def __init__(self, cwd: Path, now: str) -> None:
        self._cwd, self._now = cwd, now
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
        self.manager = AsyncKernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=f"{socket}.json",
            **({"transport": "ipc", "ip": socket} if has_sockets else {}),
        )
        assert self.manager.kernel_spec
        self.manager.kernel_spec.argv = [
            sys.executable,
            "-P",
            "-c",
            _LAUNCH,
            "-f",
            "{connection_file}",
            *_OPTIONS,
        ]
        own = {"IPYTHONDIR": self._folder.name, "PLOTLY_RENDERER": "plotly_mimetype"}
        environment = os.environ | own | {ROOT_VARIABLE: ".", NOW_VARIABLE: self._now}
        try:
            run_sync(self.manager.start_kernel)(
                cwd=str(self._cwd), env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
        except BaseException:
            self.close()
            raise

    def run(self, code: str) -> None:
        """Run code of our own, which shows nothing and leaves no trace in the history."""
        if self.client is None:
            self.client = self.manager.client()
            self.client.start_channels(hb=False)
            self.client.allow_stdin = False
            try:
                run_sync(self.client.wait_for_ready)(timeout=120)
            except RuntimeError as error:
                raise ContextKitError(f"the notebook kernel did not start: {error}") from None
        reply = run_sync(self.client.execute_interactive)(code, silent=True, output_hook=lambda _: None)[
            "content"
        ]
        if reply["status"] != "ok":
            raise ContextKitError(f"the notebook kernel could not be prepared: {reply.get('evalue')}")

    def close(self) -> None:
        """End the kernel and whatever it started, and remove its files."""
        # After Ctrl-C, asyncio would log the cell that it was waiting for, with a traceback.
        logging.getLogger("asyncio").setLevel(logging.CRITICAL)
        if self.client:
            self.client.stop_channels()
        with suppress(ProcessLookupError):
            if self.manager.has_kernel:
                run_sync(self.manager.shutdown_kernel)(now=True)
        self._folder.cleanup()
