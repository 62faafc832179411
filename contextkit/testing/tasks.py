"""The steps of a task."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from contextkit import writer
from contextkit.analysis.parameters import When
from contextkit.writer.amendments import amendment_request
from contextkit.writer.core.commit import unflushed
from contextkit.writer.rules.tasks import Move
from contextkit.writer.tasks import move_request

if TYPE_CHECKING:
    from contextkit.testing.scopes import ScopeBuilder


@dataclass
class TaskBuilder:
    """A task of a `History`. Each method returns it, so that steps can be chained.

    Attributes:
        scope: Its workflow or batch.
        id: The task's id.

    Example:
        >>> from contextkit.testing import History
        >>> task = History("shop").workflow("Checkout").task("Take cards")
        >>> task.id
        'T-001'
    """

    scope: "ScopeBuilder"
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
            >>> from contextkit.testing import History
            >>> task = History("shop").workflow("Checkout").task("Take cards")
            >>> task = task.move("working", "blocked", note="Waiting for keys")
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
            >>> from contextkit.testing import History
            >>> task = History("shop").workflow("Checkout").task("Take cards")
            >>> task = task.finish(evidence="12 passed")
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
            >>> from contextkit.testing import History
            >>> task = History("shop").workflow("Checkout").task("Take cards")
            >>> task = task.finish().reject("Refunds fail")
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
            >>> from contextkit.testing import History
            >>> task = History("shop").workflow("Checkout").task("Take cards")
            >>> task = task.finish(evidence="TODO").amend("Ran at last", add="12 passed", remove="TODO")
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
