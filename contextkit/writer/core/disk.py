"""Every change to a project's files is made here.

Each function flushes what it changed, refuses links, and fails with `WriteFailed`. Callers hold a lock.
"""

import errno
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from contextkit.memory.changes import TEMPORARY
from contextkit.memory.loading.layout import Layout
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.support.refusals import Refused, WriteFailed
from contextkit.support.retries import patiently
from contextkit.writer.core.renames import rename_exclusively

_flushes = ContextVar("flushes", default=True)


@contextmanager
def unflushed() -> Iterator[None]:
    """Do not wait for the drive. For made-up histories, which can be built again after a power cut."""
    token = _flushes.set(False)
    try:
        yield
    finally:
        _flushes.reset(token)


def check_path(layout: Layout, path: Path) -> None:
    """Refuse a link, and a path that links take to where it would not be read."""
    try:
        layout.locate(path)
    except InvalidAuthority:
        message = "leads out of the project or of its memory, and is not written"
        raise Refused("link", f"{layout.show(path)}: {message}") from None
    if os.path.islink(path) and path != layout.memory:
        raise Refused("link", f"{layout.show(path)}: is a link, and is not written. Put the real thing there")


def replace(layout: Layout, path: Path, data: bytes) -> None:
    """Create a file, or replace it atomically and keep its mode."""
    with staged(layout, {path: data}) as place:
        place(path, False)


def create(layout: Layout, path: Path, data: bytes) -> None:
    """Create a file atomically, never over another."""
    with staged(layout, {path: data}) as place:
        place(path, True)


@contextmanager
def staged(layout: Layout, files: Mapping[Path, bytes]) -> Iterator[Callable[[Path, bool], None]]:
    """Write files under temporary names, so that a full disk changes none.

    Yields ``place(path, is_new)``, which puts one in its place atomically. A new one must not exist.
    """
    for path in files:
        check_path(layout, path)
        if os.path.lexists(path) and not os.path.isfile(path):
            raise Refused("collision", f"{layout.show(path)}: is not a regular file")
    temporaries = {path: _temporary(path) for path in files}

    def place(path: Path, is_new: bool) -> None:
        with failing_clearly(layout, path):
            patiently(_rename_new if is_new else os.replace, temporaries[path], path)
            _flush_folder(path.parent)

    try:
        for path, temporary in temporaries.items():
            make_folders(layout, path.parent)
            with failing_clearly(layout, path):
                sweep(path.parent, path.name)
                mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None
                _write(temporary, files[path], mode)
        yield place
    finally:
        for temporary in temporaries.values():
            _delete(temporary)


def make_folders(layout: Layout, folder: Path) -> None:
    """Create a folder and its missing parents."""
    if not folder.is_dir():
        check_path(layout, folder)
        make_folders(layout, folder.parent)
        with failing_clearly(layout, folder):
            folder.mkdir(exist_ok=True)
            _flush_folder(folder.parent)


def create_folder(layout: Layout, folder: Path, files: Mapping[str, bytes]) -> None:
    """Make a folder appear with all its files at once, never over another. Names use ``/``."""
    check_path(layout, folder)
    # Not beside its target, where the Node program would take a leftover for a record.
    temporary = _temporary(layout.memory / "new-folder")
    try:
        with failing_clearly(layout, folder):
            sweep(layout.memory, "new-folder")
            _fill(temporary, files)
        move(layout, temporary, folder)
    finally:
        _delete(temporary)


def move(layout: Layout, source: Path, target: Path) -> None:
    """Rename a file or folder, never over another. The target's parents are created."""
    check_path(layout, source.parent)
    check_path(layout, target)
    make_folders(layout, target.parent)
    with failing_clearly(layout, target):
        patiently(_rename_new, source, target)
        _flush_folder(target.parent)
        _flush_folder(source.parent)


def copy_mode(layout: Layout, source: Path, target: Path) -> None:
    """Give a copy the permissions of its original."""
    check_path(layout, target)
    with failing_clearly(layout, target):
        shutil.copymode(source, target)


