"""The two ends of a release, and the commits between them."""

import os
from typing import NamedTuple

from contextkit.memory.git.program import GitError, run
from contextkit.memory.git.repository import FETCH_BRANCHES, Repository


class End(NamedTuple):
    """The commit at which a release starts or ends, and its tag if it has one."""

    commit: str
    tag: str | None

    @property
    def name(self) -> str:
        """What to call it on a page."""
        return self.tag or self.commit[:10]


class Range(NamedTuple):
    """What ``base..ref`` is to git. Without a ``base``, it is all that leads to ``ref``."""

    base: End | None
    ref: End
    parents: dict[str, list[str]]
    """Each commit with its parents, newest first."""
    picked: frozenset[str]
    """Those whose change the base has too, by a cherry-pick."""
    diverged: bool
    """Whether the base has commits that ``ref`` lacks."""


def find_range(repository: Repository, base: str | None, ref: str | None) -> Range:
    """The range up to ``ref`` or the head, from ``base`` or the nearest tag among that commit's ancestors."""
    end = _end(repository, ref or "HEAD")
    base = _earlier_tag(repository, end.commit) if base is None else base
    start = None if base is None else _end(repository, base)
    span = f"{start.commit}...{end.commit}" if start else end.commit
    options = ("--topo-order", "--parents", "--right-only", "--cherry-mark") if start else ("--parents",)
    lines = [
        line.split() for line in run(repository.root, "rev-list", *options, span, "--").decode().splitlines()
    ]
    parents = {commit.lstrip("+=>"): others for commit, *others in lines}
    first = (repository.objects.header(commit) for commit, others in parents.items() if not others)
    if any(header and header.parents for header in first):
        raise GitError(
            f"this clone is shallow, and ends before it reaches {start.name if start else 'an earlier tag'}. "
            f"Fetch the history and its tags with {FETCH_BRANCHES}"
        )
    diverged = bool(start and repository.merge_base(start.commit, end.commit) != start.commit)
    if start and diverged and not parents:
        raise GitError(f"{start.name} comes after {end.name}: give the earlier of the two as the base")
    picked = frozenset(commit[1:] for commit, *_ in lines if commit.startswith("="))
    return Range(start, end, parents, picked, diverged)


def _end(repository: Repository, name: str) -> End:
    commit = repository.commit(name)
    tags = _tags_at(repository, commit)
    return End(commit, name if name in tags else next(iter(tags), None))


def _tags_at(repository: Repository, commit: str) -> list[str]:
    options = (f"--points-at={commit}", "--format=%(refname:strip=2)", "refs/tags")
    return os.fsdecode(run(repository.root, "for-each-ref", *options)).splitlines()


def _earlier_tag(repository: Repository, commit: str) -> str | None:
    own = (f"--exclude={tag}" for tag in _tags_at(repository, commit))
    # With --always, git answers with the commit's id where no tag leads to it.
    printed = run(repository.root, "describe", "--tags", "--abbrev=0", "--always", *own, commit)
    return None if (found := os.fsdecode(printed).strip()) == commit else found
