"""Tells a current projection of a scope from a stale one, and both from one that somebody edited.

A file is stale only if all of it is what an earlier revision would have given. Texts have LF line ends.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Literal, NamedTuple, get_args

from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.base import STATUSES, Status
from contextkit.memory.models.tasks import Event, Task, TaskStore, clears_evidence, replace_task, undo_events
from contextkit.memory.models.workflows import PHASES, QA_STATUSES
from contextkit.memory.projections import package
from contextkit.memory.projections.normalised_markdown import normalise, rows_and_rest
from contextkit.memory.projections.prose import OWN_PROSE, PROMPT_BLOCKS, ProseFinder, prose_to_compare
from contextkit.support.text import normalise_newlines

State = Literal["current", "stale", "edited", "missing", "unknown"]
STATES: tuple[State, ...] = get_args(State)
EITHER_SIDE = "differs from its sources, and either side may have been changed by hand"
_FACT = re.compile(r"^ *[-*+] +[*_]{2}([A-Za-z /-]{2,30}):[*_]{2} +(.*)", re.MULTILINE)
_BOARD_REVISION = re.compile(r"^Revision: +([0-9]{1,16}) *$", re.MULTILINE)
_COUNT = rf"({'|'.join(STATUSES)}):([0-9]{{1,16}})"
_STATUS_CELL = rf"\|({'|'.join(STATUSES)})\|P[0-4]\|"
_PROMPT_FACTS = re.compile(r"git status --short[\s`~]+## Identity and lifecycle")
_READY = r"(?<=\A__Dependency-readybacklogcandidates:__).*?(?=Requiredcontext)"
_FIXED_WORDS = (
    rf"(?:(?:{'|'.join((*STATUSES, *PHASES, *QA_STATUSES))}|none|evidence|T-[0-9]+|[0-9]+)\b[ /;:,]*)*"
)
_Render = Callable[[Sequence[Task]], str]


class Comparison(NamedTuple):
    """A file's state, its cause, and what the file should hold to be current or merely stale."""

    state: State
    detail: str = ""
    expected: str = ""
    is_unverified: bool = False
    """Whether a stale file has words that may be from an earlier revision, or typed by a person."""

    @property
    def needs_copy(self) -> bool:
        """Whether rebuilding the file could lose what a person wrote."""
        return self.state == "edited" or self.is_unverified


def is_same(text: str, expected: str) -> bool:
    """Whether a file says what was expected, however it is laid out."""
    return text == expected or normalise(text) == normalise(normalise_newlines(expected))


def compare_projection(
    scope: Scope, name: str, text: str, find_prose: ProseFinder = dict
) -> Comparison | None:
    """Judge one of a scope's three files. None if its sources are unreadable.

    ``find_prose`` gives the fixed paragraphs that other packages have.
    """
    if name == package.PROMPT:
        return _compare_prompt(scope, text, find_prose)
    return _compare_index(scope, text) if name == package.INDEX else _compare_tasks(scope, text)


def _compare_tasks(scope: Scope, text: str) -> Comparison | None:
    if not (store := scope.store):
        return None
    shown = _BOARD_REVISION.search(text)
    revision = min(int(shown[1]), store.revision) if shown else store.revision
    fits, expected = _matches(text, store, revision, partial(package.render_tasks, store.scope_ref, revision))
    return _comparison(
        fits, expected, _behind("task", revision, store.revision), _has_other_rows(text, expected)
    )