def remove(layout: Layout, path: Path) -> None:
    """Take away a file, link or whole folder in one step, if it is there."""
    check_path(layout, path.parent)
    with failing_clearly(layout, path), suppress(FileNotFoundError):
        discard(path)
        _flush_folder(path.parent)


def prune(layout: Layout, folder: Path) -> None:
    """Take away a folder if it is empty."""
    with suppress(OSError, Refused):
        check_path(layout, folder)
        os.rmdir(folder)
        _flush_folder(folder.parent)


def claim(folder: Path, name: str, data: bytes) -> None:
    """Make a lock folder that holds one file, or raise `FileExistsError`."""
    temporary = _temporary(folder)
    try:
        _fill(temporary, {name: data})
        if not patiently(rename_exclusively, temporary, folder):
            _fill(folder, {name: data})
    finally:
        _delete(temporary)


def discard(path: Path) -> None:
    """Rename first and delete afterwards, so that a kill never leaves half a lock."""
    temporary = _temporary(path)
    try:
        patiently(os.rename, path, temporary)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        _delete(path)  # A new name can need room; deleting needs none.
    finally:
        _delete(temporary)


def leftovers(folder: Path, name: str | None = None) -> list[str]:
    """The temporary files in a folder, for ``name`` or for every name."""
    start = f".{name[:40]}{TEMPORARY}" if name else "."
    with suppress(OSError):
        return [e for e in os.listdir(folder) if e.startswith(start) and e[:-16].endswith(TEMPORARY)]
    return []


def sweep(folder: Path, name: str | None = None) -> None:
    """Delete the temporary files that killed writers left for ``name``, or for every name."""
    with suppress(OSError):
        for entry in leftovers(folder, name):
            # It may be a waiter's prepared lock, which must never be seen half emptied.
            temporary = folder / f"{entry[:-16]}{secrets.token_hex(8)}"
            os.rename(folder / entry, temporary)
            _delete(temporary)


@contextmanager
def failing_clearly(layout: Layout, path: Path) -> Iterator[None]:
    """Turn the system's error into one that names the file."""
    try:
        yield
    except FileExistsError:
        raise Refused("collision", f"{layout.show(path)}: already exists") from None
    except OSError as error:
        is_denied = error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
        hint = ". Is this checkout read-only?" if is_denied else ""
        raise WriteFailed(f"{layout.show(path)}: cannot be written: {error.strerror}{hint}") from error


def _temporary(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}{TEMPORARY}{secrets.token_hex(8)}")


def _write(path: Path, data: bytes, mode: int | None = None) -> None:
    with open(path, "xb") as file:
        if mode is not None:
            os.chmod(path, mode)
        file.write(data)
        file.flush()
        _flush(file.fileno())


def _fill(folder: Path, files: Mapping[str, bytes]) -> None:
    os.mkdir(folder)
    try:
        inner = sorted({folder / parent for name in files for parent in Path(name).parents} - {folder})
        for path in inner:
            os.mkdir(path)
        for name, data in files.items():
            _write(folder / name, data)
        for path in (*inner, folder):
            _flush_folder(path)
    except BaseException:
        _delete(folder)
        raise


def _rename_new(source: Path, target: Path) -> None:
    if not rename_exclusively(source, target):
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), os.fspath(target))
        os.rename(source, target)


def _flush_folder(folder: Path) -> None:
    if sys.platform != "win32":  # Windows cannot open a folder; NTFS journals its entries.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _flush(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Shared folders of some kinds cannot.
                raise
        finally:
            os.close(descriptor)


def _flush(descriptor: int) -> None:
    if not _flushes.get():
        return
    if sys.platform == "darwin":  # Its fsync stops at the drive's cache.
        import fcntl

        with suppress(OSError):  # Network drives lack this call.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _delete(path: Path) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        with suppress(OSError):
            os.unlink(path)
