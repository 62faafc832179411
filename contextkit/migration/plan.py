"""Works out the whole migration in memory. Nothing here writes."""

import os
from dataclasses import dataclass

from contextkit.loading.layout import Layout
from contextkit.migration.files import Sources, checksums
from contextkit.migration.manifest import Manifest, NewScope, Original, Record
from contextkit.migration.packages import build_definition, build_state
from contextkit.migration.placement import Target, place
from contextkit.migration.stores import NewFolder, build_store, distinct
from contextkit.migration.survey import Survey, survey
from contextkit.migration.workflows import INDEX, PLAN, STATE, TASK_LIST
from contextkit.models.base import CLOSED
from contextkit.models.findings import Finding, InvalidAuthority
from contextkit.models.tasks import MIGRATED_REPORTS
from contextkit.projections import package
from contextkit.projections.prose import OWN_PROSE, Prose, borrow_prose
from contextkit.writer.rules.batches import batch_card, store_files
from contextkit.writer.rules.packages import machine_files

_DOCUMENTS = ("prd.md", "spec.md", "decisions.md")
_RESERVED = {
    *(PLAN, STATE, TASK_LIST, INDEX, "tasks.md", "pipeline"),
    *("workflow.json", "batch.json", "context-manifest.json", package.PROMPT.lower()),
}


class Unplaceable(InvalidAuthority):
    """Some 3.x records cannot be migrated as they are."""

    def __str__(self) -> str:
        return f"nothing was migrated. Mend these, then run again:\n{super().__str__()}"


@dataclass(frozen=True)
class Plan:
    """The manifest, and the bytes of each new file by project-relative path."""

    manifest: Manifest
    files: dict[str, bytes]
    origins: dict[str, str]
    """For each new file that is a copy, the 3.x file."""


def make_plan(layout: Layout, run: int) -> Plan | None:
    """The plan for a project; None if it holds nothing of 3.x. Raises `Unplaceable`."""
    found = survey(layout)
    sources = found.sources
    if sources.reader.unreadable:
        raise Unplaceable(finding for finding in sources.reader.findings if finding.severity == "error")
    if not any(sources.roots.values()):
        return None
    targets = place(found)
    folders = {target: _carried(found, target) for target in targets}
    copies = {old: f"{t.folder}/{name}" for t, f in folders.items() for name, old in f.origins.items()}
    prose = {**OWN_PROSE, **borrow_prose(layout, package.PROMPT, package.INDEX)}
    scopes = tuple(_complete(sources, target, folder, copies, prose) for target, folder in folders.items())
    files = {f"{t.folder}/{name}": data for t, f in folders.items() for name, data in f.files.items()}
    manifest = Manifest(
        schema_version=1,
        run=run,
        retired=tuple(top for top in sources.roots if os.path.lexists(layout.root / top)),
        scopes=scopes,
        records=tuple(_records(targets)),
        originals=_originals(found, copies),
        warnings=(*sources.reader.findings, *_notes(targets)),
    )
    return Plan(manifest, files, {new: old for old, new in copies.items()})


def _carried(found: Survey, target: Target) -> NewFolder:
    """The 3.x files that a new scope keeps. Those whose names 4.0 uses go among its reports."""
    sources, folder = found.sources, NewFolder()
    root = sources.reader.layout.root
    names: dict[str, str] = {}
    if target.workflow:
        old = target.workflow.folder
        names |= {path: path[len(old) + 1 :] for path in sources.roots[old] if path not in found.converted}
    elif f"{(home := target.folder.removesuffix('/batch'))}/{TASK_LIST}" in sources.roots:
        names |= dict.fromkeys(sources.take(f"{home}/tasks.md"), "tasks.md")
    if target.folder not in sources.roots and os.path.lexists(root / target.folder):
        names |= {path: path[len(target.folder) + 1 :] for path in sources.take(target.folder)}
    for path, name in names.items():
        if (data := sources.files[path]) is None:
            sources.reader.warn("link", path, "is a link. It is not followed, and is kept in the backup only")
        elif _is_reserved(name):
            folder.add(f"{MIGRATED_REPORTS}3x-{name.replace('/', '-')}", data, path)
        else:
            folder.add(name.lower() if name.lower() in _DOCUMENTS else name, data, path)
    return folder


def _is_reserved(name: str) -> bool:
    """Whether 4.0 needs a file's path, or that of its folder, for something else, in any letter case."""
    top, *inner = (lower := name.lower()).split("/")
    is_in_the_way = lower in ("reports", MIGRATED_REPORTS.rstrip("/")) or (top in _DOCUMENTS and bool(inner))
    return top in _RESERVED or is_in_the_way


def _complete(
    sources: Sources, target: Target, folder: NewFolder, copies: dict[str, str], prose: Prose
) -> NewScope:
    """Add a scope's authorities and projections to its folder, each checked as the loader would."""
    store = build_store(sources, target, folder, copies)
    if workflow := target.workflow:
        definition, state = build_definition(sources, target, workflow), build_state(sources, workflow)
        folder.files |= machine_files(definition, state, store, prose, target.folder)[1]
        for name in _DOCUMENTS:
            stub = f"# {name[:-3].upper()}\n\nThe 3.x workflow had no {name}, and none was made up.\n"
            folder.files.setdefault(name, stub.encode())
        if workflow.status == "done" and any(draft.status not in CLOSED for draft in target.drafts):
            sources.reader.warn("done-with-open-tasks", workflow.folder, "is done, but has open tasks")
    else:
        folder.files |= store_files(store, target.folder)
        if not target.owner:
            folder.files |= batch_card(target.id, "Tasks from 3.x without an owner", None, target.folder)
    return NewScope(
        id=target.id,
        path=target.folder,
        tasks=len(store["tasks"]),
        events=len(store["events"]),
        files=checksums({f"{target.folder}/{name}": data for name, data in folder.files.items()}),
    )


def _records(targets: list[Target]) -> list[Record]:
    return [
        Record(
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
    converted = {
        *found.converted,
        *(draft.file for draft in found.drafts),
        *(w.source for w in found.workflows),
    }
    return {
        path: Original(
            checksum=checksum,
            fate="converted" if path in converted else "copied" if path in copies else "backup-only",
            copy_path=copies.get(path),
        )
        for path, checksum in checksums(found.sources.files).items()
    }


def _notes(targets: list[Target]) -> list[Finding]:
    return [
        Finding("warning", "task-note", draft.source, note, scope=target.id)
        for target in targets
        for draft in target.drafts
        for note in distinct(draft.notes)
    ]
