"""What to do about each problem: advice, and a command that is safe to paste into a shell.

Words in capitals are for the reader to fill in. A command that changes a scope has a digest of what was
judged, so that the commands of one page work in any order, and none acts on a task that has changed since.
"""

import re
import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import repeat

from contextkit.evidence.problems import Problem
from contextkit.evidence.references import Reference
from contextkit.memory import digests
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.findings import Finding
from contextkit.memory.models.tasks import Task
from contextkit.support.quoting import command_line

Remedy = tuple[str, str]

EDITED_PROJECTION = "Put what you meant into its source, then rebuild it", "contextkit sync"
LOW_SHARE = (
    "Cite test results with `contextkit prove`. This lists the tasks that lack them",
    "contextkit report evidence-coverage",
)
_AT_ONCE = 20
_INSTEAD = {
    "scope-deleted": "cancel what is not wanted",
    "task-deleted": "cancel the task if it is not wanted",
    "task-changed": "add a new task if one is needed",
    "event-removed": "take a step back by moving or rejecting the task",
    "event-changed": "correct evidence with `contextkit task evidence`",
    "status-without-event": "use `contextkit task move`",
    "status-without-revision": "use a `contextkit workflow` command",
    "qa-changed": "use `contextkit workflow evidence`, or reopen the workflow and complete it again",
    "revision-lowered": "merge with `contextkit resolve`",
    "record-altered": "add a new record instead",
}
_NEXT = {
    "backlog": ("Start it, or cancel it", "working"),
    "working": ("Submit it for testing, or cancel it", "testing"),
    "blocked": ("Clear what blocks it and resume it, or cancel it", "working"),
    "testing": ("Prove it, or reject it", "done"),
}


def unreadable(finding: Finding) -> Remedy:
    """For a file that could not be loaded."""
    if finding.code == "later-version":
        return "Upgrade contextkit, then check again", "contextkit validate"
    if finding.code == "merge-conflict" and not re.search("/(?:reports|evidence)/", finding.path):
        return "Merge the two sides", "contextkit resolve"
    return "Fix the file or restore it from git, then check again", "contextkit validate"


def misplaced(scope: Scope) -> Remedy:
    """For a package whose place, under ``done/`` or not, disagrees with its status."""
    if scope.status == "done":
        return "Move it there", command_line("workflow done-move", scope.id, apply=True)
    advice = "Reopen it, then cancel it again" if scope.status == "cancelled" else "Move it back"
    return advice, _workflow(scope, "reopen")


def sign_off(scope_id: str) -> str:
    """The command for a sign-off that is lacking, or no longer holds."""
    return command_line("signoff", scope_id, actor="NAME")


def no_tasks(scope: Scope) -> Remedy:
    """For an empty store."""
    if scope.status == "done":
        return "Reopen the workflow, then add its tasks or cancel it", _workflow(scope, "reopen")
    return "Add a task", command_line(
        "task add", "TITLE", scope=scope.id, if_unchanged=digests.of_task_list(scope)
    )


def open_task(scope: Scope, task: Task) -> Remedy:
    """The task's next step."""
    advice, status = _NEXT[task.status]
    return advice, prove(scope, task.id, to=status) if status == "done" else _task(
        scope, "move", task.id, status
    )


def prove(scope: Scope, task_id: str, **options: object) -> str:
    """The command that runs a task's tests and cites the run."""
    digest = digests.of_task(scope, task_id)
    return f"{command_line('prove', task_id, **options, scope=scope.id, if_unchanged=digest)} -- COMMAND"


def replacements(
    scope: Scope, task_id: str | None, bad: Sequence[Reference], listed: Collection[str]
) -> Iterator[tuple[Reference, Remedy]]:
    """For the old, or the missing and failed, references of a task or of QA. One command fixes several."""
    for start in range(0, len(bad), _AT_ONCE):
        some = bad[start : start + _AT_ONCE]
        yield from zip(some, repeat(_replace(scope, task_id, some, listed)))


def _replace(scope: Scope, task_id: str | None, bad: Sequence[Reference], listed: Collection[str]) -> Remedy:
    refs = [each.ref for each in bad if each.ref in listed]
    if all(each.near_miss and not each.old for each in bad):
        meant = list(dict.fromkeys(each.near_miss for each in bad))
        return "Correct the path", _amend(scope, task_id, remove=refs, add=meant)
    advice = "Fix what fails, and cite a passing run"
    if bad[0].old:
        advice = "Run the tests again and cite their result"
    elif all(each.kind == "missing" for each in bad):
        advice = "Restore the file, or cite another"
    return advice, _cite_a_run(scope, task_id, remove=refs)


