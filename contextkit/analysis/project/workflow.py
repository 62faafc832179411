"""One workflow of a loaded project."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from contextkit.analysis.figures import overview
from contextkit.memory.models.tasks import TaskStore
from contextkit.memory.models.workflows import ContextManifest, WorkflowDefinition, WorkflowState

if TYPE_CHECKING:
    from contextkit.analysis.project import Project


@dataclass(frozen=True, repr=False)
class Workflow:
    """A workflow's four authorities. One that could not be loaded, or is not known for that time, is None.

    Attributes:
        id: The workflow's id.
        definition: The model of ``workflow.json``.
        state: The model of ``workflow-state.json``.
        manifest: The model of ``context-manifest.json``.
        store: The model of ``tasks.json``, with the typed ``tasks`` and ``events``.
        project: The `Project` narrowed to this workflow, for its tables and figures.

    Example:
        >>> stuck = project.workflow("WF-0001").project.stuck()
    """

    id: str
    definition: WorkflowDefinition | None
    state: WorkflowState | None
    manifest: ContextManifest | None
    store: TaskStore | None
    project: "Project"

    @property
    def title(self) -> str | None:
        """The workflow's title, or None if its definition could not be read.

        Example:
            >>> heading = project.workflow("WF-0001").title
        """
        return self.definition.title if self.definition else None

    @property
    def status(self) -> str | None:
        """The status in the workflow's state file, or None if that is not known. Its folder never decides it.

        Example:
            >>> is_finished = project.workflow("WF-0001").status == "done"
        """
        return self.project.whole_scopes[0].status

    @property
    def tasks(self) -> pd.DataFrame:
        """The workflow's rows of the ``tasks`` table, as a DataFrame. The typed tasks are in ``store``.

        Example:
            >>> set(project.workflow("WF-0001").tasks["scope"])
            {'WF-0001'}
        """
        return self.project.tasks

    def __repr__(self) -> str:
        return f"{self.id} {self.title or ''}\n{overview.as_text(overview.workflow_lines(self.project))}"

    def _repr_html_(self) -> str:
        return overview.as_html(f"{self.id} {self.title or ''}", overview.workflow_lines(self.project))
