"""``contextkit resolve`` and ``contextkit workflow renumber``."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from contextkit import writer
from contextkit.cli.common import AsJson, Root, say, show, show_json
from contextkit.cli.options import WAIT, Wait, result_json, warn
from contextkit.support.text import name_some

_NEXT = {"rebase": "git rebase --continue", "cherry-pick": "git cherry-pick --continue", "stash": None}


def _answer(words: str) -> Any:
    return typer.Option(metavar="NAME", help=f"Settle the question of that name {words}. Repeat for more.")


def resolve(
    ours: Annotated[list[str] | None, _answer("as git's `ours` has it")] = None,
    theirs: Annotated[list[str] | None, _answer("as git's `theirs` has it")] = None,
    both: Annotated[list[str] | None, _answer("with both sides, where it offers that")] = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Merge both sides of the memory when git has stopped at a conflict, and stage it.

    Where a person must choose, nothing is changed and the exit code is 1.

    contextkit resolve --theirs WF-0003/T-002
    """
    try:
        done = writer.resolve(root, ours=ours or (), theirs=theirs or (), both=both or (), wait=wait)
    except writer.ChoiceNeeded as refusal:
        if as_json:
            show_json(asdict(writer.Resolution()) | {"questions": list(map(asdict, refusal.questions))})
        raise
    warn(done.warnings)
    if as_json:
        show_json(asdict(done) | {"questions": []})
        return
    if done.changed:
        show(f"Merged and staged {name_some(done.merged, 20) or 'the memory'}.")
    elif done.operation:
        show("The memory has nothing to resolve.")
    else:
        show("No merge has stopped in the memory.")
    if done.remaining:
        say(f"Outside the memory, these still have conflicts: {name_some(done.remaining, 20)}")
    elif done.changed and (step := _NEXT.get(done.operation or "", "git commit")):
        say(f"Go on with `{step}`.")


def renumber(
    workflow: Annotated[
        str,
        typer.Argument(
            metavar="WORKFLOW",
            help="Its slug or folder. The shared id means the one that main lacks, or else the newer one.",
        ),
    ],
    to: Annotated[
        str | None, typer.Option(metavar="ID", help="The new id. Default: the next free one.")
    ] = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Give one of two workflows or batches that took the same id a new one, with the references to it.

    contextkit workflow renumber gift-cards
    """
    result = writer.renumber_workflow(root, workflow, to=to, wait=wait)
    warn(result.warnings)
    if as_json:
        show_json(result_json(result))
    elif result.changed:
        show(f"It is now {result.scope}, in {result.path}")
    else:
        show(f"{result.scope} is the only scope with that id. To change it all the same, add --to.")
