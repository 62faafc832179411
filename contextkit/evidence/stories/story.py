"""Gathers all that is known of a task."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from contextkit.evidence.stories import forms
from contextkit.evidence.stories.cycles import Cycle, cycles_of
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.memory.models.tasks import Event
from contextkit.support.errors import UsageError
from contextkit.support.grouping import grouped

if TYPE_CHECKING:
    from contextkit.evidence import Judge
    from contextkit.evidence.kinds import Reference
    from contextkit.memory.history.task_commits import TaskCommit
    from contextkit.memory.loading import Scope
    from contextkit.memory.models.records import Amendment, Waiver


@dataclass(frozen=True, repr=False)
class Story:
    """One task, with everything that happened to it.

    It has the task's ``scope``, ``id``, ``title``, ``status``, ``priority``, ``created_at``, ``acceptance``,
    ``depends_on``, ``touch_hints`` and ``report_refs``, as in the ``tasks`` table.

    Attributes:
        scope_title: The title of its workflow or batch, if that has one.
        revision: The task store's revision, which a change must expect. None in a view of the past.
        moves: Its events in order, each with ``at``, ``from_status``, ``to_status``, ``actor`` and ``note``.
        cycles: Its attempts, each with its own moves.
        grade: The grade of its evidence, if it is done.
        references: Each evidence reference with its ``kind``, whether it ``counts`` and is ``fresh``, the
            ``cause`` in words, and the ``outcome`` that was read from its file.
        missing_reports: Those of its ``report_refs`` that name no file.
        amendments: The changes to its evidence that were made without a move.
        waivers: The problems of it that someone accepted, including waivers that have expired.
        commits: The git commits that name it, each with the ``files`` that it changed.

    Example:
        >>> story = project.story("WF-0001", "T-001")
        >>> story.moves[0].to_status
        'working'
    """

    scope: str
    scope_title: str | None
    revision: int | None
    id: str
    title: str
    status: str
    priority: str
    created_at: datetime | None
    acceptance: tuple[str, ...]
    depends_on: tuple[str, ...]
    touch_hints: tuple[str, ...]
    report_refs: tuple[str, ...]
    moves: tuple[Event, ...]
    cycles: tuple[Cycle, ...]
    grade: str | None
    references: tuple["Reference", ...]
    missing_reports: tuple[str, ...]
    amendments: tuple["Amendment", ...]
    waivers: tuple["Waiver", ...]
    commits: tuple["TaskCommit", ...]

    def to_markdown(self, level: int = 1) -> str:
        """The story as ``contextkit task show`` prints it.

        Args:
            level: The level of its heading.

        Returns:
            Markdown in which users' text stays text. Times are in UTC.

        Example:
            >>> project.story("WF-0001", "T-001").to_markdown().startswith("# WF-0001 T-001: ")
            True
        """
        return forms.as_markdown(self, level)

    def to_json(self) -> dict[str, Any]:
        """The story as ``contextkit task show --json`` prints it.

        Returns:
            A dict of plain JSON values, with a key for each attribute.

        Example:
            >>> project.story("WF-0001", "T-001").to_json()["moves"][0]["to"]
            'working'
        """
        return forms.as_json(self)

    def __repr__(self) -> str:
        return self.to_markdown()


def tell(
    judge: "Judge",
    scope: "Scope",
    task_ids: Collection[str] | None = None,
    commits: Iterable["TaskCommit"] = (),
) -> list[Story]:
    """The stories of a scope's tasks, or of those named, in stored order. ``commits`` are the scope's."""
    if (store := scope.store) is None:
        raise InvalidAuthority(errors_in(scope.findings))
    histories = store.histories()
    wanted = set(histories if task_ids is None else task_ids)
    for unknown in sorted(wanted - set(histories)):
        when = " at that time" if judge.as_of else ""
        raise UsageError(f"{scope.id} has no task {unknown!r}{when}. `contextkit task list` shows its tasks")
    linked = grouped((commit.task_id, commit) for commit in commits)
    waivers = [filed.record for filed in judge.records(scope).waivers]
    judged = judge.tasks(scope) if len(wanted) == len(histories) else {}
    stories = []
    for task in (task for task in store.tasks if task.id in wanted):
        history = histories[task.id]
        evidence = judged.get(task.id) or judge.task(scope, task, history)
        story = Story(
            scope=scope.id,
            scope_title=scope.card.title if scope.card else None,
            revision=None if judge.as_of else store.revision,
            **{name: getattr(task, name) for name in forms.TASK_FIELDS},
            moves=tuple(history),
            cycles=tuple(cycles_of(task, history)),
            grade=evidence.grade,
            references=evidence.references,
            missing_reports=tuple(ref for ref in task.report_refs if not judge.report_file(scope, ref)),
            amendments=tuple(judge.amendments(scope, task.id)),
            waivers=tuple(waiver for waiver in waivers if waiver.task_id == task.id),
            commits=tuple(linked[task.id]),
        )
        stories.append(story)
    return stories
