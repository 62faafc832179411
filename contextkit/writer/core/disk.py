"""Every system call that changes a project's files. Only `commit` and the lock import this.

Each function flushes what it changed, refuses links, and fails with `WriteFailed`. Callers hold a lock.
"""

import ctypes
import errno
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from contextkit.memory.changes import TEMPORARY, check_writable, temporary_files
from contextkit.memory.loading.layout import Layout
from contextkit.support.refusals import Refused, WriteFailed
from contextkit.support.retries import retry_if_in_use

_AT_FDCWD, _LINUX_NOREPLACE, _MACOS_EXCL = -100, 1, 4
_flushes = ContextVar("flushes", default=True)


@contextmanager
def unflushed() -> Iterator[None]:
    """Do not wait for the drive. For made-up histories, which can be built again after a power cut."""
    token = _flushes.set(False)
    try:
        yield
    finally:
        _flushes.reset(token)


@contextmanager
def staged(layout: Layout, files: Mapping[Path, bytes]) -> Iterator[Callable[[Path, bool], None]]:
    """Write files under temporary names, so that a full disk changes none.

    Yields ``place(path, is_new)``, which puts one in its place atomically. A new one must not exist.
    """
    for path in files:
        check_writable(layout, path)
        if os.path.lexists(path) and not os.path.isfile(path):
            raise Refused("collision", f"{layout.show(path)}: is not a regular file")
    temporaries = {path: _temporary_path(path) for path in files}

    def place(path: Path, is_new: bool) -> None:
        with translate_errors(layout, path):
            retry_if_in_use(_rename_new if is_new else os.replace, temporaries[path], path)
            _flush_folder(path.parent)

    try:
        for path, temporary in temporaries.items():
            make_folders(layout, path.parent)
            with translate_errors(layout, path):
                delete_stale(temporary_files(path.parent, path.name))
                mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None
                _write(temporary, files[path], mode)
        yield place
    finally:
        for temporary in temporaries.values():
            _delete(temporary)


def make_folders(layout: Layout, folder: Path) -> None:
    """Create a folder and its missing parents."""
    if not folder.is_dir():
        check_writable(layout, folder)
        make_folders(layout, folder.parent)
        with translate_errors(layout, folder):
            folder.mkdir(exist_ok=True)
            _flush_folder(folder.parent)


def create_folder(layout: Layout, folder: Path, files: Mapping[str, bytes]) -> None:
    """Make a folder appear with all its files at once, never over another. Names use ``/``."""
    check_writable(layout, folder)
    # Not beside its target, where the Node program would take a leftover for a record.
    temporary = _temporary_path(layout.memory / "new-folder")
    try:
        with translate_errors(layout, folder):
            delete_stale(temporary_files(layout.memory, "new-folder"))
            _create_with_files(temporary, files)
        move(layout, temporary, folder)
    finally:
        _delete(temporary)


def move(layout: Layout, source: Path, target: Path) -> None:
    """Rename a file or folder, never over another. The target's parents are created."""
    check_writable(layout, source.parent)
    check_writable(layout, target)
    make_folders(layout, target.parent)
    with translate_errors(layout, target):
        retry_if_in_use(_rename_new, source, target)
        _flush_folder(target.parent)
        _flush_folder(source.parent)


def copy_mode(layout: Layout, source: Path, target: Path) -> None:
    """Give a copy the permissions of its original."""
    check_writable(layout, target)
    with translate_errors(layout, target):
        shutil.copymode(source, target)


def remove(layout: Layout, path: Path) -> None:
    """Take away a file, link or whole folder in one step, if it is there."""
    check_writable(layout, path.parent)
    with translate_errors(layout, path), suppress(FileNotFoundError):
        rename_and_delete(path)
        _flush_folder(path.parent)


def prune(layout: Layout, folder: Path) -> None:
    """Take away a folder if it is empty."""
    with suppress(OSError, Refused):
        check_writable(layout, folder)
        os.rmdir(folder)
        _flush_folder(folder.parent)


def create_lock(folder: Path, name: str, data: bytes) -> None:
    """Make a lock folder that holds one file, or raise `FileExistsError`."""
    temporary = _temporary_path(folder)
    try:
        _create_with_files(temporary, {name: data})
        if not retry_if_in_use(rename_exclusively, temporary, folder):
            _create_with_files(folder, {name: data})
    finally:
        _delete(temporary)


def rename_and_delete(path: Path) -> None:
    """Rename first and delete afterwards, so that a kill never leaves half a lock."""
    temporary = _temporary_path(path)
    try:
        retry_if_in_use(os.rename, path, temporary)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        _delete(path)  # A new name can need room; deleting needs none.
    finally:
        _delete(temporary)


def delete_stale(stale: Iterable[Path]) -> None:
    """Delete the temporary files that killed writers left."""
    for path in stale:
        with suppress(OSError):
            # It may be a waiter's prepared lock, which must never be seen half emptied.
            temporary = path.with_name(f"{path.name[:-16]}{secrets.token_hex(8)}")
            os.rename(path, temporary)
            _delete(temporary)


def rename_exclusively(source: Path, target: Path) -> bool:
    """Rename in one step, or raise `FileExistsError`. False if this system or file system cannot.

    POSIX's own rename silently replaces a file or an empty folder.
    """
    if sys.platform == "win32":
        os.rename(source, target)
        return True
    library, old, new = ctypes.CDLL(None, use_errno=True), os.fsencode(source), os.fsencode(target)
    if hasattr(library, "renameat2"):
        failed = library.renameat2(_AT_FDCWD, old, _AT_FDCWD, new, _LINUX_NOREPLACE)
    elif hasattr(library, "renamex_np"):
        failed = library.renamex_np(old, new, _MACOS_EXCL)
    else:
        return False
    code = ctypes.get_errno()
    if failed and code not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
        raise OSError(code, os.strerror(code), os.fspath(target))
    return not failed


@contextmanager
def translate_errors(layout: Layout, path: Path) -> Iterator[None]:
    """Turn the system's error into one that names the file."""
    try:
        yield
    except FileExistsError:
        raise Refused("collision", f"{layout.show(path)}: already exists") from None
    except OSError as error:
        is_denied = error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
        hint = ". Is this checkout read-only?" if is_denied else ""
        raise WriteFailed(f"{layout.show(path)}: cannot be written: {error.strerror}{hint}") from error


def _temporary_path(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}{TEMPORARY}{secrets.token_hex(8)}")


def _write(path: Path, data: bytes, mode: int | None = None) -> None:
    with open(path, "xb") as file:
        if mode is not None:
            os.chmod(path, mode)
        file.write(data)
        file.flush()
        _flush(file.fileno())


def _create_with_files(folder: Path, files: Mapping[str, bytes]) -> None:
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
