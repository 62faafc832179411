"""When each problem and doubt arose. Where the files do not show that, it is unknown."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from contextkit.analysis.figures.closeout import verdicts
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables.view import cached
from contextkit.evidence.problems import Problem
from contextkit.evidence.proof.queries import open_doubts
from contextkit.evidence.proof.rule_catalog import TEST_REASONS
from contextkit.evidence.references import Reference
from contextkit.evidence.waivers import with_waivers
from contextkit.memory.git import GitError
from contextkit.memory.git.commits import last_changed
from contextkit.memory.loading import Scope
from contextkit.memory.loading.layout import MEMORY
from contextkit.memory.models.tasks import Task
from contextkit.support.grouping import grouped

_DATED_BY_A_MOVE = (
    *("open-tasks", "no-tasks", "qa-unproven", "reused-evidence", "unproven-evidence", "dropped-test"),
    *("no-own-test", "few-tests", "only-tests-changed", "moved-goalpost"),
)
_FAILURES = ("qa-failed", "broken-evidence", *TEST_REASONS)


class DatedProblem(NamedTuple):
    """A problem with its task and age. A failure is evidence against the work, and not just a lack of it."""

    problem: Problem
    task: Task | None
    age: timedelta | None
    is_failure: bool


def time_since(project: Tables, moments: Iterable[datetime | None]) -> timedelta | None:
    """The time since the latest of these that is known."""
    last = max(filter(None, moments), default=None)
    return None if last is None else max(project.now - last, timedelta(0))


@cached
def dated_problems(project: Tables) -> dict[str, list[DatedProblem]]:
    """The problems and doubts in view that no waiver accepts, by the id of their scope."""
    found = list(_problems_in_view(project))
    changed = _last_changes(
        project, {ref.path for *_, ref in found if ref and ref.kind == "failed" and ref.path}
    )
    dated = []
    for scope, problem, task, moments, ref in found:
        is_failure = ref.kind == "failed" if ref else problem.reason in _FAILURES
        if ref and ref.path in changed:
            moments = [*moments, changed[ref.path]]
        elif (run := problem.since) and all(run > moment for moment in moments if moment):
            moments = [run]  # The file says that its failing run came after the work.
        elif problem.reason not in _DATED_BY_A_MOVE and not (ref and is_failure and not ref.path):
            moments = []  # A file may have changed or gone at any time, and a blocker has no date.
        age = time_since(project, [*moments, *_waiver_ends(project, scope, problem)])
        dated.append((scope.id, DatedProblem(problem, task, age, is_failure)))
    return dict(grouped(dated))


def _problems_in_view(
    project: Tables,
) -> Iterator[tuple[Scope, Problem, Task | None, list[datetime | None], Reference | None]]:
    """Each problem with its task, the times when that work was called done, and the reference at fault."""
    judge = project.judge
    for verdict in verdicts(project):
        if not (problems := [*verdict.obstacles, *open_doubts(project.judge, verdict.scope, project.now)]):
            continue
        scope, histories = verdict.scope, verdict.scope.histories()
        tasks = {task.id: task for task in project.selection.apply(scope).tasks}
        completed = scope.completed_at
        cited = [(None, judge.qa(scope)), *((name, e.references) for name, e in judge.tasks(scope).items())]
        broken = {(name, each.ref): each for name, refs in cited for each in refs if each.breaks}
        for problem in problems:
            task = tasks.get(problem.task_id or "")
            if problem.task_id and not task:
                continue
            moments = [completed] if not task or problem.reason == "open-tasks" else []
            if task:
                moments.append(histories[task.id][-1].at if histories[task.id] else task.updated_at)
            moments += [amendment.at for amendment in judge.amendments(scope, problem.task_id)]
            yield scope, problem, task, moments, broken.get((problem.task_id, problem.subject))


def _waiver_ends(project: Tables, scope: Scope, problem: Problem) -> Iterator[datetime]:
    """A problem that was waived for a time is back from the end of that time."""
    for _, waiver in project.judge.records(scope).waivers:
        if (
            waiver.until
            and waiver.has_expired(project.now)
            and with_waivers([problem], [waiver], waiver.at)[0].waiver
        ):
            yield datetime.combine(waiver.until + timedelta(days=1), time.min, UTC)


def _last_changes(project: Tables, paths: set[str]) -> dict[str, datetime]:
    """When each file last changed. A copy or a checkout resets a file's time, so this needs git."""
    layout, changed = project.snapshot.layout, {}
    if not paths or project.snapshot.as_of or not (repository := layout.repository):
        return {}
    with suppress(GitError, OSError):
        places = {MEMORY if path.startswith(f"{MEMORY}/") else path for path in paths}
        edited = paths.intersection(path for place in places for path in repository.uncommitted(place))
        for path in edited:
            changed[path] = datetime.fromtimestamp(os.path.getmtime(repository.root / path), UTC)
        changed |= last_changed(repository, sorted(paths - edited))
    return changed
