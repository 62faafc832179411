"""Gives one of two workflows, or neutral batches, that took the same id another one."""

import os
import re
from dataclasses import replace
from pathlib import Path

from contextkit.memory import ids
from contextkit.memory.git import Repository
from contextkit.memory.loading.layout import Layout, StrPath, find_layout
from contextkit.memory.loading.lookup import AmbiguousScope, UnknownScope, pick_scope
from contextkit.memory.loading.reader import Reader
from contextkit.memory.loading.scopes import Scope, read_scopes
from contextkit.memory.merging.edits import Locker, commit_across
from contextkit.memory.merging.origins import find_origins
from contextkit.memory.merging.references import References, plan_scope, read_version
from contextkit.memory.merging.rules.renaming import Renaming
from contextkit.memory.merging.sides import real_path, trunks
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.memory.models.ids import canonical_id
from contextkit.support.errors import UsageError
from contextkit.support.refusals import Refused
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.result import Result, Writes
from contextkit.writer.scopes import lock_path


def renumber_workflow(
    root: StrPath | None, workflow: StrPath, *, to: str | None = None, wait: float = WAIT_SECONDS
) -> Result:
    """Give a workflow that shares its id a new one, in its files, its folder and what refers to it.

    A path through its folder always follows it. A bare id elsewhere follows it where git shows that it was
    written on this workflow's branch; `warnings` names the places where git cannot tell.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The slug or folder of the one to renumber, which may also be a neutral batch. The shared id
            stands for the one that the main branch lacks, or else for the one created last.
        to: The new id. By default, the next free one, and then only if the id is shared.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the new id as `scope` and the new folder as `path`. `changed` is False if there was
        nothing to mend.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> writer.renumber_workflow(root, "gift-cards", to="WF-0900").scope
        'WF-0900'
    """
    layout = find_layout(root)
    return commit_across(layout, lambda lock: _plan(layout, workflow, to, lock), wait)


def _plan(layout: Layout, reference: StrPath, to: str | None, lock: Locker) -> Writes:
    scopes = read_scopes(Reader(layout))
    scope = _pick(layout, scopes, reference)
    if scope.store is None or scope.unreadable:
        raise InvalidAuthority(errors_in(scope.findings))
    if (card := scope.id_card) is None:
        raise UsageError(f"{scope.id} is a batch with no id of its own")
    revision, phase = (scope.state or scope.store).revision, scope.state.phase if scope.state else None
    result = Result(card.id, scope.path, revision, status=scope.status, phase=phase, owner=scope.owner)
    prefix, name, folder = "WF" if scope.definition else "BATCH", scope.place.name, Path(scope.place.folder)
    old = new = card.id
    named, is_shared = re.match(f"{prefix}-[0-9]+", name), bool(_sharing(scopes, scope, old))
    # The definition is written first and the folder moves last, so a run that was cut off leaves this.
    if named and named[0] != old and not is_shared and (to == old or _sharing(scopes, scope, named[0])):
        old = named[0]
    elif to == old or not (to or is_shared):
        return Writes(replace(result, changed=False))
    else:
        new = ids.allocate(layout, prefix, to, (other.id_card.id for other in scopes if other.id_card))
    renaming, rivals = Renaming(old, new, name), _sharing(scopes, scope, old)
    writes, held = Writes(replace(result, scope=new)), lock(lock_path(scope.place))
    if (target := folder.with_name(renaming.new_name)) != folder:
        if os.path.lexists(target):
            raise Refused("collision", f"cannot move to {layout.show(target)}, which already exists")
        writes.moves[folder] = target
        held.follow_move(folder, target)
    before, back = read_version(layout, scope), Renaming(new, old, renaming.new_name)
    plan_scope(layout, scope, before, renaming.in_scope(before), [before, back.in_scope(before)], writes)
    is_name_shared, origins = any(rival.place.name == name for rival in rivals), None
    if rivals and not is_name_shared and (repository := _repository(layout)):
        mine, other = _folders(layout, [scope]), _folders(layout, rivals)
        origins = find_origins(layout, repository, mine, other)
    return References(layout, renaming, folder, origins, lock, is_name_shared, bool(rivals)).plan(writes)


def _pick(layout: Layout, scopes: list[Scope], reference: StrPath) -> Scope:
    try:
        return pick_scope(layout, scopes, reference)
    except (AmbiguousScope, UnknownScope):
        claims = [(card.created_at, s) for s in scopes if (card := s.id_card) and card.id == reference]
        claims = [(time, s) for time, s in claims if not _is_on_trunk(layout, s)] or claims
        if not claims:
            raise
        # A copy has the time of its original, and as a rule the longer name.
        return max(claims, key=lambda c: (c[0].timestamp() if c[0] else 0, len(c[1].path), c[1].path))[1]


def _is_on_trunk(layout: Layout, scope: Scope) -> bool:
    """Whether the main branch has it, so that others rely on its id."""
    if (repository := _repository(layout)) is None:
        return False
    tip = next(trunks(repository), None)
    return tip is not None and any(repository.entry(tip, folder) for folder in _folders(layout, [scope]))


def _sharing(scopes: list[Scope], scope: Scope, workflow_id: str) -> list[Scope]:
    number = canonical_id(workflow_id)
    others = (other for other in scopes if other is not scope)
    return [other for other in others if (card := other.id_card) and canonical_id(card.id) == number]


def _repository(layout: Layout) -> Repository | None:
    return layout.repository if layout.memory.resolve().is_relative_to(layout.root) else None


def _folders(layout: Layout, scopes: list[Scope]) -> list[str]:
    return [real_path(layout, Path(f)) for s in scopes for f in s.place.folders]