def add_proof(scope: Scope, task_id: str | None) -> Remedy:
    """For a task or a QA receipt with nothing that counts."""
    return "Run the tests and cite their result", _cite_a_run(scope, task_id)


def attach_copy(scope: Scope, task_id: str) -> Remedy:
    """For a file that only a branch's own commits show to be new."""
    return "Attach a copy before merging", _amend(scope, task_id, attach="FILE")


def ways_out(scope: Scope, task_id: str, rule: str, first: str, *, is_todays: bool) -> list[Remedy]:
    """For what a done task's own tests show: prove it again after doing ``first``, reject it, or waive it."""
    options = {"reason": "WHY", "actor": "NAME", "if_unchanged": digests.of_task(scope, task_id)}
    results = ["FILE"] if is_todays else []  # What only today's run shows can be waived only with that run.
    waive = command_line("waive", scope=scope.id, task=task_id, rule=rule, results=results, **options)
    return [
        (f"{first}, then prove it again", prove(scope, task_id)),
        rejection(scope, task_id),
        ("Or accept it", waive),
    ]


def rejection(scope: Scope, task_id: str) -> Remedy:
    """The way out for work that is not done after all."""
    return "Or reject the task", _task(scope, "reject", task_id, "WHY")


def for_ignored(path: str, folder: str | None) -> str:
    """How to let CI see a file that git ignores. Both it and the scope's folder are given from the root."""
    return "Add it with `git add --force`" if path.startswith(f"{folder}/") else "Cite a copy with --attach"


def fix_report(scope: Scope, task_id: str | None) -> Remedy:
    """For a task's report that is gone, or a workflow's last report that is gone or records a failure."""
    if task_id:
        options = {"scope": scope.id, "if_unchanged": digests.of_reports(scope, task_id)}
        command = command_line("task update", task_id, drop_missing_reports=True, **options)
        return "Restore the file, or forget it", command
    return "Write a new report under reports/ and name it", _amend(scope, None, report="REPORT")


def unblock(scope: Scope) -> Remedy:
    """For a workflow's blockers."""
    return "Once it is cleared", _workflow(scope, "unblock", digests.of_blockers, reason="WHY")


def redo_qa(scope: Scope) -> Remedy:
    """For a QA status that only completing the workflow can change."""
    if scope.status == "done":
        return "Reopen the workflow, then complete it with a QA result", _workflow(scope, "reopen")
    if scope.state and scope.state.phase != "conclusion":
        advice = "Once QA passes, advance the workflow to its last phase and complete it"
        return advice, _workflow(scope, "advance")
    command = _workflow(scope, "complete", qa="passed", attach="FILE", report="REPORT")
    return "Once QA passes, complete the workflow", command


def undo_rewrite(problem: Problem, base: str, earlier: str, path: str) -> Remedy:
    """For rewritten history. ``earlier`` is the path that the file had in the commit ``base``."""
    instead = "use `contextkit prefs`" if problem.key == "audit" else _INSTEAD[problem.rule]
    if problem.rule in ("scope-deleted", "record-altered") and earlier == path:
        advice, words = f"Restore it, and {instead}", ["restore", f"--source={base[:12]}", "--", path]
    else:
        advice = f"Undo this change, and {instead}. This shows it"
        words = ["diff", "--find-renames", base[:12], "--", *dict.fromkeys([earlier, path])]
    git = "git --literal-pathspecs" if re.search(r"[*?\[]", path) else "git"
    return advice, f"{git} {shlex.join(words)}"


def _cite_a_run(scope: Scope, task_id: str | None, **options: object) -> str:
    return prove(scope, task_id, **options) if task_id else _amend(scope, None, **options, attach="FILE")


def _amend(scope: Scope, task_id: str | None, **options: object) -> str:
    if task_id:
        return _task(scope, "evidence", task_id, **options, reason="WHY", actor="NAME")
    return _workflow(scope, "evidence", digests.of_qa, **options, reason="WHY", actor="NAME")


def _task(scope: Scope, verb: str, task_id: str, *arguments: str, **options: object) -> str:
    digest = digests.of_task(scope, task_id)
    return command_line(f"task {verb}", task_id, *arguments, **options, scope=scope.id, if_unchanged=digest)


def _workflow(
    scope: Scope, verb: str, digest: Callable[[Scope], str] = digests.of_phase, /, **options: object
) -> str:
    return command_line(f"workflow {verb}", scope.id, **options, if_unchanged=digest(scope))