def _compare_index(scope: Scope, text: str) -> Comparison | None:
    """``index.md``. It names no task revision, so its counts may be those of any earlier one."""
    definition, state, store = scope.definition, scope.state, scope.store
    if not (definition and state and store):
        return None
    counts = package.status_counts(store.tasks)
    if text == package.render_index(definition, state, counts):
        return Comparison("current")
    shown = _facts(text)
    revision = _revision(shown.get("Revision"), state.revision)
    detail = _behind("workflow", revision, state.revision)
    earlier = {label: shown[label] for label in package.INDEX_STATE if detail and label in shown}
    tasks_line = text.partition("\n")[2].partition("Tasks:")[2].partition("Blockers:")[0]
    tally = Counter({status: int(n) for status, n in re.findall(_COUNT, normalise(tasks_line))})
    if tally != counts and tally in _earlier_counts(store, tally.total()):
        counts, detail = tally, detail or f"shows earlier task counts than those of revision {store.revision}"
    expected = package.render_index(definition, state, counts, earlier)
    is_unverified = _has_other_facts(earlier, package.render_index(definition, state, counts))
    return _comparison(is_same(text, expected), expected, detail, is_unverified)


def _compare_prompt(scope: Scope, text: str, find_prose: ProseFinder) -> Comparison | None:
    definition, state, manifest, store = scope.definition, scope.state, scope.manifest, scope.store
    if not (definition and state and manifest and store):
        return None
    if not (start := _PROMPT_FACTS.search(text)):
        stub = package.render_stub(definition, prose_to_compare(text, ["continuation-stub"]))
        if is_same(text, stub):
            return _comparison(True, stub, "" if manifest.schema_version == 1 else "is the stub of 4.0.2")
    shown = _facts(text[start.end() :] if start else text)
    workflow_revision = _revision(shown.get("Workflow revision"), state.revision)
    revision = _revision(shown.get("Task-store revision"), store.revision)
    detail = _behind("workflow", workflow_revision, state.revision)
    earlier = {label: shown[label] for label in package.PROMPT_STATE if detail and label in shown}
    prose = prose_to_compare(text, PROMPT_BLOCKS)

    def render(tasks: Sequence[Task]) -> str:
        then = store.model_copy(update={"revision": revision, "tasks": tasks})
        return package.render_prompt(definition, state, manifest, then, prose, earlier)

    fits, expected = _matches(text, store, revision, render, is_ledger=True)
    if fits:
        present = package.render_prompt(definition, state, manifest, store, prose) if earlier else ""
        is_unverified = _has_other_facts(earlier, present) or _has_other_rows(text, expected)
        return _comparison(True, expected, detail or _behind("task", revision, store.revision), is_unverified)
    normalised = normalise(text)
    lacking = [name for name in PROMPT_BLOCKS if normalise(prose[name]) not in normalised]
    # The diff should show the edit, and not the whole paragraph against our own wording of it.
    for name in lacking:
        expected = expected.replace(OWN_PROSE[name], find_prose().get(name, OWN_PROSE[name]))
    cause = "one of its fixed paragraphs was changed" if lacking else EITHER_SIDE
    return Comparison("edited", cause, expected)


def _comparison(fits: bool, expected: str, behind: str, is_unverified: bool = False) -> Comparison:
    if not fits:
        return Comparison("edited", EITHER_SIDE, expected)
    return Comparison("stale" if behind else "current", behind, expected, is_unverified)


def _has_other_facts(earlier: Mapping[str, str], present: str) -> bool:
    """Whether a stale line has free text, such as a blocker, that the state no longer holds."""
    facts = _facts(present)
    return not all(
        re.fullmatch(_FIXED_WORDS, value) or normalise(value) == normalise(facts.get(label, ""))
        for label, value in earlier.items()
    )


def _has_other_rows(text: str, expected: str) -> bool:
    """Whether a table has a row that only a change with no event, which leaves no trace, can explain."""
    if text == expected:
        return False
    rows, due = (rows_and_rest(normalise(normalise_newlines(each)))[0] for each in (text, expected))
    return not set(rows) <= set(due)


def _behind(what: str, shown: int, present: int) -> str:
    return f"shows {what} revision {shown}; that is now {present}" if shown < present else ""


def _facts(text: str) -> dict[str, str]:
    """The first value of each ``- **Label:** value`` line. The state keeps no history to check them by."""
    return dict(reversed(_FACT.findall(text)))


