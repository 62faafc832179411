"""Refuses a new file that git would ignore, since no other checkout would have it."""

from collections.abc import Collection
from pathlib import Path

from contextkit.memory.loading.layout import Layout
from contextkit.support.refusals import Refused


def refuse_ignored(layout: Layout, store: Path, files: Collection[Path]) -> None:
    """Refuse records, reports and attachments, unless their task ``store`` is kept out of git as well."""
    paths = [layout.show(file) for file in files]
    if paths and layout.git_refusal:  # Nor could a sign-off name its commit.
        raise layout.git_refusal
    ignored = layout.ignored([layout.show(store), *paths]) if paths else {}
    if ignored and layout.show(store) not in ignored:
        path, line = min(ignored.items())
        folder = "evidence" if path.rpartition("/")[0].endswith("/evidence") else "reports"
        raise Refused(
            "ignored_by_git",
            f"git would ignore {path}, so no other checkout would have it. Change {line}, or add the two "
            f"lines `!**/{folder}/` and `!**/{folder}/**` to {layout.show(layout.memory)}/.gitignore",
        )
