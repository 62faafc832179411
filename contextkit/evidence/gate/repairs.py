"""A branch that mends an unreadable file brings its scope's debts to light, and the base cannot show them.

Two views stand in for the base, and a problem is old only if both have it. The last commit that could be read
shows that the mended file did not bring it. The base with that file shows that no other change did.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from contextkit.evidence.difference import Branch
from contextkit.evidence.gate.base import merge_base
from contextkit.memory.loading import Scope
from contextkit.support.errors import UsageError

_PARTS = ("store", "definition", "state", "manifest", "batch", "status")
# Each costs as much as reading the base.
_MOST_COMMITS = 20


def stand_ins(branch: Branch) -> Iterator[tuple[set[str], Branch, Branch]]:
    """The ids of some mended scopes, and their two views. Those last until the next are asked for."""
    mended = {new.id: (old, new) for old, new in branch.kept if old.unreadable and not new.unreadable}
    if branch.is_migration or not (mended and (repository := branch.base.layout.repository)):
        return
    filled = {old.id: _filled(old, new) for old, new in mended.values()}
    scopes = tuple(filled.get(scope.id, scope) for scope in branch.base.scopes)
    patched = replace(branch, base=replace(branch.base, scopes=scopes))
    files = [path for old, _ in mended.values() for path in old.unreadable]
    pending = set(mended)
    for commit in repository.before_changes(branch.commit, files, _MOST_COMMITS):
        # An earlier commit may have kept the memory elsewhere.
        with suppress(UsageError), merge_base(branch.present, commit) as earlier:
            readable = earlier.untouched | {new.id for old, new in earlier.kept if not old.unreadable}
            if found := pending & readable:
                yield found, earlier, patched
            pending -= readable
        if not pending:
            return


def _filled(old: Scope, new: Scope) -> Scope:
    """The base's scope, with today's parts where its own could not be read."""
    return replace(old, unreadable=(), **{part: getattr(old, part) or getattr(new, part) for part in _PARTS})
