"""Compares the three projections of a scope with a fresh rendering."""

import difflib
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal, get_args

from contextkit.loading.layout import Layout
from contextkit.loading.scopes import Scope, read_scope
from contextkit.models.findings import InvalidAuthority
from contextkit.models.tasks import Event, Task, TaskStore, wound_back
from contextkit.projections import package
from contextkit.projections.prose import PROMPT_BLOCKS, Prose, borrow_prose, prose_for
from contextkit.text import normalise_newlines

State = Literal["current", "stale", "edited", "missing", "unknown"]
STATES: tuple[State, ...] = get_args(State)
EITHER_SIDE = "differs from its sources, and either side may have been changed by hand"
_DIFF_LINES = 60
_RECHECKS = 5


@dataclass(frozen=True, slots=True)
class Drift:
    """How one generated file stands. ``unknown`` means that its sources could not be read."""

    path: str
    scope: str | None
    state: State
    detail: str = ""
    diff: str | None = None


Comparison = tuple[State, str, str]
"""The state, its cause, and the fresh rendering."""


def scope_drift(layout: Layout, *scopes: Scope) -> list[Drift]:
    """The state of each projection of these scopes."""
    borrowed = cache(partial(borrow_prose, layout, package.PROMPT, PROMPT_BLOCKS))
    return [drift for scope in scopes for drift in _settled(layout, scope, borrowed)]


def _settled(layout: Layout, scope: Scope, borrowed: Callable[[], Prose]) -> list[Drift]:
    found = _compare_scope(layout, scope, scope, borrowed)
    # A writer may have been at work since the scope was read. Raise an alarm only if a new reading agrees.
    for _ in range(_RECHECKS):
        if not any(drift.state in ("edited", "missing") for drift in found):
            break
        earlier, fresh = found, read_scope(layout, scope.place)
        if fresh and (found := _compare_scope(layout, fresh, scope, borrowed)) == earlier:
            break
    return found


def compare_file(
    layout: Layout, file: str, path: str, scope: str | None, compare: Callable[[str], Comparison | None]
) -> Drift:
    """Read a generated file and judge its normalised text. ``compare`` gives None if it cannot tell."""
    try:
        text = layout.read_text(file, strict=False)
    except InvalidAuthority as problem:
        cause = problem.findings[0]
        return Drift(path, scope, "missing" if cause.code == "missing-file" else "edited", cause.message)
    state, detail, fresh = compare(text) or ("unknown", "cannot be compared: its sources are unreadable", "")
    return Drift(path, scope, state, detail, _diff(fresh, text) if state == "edited" else None)


def _compare_scope(layout: Layout, scope: Scope, label: Scope, borrowed: Callable[[], Prose]) -> list[Drift]:
    folder, board = scope.folder(), scope.store_file.replace(".json", ".md")
    checks: dict[str, Callable[[Scope, str], Comparison | None]] = {board: _compare_tasks}
    if scope.kind == "workflow":
        checks |= {package.INDEX: _compare_index, package.PROMPT: partial(_compare_prompt, borrowed)}
    if scope.store is None and os.path.islink(os.path.dirname(f"{folder}/{board}")):
        del checks[board]
    return [
        compare_file(layout, f"{folder}/{name}", f"{label.path}/{name}", label.id, partial(check, scope))
        for name, check in checks.items()
    ]


def _compare_tasks(scope: Scope, text: str) -> Comparison | None:
    if not (store := scope.store):
        return None
    fresh = normalise_newlines(package.render_tasks(store.scope_ref, store.revision, store.tasks))
    if text == fresh:
        return "current", "", fresh
    shown = _number(text, "Revision: ")
    if shown is not None and shown < store.revision:
        earlier = normalise_newlines(package.render_tasks(store.scope_ref, shown, _tasks_at(store, shown)))
        if text == earlier:
            return "stale", f"shows task revision {shown}; the store is at {store.revision}", fresh
    return "edited", EITHER_SIDE, fresh


