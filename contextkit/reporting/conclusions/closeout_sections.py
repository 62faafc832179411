"""The parts of a closeout that are neither a table nor a chart."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, starmap, zip_longest
from pathlib import Path

from markupsafe import Markup

from contextkit.analysis.figures.closeout import fix_options
from contextkit.analysis.figures.stats import plain_rows
from contextkit.analysis.project import Project
from contextkit.analysis.tables.evidence import tasks_per_result
from contextkit.evidence.closeout import REASONS
from contextkit.evidence.problems import Problem
from contextkit.evidence.proof.rule_catalog import DOUBTS
from contextkit.memory.loading import Scope
from contextkit.reporting.conclusions.closeout import (
    doubts_and_waived,
    only_verdict,
    revisions,
    signoff_state,
    waiver_in_words,
)
from contextkit.reporting.conclusions.evidence_coverage import unseen
from contextkit.reporting.display import blocks
from contextkit.reporting.display.blocks import ActionItem, Block, Section
from contextkit.reporting.display.stories import PageWording
from contextkit.support.text import and_more, truncate

_MOST_CHANGES = 20
_NO_SCOPE = Section(blocks.note("There is no workflow or batch to show."))


def obstacles(project: Project) -> Section:
    """Each reason not to close and each doubt, with its tasks and remedies; what was waived; and `unseen`.

    Args:
        project: A project narrowed to one scope.

    Returns:
        Lists under their own headings, or nothing to show if all is well. A cancelled workflow has the
        reason for that instead.
        ``project.obstacles()`` and ``project.doubts`` have the same as DataFrames.

    Example:
        >>> conclusions.obstacles(project.where(scope="WF-0006"))
        What stands in the way
        Tasks are still open (open-tasks)...
    """
    if not (verdict := only_verdict(project)):
        return Section()
    parts = _cancellation(project, verdict.scope) if verdict.cancelled else []
    doubts, waived = doubts_and_waived(project, verdict)
    # Open tasks are work under way, so they follow the finished tasks that need a look.
    problems = sorted(verdict.obstacles, key=lambda problem: problem.reason == "open-tasks")
    lists = [("What stands in the way", problems), ("Doubts about done tasks", doubts)]
    for heading, found in (
        *(lists[::-1] if verdict.reasons == ["open-tasks"] else lists),
        ("Waived", waived),
    ):
        parts += [blocks.heading(heading, 2)] if found else []
        for reason, group in groupby(found, key=lambda obstacle: obstacle.reason):
            parts += [
                blocks.heading(f"{(REASONS | DOUBTS)[reason]} ({reason})"),
                *_problem_lists(project, verdict.scope, list(group)),
            ]
    parts += _broken_signoff(project, verdict.scope)
    return Section(*parts, *unseen(project).parts)


def _cancellation(project: Project, scope: Scope) -> list[Block]:
    """The notes that ``workflow cancel`` left. Files keep no history, so a view of the past has none."""
    names = [] if project.snapshot.as_of else sorted(Path(scope.place.folder).glob("reports/cancelled-*.md"))
    wording = PageWording(project.judge, scope, project.timezone)
    notes = [wording.content(project.judge.report_file(scope, f"reports/{path.name}")) for path in names]
    shown = [Block(note, blocks.plain(note)) for note in notes if note]
    return [blocks.heading("Why it was cancelled", 2), *shown] if shown else []


def _problem_lists(project: Project, scope: Scope, found: Sequence[Problem]) -> Iterator[Block]:
    """The problems under each piece of advice, each with its task, and its waiver or its command."""
    tasks, is_present = {task.id: task for task in scope.tasks}, not (project.snapshot.as_of or project.ref)
    notes = {event.task_id: event.note for event in scope.events if event.to_status == "blocked"}
    items: dict[str, list[ActionItem]] = defaultdict(list)
    for problem, following in zip_longest(found, found[1:]):
        lead, detail, is_open = Markup(), problem.detail, problem.reason == "open-tasks"
        if task := tasks.get(problem.task_id or ""):
            lead = blocks.mark(scope.id, task.id) + f" {truncate(task.title, 200)} – "
            if is_open and task.status == "blocked" and notes.get(task.id):
                detail += f": {notes[task.id]}"
        elif problem.reason == "broken-evidence":
            lead = Markup("The workflow's QA – ")
        item = lead + blocks.text(detail)
        if problem.waiver:
            words = waiver_in_words(problem.waiver, project.timezone)
            item += " " + blocks.note(words[0].upper() + words[1:]).html
        # Work under way needs no remedy, and one command fixes all the references of a task.
        has_remedy = is_present and not problem.waiver and (scope.status == "done" or not is_open)
        is_last = following is None or following.command != problem.command
        ways = fix_options(scope, task, problem.advice, problem.command, *problem.alternatives)
        items[ways.advice * has_remedy].append(
            ActionItem(item, *ways[1:]) if has_remedy and is_last else ActionItem(item)
        )
    return starmap(blocks.action_list, items.items())


def _broken_signoff(project: Project, scope: Scope) -> list[Block]:
    """What has changed since the sign-off, and the step that the index gives for it."""
    if not (changes := signoff_state(project, scope).changes):
        return []
    rows = plain_rows(project.attention().query("kind == 'signoff'"))
    action, command = "Sign it off again when it is ready", None
    if rows:
        action, command = rows[0]["action"], rows[0]["command"]
    listed = blocks.lines([*changes[:_MOST_CHANGES], *and_more(changes, _MOST_CHANGES)])
    return [
        blocks.heading("Changed since the sign-off", 2),
        blocks.action_list(action, [ActionItem(listed, command)]),
    ]


def purpose(project: Project) -> Section:
    """A scope's owner, objective and acceptance criteria, its sign-off, and the files that were read.

    Args:
        project: A project narrowed to one scope.

    Returns:
        Labelled values.

    Example:
        >>> conclusions.purpose(project.where(scope="WF-0001"))
        Owner: BIZ-0001 Online shop...
    """
    if not (verdict := only_verdict(project)):
        return _NO_SCOPE
    scope = verdict.scope
    owner = f"{scope.owner} {project.owner_titles.get(scope.owner or '', '')}"
    facts = [("Owner", owner if scope.owner else "None: this is neutral work")]
    if scope.definition:
        criteria = scope.definition.acceptance
        facts += [
            ("Objective", scope.definition.objective),
            ("Acceptance criteria", blocks.bullets(criteria).html if criteria else "None are recorded"),
        ]
    signoff = signoff_state(project, scope)
    facts.append(("Sign-off", signoff.sentence))
    files = {"tasks": scope.store_file, "workflow": "workflow-state.json"}
    read = [
        f"{files[name]} at revision {n}" for name, n in revisions(project, scope).items() if n is not None
    ]
    return Section(blocks.facts(*facts, ("Read from", ", ".join([scope.path, *read]))))


def stories(project: Project) -> Section:
    """The story of each task in view, folded to a line. On a page, every mention of a task leads here.

    Args:
        project: A project narrowed to one scope.

    Returns:
        Each task's doubts, criteria, tests, failures, moves, evidence, report files, amendments, waivers
        and commits. Only files under the scope's ``reports/`` and ``evidence/`` are embedded.

    Example:
        >>> conclusions.stories(project.where(scope="WF-0001"))
        T-001 Sketch the guest flow: done, 3 moves...
    """
    if not (verdict := only_verdict(project)):
        return _NO_SCOPE
    if not verdict.scope.tasks:
        return Section("There are no tasks." if verdict.scope.store else "The tasks could not be read.")
    wording = PageWording(project.judge, verdict.scope, project.timezone, tasks_per_result(project))
    return Section(*map(wording.story, project.stories()))


def receipt(project: Project) -> Section:
    """A workflow's QA status and evidence, its blockers, and the text of its last report.

    Args:
        project: A project narrowed to one scope.

    Returns:
        Labelled values and the report, or a sentence for a batch, which has none of these.

    Example:
        >>> conclusions.receipt(project.where(scope="WF-0001"))
        QA status: passed...
    """
    if not (verdict := only_verdict(project)):
        return _NO_SCOPE
    scope, judge = verdict.scope, project.judge
    if not (state := scope.state):
        return Section(
            "A batch keeps none." if scope.kind == "batch" else "The workflow's state is not known."
        )
    wording, last = PageWording(judge, scope, project.timezone), state.last_report_ref
    file = judge.report_file(scope, last) if last else None
    amendments = blocks.lines(Markup(wording.amendment(each)) for each in judge.amendments(scope, None))
    return Section(
        blocks.facts(
            ("QA status", state.qa.status),
            ("QA evidence", blocks.lines(map(wording.reference, judge.qa(scope))) or "None"),
            *([("Amendments", amendments)] if amendments else []),
            ("Blockers", blocks.lines(state.blockers) or "None"),
            ("Last report", f"{last}{'' if file else ': no such file'}" if last else "None is recorded"),
        ),
        Block(wording.content(file), ""),
    )
