"""The ``commits`` table."""

from collections.abc import Iterable

import pandas as pd

from contextkit.loading import Scope, Snapshot
from contextkit.tables import columns as c

COMMITS: c.Schema = {
    "scope": c.SCOPE,
    "task_id": c.TASK_ID,
    "commit": (c.text, "The commit's full id."),
    "at": (c.time, "When its author made it. A rebase keeps this time."),
    "author": (c.text, "The author's name, as git has it."),
    "subject": (c.text, "The first line of its message."),
    "files": (
        c.texts,
        "The files that it changed, from the project's root. Null at the end of a shallow clone.",
    ),
}


def commits_table(snapshot: Snapshot, in_view: Iterable[Scope]) -> pd.DataFrame:
    """One row per commit and task that its message names, oldest first. Empty outside git."""
    from contextkit.history.task_commits import commits

    shown = {(scope.id, task.id) for scope in in_view for task in scope.tasks}
    found = (link for link in commits(snapshot) if (link.scope, link.task_id) in shown)
    return c.frame(COMMITS, ([getattr(link, name) for name in COMMITS] for link in found))