def _compare_index(scope: Scope, text: str) -> Comparison | None:
    definition, state, store = scope.definition, scope.state, scope.store
    if not (definition and state and store):
        return None
    counts = package.status_counts(store.tasks)
    fresh = normalise_newlines(package.render_index(definition, state, counts))
    if text == fresh:
        return "current", "", fresh
    shown = _number(text, "- **Revision:** ")
    if shown is not None and shown < state.revision:
        return "stale", f"shows workflow revision {shown}; the state is at {state.revision}", fresh
    statuses = {task.id: task.status for task in store.tasks}
    for revision, event in _undo_steps(store):
        if event is None and statuses:
            counts[statuses.popitem()[1]] -= 1
        elif event and event.task_id in statuses:
            counts[statuses[event.task_id]] -= 1
            counts[event.from_status] += 1
            statuses[event.task_id] = event.from_status
        if text == normalise_newlines(package.render_index(definition, state, counts)):
            return (
                "stale",
                f"shows the counts of task revision {revision - 1}; the store is at {store.revision}",
                fresh,
            )
    return "edited", EITHER_SIDE, fresh


def _compare_prompt(borrowed: Callable[[], Prose], scope: Scope, text: str) -> Comparison | None:
    definition, state, manifest, store = scope.definition, scope.state, scope.manifest, scope.store
    if not (definition and state and manifest and store):
        return None
    prose = prose_for(text, PROMPT_BLOCKS)
    fresh = normalise_newlines(package.render_prompt(definition, state, manifest, store, prose))
    if text == fresh:
        return "current", "", fresh
    banner, preflight, ending = package.prompt_frame(definition.id, prose)
    if not (banner in text and preflight in text and text.endswith(ending)):
        # The diff should show the edit, and not the whole paragraph against our own wording of it.
        prose = {**prose, **{name: words for name, words in borrowed().items() if prose[name] not in text}}
        fresh = normalise_newlines(package.render_prompt(definition, state, manifest, store, prose))
        return "edited", "one of its fixed paragraphs was changed", fresh
    facts = text.partition(preflight)[2]
    for label, name, revision in (
        ("Workflow", "workflow", state.revision),
        ("Task-store", "task", store.revision),
    ):
        shown = _number(facts, f"- **{label} revision:** ")
        if shown is not None and shown < revision:
            return "stale", f"shows {name} revision {shown}; that is now {revision}", fresh
    if _unordered(text) == _unordered(fresh):
        return "stale", "lists the same tasks in another locale's order", fresh
    return "edited", EITHER_SIDE, fresh


def _undo_steps(store: TaskStore) -> Iterator[tuple[int, Event | None]]:
    """Each revision from the latest down, with its event. One without an event added the last task."""
    events = {event.revision: event for event in store.events}
    lowest = max(0, store.revision - len(events) - len(store.tasks))
    return ((revision, events.get(revision)) for revision in range(store.revision, lowest, -1))


def _tasks_at(store: TaskStore, revision: int) -> list[Task]:
    added_since = sum(1 for step, event in _undo_steps(store) if step > revision and event is None)
    histories, tasks = store.histories(), []
    for task in store.tasks[: max(0, len(store.tasks) - added_since)]:
        kept = [event for event in histories[task.id] if event.revision <= revision]
        if undone := histories[task.id][len(kept) :]:
            task = wound_back(task, kept, undone)
        tasks.append(task)
    return tasks


def _number(text: str, label: str) -> int | None:
    match = re.search(rf"^{re.escape(label)}([0-9]{{1,16}})$", text, re.MULTILINE)
    return int(match[1]) if match else None


def _unordered(text: str) -> tuple[list[object], list[str]]:
    lines = text.split("\n")
    rest = [line for line in lines if not line.startswith("| ")]
    return (
        [sorted(re.split(",? ", line)) if line.startswith("- **Dependency-ready") else line for line in rest],
        sorted(line for line in lines if line.startswith("| ")),
    )


def _diff(fresh: str, found: str) -> str:
    expected, actual = fresh.split("\n"), found.split("\n")
    # difflib is quadratic at worst, so it sees only a window from the first difference on.
    same = next((n for n, pair in enumerate(zip(expected, actual, strict=False)) if pair[0] != pair[1]), None)
    start = max(0, (min(len(expected), len(actual)) if same is None else same) - 2)
    window = slice(start, start + 1000)
    lines = list(
        difflib.unified_diff(expected[window], actual[window], "fresh rendering", "on disk", n=1, lineterm="")
    )
    lines = [
        re.sub(r"(?<=[-+])[0-9]+", lambda m: str(int(m[0]) + start), x) if x[:2] == "@@" else x for x in lines
    ]
    is_cut = len(lines) > _DIFF_LINES or max(len(expected), len(actual)) > window.stop
    return "\n".join([*(line[:500] for line in lines[:_DIFF_LINES]), *(["… (cut here)"] if is_cut else [])])
