"""Finds and reads everything of 3.x in a project, and leaves 4.0 stores alone."""

import os
import re
from dataclasses import dataclass, field

from contextkit.memory.loading.discovery import Place, find_places
from contextkit.memory.loading.layout import MEMORY, Layout
from contextkit.memory.loading.misplaced_files import LANES
from contextkit.memory.migration.cards import parse_card
from contextkit.memory.migration.drafts import Draft, from_card, from_record
from contextkit.memory.migration.files import Sources
from contextkit.memory.migration.formats import Sidecar, TaskList
from contextkit.memory.migration.history import attach_sidecar
from contextkit.memory.migration.workflows import TASK_LIST, OldWorkflow, is_old_workflow, workflow_drafts
from contextkit.memory.models.ids import owner_id
from contextkit.support.grouping import grouped

PIPELINE = "contextkit/pipeline"
_CHECKSUMS = f"{MEMORY}/workflow-state-checksum-manifest.json"
_EXPENDABLE = re.compile(
    r"\..*|README\.md|_TEMPLATE\.md|devpipeline\.md|known-bugs\.md|Thumbs\.db|desktop\.ini"
)


@dataclass
class Survey(Sources):
    """The 3.x records of a project, and what they have to fit in with."""

    owners: dict[str, str] = field(default_factory=dict)
    """The folder of each business and operation, by id."""
    current: list[Place] = field(default_factory=list)
    """Folders of workflows and batches that are not from 3.x."""
    workflows: list[OldWorkflow] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    sidecars: list[tuple[str, Sidecar]] = field(default_factory=list)
    converted: set[str] = field(default_factory=set)
    """The cards and sidecars whose content is in a task or its report."""


def survey(layout: Layout) -> Survey:
    """Read the 3.x records. What is wrong with any of them is noted in its findings."""
    found = Survey(layout)
    for place in sorted(find_places(found), key=lambda place: layout.show(place.folder)):
        with found.recording_errors():
            _read_place(found, place)
    for entry in found.owner_folders:
        folder = layout.show(entry.path)
        found.owners.setdefault(owner_id(entry.name) or folder, folder)
        with found.recording_errors():
            _read_owner(found, folder)
    with found.recording_errors():
        others = _read_pipeline(found, PIPELINE, found.read_for_backup(PIPELINE), None)
        if not (found.drafts or found.unreadable or len(found.roots) > 1):
            return Survey(layout)
        _warn_not_cards(found, others)
        found.read_for_backup(_CHECKSUMS)
    _attach_sidecars(found)
    return found


def _read_place(found: Survey, place: Place) -> None:
    if not is_old_workflow(place):
        found.current.append(place)
        return
    workflow = OldWorkflow(found, place)
    if "{{" in (workflow.plan.workflow_id or ""):
        found.warn("template", workflow.folder, "is an unfilled template, and goes to the backup")
        return
    found.workflows.append(workflow)
    found.drafts += workflow_drafts(found, workflow)
    _read_pipeline(found, f"{workflow.folder}/pipeline", found.roots[workflow.folder], workflow.folder)


def _read_owner(found: Survey, folder: str) -> None:
    root, path = found.layout.root, f"{folder}/{TASK_LIST}"
    if any(os.path.lexists(root / folder / "pipeline" / lane) for lane in LANES):
        top = f"{folder}/pipeline"
        _warn_not_cards(found, _read_pipeline(found, top, found.read_for_backup(top), folder))
    if not os.path.lexists(root / path):
        return
    found.read_for_backup(path)
    listed = found.parsed(path, TaskList)
    named = listed.owner.id if listed.owner else None
    owners = [("folder", folder)]
    if named and found.owners.get(named.upper()) != folder:
        owners.insert(0, ("owner" if owner_id(named.upper()) else "workflow", named))
    for i, task in enumerate(listed.tasks):
        found.drafts.append(from_record("list", f"{path}#tasks/{i}", task, task.known or "backlog", owners))


def _read_pipeline(found: Survey, top: str, paths: list[str], home: str | None) -> list[str]:
    """Read the cards and sidecars below ``top``, and list the other files."""
    others = []
    for path in (path for path in paths if f"{path}/".startswith(f"{top}/")):
        *folders, name = path[len(top) + 1 :].split("/")
        with found.recording_errors():
            if _EXPENDABLE.fullmatch(name):
                continue
            found.data(path)  # A link could stand for a whole lane, so it stops the run.
            if folders and name == "state.json":
                found.sidecars.append((path, found.parsed(path, Sidecar)))
            elif _is_card(found, path, folders):
                found.drafts.append(from_card(found, path, folders[0] if folders else "pipeline", home))
                found.converted.add(path)
            else:
                others.append(path)
    return others


def _is_card(found: Survey, path: str, folders: list[str]) -> bool:
    if not path.lower().endswith(".md") or path.lower().endswith(".scratch.md"):
        return False
    if len(folders) == 1 and folders[0].lower() in LANES:
        return True
    return {"id", "title"} <= parse_card(found.text(path), path).fields.keys()


def _warn_not_cards(found: Survey, paths: list[str]) -> None:
    for path in paths:
        found.warn("not-a-card", path, "is not a card, and is kept in the backup only")


def _attach_sidecars(found: Survey) -> None:
    """Give each sidecar to the task with its id. The newer place, ``state/``, goes first."""
    by_id = grouped(((draft.kind == "card", draft.old_id), draft) for draft in found.drafts)
    seen: set[Draft] = set()
    for path, sidecar in sorted(found.sidecars, key=lambda pair: pair[0].split("/")[-3] != "state"):
        old_id = sidecar.task_id or sidecar.id or path.split("/")[-2]
        drafts = by_id[True, old_id] or by_id[True, old_id.zfill(3)] or by_id[False, old_id]
        if sidecar.kind != "task" or not drafts:
            found.warn("lone-sidecar", path, "belongs to no task, and is kept in the backup only")
            continue
        for draft in drafts:
            attach_sidecar(draft, path, sidecar, is_certain=len(drafts) == 1 and draft not in seen)
        seen.update(drafts)
        found.converted.add(path)
