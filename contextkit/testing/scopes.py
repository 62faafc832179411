"""The steps of a workflow or batch."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from contextkit import writer
from contextkit.analysis.parameters import When
from contextkit.testing.tasks import TaskBuilder, listed
from contextkit.writer import inputs
from contextkit.writer.core.commit import unflushed
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.rules.state import Completion
from contextkit.writer.scopes import ScopeRequest, change_scope
from contextkit.writer.workflows import CLOSING_QA, completion_request

if TYPE_CHECKING:
    from contextkit.testing.history import History


@dataclass
class ScopeBuilder:
    """A workflow or batch of a `History`. For any other step, call the writer with `now=history.tick()`.

    Attributes:
        history: The project.
        id: The scope's id.
        revision: That of its task store.

    Example:
        >>> from contextkit.testing import History
        >>> scope = History("shop").workflow("Checkout")
        >>> scope.revision
        0
    """

    history: "History"
    id: str
    revision: int = 0

    @unflushed()
    def task(self, title: str, *, at: When | None = None, **fields: Any) -> TaskBuilder:
        """Add a task.

        Args:
            title: What is to be done.
            at: When.
            **fields: Those of `writer.add_task`, such as `priority` or `depends_on`.

        Returns:
            The task, to move.

        Example:
            >>> from contextkit.testing import History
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
            >>> from contextkit.testing import History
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
            >>> from contextkit.testing import History
            >>> scope = History("shop").workflow("Checkout")
            >>> scope = scope.advance("ship")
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
            >>> from contextkit.testing import History
            >>> scope = History("shop").workflow("Checkout")
            >>> scope = scope.complete(evidence="12 passed")
        """
        self.advance("conclusion", at=at)
        report = self.report(f"closeout-{self.revision}.md", text)
        receipt = Completion(inputs.one_of("qa", qa, CLOSING_QA), listed(evidence) or (report,), report)
        self._change(completion_request(receipt, None, judged=False), self.history.now)
        return self

    @unflushed()
    def _change(self, request: ScopeRequest, at: When | None) -> int:
        return change_scope(self.history.root, self.id, request, self.history.tick(at), WAIT_SECONDS).revision
