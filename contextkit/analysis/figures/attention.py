"""What needs the lead now, most harmful first; and the old debts that can wait."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

import pandas as pd

from contextkit.analysis.figures.ageing import is_running, rows_with_idle_time, stuck
from contextkit.analysis.figures.closeout import done_too_early, fix_options, verdicts
from contextkit.analysis.figures.problem_ages import DatedProblem, dated_problems, time_since
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.scopes import SCOPES, scope_title
from contextkit.evidence import remedies
from contextkit.evidence.closeout import REASONS, Verdict
from contextkit.evidence.proof.queries import doubts_of, open_doubts
from contextkit.evidence.proof.rule_catalog import DOUBTS
from contextkit.evidence.signoff import unreadable_signoffs, verify
from contextkit.memory.loading import Scope
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.tasks import Task
from contextkit.support.grouping import grouped
from contextkit.support.quoting import command_line
from contextkit.support.text import name_some, plural_with_verb

RECENT = timedelta(days=14)
KINDS = (
    *("unreadable", "failing", "dropped", "blocked", "evidence", "stuck"),
    *("closeout", "signoff", "order", "doubt", "ready"),
)
_WORK_IN_PROGRESS = ("open-tasks", "no-tasks")
_KIND_OF = {
    "unreadable": "unreadable",
    "failing-test": "failing",
    "dropped-test": "dropped",
    "blockers": "blocked",
    **dict.fromkeys(_WORK_IN_PROGRESS, "closeout"),
    **dict.fromkeys(DOUBTS, "doubt"),
}
_UNREADABLE, _FALSELY_DONE, _RUNNING, _JUST_FINISHED, _CLOSING, _OLDER = range(6)
_USUAL_PRIORITY = "P2"

ATTENTION: c.Schema = {
    "scope": (c.text, "The id of the workflow or batch; null for a bad file that belongs to none."),
    "task": (c.text, "The task's id; null when the workflow or batch itself needs attention."),
    "title": (c.text, "The title of the task, or else of the scope."),
    "priority": (c.priority, "The task's priority, or that of the most urgent task that the row is about."),
    "kind": (
        c.category(KINDS),
        "What kind of trouble it is. `blocked` and `stuck` tasks are those of `stuck()`.",
    ),
    "why": (c.text, "The cause and the detail, as one line."),
    "age": (c.duration, "The time since the trouble arose; null if the files do not show when."),
    "action": (c.text, "The next step, in words that name no task."),
    "command": (c.text, "A command for it, with words in capitals to fill in. Null for the past."),
    "cause": (c.text, "What is wrong, in words that all rows with that trouble share."),
    "detail": (c.text, "What is particular to the row, such as QA's feedback or what the evidence says."),
    "reject": (c.text, "The command that rejects the task instead. Null unless it is in testing or done."),
    "waive": (c.text, "The command that accepts a doubt, or a dropped or failing test. Otherwise null."),
}
_DEBTS: c.Schema = {
    "scope": c.SCOPE,
    "title": SCOPES["title"],
    "reasons": (c.texts, "The closeout reasons that stand, and the kinds of open doubt."),
    "problems": (c.count, "How many problems and doubts are behind them."),
    "completed_at": (c.time, "When the workflow was marked done; null for a batch."),
    "command": (c.text, "The command that lists each problem with its remedy."),
}


class _Subject(NamedTuple):
    scope: str | None
    task: str | None
    title: str | None
    priority: str | None


class _AttentionRow(NamedTuple):
    """A row of the table, with the tier that it ranks in."""

    tier: int
    subject: _Subject
    kind: str
    cause: str
    detail: str | None
    age: timedelta | None
    action: str
    command: str
    reject: str | None = None
    waive: str | None = None


@c.returns(ATTENTION)
def attention(project: Tables) -> pd.DataFrame:
    """What needs the lead now, most harmful first, each with why, for how long, and the next step.

    Unreadable or invalid files come first. Next is work that is called done although a test of it fails or
    was dropped, its evidence fails or its sign-off is broken, and then running work; each by priority. Then
    come the problems and doubts of work that was finished in the last 14 days, the workflows that are ready
    to close, and older problems and doubts. Those of finished work that are known to be old are in
    `old_debts`. What is waived or cancelled is left out, and so is a scope marked ``active: false``.

    Example:
        >>> project.attention()[["scope", "task", "kind"]].iloc[0].tolist()
        ['WF-0005', 'T-006', 'dropped']
    """
    needs = [*_invalid_files(project), *_stuck(project)]
    for verdict in verdicts(project):
        for source in (_problems, _broken_signoff, _out_of_order, _ready_to_close):
            needs += source(project, verdict)
    needs.sort(key=_rank)
    is_past = project.snapshot.as_of or project.ref
    rows = []
    for _, subject, kind, cause, detail, age, action, *commands in needs:
        why = f"{cause}: {detail}" if detail else cause
        command, *others = (None if is_past else each for each in commands)
        rows.append((*subject, kind, why, age, action, command, cause, detail, *others))
    return c.frame(ATTENTION, rows)


@c.returns(_DEBTS)
def old_debts(project: Tables) -> pd.DataFrame:
    """The finished workflows, and the batches, whose lesser problems or doubts are over 14 days old.

    Example:
        >>> project.old_debts()["scope"].tolist()
        ['BATCH-0001', 'WF-0002']
    """
    rows = []
    for verdict in verdicts(project):
        if old := [found.problem for found, tier in _problems_with_tiers(project, verdict) if tier is None]:
            scope, reasons = verdict.scope, tuple(sorted({problem.reason for problem in old}))
            title, command = scope_title(scope, project.owner_titles), command_line("check", scope=scope.id)
            completed_at = scope.state and scope.state.completed_at
            rows.append((scope.id, title, reasons, len(old), completed_at, command))
    return c.frame(_DEBTS, rows)


def _rank(need: _AttentionRow) -> tuple[int, str, int, timedelta]:
    priority = need.subject.priority or _USUAL_PRIORITY
    return need.tier, priority, KINDS.index(need.kind), -(need.age or timedelta(0))


def _problems_with_tiers(project: Tables, verdict: Verdict) -> Iterator[tuple[DatedProblem, int | None]]:
    """The problems in view, each with its tier, or None for an old debt. Running work is no problem."""
    scope = verdict.scope
    completed = time_since(project, [scope.completed_at])
    breaks_signoff = bool(_signoff_changes(project, verdict))
    for found in dated_problems(project).get(scope.id, ()):
        reason, age = found.problem.reason, found.age
        if reason in _WORK_IN_PROGRESS and scope.status != "done":
            continue
        is_recent = any(each is not None and each <= RECENT for each in (age, completed))
        if reason == "unreadable":
            yield found, _UNREADABLE
        elif not scope.active:
            yield found, None
        elif found.is_failure or (breaks_signoff and reason not in ("blockers", *DOUBTS)):
            yield found, _FALSELY_DONE
        elif is_running(scope):
            yield found, _RUNNING if is_recent or age is None else _OLDER
        elif is_recent:
            yield found, _JUST_FINISHED if scope.status == "done" else _RUNNING
        else:
            yield found, _OLDER if age is None else None


def _problems(project: Tables, verdict: Verdict) -> Iterator[_AttentionRow]:
    """One row for each task and reason, however many references are behind it."""
    scope, breaks_signoff = verdict.scope, bool(_signoff_changes(project, verdict))
    listed = [(tier, found) for found, tier in _problems_with_tiers(project, verdict) if tier is not None]
    listed.sort(key=lambda pair: (pair[0], not pair[1].is_failure))
    groups = grouped(((found.problem.task_id, found.problem.reason), (tier, found)) for tier, found in listed)
    for (_, reason), ((tier, (problem, task, age, is_failure)), *others) in groups.items():
        kind, subject = _KIND_OF.get(reason, "evidence"), _subject(project, scope, task)
        cause, detail, action = (REASONS | DOUBTS)[reason], problem.detail, problem.advice
        if kind == "blocked":
            subject = _subject(project, scope, among=[t for t in scope.tasks if t.status not in CLOSED])
            cause, action = "The workflow is blocked", "Clear the blocker, then lift it"
        elif kind == "closeout":
            cause, detail = "The workflow is marked done too soon", f"this task {detail}" if task else detail
        elif kind == "doubt":
            cause = f"In doubt: {cause[0].lower()}{cause[1:]}"
        elif reason == "broken-evidence":
            cause = "Evidence shows a failure" if is_failure else "Evidence is missing"
        detail += f" (and {len(others):,} more)" if others else ""
        detail += " (this breaks the sign-off)" if breaks_signoff and kind != "doubt" else ""
        ways = fix_options(scope, task, action, problem.command, *problem.alternatives)
        yield _AttentionRow(tier, subject, kind, cause, detail, age, *ways)


def _invalid_files(project: Tables) -> Iterator[_AttentionRow]:
    """The first error of each file that no verdict speaks of, such as an owner's record or a duplicate id."""
    judged = {path for scope in project.whole_scopes for path in scope.unreadable}
    unread, in_view = set(project.unreadable), {None, *(scope.id for scope in project.whole_scopes)}
    for path, error in {error.path: error for error in reversed(project.errors)}.items():
        if path not in judged and error.scope in in_view:
            subject, remedy = _Subject(error.scope, None, path, None), remedies.unreadable(error)
            cause = f"A file {'could not be read' if path in unread else 'is invalid'}"
            yield _AttentionRow(_UNREADABLE, subject, "unreadable", cause, str(error), None, *remedy)


