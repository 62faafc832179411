"""The only code that calls the ``git`` program. Everything else works without it."""

from contextkit.git.commits import Commit, log, touching, with_files
from contextkit.git.merges import Sides, Stages, auto_merged, conflicts, sides, stage, still_to_replay
from contextkit.git.objects import TreeEntry
from contextkit.git.program import GitError
from contextkit.git.rejections import Rejections
from contextkit.git.repository import Repository, find_repository, open_repository

__all__ = [
    "Commit",
    "GitError",
    "Rejections",
    "Repository",
    "Sides",
    "Stages",
    "TreeEntry",
    "auto_merged",
    "conflicts",
    "find_repository",
    "log",
    "open_repository",
    "sides",
    "stage",
    "still_to_replay",
    "touching",
    "with_files",
]
