"""The commands that fail when something is wrong: ``check``, ``validate`` and ``verify``."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from contextkit.cli.common import AsJson, Ref, Root, ScopeName, fail_with, say, show, show_json
from contextkit.evidence import Judge, remedies, signoff, validation
from contextkit.memory.history.past import snapshot_of
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.reporting import output
from contextkit.support.errors import UsageError
from contextkit.support.text import plural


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
    workflow that is marked done.

    contextkit check --base origin/main --junit check.xml
    """
    # Importing the gate would add a tenth to the time of `validate` and `verify`.
    from contextkit.evidence.gate import check_project, formats

    for name, share in (("--min-coverage", min_coverage), ("--min-verified", min_verified)):
        if share is not None and not 0 <= share <= 1:
            raise UsageError(f"{name} should be a share from 0 to 1, such as 0.9, not {share:g}")
    run = partial(check_project, scope=scope, ref=ref, min_coverage=min_coverage, min_verified=min_verified)
    if hook:
        from contextkit.cli.stop_hook import run_hook

        run_hook(root, base, lambda project, since: run(project, base=since))
        return
    result = run(root, base=base)
    if junit:
        output.save_as(junit, formats.as_junit(result).encode())
    if markdown:
        output.append(markdown, formats.as_markdown(result).encode())
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for annotation in formats.as_annotations(result):
            (say if as_json else show)(annotation)
    if as_json:
        show_json(formats.as_json(result))
    else:
        show(formats.as_text(result))
    raise typer.Exit(0 if result.passed else 1)


def validate(ref: Ref = None, root: Root = None, as_json: AsJson = False) -> None:
    """List every error and warning in the project. Exits with 1 on any error.

    contextkit validate --json
    """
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
    ref: Ref = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Check that sign-offs still hold, and name what has changed since.

    contextkit verify WF-0003
    """
    snapshot = snapshot_of(root, ref, scope)
    judge, results = Judge(snapshot.layout), {}
    # A scope that could not be found may be one that was signed off.
    problems: list[object] = [f for f in snapshot.findings if f.path in snapshot.unreadable and not f.scope]
    for each in snapshot.scopes:
        if result := signoff.verify(judge, each, snapshot.now):
            results[each.id] = result
        elif unreadable := signoff.unreadable_signoffs(judge, each):
            problems += unreadable
        elif scope is not None:
            problems.append(f"{each.id} is not signed off. Run `{remedies.sign_off(each.id)}`")
    if as_json:
        show_json([_as_json(name, result) for name, result in results.items()])
    elif results or not problems:
        show(
            "\n".join(_in_words(name, result) for name, result in results.items()) or "Nothing is signed off."
        )
    fail_with(problems)
    if not all(result.holds for result in results.values()):
        raise typer.Exit(1)


def _as_json(scope: str, result: signoff.Verification) -> dict[str, object]:
    signed = result.signoff.predicate.model_dump(
        mode="json", include={"actor", "at", "commit", "uncommitted"}
    )
    return {"scope": scope, "holds": result.holds, "changes": result.changes, **signed, "path": result.path}


def _in_words(scope: str, result: signoff.Verification) -> str:
    signed = result.signoff.predicate
    head = f"{scope}: the sign-off by {signed.actor} on {signed.at:%Y-%m-%d}{result.signoff.commit_words}"
    return f"{head} holds." if result.holds else "\n  ".join([f"{head} no longer holds:", *result.changes])