def _stuck(project: Tables) -> Iterator[_AttentionRow]:
    scopes, table = {scope.id: scope for scope in project.whole_scopes}, stuck(project)
    tasks = {(name, task.id): task for name in set(table["scope"]) for task in scopes[name].tasks}
    for row in rows_with_idle_time(table):
        scope, task = scopes[row["scope"]], tasks[row["scope"], row["id"]]
        kind, detail = "stuck", row["note"] if row["sent_back"] else None
        action, command = remedies.open_task(scope, task)
        if task.status == "blocked":
            kind, detail = "blocked", row["note"] or "no note says why"
        elif task.status == "working":
            action = "Ask what holds it up, then split or cancel it"
            command = command_line("task show", task.id, scope=scope.id)
        elif task.status == "backlog":
            action = "Restart it, or cancel it"
        age = row["in_status"] if kind == "blocked" else row["idle"]
        ways = fix_options(scope, task, action, command)
        yield _AttentionRow(_RUNNING, _subject(project, scope, task), kind, row["why"], detail, age, *ways)


def _signoff_changes(project: Tables, verdict: Verdict) -> tuple[str, ...]:
    """What breaks a scope's sign-off. Where work was only taken up again, that is expected."""
    scope = verdict.scope
    is_resumed = scope.status != "done" and verdict.reasons == ["open-tasks"]
    if is_resumed or verdict.cancelled or not scope.active or project.snapshot.as_of:
        return ()
    found = verify(project.judge, scope, project.now)
    return found.changes if found else tuple(map(str, unreadable_signoffs(project.judge, scope)))


