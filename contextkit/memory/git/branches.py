"""Where the checked-out branch left the default one, and what it has said since."""

import os

from contextkit.memory.git.program import run
from contextkit.memory.git.repository import Repository

_REMOTE = "refs/remotes/origin/"
_USUAL_NAMES = ("main", "master", "trunk")


def default_base(repository: Repository) -> str:
    """The newest commit that the head shares with the default branch, here or at ``origin``; else ``HEAD``.

    On the default branch itself, only ``origin`` can tell which commits are new.
    """
    current, default = (_target(repository, ref) for ref in ("HEAD", f"{_REMOTE}HEAD"))
    for name in (*filter(None, [default.removeprefix(_REMOTE)]), *_USUAL_NAMES):
        tips = {ref: repository.find_commit(ref) for ref in (_REMOTE + name, f"refs/heads/{name}")}
        if any(tips.values()):
            head, others = repository.head(), [tip for ref, tip in tips.items() if tip and ref != current]
            return (head and others and repository.merge_base(head, *others)) or "HEAD"
    return "HEAD"


def messages_since(repository: Repository, commit: str) -> str:
    """The messages of the commits that the head has and ``commit`` lacks, as one text."""
    span = f"{commit}..{repository.head()}"
    return run(repository.root, "log", "--format=%B", span, "--").decode(errors="replace")


def _target(repository: Repository, ref: str) -> str:
    return os.fsdecode(run(repository.root, "symbolic-ref", "--quiet", ref, accept=(0, 1))).strip()
