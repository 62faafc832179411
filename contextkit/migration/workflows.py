"""Reads a 3.x workflow folder, planned or phase-only."""

import os
from dataclasses import dataclass
from datetime import datetime

from contextkit.loading.discovery import Place
from contextkit.migration.cards import Card, parse_card
from contextkit.migration.drafts import Draft, from_record
from contextkit.migration.files import Sources
from contextkit.migration.formats import OldPlan, OldState, OldTask, TaskList, to_status, to_time
from contextkit.models.base import Status

PLAN, STATE, INDEX, TASK_LIST = "workflow-plan.json", "workflow-state.json", "index.md", "tasks.json"


@dataclass(frozen=True, eq=False)
class OldWorkflow:
    """The files that define a 3.x workflow."""

    place: Place
    folder: str
    plan: OldPlan | None
    state: OldState | None
    index: Card

    @property
    def source(self) -> str:
        """The file that makes the folder a workflow."""
        return f"{self.folder}/{PLAN if self.plan else INDEX}"

    @property
    def started(self) -> datetime | None:
        """When the workflow was opened."""
        return to_time(self.index.word("started"))

    @property
    def status(self) -> Status:
        """The status by the rules of 3.x, where a ``done`` folder counted."""
        if self.place.in_done or (not self.plan and to_status(self.index.word("conclusion")) == "done"):
            return "done"
        stated = to_status(self.state.overall_status or "") if self.state else None
        return stated or ("working" if not self.plan and self.index.word("started") else "backlog")


def is_old_workflow(place: Place) -> bool:
    """Whether a folder is a 3.x workflow, and not a 4.0 package, even a damaged one."""

    def has(name: str) -> bool:
        return os.path.lexists(os.path.join(place.folder, name))

    is_phase_only = has(INDEX) and not (has("context-manifest.json") or has("pipeline/tasks.json"))
    return place.kind == "workflow" and not has("workflow.json") and (has(PLAN) or is_phase_only)


def read_workflow(sources: Sources, place: Place) -> OldWorkflow:
    """Take a workflow's folder, and read what defines it."""
    folder = sources.reader.layout.show(place.folder)
    files = set(sources.take(folder))
    plan, state, index = (f"{folder}/{name}" for name in (PLAN, STATE, INDEX))
    return OldWorkflow(
        place,
        folder,
        sources.model(plan, OldPlan) if plan in files else None,
        sources.model(state, OldState) if state in files else None,
        parse_card(sources.text(index) if index in files else "", index),
    )


def workflow_drafts(sources: Sources, workflow: OldWorkflow) -> list[Draft]:
    """The tasks of the plan, and those of the task list that was copied from it."""
    folder, states = workflow.folder, workflow.state.task_states if workflow.state else {}
    planned = [
        (f"{folder}/{PLAN}#waves/{i}/tasks/{j}", task)
        for i, wave in enumerate(workflow.plan.waves if workflow.plan else ())
        for j, task in enumerate(wave.tasks)
    ]
    path = f"{folder}/{TASK_LIST}"
    tasks = sources.model(path, TaskList).tasks if path in sources.files else ()
    listed = [(f"{path}#tasks/{i}", task) for i, task in enumerate(tasks)]

    def status(task: OldTask) -> Status:
        recorded = states[task.id].known if task.id in states else None
        return recorded or task.known or ("done" if workflow.place.in_done else "backlog")

    drafts = [from_record("plan", at, task, status(task), [("folder", folder)]) for at, task in planned]
    drafts += [from_record("list", at, task, status(task), [("folder", folder)]) for at, task in listed]
    for draft in drafts:
        draft.created = draft.created or workflow.started
        if workflow.state and draft.old_id in states:
            draft.times += filter(None, [to_time(workflow.state.last_update)])
    for unknown in sorted(states.keys() - {draft.old_id for draft in drafts}):
        message = f"has a status for {unknown!r}, which the plan does not hold. No task is made for it"
        sources.reader.warn("unplanned-task", f"{folder}/{STATE}", message, "taskStates")
    return drafts
