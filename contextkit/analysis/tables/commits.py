"""The ``commits`` table."""

from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.view import Rows, View, cached, table
from contextkit.memory.history.task_commits import TaskCommit, commits

COMMITS: c.Schema = {
    "scope": c.SCOPE,
    "task_id": c.TASK_ID,
    "commit": (c.text, "The commit's full id."),
    "at": (c.time, "When its author made it. A rebase keeps this time."),
    "author": (c.text, "The author's name, as git has it."),
    "subject": (c.text, "The first line of its message."),
    "files": (
        c.texts,
        "The files that it changed outside the memory folder. Null at the end of a shallow clone.",
    ),
}


@cached
def task_commits(view: View) -> list[TaskCommit]:
    """Each commit and task that its message names, oldest first. Git is asked once for a view."""
    return commits(view.snapshot)


@table(COMMITS)
def commits_table(view: View) -> Rows:
    """One row per git commit and task that its message names. Outside git it has no rows.

    Example:
        >>> project.commits.groupby(["scope", "task_id"]).size().to_dict()
        {}
    """
    shown = {(scope.id, task.id) for scope in view._in_view for task in scope.tasks}
    return (c.row(COMMITS, link) for link in task_commits(view) if (link.scope, link.task_id) in shown)
