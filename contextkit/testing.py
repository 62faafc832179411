"""Builds a small history in a few lines, for tests and for notebooks pinned with nbval.

Every step goes through the writer, so the files are real and its rules apply. A step happens an hour
after the one before, unless ``at`` says when.

>>> history = History(tmp_path)  # doctest: +SKIP
>>> task = history.workflow("Checkout").task("Take cards", at="2026-03-02T09:00Z")  # doctest: +SKIP
>>> task.move("working", "testing").reject("No test for refunds").finish()  # doctest: +SKIP
>>> history.load().tasks["cycles"].tolist()  # doctest: +SKIP
[2]
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from contextkit import writer
from contextkit.analysis.moments import When, parse_moment
from contextkit.loading.layout import StrPath

if TYPE_CHECKING:
    from contextkit.project import Project

__all__ = ["History", "Scope", "Task"]


class History:
    """A project in the folder ``root``, which is made if need be. ``now`` is the time of its last step."""

    def __init__(self, root: StrPath, start: When = "2026-01-05T09:00Z") -> None:
        self.root, self.now = Path(root), parse_moment(start, "start")
        writer.init_project(self.root)

    def business(self, title: str) -> str:
        """Create a business, and return its id."""
        return writer.create_business(self.root, title, kind="INITIATIVE", now=self.now).id

    def operation(self, title: str, business: str | None = None) -> str:
        """Create an operation, confirmed for a business if one is given, and return its id."""
        made = writer.create_operation(self.root, title, now=self.now)
        if business:
            writer.confirm_business_link(self.root, made.id, business, now=self.now)
        return made.id

    def workflow(self, title: str, *, at: When | None = None, **fields: Any) -> "Scope":
        """Create a workflow. ``fields`` are those of `writer.create_workflow`, such as ``owner``."""
        words = "".join(c if c.isascii() and c.isalnum() else " " for c in title[:50].lower()).split()
        slug = fields.pop("slug", "-".join(words) or "work")
        return Scope(
            self, writer.create_workflow(self.root, slug, title=title, now=self.tick(at), **fields).scope
        )

    def batch(self, title: str | None = None, *, owner: str | None = None, at: When | None = None) -> "Scope":
        """Create a neutral batch with a title, or an owner's batch."""
        return Scope(self, writer.create_batch(self.root, title, owner=owner, now=self.tick(at)).id)

    def load(self, now: When | None = None) -> "Project":
        """The project, with ages measured at ``now`` or else at the last step."""
        from contextkit.project import load

        return load(self.root, now=now or self.now)

    def tick(self, at: When | None = None) -> datetime:
        """Set the clock, or move it an hour on."""
        self.now = self.now + timedelta(hours=1) if at is None else parse_moment(at, "at")
        return self.now


@dataclass
class Scope:
    """A workflow or a batch. ``revision`` is that of its task store."""

    history: History
    id: str
    revision: int = 0

    def task(self, title: str, *, at: When | None = None, **fields: Any) -> "Task":
        """Add a task. ``fields`` are those of `writer.add_task`, such as ``priority`` or ``depends_on``."""
        return Task(self, self._change(writer.add_task, title, at=at, **fields).task_id or "")

    def report(self, name: str, text: str) -> str:
        """Save a file under ``reports/``, and return the reference to it."""
        writer.add_report(self.history.root, self.id, name, text, now=self.history.now)
        return f"reports/{name}"

    def advance(self, phase: str, *, at: When | None = None) -> "Scope":
        """Take the workflow on to a later phase."""
        now = self.history.tick(at)
        while writer.advance_workflow(self.history.root, self.id, now=now).phase != phase:
            pass
        return self

    def complete(self, text: str = "All tasks are closed.\n", *, at: When | None = None) -> "Scope":
        """Take the workflow to its last phase and mark it done, with a closeout report as QA's evidence."""
        self.advance("conclusion", at=at)
        report = self.report(f"closeout-{self.revision}.md", text)
        receipt: dict[str, Any] = {"qa_status": "passed", "report_ref": report, "qa_evidence_refs": [report]}
        writer.complete_workflow(self.history.root, self.id, now=self.history.now, **receipt)
        return self

    def _change(self, change: Any, *arguments: str, at: When | None, **fields: Any) -> writer.Result:
        root, now = self.history.root, self.history.tick(at)
        result: writer.Result = change(
            root, self.id, *arguments, expected_revision=self.revision, now=now, **fields
        )
        self.revision = result.revision
        return result


@dataclass
class Task:
    """A task. Each method returns it, so that steps can be chained."""

    scope: Scope
    id: str

    def move(
        self, *statuses: str, at: When | None = None, evidence: Iterable[str] = (), note: str | None = None
    ) -> "Task":
        """Move through these statuses. ``at``, ``evidence`` and ``note`` belong to the last move."""
        for status in statuses[:-1]:
            self.move(status)
        refs = [evidence] if isinstance(evidence, str) else list(evidence)
        if statuses[-1] == "done" and not refs:
            refs = [f"suite:run-{self.scope.revision}"]
        self.scope._change(
            writer.move_task,
            self.id,
            statuses[-1],
            at=at,
            evidence_refs=refs,
            note=note,
            event_id=self._event(),
        )
        return self

    def finish(self, *, at: When | None = None, evidence: Iterable[str] = ()) -> "Task":
        """From the backlog through working and testing to done."""
        return self.move("working", "testing", "done", at=at, evidence=evidence)

    def reject(self, feedback: str, *, at: When | None = None) -> "Task":
        """Send the task back from testing or done, which starts its next cycle."""
        self.scope._change(writer.reject_task, self.id, feedback, at=at, event_id=self._event())
        return self

    def _event(self) -> str:
        return f"step-{self.scope.revision + 1}"
