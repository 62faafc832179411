"""What a call to the writer reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """How things stand after a call to the writer. A field that does not apply to the call is None or empty.

    Attributes:
        scope: The id of the workflow, batch, business or operation. Empty for a call on the whole project.
        path: Its folder, from the project root; `.` for the whole project.
        revision: The revision to expect next: the state's after a workflow call, the preferences' after a
            preference call, and else the task store's.
        changed: False if no authority had to change, as for a repeat.
        status: Of the task after a task call, and else of the workflow.
        phase: The workflow's phase.
        task_id: The task of a task call.
        owner: The business or operation that owns the scope.
        written: The files written, from `path`.
        created: Those of `written` that are new and are never overwritten, such as an attached copy.
        moved: Whether the package moved to or from `done/`.
        warnings: What the caller should know, though the call succeeded.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> made.revision, made.status, made.phase
        (0, 'backlog', 'intake')
    """

    scope: str = ""
    path: str = "."
    revision: int = 0
    changed: bool = True
    status: str | None = None
    phase: str | None = None
    task_id: str | None = None
    owner: str | None = None
    written: tuple[str, ...] = ()
    created: tuple[str, ...] = ()
    moved: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        """The id of what the call was about.

        Returns:
            The task's id after a task call, and else `scope`.

        Example:
            >>> writer.create_operation(root, "Night shift").id
            'OP-...'
        """
        return self.task_id or self.scope
