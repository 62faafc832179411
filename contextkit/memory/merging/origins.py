"""Which of two workflows with one id a mention means: the one that its branch had when it was written."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache

from contextkit.memory import git
from contextkit.memory.git.objects import Header
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.parsing import parse_json
from contextkit.memory.merging.rules.versions import CARD, DEFINITION
from contextkit.memory.merging.sides import Tree, read_tree, trunks
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.pairing import in_either_place
from contextkit.support.text import as_text

_MOST_COMMITS = 5000
_ONE_REBASE_SECONDS = 60


class Origins:
    """The memory as it was while only the renumbered workflow had the id, and while only the other did.

    ``later`` is ``mine`` or ``other``, if that tree was built on top of the other one, as by a rebase.
    """

    def __init__(self, mine: Tree, other: Tree, later: str | None = None) -> None:
        self._trees = [{in_either_place(path): e for path, e in tree.items()} for tree in (mine, other)]
        self._later, self._mentions = later, cache(self._read_mentions)

    def means_mine(self, path: str, mention: str) -> bool | None:
        """None if both sides say so, or neither."""
        in_mine, in_other = (mention in found for found in self._mentions(path))
        if in_mine and in_other and self._later:
            return self._later == "other"
        return in_mine if in_mine != in_other else None

    def _read_mentions(self, path: str) -> list[Collection[str]]:
        entries = (tree.get(in_either_place(path)) for tree in self._trees)
        return [_mentions_in(entry.data, path) if entry else () for entry in entries]


def _mentions_in(data: bytes, path: str) -> Collection[str]:
    if path.endswith(f"/{DEFINITION}"):
        with suppress(InvalidAuthority, KeyError, TypeError):
            return list(parse_json(data, path)["dependencies"])
    return set(map(as_mention, as_text(data).split("\n")))


def as_mention(line: str) -> str:
    """A line less what its neighbours decide."""
    return line.strip().removesuffix(",")


def find_origins(
    layout: Layout, repository: git.Repository, mine: Collection[str], other: Collection[str]
) -> Origins:
    """Look for where the two met: a merge, or a commit that added one. Each goes by its folders."""

    def has(commit: str, folders: Collection[str]) -> bool:
        return any(repository.entry(commit, f"{f}/{name}") for f in folders for name in (DEFINITION, CARD))

    sides, head = git.sides(repository), repository.head()
    walked: list[tuple[str, Header]] = []
    parents: Collection[str] = (sides.ours, sides.theirs) if sides else (head,) if head else ()
    while len(walked) < _MOST_COMMITS:
        commit = next((p for p in parents if has(p, mine) and has(p, other)), None)
        if not (commit and (header := repository.objects.header(commit))):
            break
        walked.append((commit, header))
        parents = header.parents
    alone = {(has(parent, mine), has(parent, other)): parent for parent in parents}
    commits, later = {"mine": alone.get((True, False)), "other": alone.get((False, True))}, None
    if walked and sum(commit is None for commit in commits.values()) == 1:
        later, joined = "mine" if commits["mine"] is None else "other", walked[-1][1].committed
        # The commits that one rebase replayed were all written before the two workflows met.
        # Its stops can take any time, but on the main branch a later one may be somebody else's.
        meeting, tip = walked[-1][0], next(trunks(repository), None)
        is_private = tip is not None and repository.merge_base(tip, meeting) != meeting
        for commit, header in reversed(walked):
            is_soon = header.authored < joined and header.committed - joined <= _ONE_REBASE_SECONDS
            is_replayed = is_soon or (is_private and header.authored <= joined)
            if commits[later] and not (is_replayed and len(header.parents) == 1):
                break
            commits[later] = commit
    first, second = (read_tree(layout, repository, commit) for commit in commits.values())
    return Origins(first, second, later)
