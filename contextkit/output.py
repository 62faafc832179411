"""Writes what users ask for outside the project's memory: pages, exports and copies of notebooks."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from contextkit.errors import ContextKitError, UsageError
from contextkit.loading.layout import MARKER, MEMORY, find_layout


def refuse_inside_memory(path: Path) -> None:
    """Nothing but the writer may put a file among a project's authorities."""
    real = path.resolve()
    for folder in real.parents:
        with suppress(ContextKitError):
            layout = find_layout(folder)
            areas = (layout.root / MEMORY, layout.root / MARKER, layout.memory, layout.workspace)
            if any(real.is_relative_to(area.resolve()) for area in areas):
                break
    else:
        return
    raise UsageError(f"{path} lies in a project's memory; name a place outside it")


def save(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, making its folder if need be."""
    refuse_inside_memory(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        partial.write_bytes(content)
        os.replace(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def save_as(path: Path, content: bytes) -> None:
    """`save` to a name that the user typed, which may be a link, a pipe or a device such as /dev/stdout."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)
    else:
        save(path.resolve(), content)


def remove(path: Path) -> None:
    """Delete a generated file, if it is there."""
    refuse_inside_memory(path)
    path.unlink(missing_ok=True)
