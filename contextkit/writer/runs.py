"""Stores a run that `prove` has made, and cites it. The writer itself runs nothing.

The record is written first and by itself, so that neither a refusal nor a kill loses a long run.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from contextkit.evidence import remedies
from contextkit.evidence.references import Parsed
from contextkit.evidence.results.cases import tests_named
from contextkit.memory import digests
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.lookup import find_scope
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.records import record_file
from contextkit.memory.models.runs import EVIDENCE, RunRecord
from contextkit.memory.models.tasks import Task
from contextkit.support.errors import ContextKitError, LockBusy, RevisionConflict, UsageError
from contextkit.support.quoting import command_line
from contextkit.support.refusals import Refused
from contextkit.support.text import name_some, plural
from contextkit.writer import inputs
from contextkit.writer.amendments import amendment_request, require_cited
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.result import Result
from contextkit.writer.rules import tasks as rules
from contextkit.writer.run_records import Execution, ReadResult, run_record
from contextkit.writer.scopes import (
    Current,
    ScopeChange,
    ScopeRequest,
    after_change,
    change_scope,
    refuse_ignored,
    usable_store,
)
from contextkit.writer.tasks import move_request

_REASON = "Its tests were run with contextkit prove"


class StoredRun(NamedTuple):
    """A run that is on disk. ``unlinked`` says why a stated link was left out of it."""

    ref: str
    run: RunRecord
    result: Result
    unlinked: list[str]


class ProveAttempt:
    """One attempt to prove a task, or with None a workflow's QA.

    It is made before the tests run: it refuses what it can then, and notes how the task stands.
    """

    def __init__(
        self,
        layout: Layout,
        scope: str,
        task_id: str | None,
        to: str | None = None,
        covers: Sequence[str] = (),
        remove: Sequence[str] = (),
        actor: str = "human",
        unchanged: str | None = None,
        wait: float = WAIT_SECONDS,
        now: datetime | None = None,
    ) -> None:
        found = find_scope(layout, scope)
        current = Current(layout, found, usable_store(found, whole_package=False), {}, inputs.moment(None))
        self._layout, self._scope, self._wait, self._now = layout, scope, wait, now
        self.parsed: Parsed = {}
        """The results that were read to check the move, for a `Judge` of the outcome."""
        self._actor, self._remove = inputs.line("actor", actor), remove
        if task_id is None and (to or covers or remove or unchanged):
            raise UsageError("name the task: --to, --covers, --remove and --if-unchanged are about one")
        refuse_ignored(current, [current.folder / EVIDENCE / "run.json"])
        self._task = task = None if task_id is None else current.task(task_id)
        self._expected = inputs.Unchanged(digests.of_task(found, task.id) if task else "")
        if unchanged not in (None, self._expected.digest):
            raise RevisionConflict(f"{found.id}: {task_id} has changed since it was read. Read it again")
        self._statuses = _statuses(found, task, to) if task else []
        self._covers = [_criterion(task, each) for each in covers] if task else []
        if remove and self._statuses:
            raise UsageError("--remove amends a task, so it does not go with a move. Leave out --to")
        require_cited(
            task_id, remove, task.evidence_refs if task else (), self._expected if unchanged else None
        )

    def store(self, results: Sequence[ReadResult], execution: Execution) -> StoredRun:
        """Put the run in the scope's ``evidence/``, whatever has changed there meanwhile."""
        tests = [each.outcome.tests for each in results] if self._covers else []
        ran = {id for each in tests for id in each.having("passed", "flaky", "failed")}
        links, unlinked = [], []
        for criterion, name in self._covers:
            named = tests_named(name, ran)
            if len({(test.suite, test.name.partition("[")[0]) for test in named}) == 1:
                links += [(criterion, test) for test in named]
            elif named:
                unlinked.append(f"{name!r} fits several tests: {name_some(list(map(str, named)), 4)}")
            else:
                unlinked.append(f"no test named {name!r} ran")
        run = run_record(self._layout.root, self._task, results, execution, links)
        ref, data = record_file(run)
        request = ScopeRequest(
            lambda _: ScopeChange(reports={ref: data}), task_id=self._task.id if self._task else None
        )
        return StoredRun(ref, run, self._write(request), unlinked)

    def cite(self, stored: StoredRun) -> Result:
        """Cite a run that passed: with the task's moves in one write, or else as an amendment."""
        ref, run, task = stored.ref, stored.run, self._task
        kept = f"The run is stored as {ref}, and is not cited"
        if run.kind in ("failed", "empty"):
            rest = f". {task.id} stays in {stored.result.status}" if task else ""
            rest += ", and needs a later run that passes these tests" if task and run.failed else ""
            what = "failed" if run.kind == "failed" else "proves nothing"
            raise ContextKitError(f"the run {what}: {run.cause}\n{kept}{rest}")
        if stored.unlinked:
            raise Refused("unknown_test", f"--covers: {'; '.join(stored.unlinked)}\n{kept}")
        if task is None:
            return stored.result
        try:
            return self._write(self._request(task.id, ref))
        except (RevisionConflict, LockBusy) as conflict:
            again = self._how_to_cite(task.id, ref)
            raise type(conflict)(f"{conflict}\n{kept}. If it still proves the task:\n  {again}") from None
        except Refused as refusal:
            raise Refused(refusal.reason, f"{refusal}\n{kept}") from None

    def _request(self, task_id: str, ref: str) -> ScopeRequest:
        if not self._statuses:
            return amendment_request(task_id, self._expected, _REASON, self._actor, [ref], self._remove)
        *earlier, to = self._statuses
        last = move_request(rules.Move(task_id, to, self._actor, evidence_refs=[ref]), self._expected)

        def rule(current: Current) -> ScopeChange:
            for status in earlier:
                current = after_change(current, rules.move(current, rules.Move(task_id, status, self._actor)))
            return last.rule(current._replace(parsed=self.parsed))

        return last._replace(rule=rule)

    def _how_to_cite(self, task_id: str, ref: str) -> str:
        scope = find_scope(self._layout, self._scope)
        now = digests.of_task(scope, task_id)
        options = {"reason": "WHY", "actor": self._actor, "scope": scope.id, "if_unchanged": now}
        return command_line("task evidence", task_id, add=ref, **options)

    def _write(self, request: ScopeRequest) -> Result:
        return change_scope(self._layout.root, self._scope, request, self._now, self._wait)


def _statuses(scope: Scope, task: Task, to: str | None) -> list[str]:
    """The statuses that a task goes through. It is not started: that would record work that took no time."""
    if to is None or to == task.status:
        return []
    if task.status not in ("working", "testing"):
        start = (
            f"Start it first:\n  {remedies.open_task(scope, task)[1]}" if task.status not in CLOSED else None
        )
        advice = start or "Leave out --to"
        raise Refused(
            "illegal_transition", f"task {task.id} is in {task.status}, and cannot go to {to}. {advice}"
        )
    return ["testing", "done"] if (task.status, to) == ("working", "done") else [to]


def _criterion(task: Task, cover: str) -> tuple[str, str]:
    """The criterion's text and the test's name in ``2=test_zero``."""
    if not (parts := re.fullmatch(r"([0-9]{1,9})=(.*\S.*)", cover)):
        raise UsageError(f"--covers {cover}: give a criterion's number and a test, as in 2=test_zero")
    if not 0 < int(parts[1]) <= len(task.acceptance):
        has = plural(len(task.acceptance), "acceptance criterion", "acceptance criteria")
        raise UsageError(f"--covers {cover}: {task.id} has {has}")
    return task.acceptance[int(parts[1]) - 1], parts[2].strip()
