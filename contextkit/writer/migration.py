"""Plans, applies, resumes and undoes a migration."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from contextkit.memory.changes import check_writable
from contextkit.memory.loading import Layout, load_snapshot
from contextkit.memory.loading.layout import (
    BACKUP,
    INTERRUPTED,
    JOURNAL,
    MARKER,
    StrPath,
)
from contextkit.memory.migration import steps
from contextkit.memory.migration.manifest import Manifest
from contextkit.memory.migration.plan import make_plan
from contextkit.memory.models.findings import Finding, errors_in
from contextkit.support.errors import ContextKitError
from contextkit.support.text import plural
from contextkit.writer.core.commit import transaction
from contextkit.writer.core.locks import WAIT_SECONDS, project_lock
from contextkit.writer.result import suggest_unlock


@dataclass(frozen=True)
class Migration:
    """What a call did. ``manifest`` is None when there was nothing to do.

    Example:
        >>> migration.migrate(root).manifest is None
        True
    """

    action: Literal["none", "planned", "applied", "resumed", "undone"]
    message: str
    manifest: Manifest | None = None
    warnings: tuple[Finding, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """What ``migrate --json`` prints."""
        return {
            "action": self.action,
            "message": self.message,
            "warnings": [warning.to_json() for warning in self.warnings],
            "manifest": self.manifest and self.manifest.to_json(),
        }


_NOTHING_TO_MIGRATE = Migration("none", "There is nothing of 3.x to migrate. Nothing was changed.")
_NOTHING_TO_UNDO = Migration("none", f"There is no migration to undo in {BACKUP}/. Nothing was changed.")


def migrate(root: StrPath | None = None, *, apply: bool = False, wait: float = WAIT_SECONDS) -> Migration:
    """Plan the migration of a project and, with ``apply``, carry it out or finish an interrupted one.

    Args:
        root: The project's root. None means the nearest project.
        apply: Whether to change the project. Without it, only the plan is made.
        wait: Seconds to wait for a busy lock.

    Returns:
        What was done: ``action``, ``message``, ``manifest`` and ``warnings``.

    Raises:
        Unplaceable: Some records must be fixed first. The project stays as it was.
        RevisionConflict: A 3.x file changed meanwhile. The project stays as it was.

    Example:
        >>> migration.migrate(root).action
        'none'
    """
    layout = steps.find_project(root)
    if os.path.lexists(layout.root / MARKER):
        return Migration(
            "none", f"The Node program has migrated this project ({MARKER}). Nothing was changed."
        )
    if os.path.lexists(layout.root / JOURNAL):
        if not apply:
            raise ContextKitError(f"{JOURNAL}: {INTERRUPTED}")
    elif not (plan := make_plan(layout, steps.last_run(layout) + 1)):
        return _NOTHING_TO_MIGRATE
    elif not apply:
        message = f"Would migrate {_counts(plan.manifest)}. Nothing was changed: add --apply to migrate."
        return Migration("planned", message, plan.manifest, plan.manifest.warnings)
    with _transaction(layout, wait) as run:
        if os.path.lexists(layout.root / JOURNAL):
            run(steps.forward(layout, manifest := steps.read_manifest(layout, JOURNAL)))
            return _outcome(layout, manifest, "resumed")
        # Planned afresh, since only under the lock do the free ids stay free.
        if not (plan := make_plan(layout, steps.last_run(layout) + 1)):
            return _NOTHING_TO_MIGRATE
        run(steps.stage(layout, plan))
        run(steps.forward(layout, plan.manifest))
        return _outcome(layout, plan.manifest, "applied")


def undo(root: StrPath | None = None, *, wait: float = WAIT_SECONDS) -> Migration:
    """Put the 3.x files of the last run, finished or not, back. Refuses if its result has changed since.

    Args:
        root: The project's root. None means the nearest project.
        wait: Seconds to wait for a busy lock.

    Returns:
        What was done, as for `migrate`.

    Example:
        >>> migration.undo(root).action
        'none'
    """
    layout = steps.find_project(root)
    if not os.path.lexists(layout.root / BACKUP):
        return _NOTHING_TO_UNDO
    with _transaction(layout, wait) as run:
        is_unfinished = os.path.lexists(layout.root / JOURNAL)
        path = JOURNAL if is_unfinished else steps.manifest_path(steps.last_run(layout))
        if not (is_unfinished or steps.last_run(layout)):
            return _NOTHING_TO_UNDO
        manifest = steps.read_manifest(layout, path)
        run(steps.backward(layout, manifest))
    return Migration("undone", f"Put back {plural(len(manifest.originals), 'file')} of 3.x.", manifest)


@contextmanager
def _transaction(layout: Layout, wait: float) -> Iterator[Callable[[steps.Steps], None]]:
    """Take the lock under which ids are given out, and clean up before and after."""
    check_writable(layout, layout.root / BACKUP)
    with suggest_unlock(), transaction(layout, project_lock(layout), wait, make_folder=True) as write:

        def run(some: steps.Steps) -> None:
            for changes in some:
                write(changes)

        run(steps.clean_up(layout))
        try:
            yield run
        finally:
            run(steps.clean_up(layout))


def _outcome(layout: Layout, manifest: Manifest, action: Literal["applied", "resumed"]) -> Migration:
    message = (
        f"Migrated {_counts(manifest)}. The originals and the manifest are in {BACKUP}/{manifest.run}/, "
        "which Git ignores.\nNow update the Node program with its installer, `install.mjs --update`: "
        "its 3.x engine shows an empty board until then."
    )
    if workflows := [scope.id for scope in manifest.scopes if scope.id.startswith("WF-")]:
        message += " Then let it write the continuation prompts in its own words, as its validator demands:"
        message += "".join(f"\n  node cdx.mjs workflow render {name}" for name in workflows)
    # What ``validate`` will hold against files that the migration did not make.
    errors = errors_in(load_snapshot(layout.root).findings)
    return Migration(action, message, manifest, (*manifest.warnings, *errors))


def _counts(manifest: Manifest) -> str:
    tasks, events = sum(s.tasks for s in manifest.scopes), sum(s.events for s in manifest.scopes)
    scopes = plural(len(manifest.scopes), "scope")
    return f"{plural(tasks, 'task')} and {plural(events, 'event')} into {scopes}"
