"""All that is known of one task, and its wording."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from textwrap import indent
from typing import TYPE_CHECKING, Any

from contextkit.evidence import Judge
from contextkit.evidence.references import Reference
from contextkit.evidence.stories.cycles import Cycle, cycles_of
from contextkit.evidence.stories.stuck import why_stuck
from contextkit.memory.loading import Scope
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.memory.models.records import Amendment, Waiver
from contextkit.memory.models.tasks import Event
from contextkit.memory.models.times import clock, format_instant
from contextkit.support.errors import UsageError
from contextkit.support.grouping import grouped
from contextkit.support.quoting import fenced, markdown_section, markdown_text
from contextkit.support.text import and_more, format_duration, name_some, truncate

if TYPE_CHECKING:
    from contextkit.evidence.problems import Problem
    from contextkit.evidence.proof.queries import Criterion, Failure, OwnTest
    from contextkit.memory.history.task_commits import TaskCommit

_TASK_FIELDS = (
    *("id", "title", "status", "priority", "created_at"),
    *("acceptance", "depends_on", "touch_hints", "report_refs"),
)
_MOST_TESTS, _MOST_CASES, _MOST_FAILURES, _LONGEST_NAME = 20, 3, 5, 200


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
        criteria: Each criterion's ``text``, with its ``link`` and the ``tests`` that are linked to it.
        tests: Its own tests, each with its ``test`` and the outcomes ``at_closing`` and ``today``.
        failures: The tests that failed in its work or fail today, each with its ``test``, ``run`` and
            ``message``, and the ``file`` and ``diff`` if the test's file changed before it passed.
        doubts: Its doubts, after the reasons ``dropped-test`` and ``failing-test``, as `Problem` objects.
        missing_reports: Those of its ``report_refs`` that name no file.
        amendments: The changes to its evidence that were made without a move.
        waivers: The problems of it that someone accepted, including waivers that have expired.
        commits: The git commits that name it, each with the ``files`` that it changed.
        stuck: Why it is stuck, as ``Project.stuck`` has it. None if it is not.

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
    references: tuple[Reference, ...]
    missing_reports: tuple[str, ...]
    amendments: tuple[Amendment, ...]
    waivers: tuple[Waiver, ...]
    criteria: tuple[Criterion, ...] = ()
    tests: tuple[OwnTest, ...] = ()
    failures: tuple[Failure, ...] = ()
    doubts: tuple[Problem, ...] = ()
    commits: tuple[TaskCommit, ...] = ()
    stuck: str | None = None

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
        wording = Wording()
        title = f"{wording.text(self.scope)} {wording.text(self.id)}: {wording.text(self.title)}"
        revision = [] if self.revision is None else [f"The task store is at revision {self.revision}."]
        parts = [f"{'#' * level} {title}", " ".join([*wording.facts(self), *revision])]
        if self.stuck:
            parts.append(f"**{self.stuck}.**")
        for heading, lines in wording.sections(self):
            parts += markdown_section(f"{'#' * (level + 1)} {heading}", lines)
        return "\n\n".join(parts)

    def to_json(self) -> dict[str, Any]:
        """The story as ``contextkit task show --json`` prints it.

        Returns:
            A dict of plain JSON values, with a key for each attribute.

        Example:
            >>> project.story("WF-0001", "T-001").to_json()["moves"][0]["to"]
            'working'
        """
        signed = ("at", "actor", "reason")
        return {
            **_fields(self, "scope", "scope_title", "revision", *_TASK_FIELDS, "missing_reports", "grade"),
            "stuck": self.stuck,
            "moves": [
                {
                    "from": move.from_status,
                    "to": move.to_status,
                    **_fields(move, "at", "actor", "note", "evidence_refs", "report_refs"),
                    "rejection": move.is_rejection,
                    "cycle": cycle.number,
                }
                for cycle in self.cycles
                for move in cycle.moves
            ],
            "cycles": [
                _fields(cycle, "number", "outcome", "started_at", "ended_at", "reworks", "feedback")
                | {"hours": None if cycle.length is None else round(cycle.length.total_seconds() / 3600, 2)}
                for cycle in self.cycles
            ],
            "references": [
                _fields(each, "ref", "kind", "counts", "old", "fresh", "cause", "path")
                | {
                    "outcome": _fields(
                        each.outcome, "format", "total", "failed", "skipped", "failing", "started"
                    )
                    if each.outcome and each.is_runner_file
                    else None
                }
                for each in self.references
            ],
            "criteria": [
                _fields(each, "text", "link") | {"tests": list(map(_test_json, each.tests))}
                for each in self.criteria
            ],
            "tests": list(map(_test_json, self.tests)),
            "failures": [
                _fields(each.test, "suite", "name")
                | {"result": each.run.path or None}
                | {name: getattr(each, name) or None for name in ("message", "file", "diff")}
                for each in self.failures
            ],
            "doubts": [each.to_json() for each in self.doubts],
            "amendments": [_fields(each, *signed, "added", "removed") for each in self.amendments],
            "waivers": [_fields(each, *signed, "rule", "cycle", "until") for each in self.waivers],
            "commits": [_fields(each, "commit", "at", "author", "subject", "files") for each in self.commits],
        }

    def __repr__(self) -> str:
        return self.to_markdown()


class Wording:
    """The sentences and sections of a story, as Markdown. A page overrides the methods that quote or link."""

    def __init__(self, timezone: str = "UTC") -> None:
        self.timezone = timezone

    def facts(self, story: Story) -> Iterator[str]:
        """The sentences under the title."""
        added = f"{clock(story.created_at, self.timezone)} {self.timezone}"
        yield f"Status {story.status}, priority {story.priority}, added {added}."
        if story.depends_on:
            yield f"Depends on {', '.join(self.task(story.scope, other) for other in story.depends_on)}."
        if story.touch_hints:
            yield f"Touches {self._listed(story.touch_hints)}."
        if story.moves and (last := story.moves[-1].to_status) != story.status:
            yield f"Its last move ends in {last}, which disagrees with its status."

    def sections(self, story: Story) -> Iterator[tuple[str, list[str]]]:
        """Each heading with its lines, of which there may be none."""
        yield "What its tests raise", list(map(self._doubt, story.doubts))
        criteria = list(map(self._criterion, story.criteria)) or list(map(self.text, story.acceptance))
        yield "Acceptance criteria", criteria
        yield "Its own tests", self._tests(story.tests, _MOST_TESTS)
        failures = list(map(self._failure, story.failures[:_MOST_FAILURES]))
        yield "Failures", failures + and_more(story.failures, _MOST_FAILURES)
        for cycle in story.cycles:
            length = "" if cycle.length is None else f", {format_duration(cycle.length)} of work"
            yield f"Cycle {cycle.number}: {cycle.outcome}{length}", list(map(self._move, cycle.moves))
        graded = f"Evidence: {story.grade}" if story.grade else "Evidence"
        yield graded, list(map(self.reference, story.references))
        yield "Report files", [self.report(ref, ref in story.missing_reports) for ref in story.report_refs]
        yield "Amendments", list(map(self.amendment, story.amendments))
        yield "Waivers", list(map(self._waiver, story.waivers))
        yield "Commits", list(map(self._commit, story.commits))

    def text(self, words: str) -> str:
        """Users' text, which must stay text."""
        return markdown_text(words)

    def task(self, scope: str, task_id: str) -> str:
        """Another task."""
        return self.text(task_id)

    def quotation(self, lines: str, language: str = "text") -> str:
        """Lines of a failure's message, or with the language ``diff`` of a file, under a list's item."""
        return "\n" + indent(fenced("\n".join(lines.splitlines()), language), "  ", lambda _: True)

    def reference(self, reference: Reference) -> str:
        """An evidence reference with what was read from it."""
        standing = ", old" if reference.old else "" if reference.counts else ", not counted"
        line = f"{self.text(reference.ref)} ({reference.kind}{standing})"
        if not reference.cause:
            return line
        failing = reference.outcome.failing if reference.outcome else ()
        unnamed = [self.text(name) for name in failing if name not in reference.cause]
        also = f"; also failing: {name_some(unnamed)}" if unnamed else ""
        return f"{line}: {self.text(reference.short_cause or reference.cause)}{also}"

    def report(self, ref: str, is_missing: bool) -> str:
        """A report file."""
        return self.text(ref) + ": no such file" * is_missing

    def amendment(self, made: Amendment) -> str:
        """Who changed the evidence, when, why and how."""
        removed = f"; removed {self._listed(made.removed)}" if made.removed else ""
        added = (
            f"; added {self._listed(refs)}" if (refs := [*made.added, *filter(None, [made.report])]) else ""
        )
        return f"{self._by(made.at, made.actor)}: {self.text(made.reason)}{removed}{added}"

    def _doubt(self, doubt: Problem) -> str:
        return f"{doubt.rule}{', waived' * bool(doubt.waiver)}: {self.text(doubt.detail)}"

    def _criterion(self, criterion: Criterion) -> str:
        tests = "; ".join(self._tests(criterion.tests, _MOST_CASES))
        return self.text(criterion.text) + (tests and f" – its test: {tests}")

    def _tests(self, tests: Sequence[OwnTest], most: int) -> list[str]:
        """Those that did not simply pass come first."""
        ranked = sorted(tests, key=lambda each: {each.at_closing, each.today} <= {"passed", None})
        lines = []
        for test, at_closing, today in ranked[:most]:
            outcomes = filter(None, [at_closing and f"{at_closing} at closing", today and f"{today} today"])
            name = self.text(truncate(str(test), _LONGEST_NAME))
            lines.append(f"{name} ({', '.join(outcomes) or 'in no run that it cites'})")
        return lines + and_more(tests, most)

    def _failure(self, failure: Failure) -> str:
        name = self.text(truncate(str(failure.test), _LONGEST_NAME))
        line = f"{name} failed in {self.text(str(failure.run))}."
        if failure.file:
            line += f" Its file, {self.text(failure.file)}, was changed after that."
        quoted = ((failure.message, "text"), (failure.diff, "diff"))
        return line + "".join(self.quotation(lines, language) for lines, language in quoted if lines)

    def _waiver(self, made: Waiver) -> str:
        terms = f"for {self.text(made.rule)} in cycle {made.cycle}" + f" until {made.until}" * bool(
            made.until
        )
        return f"{self._by(made.at, made.actor)}, {terms}: {self.text(made.reason)}"

    def _commit(self, made: TaskCommit) -> str:
        files = f" ({name_some(list(map(self.text, made.files)))})" if made.files else ""
        return f"{made.commit[:10]} {self._by(made.at, made.author)}: {self.text(made.subject)}{files}"

    def _move(self, event: Event) -> str:
        move = f" {event.from_status} to {event.to_status}{', rejected' * event.is_rejection}"
        note = f": {self.text(event.note)}" if event.note else ""
        offered = f" (offered {self._listed(event.evidence_refs)})" if event.evidence_refs else ""
        return self._by(event.at, event.actor, move) + note + offered

    def _by(self, at: datetime | None, actor: str, what: str = "") -> str:
        return f"{clock(at, self.timezone)}{what} by {self.text(actor)}"

    def _listed(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.text, names))


