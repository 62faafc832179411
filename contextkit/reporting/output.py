"""Writes what users ask for outside the project's memory: pages, exports and copies of notebooks."""

import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path

from contextkit.memory.loading.layout import MARKER, MEMORY, find_layout
from contextkit.support.errors import ContextKitError, UsageError
from contextkit.support.retries import retry_if_in_use

PARTIAL_FILES = f".{'?' * 16}.partial"
"""A pattern for the files that are still being written."""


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


def make_folder(path: Path) -> None:
    """Make a folder for `replace` and `extend` to write in."""
    refuse_inside_memory(path)
    path.mkdir(parents=True, exist_ok=True)


def save(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, making its folder if need be."""
    refuse_inside_memory(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    replace(path, content)


def save_as(path: Path, content: bytes) -> None:
    """`save` to a name that the user typed. A stream, such as /dev/stdout, keeps what it already holds."""
    if _is_stream(path):
        _add(path, content)
    else:
        save(path.resolve(), content)


def append(path: Path, content: bytes) -> None:
    """Add text to a file or stream that the user named, after an empty line if a file has text already."""
    is_started = not _is_stream(path) and path.exists() and path.stat().st_size > 0
    _add(path, b"\n\n" * is_started + content)


def remove(path: Path) -> None:
    """Delete a file, if it is there."""
    with suppress(FileNotFoundError):
        retry_if_in_use(os.unlink, path)


def replace(path: Path, content: bytes) -> None:
    """`save` into a folder from `make_folder`."""
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        partial.write_bytes(content)
        retry_if_in_use(os.replace, partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def extend(path: Path, content: bytes) -> None:
    """Add bytes to a file in a folder from `make_folder`."""
    with path.open("ab") as file:
        file.write(content)


def _add(path: Path, content: bytes) -> None:
    refuse_inside_memory(path)
    if descriptor := _own_descriptor(path):
        # Opening the file again would give a second position in it, and the two would overwrite each other.
        sys.stdout.flush()
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(content)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        extend(path, content)


def _is_stream(path: Path) -> bool:
    """Whether a name stands for a device, a pipe, or a file that a shell has opened for us."""
    is_descriptor = path.absolute().parent in (Path("/dev/fd"), Path("/proc/self/fd"))
    return path.exists() and (is_descriptor or not path.is_file() or _own_descriptor(path) is not None)


def _own_descriptor(path: Path) -> int | None:
    """1 or 2, if standard output or standard error goes to this file."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if (found := path.stat()).st_ino and os.path.samestat(found, os.fstat(descriptor)):
                return descriptor
    return None
