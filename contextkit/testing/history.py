"""A project to build step by step, with its scopes and tasks."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from contextkit import writer
from contextkit.analysis.parameters import When, parse_moment
from contextkit.memory.ids import slug_for
from contextkit.memory.loading.layout import StrPath
from contextkit.writer import inputs
from contextkit.writer.amendments import amendment_request
from contextkit.writer.core.commit import unflushed
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.rules.state import Completion
from contextkit.writer.rules.tasks import Move
from contextkit.writer.scopes import ScopeRequest, change_scope
from contextkit.writer.tasks import move_request
from contextkit.writer.workflows import CLOSING_QA, completion_request

if TYPE_CHECKING:
    from contextkit.analysis.project import Project


class History:
    """A project to build. Its attribute `now` is the time of its last step.

    Args:
        root: The project's folder, which is made if need be.
        start: The time before the first step.

    Example:
        >>> History("shop").root.name
        'shop'
    """

    @unflushed()
    def __init__(self, root: StrPath, start: When = "2026-01-05T09:00Z") -> None:
        self.root, self.now = Path(root), parse_moment(start, "start")
        writer.init_project(self.root)

    @unflushed()
    def business(self, title: str) -> str:
        """Create a business.

        Args:
            title: Its name.

        Returns:
            Its id.

        Example:
            >>> History("shop").business("Online shop")
            'BIZ-0001'
        """
        return writer.create_business(self.root, title, kind="INITIATIVE", now=self.now).id

    @unflushed()
    def operation(self, title: str, business: str | None = None) -> str:
        """Create an operation.

        Args:
            title: Its name.
            business: The id of the business that it belongs to.

        Returns:
            Its id.

        Example:
            >>> History("shop").operation("Build health")
            'OP-0001'
        """
        made = writer.create_operation(self.root, title, now=self.now)
        if business:
            writer.confirm_business_link(self.root, made.id, business, now=self.now)
        return made.id

    @unflushed()
    def workflow(self, title: str, *, at: When | None = None, **fields: Any) -> "ScopeBuilder":
        """Create a workflow.

        Args:
            title: Its name.
            at: When.
            **fields: Those of `writer.create_workflow`, such as `owner`.

        Returns:
            The workflow, to add tasks to.

        Example:
            >>> History("shop").workflow("Checkout").id
            'WF-0001'
        """
        slug = fields.pop("slug", slug_for(title[:50], "work"))
        made = writer.create_workflow(self.root, slug, title=title, now=self.tick(at), **fields)
        return ScopeBuilder(self, made.id)

    @unflushed()
    def batch(
        self, title: str | None = None, *, owner: str | None = None, at: When | None = None
    ) -> "ScopeBuilder":
        """Create a batch.

        Args:
            title: The name of a neutral batch.
            owner: In place of a title, the id of its business or operation.
            at: When.

        Returns:
            The batch, to add tasks to.

        Example:
            >>> History("shop").batch("Chores").id
            'BATCH-0001'
        """
        return ScopeBuilder(self, writer.create_batch(self.root, title, owner=owner, now=self.tick(at)).id)

    def load(self, now: When | None = None) -> "Project":
        """Load what was built.

        Args:
            now: The time at which ages are measured. By default, that of the last step.

        Returns:
            The project.

        Example:
            >>> History("shop").load().tasks.empty
            True
        """
        from contextkit.analysis.project import load

        return load(self.root, now=now or self.now)

    def tick(self, at: When | None = None) -> datetime:
        """Move the clock.

        Args:
            at: The new time. By default, an hour on.

        Returns:
            The new time.

        Example:
            >>> History("shop").tick().hour
            10
        """
        self.now = self.now + timedelta(hours=1) if at is None else parse_moment(at, "at")
        return self.now


@dataclass
class ScopeBuilder:
    """A workflow or batch of a `History`. For any other step, call the writer with `now=history.tick()`.

    Attributes:
        history: The project.
        id: The scope's id.
        revision: That of its task store.

    Example:
        >>> scope = History("shop").workflow("Checkout")
        >>> scope.revision
        0
    """

    history: History
    id: str
    revision: int = 0

    @unflushed()
    def task(self, title: str, *, at: When | None = None, **fields: Any) -> "TaskBuilder":
        """Add a task.

        Args:
            title: What is to be done.
            at: When.
            **fields: Those of `writer.add_task`, such as `priority` or `depends_on`.

        Returns:
            The task, to move.

        Example:
            >>> scope = History("shop").workflow("Checkout")
            >>> scope.task("Take cards", priority="P0").id
            'T-001'
        """
        root, now = self.history.root, self.history.tick(at)
        added = writer.add_task(root, self.id, title, expected_revision=self.revision, now=now, **fields)
        self.revision = added.revision
        return TaskBuilder(self, added.id)

    @unflushed()
    def report(self, name: str, text: str) -> str:
        """Save a file under `reports/`.

        Args:
            name: The file's name.
            text: Its content, such as that of `junit`.

        Returns:
            The reference to it.

        Example:
            >>> scope = History("shop").workflow("Checkout")
            >>> scope.report("review.md", "No findings.")
            'reports/review.md'
        """
        writer.add_report(self.history.root, self.id, name, text, now=self.history.now)
        return f"reports/{name}"

    @unflushed()
    def advance(self, phase: str, *, at: When | None = None) -> "ScopeBuilder":
        """Take the workflow on to a later phase.

        Args:
            phase: Such as `ship`.
            at: When.

        Returns:
            The workflow.

        Example:
            >>> scope = History("shop").workflow("Checkout")
            >>> scope.advance("ship").history.load().workflows["phase"].tolist()
            ['ship']
        """
        now = self.history.tick(at)
        while writer.advance_workflow(self.history.root, self.id, now=now).phase != phase:
            pass
        return self

    def complete(
        self,
        text: str = "All tasks are closed.\n",
        *,
        at: When | None = None,
        evidence: Iterable[str] = (),
        qa: str = "passed",
    ) -> "ScopeBuilder":
        """Take the workflow to its last phase and mark it done, whether or not it is ready.

        Args:
            text: The closing report.
            at: When.
            evidence: QA's references. By default, the closing report.
            qa: `passed` or `skipped`.

        Returns:
            The workflow.

        Example:
            >>> scope = History("shop").workflow("Checkout")
            >>> scope.complete(evidence="12 passed").history.load().workflows["status"].tolist()
            ['done']
        """
        self.advance("conclusion", at=at)
        report = self.report(f"closeout-{self.revision}.md", text)
        receipt = Completion(inputs.one_of("qa", qa, CLOSING_QA), listed(evidence) or (report,), report)
        self._change(completion_request(receipt, None, judged=False), self.history.now)
        return self

    @unflushed()
    def _change(self, request: ScopeRequest, at: When | None) -> int:
        return change_scope(self.history.root, self.id, request, self.history.tick(at), WAIT_SECONDS).revision


@dataclass
class TaskBuilder:
    """A task of a `History`. Each method returns it, so that steps can be chained.

    Attributes:
        scope: Its workflow or batch.
        id: The task's id.

    Example:
        >>> task = History("shop").workflow("Checkout").task("Take cards")
        >>> task.id
        'T-001'
    """

    scope: ScopeBuilder
    id: str

    def move(
        self,
        *statuses: str,
        at: When | None = None,
        evidence: Iterable[str] = (),
        note: str | None = None,
        actor: str = "human",
    ) -> "TaskBuilder":
        """Move through some statuses.

        Args:
            *statuses: Each status in turn.
            at: When the last move is made.
            evidence: What the last move carries. A move to `done` with none gets a plain statement.
            note: The last move's note.
            actor: Who makes the moves.

        Returns:
            The task.

        Example:
            >>> task = History("shop").workflow("Checkout").task("Take cards")
            >>> task = task.move("working", "blocked", note="Waiting for keys")
            >>> task.scope.history.load().tasks["status"].tolist()
            ['blocked']
        """
        for status in statuses[:-1]:
            self.move(status, actor=actor)
        scope, to = self.scope, statuses[-1]
        refs = listed(evidence) or ([f"suite:run-{scope.revision}"] if to == "done" else [])
        move = Move(self.id, to, actor, note, refs, (), self._event())
        scope.revision = scope._change(move_request(move, scope.revision, judged=False), at)
        return self

    def finish(
        self, *, at: When | None = None, evidence: Iterable[str] = (), actor: str = "human"
    ) -> "TaskBuilder":
        """Move from the backlog through `working` and `testing` to `done`.

        Args:
            at: When it is done.
            evidence: What the move to `done` carries.
            actor: Who makes the moves.

        Returns:
            The task.

        Example:
            >>> task = History("shop").workflow("Checkout").task("Take cards")
            >>> task.finish(evidence="12 passed").scope.history.load().tasks["status"].tolist()
            ['done']
        """
        return self.move("working", "testing", "done", at=at, evidence=evidence, actor=actor)

    @unflushed()
    def reject(self, feedback: str, *, at: When | None = None, actor: str = "qa") -> "TaskBuilder":
        """Send the task back from `testing` or `done`, which starts its next cycle.

        Args:
            feedback: What is wrong.
            at: When.
            actor: Who rejects it.

        Returns:
            The task.

        Example:
            >>> task = History("shop").workflow("Checkout").task("Take cards")
            >>> task.finish().reject("Refunds fail").scope.history.load().tasks["status"].tolist()
            ['backlog']
        """
        scope, history = self.scope, self.scope.history
        options: dict[str, Any] = {"actor": actor, "event_id": self._event(), "now": history.tick(at)}
        scope.revision = writer.reject_task(
            history.root, scope.id, self.id, feedback, expected_revision=scope.revision, **options
        ).revision
        return self

    def amend(
        self,
        reason: str,
        *,
        add: Iterable[str] = (),
        remove: Iterable[str] = (),
        at: When | None = None,
        actor: str = "lead",
    ) -> "TaskBuilder":
        """Change the task's evidence without moving it.

        Args:
            reason: Why.
            add: References to add.
            remove: References to take away.
            at: When.
            actor: Who amends it.

        Returns:
            The task.

        Example:
            >>> task = History("shop").workflow("Checkout").task("Take cards")
            >>> task = task.finish(evidence="TODO").amend("Ran at last", add="12 passed", remove="TODO")
            >>> task.scope.history.load().evidence["ref"].tolist()
            ['12 passed']
        """
        request = amendment_request(
            self.id, self.scope.revision, reason, actor, listed(add), listed(remove), judged=False
        )
        self.scope.revision = self.scope._change(request, at)
        return self

    def _event(self) -> str:
        return f"step-{self.scope.revision + 1}"


def listed(values: Iterable[str]) -> tuple[str, ...]:
    """Some texts, of which one may be given bare."""
    return (values,) if isinstance(values, str) else tuple(values)
