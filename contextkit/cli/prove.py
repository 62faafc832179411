"""``contextkit prove``: runs a task's tests, and has the writer store and cite the run."""

import os
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from contextkit.cli.common import AsJson, Root, show, show_json
from contextkit.cli.options import WAIT, Actor, IfUnchanged, Remove, ScopeId, Wait, result_json, warn
from contextkit.cli.run_results import ResultFinder, advice_for
from contextkit.cli.running import run_command
from contextkit.evidence import Judge
from contextkit.evidence.problems import Problem
from contextkit.evidence.proof.queries import Criterion, criteria_of, open_doubts, reasons_against
from contextkit.evidence.results import MAX_BYTES
from contextkit.memory.git import GitError
from contextkit.memory.loading.layout import Layout, find_layout
from contextkit.memory.loading.lookup import find_scope
from contextkit.memory.models.runs import TestedFiles
from contextkit.support.errors import ContextKitError, UsageError
from contextkit.support.text import name_some
from contextkit.writer import inputs
from contextkit.writer.result import Result
from contextkit.writer.run_records import Execution
from contextkit.writer.runs import ProveAttempt, StoredRun

_MOST_TESTED_FILES = 2000

prove = typer.Typer(add_completion=False, rich_markup_mode=None)


class _WithCommand(TyperCommand):
    """Keeps what follows ``--`` apart, since the task before it may be left out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.obj = args[end + 1 :]
        if not ctx.obj and "--help" not in args:
            raise UsageError(
                "give the command that runs the tests after `--`, as in `-- pytest --junitxml=out.xml`"
            )
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- COMMAND..."]


@prove.command("prove", cls=_WithCommand)
def _prove(
    context: typer.Context,
    scope: ScopeId,
    task: Annotated[
        str | None, typer.Argument(metavar="TASK", help="The task's id. Leave it out for a workflow's QA.")
    ] = None,
    to: Annotated[Literal["testing", "done"] | None, typer.Option(help="Move the task after a pass.")] = None,
    results: Annotated[
        list[Path] | None,
        typer.Option(
            "--result", metavar="FILE", help="A result that the run writes, or a folder. Repeatable."
        ),
    ] = None,
    covers: Annotated[
        list[str] | None, typer.Option(metavar="N=TEST", help="Link criterion N to a test. Repeatable.")
    ] = None,
    remove: Remove = None,
    actor: Actor = "human",
    unchanged: IfUnchanged = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Run a task's tests, store the run, and cite it if it passes.

    contextkit prove T-002 --scope WF-0003 --to done -- pytest --junitxml=out.xml
    """
    command: list[str] = context.obj
    inputs.text("command", command[0])
    layout = find_layout(root)
    attempt = ProveAttempt(layout, scope, task, to, covers or (), remove or (), actor, unchanged, wait)

    finder = ResultFinder(results or (), command)
    tested = _tested_files(layout)
    started, clock = inputs.moment(None), time.monotonic()
    code, output = run_command(command, (sys.stderr if as_json else sys.stdout).buffer, MAX_BYTES + 1)
    seconds = time.monotonic() - clock
    found, fault = finder.find(output, exited_ok=code == 0)
    if tested:  # An earlier run's result was not under test.
        for file in finder.written():
            tested.files.pop(layout.show(os.path.abspath(file)), None)

    is_listed = any(each.outcome.tests or not each.outcome.total for each in found)
    advice = None if is_listed else advice_for(command, output)
    if advice and not (found or code or fault):
        raise ContextKitError(f"the run listed no test, so nothing was stored. {advice}")
    stored = attempt.store(found, Execution(command, Path.cwd(), started, seconds, code, tested, fault))
    if advice and not fault:
        warn([f"the run did not list its tests. {advice}"])
    try:
        result = attempt.cite(stored)
    except ContextKitError:
        if as_json:
            show_json(_as_json(stored, stored.result, is_cited=False))
        raise
    warn(result.warnings)
    if not found:
        warn(["the run showed no test, so it verifies nothing. Name the file that it writes with --result"])
    grade, criteria, problems, doubts = _findings(Judge(layout, parsed=attempt.parsed), scope, task)
    if as_json:
        rows = [{"text": c.text, "link": c.link, "tests": [str(t.test) for t in c.tests]} for c in criteria]
        listed = {
            "problems": list(map(Problem.to_json, problems)),
            "doubts": list(map(Problem.to_json, doubts)),
        }
        show_json(
            _as_json(stored, result, is_cited=task is not None) | {"grade": grade, "criteria": rows} | listed
        )
        raise typer.Exit(1 if problems else 0)
    show(f"Saved {result.path}/{stored.ref}: {stored.run.cause}")
    if task:
        graded = f", and is {grade}" if grade else ""
        show(f"{task} of {result.scope} is in {result.status}{graded}. Revision {result.revision}.")
    else:
        show(f"To cite it for the workflow's QA, complete the workflow with --evidence {stored.ref}")
    for number, criterion in enumerate(criteria, 1):
        show(f"  {number}. {criterion.text}\n     {_describe_links(number, criterion)}")
    for label, findings in (("problem", problems), ("doubt", doubts)):
        for each in findings:
            show(f"{label}: {each.rule}: {each.detail}\n  {each.remedy}")
    raise typer.Exit(1 if problems else 0)


def _findings(
    judge: Judge, scope_id: str, task_id: str | None
) -> tuple[str | None, list[Criterion], list[Problem], list[Problem]]:
    """A task's grade, its criteria with their tests, and the reasons and doubts that nobody has accepted."""
    scope = find_scope(judge.layout, scope_id)
    if not (task := scope.task(task_id or "")):
        return None, [], [], []
    grade = judge.task(scope, task, scope.histories()[task.id]).grade
    now = datetime.now(UTC)
    problems = [reason for reason in reasons_against(judge, scope, now, [task.id]) if not reason.waiver]
    return grade, criteria_of(judge, scope, task), problems, open_doubts(judge, scope, now, [task.id])


def _describe_links(number: int, criterion: Criterion) -> str:
    if criterion.tests:
        names = [
            f"{each.test} ({each.at_closing})" if each.at_closing else str(each.test)
            for each in criterion.tests
        ]
        return f"{'stated' if criterion.link == 'stated' else 'by name'}: {name_some(names, 3)}"
    return f"no test is linked. To link one, prove it with --covers {number}=TEST"


def _as_json(stored: StoredRun, result: Result, *, is_cited: bool) -> dict[str, object]:
    run = {"reference": stored.ref, "kind": stored.run.kind, "cause": stored.run.cause, "cited": is_cited}
    return result_json(result) | run


def _tested_files(layout: Layout) -> TestedFiles | None:
    """What is about to be tested. None outside git, and where too much differs from the commit."""
    memory = f"{layout.show(layout.memory)}/"

    def is_tested(path: str) -> bool:
        return not path.startswith(memory) and path.isprintable()

    with suppress(GitError):
        if (git := layout.repository) and (
            files := git.uncommitted_blobs(is_tested, _MOST_TESTED_FILES)
        ) is not None:
            return TestedFiles(commit=git.head(), files=files)
    return None
