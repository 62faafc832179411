"""Single tasks: finding them by words, their stories, and each one's result."""

import pandas as pd

from contextkit.analysis.figures.proof import tasks_in_doubt
from contextkit.analysis.tables import Tables, evidence
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.commits import task_commits
from contextkit.analysis.tables.tasks import LISTED, TASKS
from contextkit.analysis.tables.timeline import each_history
from contextkit.analysis.tables.view import cached
from contextkit.evidence.closeout import described
from contextkit.evidence.references import Reference
from contextkit.evidence.stories import Story, tell
from contextkit.memory.history.task_commits import TaskCommit
from contextkit.memory.models.search import mentions
from contextkit.support.errors import UsageError
from contextkit.support.grouping import grouped

_RESULTS: c.Schema = {
    **c.pick(TASKS, "scope id title status priority cycles cycle_time"),
    "grade": (evidence.grade, "The grade of the task's evidence; null unless it is done."),
    "doubts": (c.texts, "Its open doubts, and the reasons that its tests give against it."),
    "evidence": (c.texts, "Each reference, with what was read from it or else its kind."),
}


@c.returns(LISTED)
def find(project: Tables, words: str) -> pd.DataFrame:
    """The tasks that mention all of some words, as ``contextkit task list --grep`` finds them.

    Args:
        words: Looked for in each task's id, title, criteria, touch hints and notes. Order, case and accents
            do not matter, and part of a word is enough.

    Example:
        >>> project.find("refund")["title"].head(2).tolist()
        ['Build the index', 'Agree the refund rules']
    """
    if not isinstance(words, str):
        raise UsageError(f"words should be text, not {words!r}")
    fits = [mentions(task, history, words) for _, task, history in each_history(project._in_view)]
    return project.tasks[list(LISTED)][pd.Series(fits, dtype=bool)].reset_index(drop=True)


def story(project: Tables, scope: str, task: str) -> Story:
    """One task's story, as ``contextkit task show`` tells it.

    Args:
        scope: The id, slug or path of its workflow or batch.
        task: The task's id.

    Returns:
        A `Story`: the criteria, each move with its actor and note, the cycles, each evidence reference with
        what was read from it, the task's own tests and doubts, and the commits that name it.

    Example:
        >>> [move.actor for move in project.story("WF-0001", "T-001").moves]
        ['agent-1', 'agent-1', 'qa']
    """
    found = project.scope(scope)
    return tell(project.judge, found, project.now, [task], _commits(project).get(found.id, ()))[0]


def stories(project: Tables, scope: str | None = None) -> list[Story]:
    """The stories of all tasks in view, in the order of the ``tasks`` table.

    Args:
        scope: The id, slug or path of the one workflow or batch to tell them for.

    Returns:
        A list with a `Story` for each task that could be read.

    Example:
        >>> len(project.stories()) == len(project.tasks)
        True
    """
    commits, told = _commits(project), []
    for found in project.whole_scopes if scope is None else [project.scope(scope)]:
        shown = [task.id for task in project.selection.apply(found).tasks]
        told += tell(project.judge, found, project.now, shown, commits.get(found.id, ())) if shown else []
    return told


@c.returns(_RESULTS)
def task_results(project: Tables) -> pd.DataFrame:
    """Each task with how it went: its cycles, its cycle time and its evidence.

    Example:
        >>> project.where(scope="WF-0001").task_results()["grade"].head(3).tolist()
        ['verified', 'verified', 'verified']
    """
    rows = []
    for scope, shown in project._whole_and_in_view():
        judged, doubts = project.judge.tasks(scope), tasks_in_doubt(project, scope)
        for task in shown.tasks:
            found = judged[task.id]
            rows.append((found.grade, tuple(doubts.get(task.id, ())), tuple(map(_line, found.references))))
    return project.tasks.join(c.frame(c.pick(_RESULTS, "grade doubts evidence"), rows))[list(_RESULTS)]


def _line(reference: Reference) -> str:
    return described(reference) if reference.cause else f"{reference.ref} ({reference.kind})"


@cached
def _commits(project: Tables) -> dict[str, list[TaskCommit]]:
    return grouped((commit.scope, commit) for commit in task_commits(project))
