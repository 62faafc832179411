"""A made-up team's quarter, the same each time, for ``contextkit demo``, the lab and our notebooks."""

import re
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from random import Random

from contextkit.memory.changes import FileChanges
from contextkit.memory.loading.layout import MEMORY, Layout, find_layout
from contextkit.support.errors import UsageError
from contextkit.testing.history import History, TaskBuilder
from contextkit.testing.results import junit
from contextkit.testing.sample_plans import PLANS, WorkflowPlan
from contextkit.writer.core.commit import commit
from contextkit.writer.core.locks import project_lock

START = datetime(2026, 7, 6, 9, tzinfo=UTC)
NOW = datetime(2026, 9, 30, 17, tzinfo=UTC)
_SEED = 5
_CHORES = "Renew the certificate; Update the date library; Fix the footer link; Archive logs; Rotate keys"
_FEEDBACK = (
    "Fails when the basket is empty",
    "The error path has no test",
    "Totals are off by a cent",
    "Too slow with 10,000 orders",
    "Does not meet its acceptance criterion",
)
_WAITS = ("Waiting for the platform team", "Needs a decision on the scope", "The test database is down")
_MAKERS = ("agent-1", "agent-2", "developer")
# One task for each grade that fails the gate, and one that needs the lead.
_BROKEN, _REUSED, _UNPROVEN = "Build the index", "Split the slow suite", "Fix the footer link"
_STILL_BLOCKED, _FORGOTTEN = "Page the results", "Rotate keys"
# What single tests show: a failing one is switched off, a task borrows a run, and one passes on a retry.
_DROPPED, _BORROWS, _FLAKY = "Hide other tenants' orders", "Search by postcode", "Run shards in parallel"
_NAMES_TESTS_FOR_CRITERIA = START + timedelta(days=14)
Steps = Iterator[datetime]
"""Yields the time of its next step, and takes that step when it is resumed."""


class _Suite:
    """A scope's tests. A run lists those of the tasks that have passed by then, and one task's own."""

    def __init__(self, title: str, criteria: dict[str, str]) -> None:
        self._title, self._criteria = title, criteria
        self._since: dict[str, datetime] = {}

    def passing(self, at: datetime) -> list[str]:
        """The tests that have passed by a time."""
        return [test for test, since in self._since.items() if since <= at]

    def run(self, title: str, at: datetime, *, is_first_try: bool = False) -> str:
        """The result of a run for a task."""
        older, criterion = self.passing(at), self._criteria.get(title)
        main, edge = self._test(title), self._test(f"{title} with no input")
        if criterion and at > _NAMES_TESTS_FOR_CRITERIA:
            main = self._test(criterion)
        passed = list(dict.fromkeys([*older, edge, main]))
        others = [test for test in passed if test != main]
        if title == _BROKEN:
            return junit(others, ["test_finds_refunded_orders"], at)
        if title == _DROPPED:
            return junit(others, [main], at) if is_first_try else junit(others, at=at, skipped=[main])
        self._since = dict.fromkeys(passed, at) | self._since
        return junit(others, at=at, flaky=[main]) if title == _FLAKY else junit(passed, at=at)

    def _test(self, words: str) -> str:
        return "tests/test_{}.py::test_{}".format(
            *(re.sub(r"\W+", "_", s.lower()) for s in (self._title, words))
        )


def ensure(folder: Path) -> Path:
    """The sample in ``folder``. It is built unless it is there, and appears whole or not at all."""
    folder = folder.resolve()
    if not folder.exists():
        above = next(parent for parent in folder.parents if parent.exists())
        with tempfile.TemporaryDirectory(dir=above, prefix=".") as temporary:
            move = FileChanges(moves={build(Path(temporary, "sample")): folder})
            commit(Layout(above, above), Path(temporary, "sample.lock"), lambda: move)
    elif not (folder / MEMORY).is_dir():
        raise UsageError(f"{folder} is in the way of the sample: name another folder with --out")
    return folder


def build(root: Path) -> Path:
    """Write the sample into a new folder."""
    history, random = History(root, START), Random(_SEED)
    history.operation("Build health", business=history.business("Online shop"))
    history.operation("Support tools")
    for plan in PLANS:
        _workflow(history, plan, random)
    chores, suite = history.batch("Small fixes", at=START), _Suite("Small fixes", {})
    for week, title in enumerate(_CHORES.split("; ")):
        added = START + timedelta(weeks=1 + 2.5 * week)
        _until_now(_task_steps(chores.task(title, priority="P3", at=added), title, added, suite, random))
    chores.task("Support the old browser", at=START).move("cancelled", note="Nobody uses it now")
    _edit_a_projection(find_layout(root))
    return root


def _until_now(steps: Steps) -> datetime:
    """Take the steps that lie before `NOW`, and return the time of the last one or of the next."""
    for moment in steps:
        if moment > NOW:
            break
    return moment


