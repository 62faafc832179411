"""Gives one of two workflows that took the same id another one."""

import os
import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from contextkit.errors import UsageError
from contextkit.loading.layout import Layout, StrPath, find_layout
from contextkit.loading.lookup import AmbiguousScope, pick_scope
from contextkit.loading.reader import Reader
from contextkit.loading.scopes import Scope, read_scopes
from contextkit.models.findings import InvalidAuthority
from contextkit.models.ids import canonical_id
from contextkit.writer import ids
from contextkit.writer.core.commit import Writes, commit
from contextkit.writer.core.locks import WAIT_SECONDS, locked, project_lock
from contextkit.writer.core.refusals import Refused
from contextkit.writer.core.result import Result
from contextkit.writer.merging.origins import Origins, find_origins
from contextkit.writer.merging.references import References, plan_scope, read_version
from contextkit.writer.merging.rules.renaming import Renaming
from contextkit.writer.merging.sides import real_path
from contextkit.writer.scopes import lock_path


def renumber_workflow(
    root: StrPath | None, workflow: StrPath, *, to: str | None = None, wait: float = WAIT_SECONDS
) -> Result:
    """Give a workflow that shares its id a new one, in its files, its folder and what refers to it.

    A path through its folder always follows it. A bare id elsewhere follows it where git shows that it was
    written on this workflow's branch; `warnings` names the places where git cannot tell.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The slug or folder of the one to renumber. The shared id stands for the one created last.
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
    with ExitStack() as locks:
        return commit(layout, project_lock(layout), lambda: _plan(layout, workflow, to, locks, wait), wait)


def _plan(layout: Layout, reference: StrPath, to: str | None, locks: ExitStack, wait: float) -> Writes:
    scopes = read_scopes(Reader(layout))
    scope = _pick(layout, scopes, reference)
    if scope.kind != "workflow":
        raise UsageError(f"{scope.id} is a batch, not a workflow")
    if not (scope.definition and scope.state and scope.store) or scope.unreadable:
        raise InvalidAuthority(finding for finding in scope.findings if finding.severity == "error")
    old = new = scope.definition.id
    result = Result(
        old, scope.path, scope.state.revision, status=scope.status, phase=scope.state.phase, owner=scope.owner
    )
    named = re.match("WF-[0-9]+", scope.place.name)
    # The definition is written first and the folder moves last, so a run that was cut off leaves this.
    if (
        named
        and named[0] != old
        and not _sharing(scopes, scope, old)
        and (to == old or _sharing(scopes, scope, named[0]))
    ):
        old = named[0]
    elif to == old or not (to or _sharing(scopes, scope, old)):
        return Writes(replace(result, changed=False))
    else:
        new = ids.allocate(layout, "WF", to, (other.definition.id for other in scopes if other.definition))
    renaming, rivals, folder = (
        Renaming(old, new, scope.place.name),
        _sharing(scopes, scope, old),
        Path(scope.place.folder),
    )
    writes = Writes(replace(result, scope=new))
    lock = locks.enter_context(locked(layout, lock_path(scope.place), wait))
    if (target := folder.with_name(renaming.new_name)) != folder:
        if os.path.lexists(target):
            raise Refused("collision", f"cannot move to {layout.show(target)}, which already exists")
        writes.moves[folder] = target
        lock.may_travel(folder, target)
    before, back = read_version(layout, scope), Renaming(new, old, renaming.new_name)
    after, original = (replace(before, files=r.in_files(before.files, is_own=True)) for r in (renaming, back))
    plan_scope(layout, scope, [before, original], after, writes)
    is_name_shared = any(rival.place.name == scope.place.name for rival in rivals)
    origins = _origins(layout, scope, rivals) if rivals and not is_name_shared else None
    return References(layout, renaming, folder, origins, locks, wait, is_name_shared, bool(rivals)).plan(
        writes
    )


def _pick(layout: Layout, scopes: list[Scope], reference: StrPath) -> Scope:
    try:
        return pick_scope(layout, scopes, reference)
    except AmbiguousScope:
        claims = [
            (s.definition.created_at, s.path, s)
            for s in scopes
            if s.definition and s.definition.id == reference
        ]
        times = {time for time, _, _ in claims if time}
        if not claims or len(times) < len(claims):
            raise
        return next(scope for time, _, scope in claims if time == max(times))


def _sharing(scopes: list[Scope], scope: Scope, workflow_id: str) -> list[Scope]:
    number = canonical_id(workflow_id)
    return [s for s in scopes if s is not scope and s.definition and canonical_id(s.definition.id) == number]


def _origins(layout: Layout, scope: Scope, rivals: list[Scope]) -> Origins | None:
    if layout.repository is None or not layout.memory.resolve().is_relative_to(layout.root):
        return None
    mine, other = (
        [
            real_path(layout, Path(folder))
            for s in group
            for folder in (s.place.folder, s.place.twin)
            if folder
        ]
        for group in ([scope], rivals)
    )
    return find_origins(layout.repository, real_path(layout, layout.memory), mine, other)