def _revision(shown: str | None, present: int) -> int:
    return min(int(shown), present) if shown and re.fullmatch("[0-9]{1,16} *", shown) else present


def _matches(
    text: str, store: TaskStore, revision: int, render: _Render, *, is_ledger: bool = False
) -> tuple[bool, str]:
    """Whether a text is the rendering of the tasks as they were at a revision, and that rendering.

    A later revision without an event either added a task or changed one in place, as an amendment does.
    The rows tell how many were added; each of the others explains one changed row, but never a status.
    The prompt's ledger shows no references, and the Node program sorts it by its locale.
    """
    later = [event for event in store.events if event.revision > revision]
    eventless = store.revision - revision - len({event.revision for event in later})
    tasks = _tasks_before(store, later)
    count = max(0, len(tasks) - eventless)
    if text == (expected := render(tasks[:count])):
        return True, expected
    normalised = normalise(text)
    while count < len(tasks) and normalise(f"|{tasks[count].id}|").strip() in normalised:
        count += 1
    expected = render(tasks[:count])
    rows, frame = _rows_and_frame(normalised, is_ledger)
    due_rows, due_frame = _rows_and_frame(normalise(normalise_newlines(expected)), is_ledger)
    changed = (Counter(rows) - Counter(due_rows)).total()
    allowed = eventless - (len(tasks) - count)
    is_in_order = is_ledger or changed > 0 or rows == due_rows
    return frame == due_frame and changed <= allowed and is_in_order, expected


def _rows_and_frame(normalised: str, is_ledger: bool) -> tuple[list[str], object]:
    """The table rows, and what no amendment changes: their keys and statuses, and all other text."""
    rows, rest = rows_and_rest(normalised)
    keys = [(row.split("|")[1:2], re.findall(_STATUS_CELL, row)) for row in rows]
    if is_ledger:
        keys.sort()
        rest = [re.sub(_READY, lambda ready: ",".join(sorted(ready[0].split(","))), part) for part in rest]
    return rows, (keys, rest)


def _tasks_before(store: TaskStore, undone: Sequence[Event]) -> Sequence[Task]:
    """The tasks without the effect of these events, which are the latest."""
    if not undone:
        return store.tasks
    histories, moves = store.histories(), Counter(event.task_id for event in undone)
    return [
        _undo(task, histories[task.id], moves[task.id]) if task.id in moves else task for task in store.tasks
    ]


def _undo(task: Task, history: Sequence[Event], moves: int) -> Task:
    kept, undone = history[:-moves], history[-moves:]
    then = undo_events(task, kept, undone)
    if any(clears_evidence(event.from_status, event.to_status) for event in undone):
        return then
    # Start from the stored list, which an amendment may have changed without an event.
    added = {reference for event in undone for reference in event.evidence_refs} - set(then.evidence_refs)
    return replace_task(then, evidence_refs=tuple(ref for ref in task.evidence_refs if ref not in added))


def _earlier_counts(store: TaskStore, size: int) -> Iterator[Mapping[Status, int]]:
    """The counts at each earlier revision at which the store may have had this many tasks."""
    statuses = {task.id: task.status for task in store.tasks[:size]}
    counts, added = Counter(statuses.values()), len(store.tasks) - size
    newest = store.tasks[size - 1].created_at if 0 < size <= len(store.tasks) else None
    events = sorted(store.events, key=attrgetter("revision"))
    for undone, event in enumerate([*reversed(events), None]):
        # Each task that was added since took one of the later revisions that have no event.
        eventless = store.revision - (event.revision if event else 0) - undone
        if eventless >= added >= 0:
            yield counts
            if eventless > added and event and event.at and newest and event.at < newest:
                return  # The newest of these tasks did not exist before this event.
        if event and event.task_id in statuses:
            counts[statuses[event.task_id]] -= 1
            counts[event.from_status] += 1
            statuses[event.task_id] = event.from_status