def _broken_signoff(project: Tables, verdict: Verdict) -> Iterator[_AttentionRow]:
    scope = verdict.scope
    if not (changes := _signoff_changes(project, verdict)):
        return
    tier, action = _FALSELY_DONE, "See what has changed, fix it, and sign it off again"
    command = command_line("verify", scope.id)
    if verdict.ready:
        tier, action = _JUST_FINISHED, "If the change is right, sign it off again"
        command = remedies.sign_off(scope.id)
    at_fault = {problem.task_id for problem in verdict.obstacles}
    subject = _subject(project, scope, among=[task for task in scope.tasks if task.id in at_fault])
    cause = "Its sign-off no longer holds"
    yield _AttentionRow(tier, subject, "signoff", cause, name_some(changes, 3), None, action, command)


def _out_of_order(project: Tables, verdict: Verdict) -> Iterator[_AttentionRow]:
    """The done tasks that depend on an open one."""
    scope, early = verdict.scope, done_too_early(project, verdict)
    if not (scope.active and early):
        return
    histories = scope.histories()
    advice = "Finish or cancel what it depends on, or reject this task if it cannot stand without that"
    for task, awaited in early:
        # It arose when this task was done, unless the other was done too and came back later.
        moments = [event.at for event in histories[task.id][-1:]]
        moments += [event.at for event in histories[awaited[0].id] if event.is_escape]
        yield _AttentionRow(
            _RUNNING,
            _subject(project, scope, task),
            "order",
            "Done, but it depends on an open task",
            name_some([f"{other.id} ({other.status})" for other in awaited], 3),
            time_since(project, moments),
            *fix_options(scope, task, advice, command_line("task show", awaited[0].id, scope=scope.id)),
        )


def _ready_to_close(project: Tables, verdict: Verdict) -> Iterator[_AttentionRow]:
    scope = verdict.scope
    if not (verdict.ready and scope.state and is_running(scope)) or _signoff_changes(project, verdict):
        return
    if open_doubts(project.judge, scope, project.now):
        return  # Each doubt has a row, and this one follows when they are settled.
    action, command = "Write its closeout report under reports/, then complete it", remedies.redo_qa(scope)[1]
    if scope.state.phase != "conclusion":
        action = "Advance it to its last phase, then complete it"
    done = plural_with_verb(sum(task.status == "done" for task in scope.tasks), "task", "is", "are")
    cause, detail = "Ready to close", f"{done} done, and nothing stands in the way"
    if waived := [*verdict.waived, *doubts_of(project.judge, scope, project.now)]:
        terms = (f"{' '.join(filter(None, (p.task_id, p.reason)))} is {p.waiver}" for p in waived)
        cause, detail = "Ready to close, on a waiver", f"{done} done; {name_some(dict.fromkeys(terms), 3)}"
    age = time_since(project, [task.updated_at for task in scope.tasks])
    yield _AttentionRow(_CLOSING, _subject(project, scope), "ready", cause, detail, age, action, command)


def _subject(project: Tables, scope: Scope, task: Task | None = None, among: Sequence[Task] = ()) -> _Subject:
    """A task; or else the scope, with the highest priority among some of its tasks."""
    if task:
        return _Subject(scope.id, task.id, task.title, task.priority)
    priority = min((each.priority for each in among), default=None)
    return _Subject(scope.id, None, scope_title(scope, project.owner_titles), priority)
