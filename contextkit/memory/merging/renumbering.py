"""Gives one of two workflows, or neutral batches, that took the same id another one."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from contextkit.memory import git, ids
from contextkit.memory.changes import FileChanges
from contextkit.memory.git import merges
from contextkit.memory.loading.layout import Layout, StrPath
from contextkit.memory.loading.lookup import AmbiguousScope, UnknownScope, pick_scope
from contextkit.memory.loading.reader import Reader
from contextkit.memory.loading.scopes import Scope, read_scopes
from contextkit.memory.merging.edits import TakeLock
from contextkit.memory.merging.references import MentionOrigins, References, plan_scope, read_version
from contextkit.memory.merging.rules.renaming import Renaming
from contextkit.memory.merging.rules.versions import CARD, DEFINITION
from contextkit.memory.merging.sides import main_tips, read_tree, real_path, walk_back
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.memory.models.ids import canonical_id
from contextkit.support.errors import UsageError
from contextkit.support.refusals import Refused

_ONE_REBASE_SECONDS = 60


def plan_renumbering(
    layout: Layout, reference: StrPath, to: str | None, lock: TakeLock, changes: FileChanges
) -> tuple[Scope, str]:
    """Add to ``changes``. Returns the scope as it is, and its new id."""
    repository = layout.repository if layout.memory.resolve().is_relative_to(layout.root) else None
    scopes = read_scopes(Reader(layout))
    scope = _pick(layout, repository, scopes, reference)
    if scope.store is None or scope.unreadable:
        raise InvalidAuthority(errors_in(scope.findings))
    if (card := scope.id_card) is None:
        raise UsageError(f"{scope.id} is a batch with no id of its own")
    prefix, name, folder = "WF" if scope.definition else "BATCH", scope.place.name, Path(scope.place.folder)
    old = new = card.id
    named, is_shared = re.match(f"{prefix}-[0-9]+", name), bool(_sharing(scopes, scope, old))
    # The definition is written first and the folder moves last, so a run that was cut off leaves this.
    if named and named[0] != old and not is_shared and (to == old or _sharing(scopes, scope, named[0])):
        old = named[0]
    elif to == old or not (to or is_shared):
        return scope, old
    else:
        new = ids.allocate(layout, prefix, to, (other.id_card.id for other in scopes if other.id_card))
    renaming, rivals = Renaming(old, new, name), _sharing(scopes, scope, old)
    lock(folder / scope.store_file)
    if (target := folder.with_name(renaming.new_name)) != folder:
        changes.moves[folder] = target
    if changes.moves and os.path.lexists(target):
        raise Refused("collision", f"cannot move to {layout.show(target)}, which already exists")
    before, back = read_version(layout, scope), Renaming(new, old, renaming.new_name)
    plan_scope(layout, scope, [before, back.in_scope(before)], renaming.in_scope(before), changes)
    is_name_shared, origins = any(rival.place.name == name for rival in rivals), None
    if rivals and not is_name_shared and repository:
        origins = _find_origins(layout, repository, _folders(layout, [scope]), _folders(layout, rivals))
    References(layout, renaming, folder, origins, lock, is_name_shared, bool(rivals)).plan(changes)
    return scope, new


def _pick(
    layout: Layout, repository: git.Repository | None, scopes: list[Scope], reference: StrPath
) -> Scope:
    try:
        return pick_scope(layout, scopes, reference)
    except (AmbiguousScope, UnknownScope):
        claims = [(card.created_at, s) for s in scopes if (card := s.id_card) and card.id == reference]
        if repository and (tip := next(main_tips(repository), None)):  # Others rely on the main branch's ids.
            new = [c for c in claims if not any(repository.entry(tip, f) for f in _folders(layout, [c[1]]))]
            claims = new or claims
        if not claims:
            raise
        # A copy has the time of its original, and as a rule the longer name.
        return max(claims, key=lambda c: (c[0].timestamp() if c[0] else 0, len(c[1].path), c[1].path))[1]


def _sharing(scopes: list[Scope], scope: Scope, workflow_id: str) -> list[Scope]:
    number = canonical_id(workflow_id)
    others = (other for other in scopes if other is not scope)
    return [other for other in others if (card := other.id_card) and canonical_id(card.id) == number]


def _folders(layout: Layout, scopes: list[Scope]) -> list[str]:
    return [real_path(layout, Path(f)) for s in scopes for f in s.place.folders]


def _find_origins(
    layout: Layout, repository: git.Repository, mine: Collection[str], other: Collection[str]
) -> MentionOrigins:
    """Look for where the two met: a merge, or a commit that added one. Each goes by its folders."""

    def has(commit: str, folders: Collection[str]) -> bool:
        return any(repository.entry(commit, f"{f}/{name}") for f in folders for name in (DEFINITION, CARD))

    starts = (sides.ours, sides.theirs) if (sides := merges.sides(repository)) else (repository.head(),)
    walked = walk_back(repository, starts, lambda commit: has(commit, mine) and has(commit, other))
    parents = filter(None, walked[-1][1].parents if walked else starts)
    alone = {(has(parent, mine), has(parent, other)): parent for parent in parents}
    commits, later = {"mine": alone.get((True, False)), "other": alone.get((False, True))}, None
    if walked and sum(commit is None for commit in commits.values()) == 1:
        later, joined = "mine" if commits["mine"] is None else "other", walked[-1][1].committed
        # The commits that one rebase replayed were all written before the two workflows met.
        # Its stops can take any time, but on the main branch a later one may be somebody else's.
        meeting, tip = walked[-1][0], next(main_tips(repository), None)
        is_private = tip is not None and repository.merge_base(tip, meeting) != meeting
        for commit, header in reversed(walked):
            is_soon = header.authored < joined and header.committed - joined <= _ONE_REBASE_SECONDS
            is_replayed = is_soon or (is_private and header.authored <= joined)
            if commits[later] and not (is_replayed and len(header.parents) == 1):
                break
            commits[later] = commit
    first, second = (read_tree(layout, repository, commit) for commit in commits.values())
    return MentionOrigins(first, second, later)
