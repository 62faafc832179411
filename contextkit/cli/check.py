"""The commands that fail when something is wrong: ``check``, ``validate`` and ``verify``.

Each imports its own part when it runs, since the other two would add a tenth to its time.
"""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from contextkit.cli.common import AsJson, Ref, Results, Root, ScopeName, fail_with, say, show, show_json
from contextkit.evidence import Judge, remedies
from contextkit.evidence.problems import Problem
from contextkit.evidence.results.todays_run import read_today
from contextkit.memory.history.at_commit import snapshot_of
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.support.errors import UsageError
from contextkit.support.text import plural

if TYPE_CHECKING:
    from contextkit.evidence.signoff import Verification


def check(
    scope: ScopeName = None,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="REF", help="Fail only on what is new since this branch left REF, and on rewrites."
        ),
    ] = None,
    min_coverage: Annotated[
        float | None, typer.Option(metavar="X", help="Fail if evidence coverage is below X, from 0 to 1.")
    ] = None,
    min_verified: Annotated[
        float | None,
        typer.Option(metavar="X", help="Fail if less than X of the done tasks have a passing test result."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail unless each done task is verified, with no open doubt.")
    ] = False,
    results: Results = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the result as JUnit XML.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add the result to the end of FILE as Markdown.")
    ] = None,
    hook: Annotated[
        bool,
        typer.Option("--hook", help="Be an agent's Stop hook: send it back to work on what is newly wrong."),
    ] = False,
    ref: Ref = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Fail on an invalid authority, an edited projection, bad evidence or a reason not to close.

    Every done task's evidence is checked. Closeout is checked for the named scope, or else for every
    workflow that is marked done. Doubts are printed, and fail only with --strict.

    contextkit check --base origin/main --junit check.xml
    """
    from contextkit.evidence.gate import output as gate_output
    from contextkit.evidence.gate.checks import check_project
    from contextkit.reporting import output

    for name, share in (("--min-coverage", min_coverage), ("--min-verified", min_verified)):
        if share is not None and not 0 <= share <= 1:
            raise UsageError(f"{name} should be a share from 0 to 1, such as 0.9, not {share:g}")
    shares = partial(check_project, min_coverage=min_coverage, min_verified=min_verified)
    run = partial(shares, scope=scope, ref=ref, strict=strict, results=results)
    if hook:
        from contextkit.cli.stop_hook import run_hook

        run_hook(root, base, lambda project, since: run(project, base=since, count_old=False))
        return
    result = run(root, base=base)
    if junit:
        output.save_as(junit, gate_output.as_junit(result).encode())
    if markdown:
        output.append(markdown, gate_output.as_markdown(result).encode())
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for annotation in gate_output.as_annotations(result):
            (say if as_json else show)(annotation)
    if as_json:
        show_json(gate_output.as_json(result))
    else:
        show(gate_output.as_text(result))
    raise typer.Exit(0 if result.passed else 1)


def validate(ref: Ref = None, root: Root = None, as_json: AsJson = False) -> None:
    """List every error and warning in the project. Exits with 1 on any error.

    contextkit validate --json
    """
    from contextkit.evidence import validation

    try:
        findings = validation.validate(snapshot_of(root, ref))
    except InvalidAuthority as problem:
        findings = list(problem.findings)
    errors = len(errors_in(findings))
    if as_json:
        show_json([finding.to_json() for finding in findings])
    else:
        # Errors come last, where a long list leaves them in sight.
        for finding in [*findings[errors:], *findings[:errors]]:
            show(f"{finding.severity}: {finding} [{finding.code}]")
        show(f"{plural(errors, 'error')}, {plural(len(findings) - errors, 'warning')}")
    raise typer.Exit(1 if errors else 0)


_NAMING = "A workflow's or batch's id, slug or folder. Default: all that are signed off."


def verify(
    scope: Annotated[str | None, typer.Argument(metavar="[ID]", help=_NAMING)] = None,
    results: Results = None,
    ref: Ref = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Check that sign-offs still hold, and name what has changed and which doubts have come since.

    contextkit verify WF-0003
    """
    from contextkit.evidence import signoff

    snapshot = snapshot_of(root, ref, scope)
    judge, verified = Judge.of(snapshot, read_today(results)), {}
    # A scope that could not be found may be one that was signed off.
    problems: list[object] = [f for f in snapshot.findings if f.path in snapshot.unreadable and not f.scope]
    for each in snapshot.scopes:
        if result := signoff.verify(judge, each, snapshot.now):
            verified[each.id] = result, signoff.doubts_since(judge, each, result.signoff, snapshot.now)
        elif unreadable := signoff.unreadable_signoffs(judge, each):
            problems += unreadable
        elif scope is not None:
            problems.append(f"{each.id} is not signed off. Run `{remedies.sign_off(each.id)}`")
    if as_json:
        show_json([_as_json(name, *found) for name, found in verified.items()])
    elif verified or not problems:
        show(
            "\n".join(_in_words(name, *found) for name, found in verified.items()) or "Nothing is signed off."
        )
    fail_with(problems)
    if not all(result.holds for result, _ in verified.values()):
        raise typer.Exit(1)


def _as_json(scope: str, result: "Verification", doubts: list[Problem]) -> dict[str, object]:
    signed = result.signoff.predicate.model_dump(
        mode="json", include={"actor", "at", "commit", "uncommitted"}
    )
    since = {"changes": result.changes, "doubts": list(map(Problem.to_json, doubts))}
    return {"scope": scope, "holds": result.holds, **since, **signed, "path": result.path}


def _in_words(scope: str, result: "Verification", doubts: list[Problem]) -> str:
    signed = result.signoff.predicate
    head = f"{scope}: the sign-off by {signed.actor} on {signed.at:%Y-%m-%d}{result.signoff.commit_words}"
    lines = [f"{head} holds." if result.holds else f"{head} no longer holds:", *result.changes]
    return "\n  ".join([*lines, *(f"a doubt that was not signed: {doubt}" for doubt in doubts)])
