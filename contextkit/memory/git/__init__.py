"""The only code that calls the ``git`` program. Everything else works without it."""

from contextkit.memory.git.commits import Commit, commits_since, log, touching, with_files
from contextkit.memory.git.program import GitError, NoRepository
from contextkit.memory.git.rejections import AtRejection, Rejections
from contextkit.memory.git.repository import Repository, open_repository
from contextkit.memory.git.stored_tasks import StoredTask, StoredTasks

__all__ = [
    "AtRejection",
    "Commit",
    "GitError",
    "NoRepository",
    "Rejections",
    "Repository",
    "StoredTask",
    "StoredTasks",
    "commits_since",
    "log",
    "open_repository",
    "touching",
    "with_files",
]