def tell(
    judge: Judge,
    scope: Scope,
    now: datetime,
    task_ids: Collection[str] | None = None,
    commits: Iterable[TaskCommit] = (),
) -> list[Story]:
    """The stories of a scope's tasks, or of those named, in stored order. ``commits`` are the scope's."""
    from contextkit.evidence.proof import queries  # 12 ms, which a caller of `tell_briefly` is spared.

    stories = {story.id: story for story in tell_briefly(judge, scope, task_ids)}
    linked = grouped((commit.task_id, commit) for commit in commits)
    reasons = queries.reasons_against(judge, scope, now, stories)
    doubts = grouped(
        (each.task_id, each) for each in (*reasons, *queries.doubts_of(judge, scope, now, stories))
    )
    return [
        replace(
            stories[task.id],
            criteria=tuple(queries.criteria_of(judge, scope, task)),
            tests=tuple(queries.own_tests(judge, scope, task)),
            failures=tuple(queries.failures_of(judge, scope, task)),
            doubts=tuple(doubts[task.id]),
            commits=tuple(linked[task.id]),
            stuck=why_stuck(judge, scope, task, stories[task.id].moves, now),
        )
        for task in scope.tasks
        if task.id in stories
    ]


def tell_briefly(judge: Judge, scope: Scope, task_ids: Collection[str] | None = None) -> list[Story]:
    """The same without tests, failures, doubts, commits and ``stuck``, which need git and other scopes."""
    if (store := scope.store) is None:
        raise InvalidAuthority(errors_in(scope.findings))
    histories = store.histories()
    wanted = set(histories if task_ids is None else task_ids)
    for unknown in sorted(wanted - set(histories)):
        when = " at that time" if judge.as_of else ""
        raise UsageError(f"{scope.id} has no task {unknown!r}{when}. `contextkit task list` shows its tasks")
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
            **{name: getattr(task, name) for name in _TASK_FIELDS},
            moves=tuple(history),
            cycles=tuple(cycles_of(task, history)),
            grade=evidence.grade,
            references=evidence.references,
            missing_reports=tuple(ref for ref in task.report_refs if not judge.report_file(scope, ref)),
            amendments=tuple(judge.amendments(scope, task.id)),
            waivers=tuple(waiver for waiver in waivers if waiver.task_id == task.id),
        )
        stories.append(story)
    return stories


def _test_json(own: OwnTest) -> dict[str, Any]:
    return _fields(own.test, "suite", "name") | _fields(own, "at_closing", "today")


def _fields(record: object, *names: str) -> dict[str, Any]:
    return {name: _plain(getattr(record, name)) for name in names}


def _plain(value: object) -> object:
    if isinstance(value, date):
        return format_instant(value) if isinstance(value, datetime) and value.tzinfo else value.isoformat()
    return list(value) if isinstance(value, tuple) else value
