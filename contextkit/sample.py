"""A made-up team's quarter, the same each time, for ``contextkit demo``, the lab and our notebooks."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from random import Random

from contextkit.errors import UsageError
from contextkit.loading.layout import MEMORY, Layout, find_layout
from contextkit.testing import History, Task
from contextkit.writer.core import disk

START = datetime(2026, 7, 6, 9, tzinfo=UTC)
NOW = datetime(2026, 9, 30, 17, tzinfo=UTC)
_SEED = 5


@dataclass(frozen=True)
class _Plan:
    title: str
    owner: str | None
    first_day: int
    objective: str
    tasks: str


_PLANS = (
    _Plan(
        "Guest checkout", "BIZ-0001", 0, "Let people buy without making an account.",
        "Sketch the guest flow; Keep the basket without a login; Ask for an email only; Validate postcodes; "
        "Send the receipt; Offer an account afterwards; Rate-limit guest orders; Track drop-off; Write the "
        "help page",
    ),
    _Plan(
        "Faster builds", "OP-0001", 12, "Bring the main build under ten minutes.",
        "Time each stage; Cache dependencies; Split the slow suite; Run shards in parallel; "
        "Quarantine flaky tests; Shrink the base image; Publish build times",
    ),
    _Plan(
        "Saved cards", "BIZ-0001", 32, "Let returning customers pay in one step.",
        "Choose a token vault; Store card tokens; List saved cards; Remove a card; Handle expired cards; "
        "Challenge risky payments; Mask cards in logs; Migrate old tokens; Update the privacy notice; "
        "Load-test payment",
    ),
    _Plan(
        "Accessible forms", None, 52, "Make every form usable with a keyboard and a screen reader.",
        "Audit the forms; Label every field; Fix the focus order; Announce errors; Raise the contrast; "
        "Test with a screen reader; Add a lint rule",
    ),
    _Plan(
        "Order search", "OP-0002", 70, "Let support find any order in seconds.",
        "Pick the fields to index; Build the index; Search by email; Search by postcode; Page the results; "
        "Hide other tenants' orders; Reindex at night; Export results; Train the support team",
    ),
    _Plan(
        "Self-service refunds", "BIZ-0001", 79, "Let customers get a refund without writing in.",
        "Agree the refund rules; Model partial refunds; Build the request form; Call the payment provider; "
        "Restock returned goods; Email the outcome; Flag repeat refunders; Reconcile with the ledger; "
        "Show refund status; Write the runbook; Roll out to one region",
    ),
)  # fmt: skip
_CHORES = "Renew the certificate; Update the date library; Fix the footer link; Archive logs; Rotate keys"
_FEEDBACK = (
    "Fails when the basket is empty",
    "The error path has no test",
    "Totals are off by a cent",
    "Too slow with 10,000 orders",
    "Does not meet its acceptance criterion",
)
Life = Iterator[datetime]
"""Yields the time of its next step, and takes that step when it is resumed."""


def ensure(folder: Path) -> Path:
    """The sample in ``folder``. It is built unless it is there, and appears whole or not at all."""
    folder = folder.resolve()
    if not folder.exists():
        beside = Layout(Path(folder.anchor), folder.parent)
        disk.make_folders(beside, folder.parent)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as temporary:
            disk.move(beside, build(Path(temporary, "sample")), folder)
    elif not (folder / MEMORY).is_dir():
        raise UsageError(f"{folder} is in the way of the sample: name another folder with --out")
    return folder


def build(root: Path) -> Path:
    """Write the sample into a new folder."""
    history, random = History(root, START), Random(_SEED)
    history.operation("Build health", business=history.business("Online shop"))
    history.operation("Support tools")
    for plan in _PLANS:
        _workflow(history, plan, random)
    chores = history.batch("Small fixes", at=START)
    for week, title in enumerate(_CHORES.split("; ")):
        added = START + timedelta(weeks=1 + 2.5 * week)
        _until_now(_life(chores.task(title, priority="P3", at=added), added, random))
    chores.task("Support the old browser", at=START).move("cancelled", note="Nobody uses it now")
    _edit_a_projection(find_layout(root))
    return root


def _until_now(life: Life) -> datetime:
    """Take the steps that lie before `NOW`, and return the time of the last one or of the next."""
    for moment in life:
        if moment > NOW:
            break
    return moment


def _workflow(history: History, plan: _Plan, random: Random) -> None:
    opened = START + timedelta(days=plan.first_day)
    goals = ["Every task has evidence from its last cycle", "QA has passed the whole feature"]
    scope = history.workflow(
        plan.title, owner=plan.owner, objective=plan.objective, acceptance=goals, at=opened
    )
    scope.advance("ship")
    tasks: dict[str, tuple[Task, list[str]]] = {}
    for title in plan.tasks.split("; "):
        waits_for = random.sample(list(tasks)[-3:], min(len(tasks), random.choice((0, 1, 1, 2))))
        criteria = [f"{title}: shown by a test or a review"] if random.random() < 0.9 else []
        priority = random.choice(("P0", "P1", "P1", "P2", "P2", "P2"))
        task = scope.task(title, priority=priority, depends_on=waits_for, acceptance=criteria)
        tasks[task.id] = task, waits_for
    ended: dict[str, datetime] = {}
    for place, (task, waits_for) in enumerate(tasks.values()):
        start = max([opened + timedelta(days=1 + 1.2 * place), *(ended[other] for other in waits_for)])
        ended[task.id] = _until_now(_life(task, start, random))
    if (end := max(ended.values()) + timedelta(hours=5)) < NOW:
        scope.complete(
            "# Closeout\n\nAll tasks are closed, and QA has passed the feature.\n\nOpen risks: none.\n",
            at=end,
        )


def _life(task: Task, at: datetime, random: Random) -> Life:
    def later(hours: float) -> datetime:
        return at + timedelta(minutes=round(60 * hours * random.lognormvariate(0, 0.6)))

    for cycle in count(1):
        yield (at := later(8))
        task.move("working", at=at)
        if random.random() < 0.2:
            yield (at := later(10))
            task.move("blocked", at=at, note="Waiting for another team")
            yield (at := later(60))
            task.move("working", at=at)
        yield (at := later(26))
        task.move("testing", at=at)
        if random.random() < 0.12:
            yield (at := later(4))
            task.move("working", at=at, note="A small thing to mend first")
            yield (at := later(4))
            task.move("testing", at=at)
        yield (at := later(10))
        luck = random.random()
        if luck > 0.2:
            task.move("done", at=at, evidence=[_evidence(task, cycle, random)])
            if luck > 0.27:
                return
            yield (at := later(30))
        task.reject(random.choice(_FEEDBACK), at=at)


def _evidence(task: Task, cycle: int, random: Random) -> str:
    luck, name = random.random(), f"qa-{task.id}-{cycle}.md"
    if luck < 0.07:
        return f"reports/{name}"  # A report that nobody committed.
    if luck < 0.4:
        return f"pytest exit 0, {random.randint(40, 300)} passed (run {task.scope.revision})"
    return task.scope.report(name, f"# QA of {task.id}\n\nThe acceptance criteria hold.\n")


def _edit_a_projection(layout: Layout) -> None:
    """What a person does who takes the board for the source, so that the drift report has a diff to show."""
    (board,) = layout.memory.glob("batches/*/tasks.md")
    disk.replace(layout, board, layout.read_bytes(board).replace(b"| P3 |", b"| P1 |", 1))
