"""What a call to the writer reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """How a scope stands after a call."""

    scope: str
    path: str
    """The scope's folder, from the project root."""
    revision: int
    """What to expect next: the state's revision after a workflow call, and else the task store's."""
    changed: bool
    """False if no authority had to change, as for a repeat."""
    status: str | None = None
    """Of the task after a task call, and else of the workflow."""
    phase: str | None = None
    task_id: str | None = None
    written: tuple[str, ...] = ()
    """The files written, from the scope's folder."""
    moved: bool = False
    warnings: tuple[str, ...] = ()
