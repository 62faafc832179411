"""Who holds a lock, and whether that process is provably dead."""

import hashlib
import json
import os
import socket
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.parsing import parse_json
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.times import format_instant
from contextkit.support.text import format_duration

OWNER_FILE = "owner.json"
_CLOCK_SLACK = 2.0

tokens_in_use: set[str] = set()
"""The locks that this process holds or is waiting for."""


class Holder(NamedTuple):
    """What a lock says of its holder. ``foreign`` is every lock that we did not take on this machine."""

    status: Literal["alive", "dead", "foreign"]
    age: float
    pid: int | None = None
    token: str | None = None

    def __str__(self) -> str:
        who = "an unknown process" if self.pid is None else f"process {self.pid}"
        where = "of another program or machine" if self.status == "foreign" else "on this machine"
        return f"held for {format_duration(timedelta(seconds=self.age))} by {who} {where}"


def owner_record(token: str) -> bytes:
    """The owner file of this process: the Node program's two keys, then what proves our identity."""
    import psutil  # A sync with nothing to do takes no lock.

    record = {
        "pid": os.getpid(),
        "acquiredAt": format_instant(datetime.now(UTC)),
        "machine": _machine_id(),
        "started": psutil.Process().create_time(),
        "booted": psutil.boot_time(),
        "token": token,
    }
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def read_holder(layout: Layout, lock: Path) -> Holder | None:
    """The holder of a lock, or None if it is free."""
    try:
        age = max(0.0, time.time() - os.lstat(lock).st_mtime)
    except (FileNotFoundError, NotADirectoryError):
        return None
    record: Any = None
    with suppress(InvalidAuthority):
        record = parse_json(layout.read_bytes(lock / OWNER_FILE), OWNER_FILE)
    match record:
        case {"pid": int(pid), "started": float(started), "booted": float(booted), "token": str(token)} if (
            record.get("machine") == _machine_id() and 0 < pid < 2**31
        ):
            is_dead = token not in tokens_in_use if pid == os.getpid() else _is_gone(pid, started, booted)
            return Holder("dead" if is_dead else "alive", age, pid, token)
        case {"pid": int(pid)}:
            return Holder("foreign", age, pid)
    return Holder("foreign", age)


def _is_gone(pid: int, started: float, booted: float) -> bool:
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return True
        later = process.create_time() - started
    except psutil.NoSuchProcess:
        return not psutil.pid_exists(pid)  # A system may hide the details of other users' processes.
    except psutil.AccessDenied:
        return False
    # Another start time means that the pid was used again, unless setting the clock shifted the boot as well.
    return abs(later) > _CLOCK_SLACK and abs(later - (psutil.boot_time() - booted)) > _CLOCK_SLACK


@cache
def _machine_id() -> str:
    """Names the space in which a pid means something. Containers on one host each have their own."""
    parts = [socket.gethostname()]
    with suppress(OSError):
        parts.append(os.readlink("/proc/self/ns/pid"))
    with suppress(OSError):
        parts.append(Path("/etc/machine-id").read_bytes().hex())
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
