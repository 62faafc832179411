"""``contextkit verify``."""

from typing import TYPE_CHECKING, Annotated

import typer

from contextkit.cli.common import AsJson, Ref, Root, fail_with, show, show_json
from contextkit.memory.history.sources import snapshot_of

if TYPE_CHECKING:
    from contextkit.evidence.signoff import Verification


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
    from contextkit.evidence import Judge, remedies, signoff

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


def _as_json(scope: str, result: "Verification") -> dict[str, object]:
    signed = result.signoff.predicate.model_dump(
        mode="json", include={"actor", "at", "commit", "uncommitted"}
    )
    return {"scope": scope, "holds": result.holds, "changes": result.changes, **signed, "path": result.path}


def _in_words(scope: str, result: "Verification") -> str:
    signed = result.signoff.predicate
    head = f"{scope}: the sign-off by {signed.actor} on {signed.at:%Y-%m-%d}{result.signoff.commit_words}"
    return f"{head} holds." if result.holds else "\n  ".join([f"{head} no longer holds:", *result.changes])
