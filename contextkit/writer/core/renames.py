"""A rename that never replaces its target. POSIX's own silently replaces a file or an empty folder."""

import ctypes
import errno
import os
import sys
from pathlib import Path

_AT_FDCWD = -100
_LINUX_NOREPLACE = 1
_MACOS_EXCL = 4


def rename_exclusively(source: Path, target: Path) -> bool:
    """Rename in one step, or raise `FileExistsError`. False if this system or file system cannot."""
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
