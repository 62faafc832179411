"""Reads a 3.x workflow folder, planned or phase-only."""

import os
import re

from contextkit.memory.loading.discovery import Place
from contextkit.memory.migration.cards import parse_card
from contextkit.memory.migration.drafts import Draft, Kind, from_record
from contextkit.memory.migration.files import Sources
from contextkit.memory.migration.formats import OldPlan, OldState, OldTask, TaskList, to_status
from contextkit.memory.models.base import Status
from contextkit.memory.models.times import to_time

PLAN, STATE, INDEX, TASK_LIST = "workflow-plan.json", "workflow-state.json", "index.md", "tasks.json"
_NUMBER = re.compile(r"(?:WF-|BATCH-)?([0-9]{1,18})(?:-.*)?", re.IGNORECASE)
_NO_PLAN = OldPlan.model_validate({"schemaVersion": 1, "waves": ()})
_NO_STATE = OldState.model_validate({"schemaVersion": 1})


class OldWorkflow:
    """The files that define a 3.x workflow. One that is absent states nothing."""

    def __init__(self, sources: Sources, place: Place) -> None:
        """Take the workflow's folder, and read them."""
        self.place = place
        self.folder = sources.layout.show(place.folder)
        files = sources.read_for_backup(self.folder)
        plan, state, index = (f"{self.folder}/{name}" for name in (PLAN, STATE, INDEX))
        self.source = plan if plan in files else index
        """The file that makes the folder a workflow."""
        self.plan = sources.parsed(plan, OldPlan) if plan in files else _NO_PLAN
        self.state = sources.parsed(state, OldState) if state in files else _NO_STATE
        self.index = parse_card(sources.text(index) if index in files else "", index)
        self.started = to_time(self.index.word("started"))
        named = self.plan.slug or self.index.word("slug")
        self.slug = named or re.sub(r"^(WF-)?[0-9]+-", "", place.name)
        numbers = map(number_in, (self.plan.workflow_id or "", self.index.word("number"), place.name))
        self.number = next((number for number in numbers if number is not None), None)

    @property
    def status(self) -> Status:
        """The status by the rules of 3.x, where a ``done`` folder counted."""
        is_phase_only = self.plan is _NO_PLAN
        if self.place.in_done or (is_phase_only and to_status(self.index.word("conclusion")) == "done"):
            return "done"
        stated = to_status(self.state.overall_status)
        return stated or ("working" if is_phase_only and self.index.word("started") else "backlog")


def number_in(name: str) -> int | None:
    """The number in a workflow's id or folder name."""
    return int(match[1]) if (match := _NUMBER.fullmatch(name)) else None


def is_old_workflow(place: Place) -> bool:
    """Whether a folder is a 3.x workflow, and not a 4.0 package, even a damaged one."""

    def has(name: str) -> bool:
        return os.path.lexists(os.path.join(place.folder, name))

    is_phase_only = has(INDEX) and not (has("context-manifest.json") or has("pipeline/tasks.json"))
    return place.kind == "workflow" and not has("workflow.json") and (has(PLAN) or is_phase_only)


def workflow_drafts(sources: Sources, workflow: OldWorkflow) -> list[Draft]:
    """The tasks of the plan, and those of the task list that was copied from it."""
    folder, states = workflow.folder, workflow.state.task_states
    records: list[tuple[Kind, str, OldTask]] = [
        ("plan", f"{folder}/{PLAN}#waves/{i}/tasks/{j}", task)
        for i, wave in enumerate(workflow.plan.waves)
        for j, task in enumerate(wave.tasks)
    ]
    if (path := f"{folder}/{TASK_LIST}") in sources.files:
        listed = sources.parsed(path, TaskList).tasks
        records += [("list", f"{path}#tasks/{i}", task) for i, task in enumerate(listed)]
    drafts = []
    for kind, source, task in records:
        state = states.get(task.id)
        status = (state and state.known) or task.known or ("done" if workflow.place.in_done else "backlog")
        draft = from_record(kind, source, task, status, [("folder", folder)])
        draft.created = draft.created or workflow.started
        if state and (updated := to_time(workflow.state.last_update)):
            draft.times.append(updated)
        drafts.append(draft)
    for unknown in sorted(states.keys() - {draft.old_id for draft in drafts}):
        message = f"has a status for {unknown!r}, which the plan does not have. No task is made for it"
        sources.warn("unplanned-task", f"{folder}/{STATE}", message, "taskStates")
    return drafts
