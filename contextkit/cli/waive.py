"""``contextkit waive`` and ``contextkit signoff``."""

from typing import Annotated

import typer

from contextkit import writer
from contextkit.cli.common import AsJson, Results, Root
from contextkit.cli.options import WAIT, Actor, IfUnchanged, Reason, ScopeId, Wait, read_expected, show_result


def waive(
    scope: ScopeId,
    rule: Annotated[
        str, typer.Option(metavar="RULE", help="A closeout reason or a doubt, such as few-tests.")
    ],
    reason: Reason,
    actor: Actor,
    task: Annotated[
        str | None, typer.Option("--task", metavar="TASK", help="The task that has the problem.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="The last day on which it works.")] = None,
    unchanged: IfUnchanged = None,
    results: Results = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Accept one known problem or doubt. It stays visible, but no longer fails the gate or blocks completion.

    contextkit waive --scope WF-0003 --task T-002 --rule broken-evidence --reason "The log was lost"
    --actor lead
    """
    result = writer.waive(
        root,
        scope,
        rule,
        reason=reason,
        actor=actor,
        task_id=task,
        until=until,
        expected_revision=read_expected(None, unchanged),
        wait=wait,
        results=results,
    )
    where = f"{task} of {result.scope}" if task else result.scope
    show_result(result, f"Waived {rule} for {where}{f' until {until}' if until else ''}.", as_json)


def signoff(
    scope: Annotated[
        str, typer.Argument(metavar="ID", help="The id, slug or folder of a workflow or batch.")
    ],
    actor: Actor,
    results: Results = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Record that a scope is ready to close, with digests of what that rests on. `verify` checks them.

    contextkit signoff WF-0003 --actor lead
    """
    result = writer.sign_off(root, scope, actor=actor, results=results, wait=wait)
    show_result(result, f"{result.scope} is signed off by {actor}.", as_json)
