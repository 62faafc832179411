"""Runs a command for `prove`: with no shell, showing its output as it comes, and leaving nothing behind."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import BinaryIO

import psutil

from contextkit.cli import OWN_VARIABLES
from contextkit.support.errors import UsageError

_STOPPING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_GRACE_SECONDS = 3
_QUIET_SECONDS = 0.2


def run_command(arguments: Sequence[str], shown: BinaryIO, most: int) -> tuple[int, bytes]:
    """A command's exit code, and the first ``most`` bytes of its two output streams as they came."""
    with _signals_interrupt():
        process, kept = _start(arguments), bytearray()
        try:
            for chunk in _output(process):
                kept += chunk[: most - len(kept)]
                with suppress(OSError):  # Whoever reads our output may stop, as `head` does.
                    shown.write(chunk)
                    shown.flush()
            return process.wait(), bytes(kept)
        except BaseException:
            _stop(process)
            raise


def _start(arguments: Sequence[str]) -> "subprocess.Popen[bytes]":
    """In a session of its own, so that all that it starts can be stopped together."""
    program = shutil.which(arguments[0]) if os.name == "nt" else None  # Such as npx.cmd.
    try:
        return subprocess.Popen(
            arguments,
            executable=program,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            env={name: value for name, value in os.environ.items() if name not in OWN_VARIABLES},
            start_new_session=True,
        )
    except OSError as error:
        hint = (
            ". No shell reads the command: for one, use `sh -c '…'`" if set(arguments[0]) & {" ", "="} else ""
        )
        raise UsageError(f"cannot run {arguments[0]!r}: {error.strerror}{hint}") from None


def _output(process: "subprocess.Popen[bytes]") -> Iterator[bytes]:
    """It ends with the command, although a server that the command left running may hold the pipe open."""
    chunks: SimpleQueue[bytes] = SimpleQueue()

    def read() -> None:
        assert process.stdout
        with process.stdout as pipe:
            while chunk := pipe.read(65536):
                chunks.put(chunk)
        chunks.put(b"")

    Thread(target=read, daemon=True).start()
    while process.poll() is None:
        with suppress(Empty):
            if not (chunk := chunks.get(timeout=_QUIET_SECONDS)):
                return
            yield chunk
    rest, deadline = [], time.monotonic() + _GRACE_SECONDS
    with suppress(Empty):
        while time.monotonic() < deadline and (chunk := chunks.get(timeout=1)):
            rest.append(chunk)
    yield from rest


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Interrupt a command as a terminal would, then kill what is left of it."""
    for number in _STOPPING:
        signal.signal(number, signal.SIG_IGN)
    family: list[psutil.Process] = []
    with suppress(psutil.Error):  # Some may have left its process group.
        parent = psutil.Process(process.pid)
        family = [parent, *parent.children(recursive=True)]
    if os.name != "nt":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    process.wait()


@contextmanager
def _signals_interrupt() -> Iterator[None]:
    """Being told to end, or losing the terminal, is handled like Ctrl-C. `nohup` still works."""
    before = {number: signal.getsignal(number) for number in _STOPPING}
    for number, handler in before.items():
        if handler != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
