"""Windows refuses to rename or delete a file while a reader, such as a browser or a scanner, has it open."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def retry_if_in_use(change: Callable[..., T], *paths: Path) -> T:
    """Call ``change(*paths)``. On Windows, try again for two seconds while it is refused."""
    for _ in range(100 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            return change(*paths)
        time.sleep(0.02)
    return change(*paths)
