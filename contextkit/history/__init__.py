"""What git knows of a project: its files at any commit, and the commits that name its tasks."""

from contextkit.history.past import NoProjectThen, layout_at, load_at
from contextkit.history.task_commits import TaskCommit, commits

__all__ = ["NoProjectThen", "TaskCommit", "commits", "layout_at", "load_at"]
