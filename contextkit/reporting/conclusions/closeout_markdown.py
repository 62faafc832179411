"""The closeout as Markdown, small enough for a pull request or a release note whatever the scope's size."""

from collections.abc import Iterator, Sequence

from contextkit.analysis.project import Project
from contextkit.evidence.closeout import Verdict
from contextkit.evidence.problems import Problem
from contextkit.reporting.conclusions.conclusion import Tile, view_labels
from contextkit.reporting.conclusions.signoff import SignoffState
from contextkit.reporting.display.stories import waiver
from contextkit.support.quoting import markdown_list, markdown_section, markdown_text
from contextkit.support.text import and_more, name_some, truncate

_MOST_PROBLEMS, _MOST_DONE, _LONGEST_TITLE, _LONGEST_CAUSE = 10, 25, 100, 200


def paragraphs(
    project: Project,
    verdict: Verdict,
    title: str,
    headline: str,
    tiles: Sequence[Tile],
    signoff: SignoffState,
) -> Iterator[str]:
    """The verdict, the figures, the problems, what was waived and the finished tasks."""
    scope = verdict.scope
    yield f"## Closeout: {_short(title, _LONGEST_TITLE)}"
    if project.unreadable:
        yield f"**Incomplete:** could not read {name_some(list(map(_short, project.unreadable)), 3)}."
    view = view_labels(project, scope.id)
    yield f"**{headline}**" + (f" ({_short('; '.join(view))})" if view else "")
    figures = [f"{label}: {value} ({note})" for label, value, note in tiles]
    yield markdown_list([*figures, _short(signoff.sentence)])
    titles = {task.id: task.title for task in scope.tasks}

    def named(task_id: str | None) -> str:
        return _short(f"{task_id} {titles.get(task_id, '')}" if task_id else scope.id, _LONGEST_TITLE)

    def problem(found: Problem) -> str:
        accepted = f"; {_short(waiver(found.waiver, project.timezone))}" if found.waiver else ""
        return f"{named(found.task_id)} – {_short(found.detail)} ({found.reason}){accepted}"

    gravest = sorted(verdict.obstacles, key=lambda found: found.reason == "open-tasks")
    done = [f"{named(id_)} ({each.grade})" for id_, each in project.judge.tasks(scope).items() if each.grade]
    for heading, lines, most in (
        ("What stands in the way", list(map(problem, gravest)), _MOST_PROBLEMS),
        ("Waived", list(map(problem, verdict.waived)), _MOST_PROBLEMS),
        ("Changed since the sign-off", list(map(_short, signoff.changes)), _MOST_PROBLEMS),
        ("Done", done, _MOST_DONE),
    ):
        yield from markdown_section(f"### {heading}", [*lines[:most], *and_more(lines, most)])


def _short(words: str, most: int = _LONGEST_CAUSE) -> str:
    return markdown_text(truncate(words, most))
