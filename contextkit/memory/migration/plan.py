"""Works out the whole migration in memory. Nothing here writes."""

import os
from typing import NamedTuple

from contextkit.memory.loading.layout import Layout
from contextkit.memory.migration.files import checksums
from contextkit.memory.migration.manifest import Manifest, MigratedRecord, NewScope, Original
from contextkit.memory.migration.placement import Target, place
from contextkit.memory.migration.scopes import DOCUMENTS, build_store, complete_package, distinct
from contextkit.memory.migration.survey import Survey, survey
from contextkit.memory.migration.workflows import INDEX, PLAN, STATE, TASK_LIST
from contextkit.memory.models.findings import Finding, InvalidAuthority, errors_in
from contextkit.memory.models.tasks import MIGRATED_REPORTS
from contextkit.memory.new_scopes import batch_card, store_files
from contextkit.memory.projections import package
from contextkit.memory.projections.prose import OWN_PROSE, Prose, find_project_prose

_RESERVED = {
    *(PLAN, STATE, TASK_LIST, INDEX, "tasks.md", "pipeline"),
    *("workflow.json", "batch.json", "context-manifest.json", package.PROMPT.lower()),
}


class Unplaceable(InvalidAuthority):
    """Some 3.x records cannot be migrated as they are."""

    def __str__(self) -> str:
        return f"nothing was migrated. Fix these, then run again:\n{super().__str__()}"


class Plan(NamedTuple):
    """The manifest, and the new scopes with their files."""

    manifest: Manifest
    targets: list[Target]


def make_plan(layout: Layout, run: int) -> Plan | None:
    """The plan for a project; None if it holds nothing of 3.x. Raises `Unplaceable`."""
    found = survey(layout)
    if found.unreadable:
        raise Unplaceable(errors_in(found.findings))
    if not any(found.roots.values()):
        return None
    targets = place(found)
    copies = {old: new for target in targets for old, new in _copy_old_files(found, target).items()}
    prose = {**OWN_PROSE, **find_project_prose(layout, package.PROMPT)}
    scopes = tuple(_build_scope(found, target, copies, prose) for target in targets)
    manifest = Manifest(
        schema_version=1,
        run=run,
        retired=tuple(top for top in found.roots if os.path.lexists(layout.root / top)),
        scopes=scopes,
        records=tuple(_records(targets)),
        originals=_originals(found, copies),
        warnings=(*found.findings, *_notes(targets)),
    )
    return Plan(manifest, targets)


def _copy_old_files(found: Survey, target: Target) -> dict[str, str]:
    """Copy the 3.x files that a new scope keeps, and say where each went.

    Those whose names 4.0 uses go among its reports.
    """
    names: dict[str, str] = {}
    if target.workflow:
        old = target.workflow.folder
        names |= {path: path[len(old) + 1 :] for path in found.roots[old] if path not in found.converted}
    elif f"{(home := target.folder.removesuffix('/batch'))}/{TASK_LIST}" in found.roots:
        names |= dict.fromkeys(found.read_for_backup(f"{home}/tasks.md"), "tasks.md")
    if target.folder not in found.roots and os.path.lexists(found.layout.root / target.folder):
        names |= {path: path[len(target.folder) + 1 :] for path in found.read_for_backup(target.folder)}
    copies = {}
    for path, name in names.items():
        if (data := found.files[path]) is None:
            found.warn("link", path, "is a link. It is not followed, and is kept in the backup only")
            continue
        if _is_reserved(name):
            name = f"{MIGRATED_REPORTS}3x-{name.replace('/', '-')}"
        elif name.lower() in DOCUMENTS:
            name = name.lower()
        copies[path] = f"{target.folder}/{target.add(name, data)}"
    return copies


def _is_reserved(name: str) -> bool:
    """Whether 4.0 needs a file's path, or that of its folder, for something else, in any letter case."""
    top, *inner = (lower := name.lower()).split("/")
    is_in_the_way = lower in ("reports", MIGRATED_REPORTS.rstrip("/")) or (top in DOCUMENTS and bool(inner))
    return top in _RESERVED or is_in_the_way


def _build_scope(found: Survey, target: Target, copies: dict[str, str], prose: Prose) -> NewScope:
    """Add a scope's authorities and projections to its folder, each checked as the loader would."""
    store = build_store(found, target, copies)
    if target.workflow:
        complete_package(found, target, target.workflow, store, prose)
    else:
        target.files |= store_files(store, target.folder)
        if not target.owner:
            target.files |= batch_card(target.id, "Tasks from 3.x without an owner", None, target.folder)
    return NewScope(
        id=target.id,
        path=target.folder,
        tasks=len(store["tasks"]),
        events=len(store["events"]),
        files=checksums({f"{target.folder}/{name}": data for name, data in target.files.items()}),
    )


def _records(targets: list[Target]) -> list[MigratedRecord]:
    return [
        MigratedRecord(
            source=part.source,
            legacy_id=part.old_id,
            disposition="migrated" if part is draft else "merged",
            scope=target.id,
            id=draft.id,
            title=draft.title,
            status=draft.status,
        )
        for target in targets
        for draft in target.drafts
        for part in (draft, *draft.merged)
    ]


def _originals(found: Survey, copies: dict[str, str]) -> dict[str, Original]:
    converted = found.converted | {d.file for d in found.drafts} | {w.source for w in found.workflows}
    return {
        path: Original(
            checksum=checksum,
            fate="converted" if path in converted else "copied" if path in copies else "backup-only",
            copy_path=copies.get(path),
        )
        for path, checksum in checksums(found.files).items()
    }


def _notes(targets: list[Target]) -> list[Finding]:
    return [
        Finding("warning", "task-note", draft.source, note, scope=target.id)
        for target in targets
        for draft in target.drafts
        for note in distinct(draft.notes)
    ]
