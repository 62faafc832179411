"""Works out the whole migration in memory. Nothing here writes."""

import os
from dataclasses import dataclass

from contextkit.loading.layout import Layout
from contextkit.loading.parsing import M, parse_model
from contextkit.migration.files import Sources, checksums
from contextkit.migration.manifest import Manifest, NewScope, Original, Record
from contextkit.migration.packages import build_definition, build_state
from contextkit.migration.placement import Target, place
from contextkit.migration.stores import Folder, build_store, distinct
from contextkit.migration.survey import Survey, survey
from contextkit.migration.workflows import INDEX, PLAN, STATE, TASK_LIST
from contextkit.models.base import CLOSED
from contextkit.models.findings import Finding, InvalidAuthority
from contextkit.models.tasks import MIGRATED_REPORTS, TaskStore
from contextkit.models.workflows import (
    OPTIONAL_CONTEXT,
    REQUIRED_CONTEXT,
    Batch,
    ContextManifest,
    WorkflowDefinition,
    WorkflowState,
)
from contextkit.projections import package
from contextkit.projections.prose import OWN_PROSE, PROMPT_BLOCKS, Prose, borrow_prose
from contextkit.writer.serialise import dump

_DOCUMENTS = ("prd.md", "spec.md", "decisions.md")
_RETIRED_NAMES = {PLAN, STATE, TASK_LIST, INDEX, "tasks.md", package.PROMPT, "context-manifest.json"}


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
    prose = {**OWN_PROSE, **borrow_prose(layout, package.PROMPT, PROMPT_BLOCKS)}
    files: dict[str, bytes] = {}
    scopes = []
    for target, folder in folders.items():
        store = _complete(sources, target, folder, copies, prose)
        own = {f"{target.folder}/{name}": data for name, data in folder.files.items()}
        counts = {"tasks": len(store.tasks), "events": len(store.events)}
        scopes.append(
            NewScope.model_validate(
                {"id": target.id, "path": target.folder, "files": checksums(own), **counts}
            )
        )
        files |= own
    manifest = Manifest(
        schema_version=1,
        run=run,
        retired=tuple(top for top in sources.roots if os.path.lexists(layout.root / top)),
        scopes=tuple(scopes),
        records=tuple(_records(targets)),
        originals=_originals(found, copies),
        warnings=(*sources.reader.findings, *_notes(targets)),
    )
    return Plan(manifest, files, {new: old for old, new in copies.items()})


def _carried(found: Survey, target: Target) -> Folder:
    """The 3.x files that a new scope keeps. Those whose names 4.0 uses go among its reports."""
    sources, folder = found.sources, Folder()
    root = sources.reader.layout.root
    names: dict[str, str] = {}
    if target.workflow:
        old = target.workflow.folder
        names |= {path: path[len(old) + 1 :] for path in sources.roots[old] if path not in found.converted}
    elif f"{(home := target.folder.removesuffix('/batch'))}/{TASK_LIST}" in sources.roots:
        names |= dict.fromkeys(sources.take(f"{home}/tasks.md"), "tasks.md")
    if target.folder not in sources.roots and os.path.lexists(root / target.folder):
        names |= {path: path[len(target.folder) + 1 :] for path in sources.take(target.folder)}
    retired = {name.casefold() for name in _RETIRED_NAMES}
    for path, name in names.items():
        if (data := sources.files[path]) is None:
            sources.reader.warn("link", path, "is a link. It is not followed, and is kept in the backup only")
        elif name.casefold() in retired or name.split("/")[0].casefold() == "pipeline":
            folder.add(f"{MIGRATED_REPORTS}3x-{name.replace('/', '-')}", data, path)
        else:
            folder.add(name.lower() if name.lower() in _DOCUMENTS else name, data, path)
    return folder


def _complete(
    sources: Sources, target: Target, folder: Folder, copies: dict[str, str], prose: Prose
) -> TaskStore:
    """Add a scope's authorities and projections to its folder, each checked as the loader would."""

    def add(name: str, content: object, model: type[M]) -> M:
        folder.files[name] = dump(content, sort_keys=target.workflow is not None)
        return parse_model(folder.files[name], model, f"{target.folder}/{name}")

    workflow, inner = target.workflow, "pipeline/" if target.workflow else ""
    store = add(f"{inner}tasks.json", build_store(sources, target, folder, copies), TaskStore)
    pages = {f"{inner}tasks.md": package.render_tasks(store.scope_ref, store.revision, store.tasks)}
    if workflow:
        definition = add("workflow.json", build_definition(sources, target, workflow), WorkflowDefinition)
        state = add(STATE, build_state(sources, target, workflow), WorkflowState)
        reading = {"required": list(REQUIRED_CONTEXT), "optional": list(OPTIONAL_CONTEXT)}
        manifest = add(
            "context-manifest.json", {"schemaVersion": 2, "workflowId": target.id, **reading}, ContextManifest
        )
        pages[INDEX] = package.render_index(definition, state, package.status_counts(store.tasks))
        pages[package.PROMPT] = package.render_prompt(definition, state, manifest, store, prose)
        for name in (name for name in _DOCUMENTS if name not in folder.files):
            pages[name] = f"# {name[:-3].upper()}\n\nThe 3.x workflow had no {name}, and none was made up.\n"
        if state.status == "done" and any(task.status not in CLOSED for task in store.tasks):
            sources.reader.warn("done-with-open-tasks", workflow.folder, "is done, but has open tasks")
    elif not target.owner:
        card = {
            "schemaVersion": 2,
            "id": target.id,
            "title": "Tasks from 3.x without an owner",
            "active": True,
        }
        add("batch.json", {**card, "createdAt": None}, Batch)
    for name, text in pages.items():
        folder.add(name, text.encode())
    return store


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
