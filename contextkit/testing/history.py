"""A project to build, and its clock."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from contextkit import writer
from contextkit.analysis.parameters import When, parse_moment
from contextkit.memory.ids import slug_for
from contextkit.memory.loading.layout import StrPath
from contextkit.testing.scopes import ScopeBuilder
from contextkit.writer.core.commit import unflushed

if TYPE_CHECKING:
    from contextkit.analysis.project import Project


class History:
    """A project to build. Its attribute `now` is the time of its last step.

    Args:
        root: The project's folder, which is made if need be.
        start: The time before the first step.

    Example:
        >>> from contextkit.testing import History
        >>> history = History("shop")
        >>> history.root.name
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
            >>> from contextkit.testing import History
            >>> history = History("shop")
            >>> history.business("Online shop")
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
            >>> from contextkit.testing import History
            >>> history = History("shop")
            >>> history.operation("Build health")
            'OP-0001'
        """
        made = writer.create_operation(self.root, title, now=self.now)
        if business:
            writer.confirm_business_link(self.root, made.id, business, now=self.now)
        return made.id

    @unflushed()
    def workflow(self, title: str, *, at: When | None = None, **fields: Any) -> ScopeBuilder:
        """Create a workflow.

        Args:
            title: Its name.
            at: When.
            **fields: Those of `writer.create_workflow`, such as `owner`.

        Returns:
            The workflow, to add tasks to.

        Example:
            >>> from contextkit.testing import History
            >>> history = History("shop")
            >>> history.workflow("Checkout").id
            'WF-0001'
        """
        slug = fields.pop("slug", slug_for(title[:50], "work"))
        made = writer.create_workflow(self.root, slug, title=title, now=self.tick(at), **fields)
        return ScopeBuilder(self, made.id)

    @unflushed()
    def batch(
        self, title: str | None = None, *, owner: str | None = None, at: When | None = None
    ) -> ScopeBuilder:
        """Create a batch.

        Args:
            title: The name of a neutral batch.
            owner: In place of a title, the id of its business or operation.
            at: When.

        Returns:
            The batch, to add tasks to.

        Example:
            >>> from contextkit.testing import History
            >>> history = History("shop")
            >>> history.batch("Chores").id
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
            >>> from contextkit.testing import History
            >>> history = History("shop")
            >>> history.load().tasks.empty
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
            >>> from contextkit.testing import History
            >>> history = History("shop")
            >>> history.tick().hour
            10
        """
        self.now = self.now + timedelta(hours=1) if at is None else parse_moment(at, "at")
        return self.now
