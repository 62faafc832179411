"""Breaks a lock on request."""

from contextkit.loading.layout import StrPath, find_layout
from contextkit.loading.lookup import find_scope
from contextkit.writer import disk
from contextkit.writer.current import lock_path
from contextkit.writer.locks import force_open


def break_lock(root: StrPath | None = None, scope: StrPath | None = None) -> list[str]:
    """Remove a scope's lock, or without ``scope`` those of the project itself, and describe each.

    Only do this when its holder is gone. A lock of ours whose holder still runs here is refused.
    """
    layout = find_layout(root, even_half_migrated=True)
    if scope is not None:
        paths = [lock_path(find_scope(layout, scope).place)]
    else:
        folders = (layout.root / "contextkit", layout.memory, layout.preferences)
        paths = [path for folder in folders for path in sorted(folder.glob("*.lock"))[::-1] if path.is_dir()]
    broken = []
    for path in paths:
        disk.check_path(layout, path.parent)
        if holder := force_open(layout, path):
            broken.append(f"{layout.show(path)}: was {holder}")
    return broken
