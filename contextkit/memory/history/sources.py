"""Where a project is read from: the working tree, or a commit. Each way imports only what it needs."""

from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from contextkit.memory.loading.layout import StrPath
    from contextkit.memory.loading.snapshot import Snapshot


def snapshot_of(
    root: "StrPath | None", ref: str | None, scope: "StrPath | None" = None, now: datetime | None = None
) -> "Snapshot":
    """The project, or one scope with its owner: in the working tree, or at ``ref``."""
    if ref is None:
        from contextkit.memory.loading.snapshot import load_snapshot

        return load_snapshot(root, scope=scope, now=now)
    from contextkit.memory.history.past import load_at

    return load_at(root, ref, scope=scope, now=now)
