"""Where a reading command gets its project: the working tree, or with ``--ref`` a commit."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from contextkit.loading.snapshot import Snapshot


def snapshot_of(root: Path | None, ref: str | None, scope: str | None = None) -> "Snapshot":
    """The project, or one scope with its owner."""
    if ref is None:
        from contextkit.loading.snapshot import load_snapshot

        return load_snapshot(root, scope=scope)
    from contextkit.history import load_at

    return load_at(root, ref, scope=scope)