def _workflow(history: History, plan: WorkflowPlan, random: Random) -> None:
    opened = START + timedelta(days=plan.first_day)
    goals = ["Every task has evidence from its last cycle", "QA has passed the whole feature"]
    scope = history.workflow(
        plan.title, owner=plan.owner, objective=plan.objective, acceptance=goals, at=opened
    )
    scope.advance("ship")
    tasks: dict[str, tuple[TaskBuilder, list[str]]] = {}
    suite = _Suite(plan.title, plan.tasks)
    for title in (titles := list(plan.tasks)):
        waits_for = random.sample(list(tasks)[-3:], min(len(tasks), random.choice((0, 1, 1, 2))))
        criteria = [plan.tasks[title]] if random.random() < 0.9 else []
        hints = [f"src/{random.choice(plan.areas.split())}/"]
        priority = random.choice(("P0", "P1", "P1", "P2", "P2", "P2"))
        task = scope.task(
            title, priority=priority, depends_on=waits_for, acceptance=criteria, touch_hints=hints
        )
        tasks[task.id] = task, waits_for
    ended: dict[str, datetime] = {}
    for place, (task, waits_for) in enumerate(tasks.values()):
        start = max([opened + timedelta(days=1 + 1.2 * place), *(ended[other] for other in waits_for)])
        ended[task.id] = _until_now(_task_steps(task, titles[place], start, suite, random))
    if (end := max(ended.values()) + timedelta(hours=5)) < NOW:
        scope.complete(
            "# Closeout\n\nAll tasks are closed, and QA has passed the feature.\n\nOpen risks: none.\n",
            at=end,
            evidence=[
                scope.report("whole-suite.xml", junit(suite.passing(end), at=end - timedelta(hours=1)))
            ],
        )


def _task_steps(task: TaskBuilder, title: str, at: datetime, suite: _Suite, random: Random) -> Steps:
    def later(hours: float) -> datetime:
        return at + timedelta(minutes=round(60 * hours * random.lognormvariate(0, 0.6)))

    maker = random.choice(_MAKERS)
    for cycle in count(1):
        yield (at := later(8))
        task.move("working", at=at, actor=maker)
        if random.random() < 0.2 or title == _STILL_BLOCKED:
            yield (at := later(10))
            task.move("blocked", at=at, actor=maker, note=random.choice(_WAITS))
            yield (at := later(2000 if title == _STILL_BLOCKED else 60))
            task.move("working", at=at, actor=maker)
        yield (at := later(26))
        task.move("testing", at=at, actor=maker)
        if title == _DROPPED:
            tried = at - timedelta(minutes=10)
            task.scope.report(f"{task.id}-first-try.xml", suite.run(title, tried, is_first_try=True))
        if random.random() < 0.12:
            yield (at := later(4))
            task.move("working", at=at, actor=maker, note="A small thing to mend first")
            yield (at := later(4))
            task.move("testing", at=at, actor=maker)
        yield (at := later(10))
        luck = {_REUSED: 0.25 if cycle == 1 else 1, _BROKEN: 1, _UNPROVEN: 1}.get(title, random.random())
        if luck > 0.2:
            approver = maker if random.random() < 0.15 else "qa"
            evidence = _evidence(task, title, cycle, at, suite, random)
            if title != _FORGOTTEN:
                task.move("done", at=at, actor=approver, evidence=[evidence])
            if luck > 0.27:
                return
            yield (at := later(30))
        task.reject(random.choice(_FEEDBACK), at=at)


def _evidence(task: TaskBuilder, title: str, cycle: int, at: datetime, suite: _Suite, random: Random) -> str:
    luck, name, passed = random.random(), f"{task.id}-cycle-{cycle}", random.randint(6, 40)
    if title == _UNPROVEN:
        return "TODO"
    if title == _BORROWS:
        return "reports/T-001-cycle-1.xml"
    if title == _REUSED and cycle > 1:
        return f"reports/{task.id}-cycle-1.xml"
    if luck < 0.8 or title in (_BROKEN, _REUSED):
        return task.scope.report(f"{name}.xml", suite.run(title, at - timedelta(minutes=10)))
    if luck < 0.9:
        return f"pytest: {passed} passed"
    return task.scope.report(
        f"{name}.md", f"# Review of {task.id}\n\nThe criteria hold.\n\nVerdict: **PASS**\n"
    )


def _edit_a_projection(layout: Layout) -> None:
    """What a person does who takes the board for the source, so that the drift report has a diff to show."""
    (board,) = layout.memory.glob("batches/*/tasks.md")
    edited = layout.read_bytes(board).replace(b"| P3 |", b"| P1 |", 1)
    commit(layout, project_lock(layout), lambda: FileChanges(files={board: edited}))
