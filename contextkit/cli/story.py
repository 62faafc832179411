"""The ``task show`` command."""

from typing import Annotated

import typer

from contextkit.cli.common import AsJson, Ref, Results, Root, show, show_json
from contextkit.evidence import Judge
from contextkit.evidence.results.todays_run import read_today
from contextkit.evidence.stories import tell
from contextkit.memory.history.at_commit import snapshot_of
from contextkit.memory.history.task_commits import commits


def show_task(
    task: Annotated[str, typer.Argument(metavar="TASK", help="The task's id, such as T-001.")],
    scope: Annotated[str, typer.Option(metavar="ID", help="Its workflow or batch: id, slug or folder.")],
    ref: Ref = None,
    results: Results = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Tell one task's story: its criteria, tests, doubts, moves, evidence and commits.

    contextkit task show T-001 --scope WF-0003
    """
    snapshot = snapshot_of(root, ref, scope)
    (found,) = snapshot.scopes
    judge = Judge.of(snapshot, read_today(results))
    (story,) = tell(judge, found, snapshot.now, [task], commits(snapshot, found.id, task))
    if as_json:
        show_json(story.to_json())
    else:
        show(story.to_markdown())
