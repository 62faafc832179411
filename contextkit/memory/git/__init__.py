"""The only code that calls the ``git`` program. Everything else works without it."""

from contextkit.memory.git.commits import Commit, commits_since, log, touching, with_files
from contextkit.memory.git.merges import (
    Sides,
    Stages,
    auto_merged,
    conflicts,
    original_of,
    sides,
    stage,
    staged,
    still_to_replay,
)
from contextkit.memory.git.objects import TreeEntry
from contextkit.memory.git.program import GitError, NoRepository
from contextkit.memory.git.rejections import AtRejection, Rejections
from contextkit.memory.git.repository import Repository, find_repository, open_repository
from contextkit.memory.git.stored_tasks import StoredTask, StoredTasks

__all__ = [
    "AtRejection",
    "Commit",
    "GitError",
    "NoRepository",
    "Rejections",
    "Repository",
    "Sides",
    "Stages",
    "StoredTask",
    "StoredTasks",
    "TreeEntry",
    "auto_merged",
    "commits_since",
    "conflicts",
    "find_repository",
    "log",
    "open_repository",
    "original_of",
    "sides",
    "stage",
    "staged",
    "still_to_replay",
    "touching",
    "with_files",
]
