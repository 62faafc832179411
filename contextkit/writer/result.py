"""What a call to the writer returns or raises, and the commit that puts it into words."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from contextkit.memory.changes import FileChanges
from contextkit.memory.loading.layout import Layout
from contextkit.support.errors import LockBusy
from contextkit.support.refusals import Refused as Refused
from contextkit.support.refusals import WriteFailed as WriteFailed
from contextkit.writer.core.commit import commit
from contextkit.writer.core.locks import ForeignLock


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


@dataclass
class Writes(FileChanges):
    """Planned changes, with their result."""

    result: Result = field(default_factory=Result)
    """What to tell the caller. `describe` adds the files, the move and the warnings."""


def describe(layout: Layout, writes: Writes) -> Result:
    """The result of some writes. For a preview, give it a plan's writes instead of committing them."""
    result, moves = writes.result, {layout.show(old): layout.show(new) for old, new in writes.moves.items()}

    def shown(paths: Iterable[Path]) -> tuple[str, ...]:
        return tuple(layout.show(path).removeprefix(f"{result.path}/") for path in paths)

    created = shown(
        [*writes.new_files, *(f / name for f, names in writes.new_folders.items() for name in names)]
    )
    path, written = moves.get(result.path, result.path), created + shown(writes.files)
    warnings = (*result.warnings, *writes.warnings)
    return replace(result, path=path, written=written, created=created, moved=bool(moves), warnings=warnings)


def commit_writes(
    layout: Layout, lock: Path, plan: Callable[[], Writes], wait: float, *, make_folder: bool = False
) -> Result:
    """`commit` a plan, and `describe` what it wrote."""
    with suggest_unlock():
        return describe(layout, commit(layout, lock, plan, wait, make_folder=make_folder))


@contextmanager
def suggest_unlock() -> Iterator[None]:
    """Add the command that breaks a foreign lock to its error."""
    try:
        yield
    except ForeignLock as busy:
        path, command = busy.path, "contextkit unlock"
        if path.name == "tasks.json.lock":  # A scope goes by the name of its folder, or of its owner's.
            folder = path.parent.parent if path.parent.name in ("pipeline", "batch") else path.parent
            command += f" --scope {shlex.quote(folder.name)}"
        raise LockBusy(f"{busy}. If it is gone, run `{command}`") from None
