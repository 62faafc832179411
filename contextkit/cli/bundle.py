"""``contextkit workflow load``."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from contextkit.cli.common import AsJson, Ref, Root, say, show, show_json
from contextkit.cli.sources import snapshot_of

if TYPE_CHECKING:
    from contextkit.bundle import Bundle

commands = typer.Typer()
_MARK = {True: " (historical)", False: ""}


@commands.command()
def load(
    workflow: Annotated[str, typer.Argument(metavar="ID", help="The workflow's id, slug or folder.")],
    history: Annotated[
        bool,
        typer.Option("--history", help="Add superseded decisions, finished workflows and migration records."),
    ] = False,
    all_reports: Annotated[
        bool, typer.Option("--all-reports", help="Give the text of every report, not only the last.")
    ] = False,
    ref: Ref = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Print a workflow's context bundle: its package, owner, decisions and preferences.

    contextkit workflow load WF-0003 --json
    """
    from contextkit.bundle import bundle_of

    snapshot = snapshot_of(root, ref, workflow)
    bundle = bundle_of(snapshot, history=history, all_reports=all_reports)
    if as_json:
        show_json(bundle.to_json())
    else:
        show("\n\n".join(part.rstrip() for part in _markdown(bundle)))
    for finding in bundle.diagnostics:
        if not as_json or finding["severity"] == "error":
            place = ": ".join(str(finding[key]) for key in ("path", "field") if key in finding)
            say(f"{finding['severity']}: {place}: {finding['message']}")
    if bundle.unreadable:
        say("error: the bundle is incomplete")
        raise typer.Exit(1)


def _markdown(bundle: "Bundle") -> Iterator[str]:
    definition = bundle.definition
    yield f"# {definition['id']} — {definition['title']}{_MARK[bundle.historical]}"
    if bundle.unreadable:
        yield f"**Incomplete.** These could not be read: {', '.join(bundle.unreadable)}"
    yield f"In `{bundle.dir}`."
    yield _json_section("workflow.json", definition)
    yield _json_section("workflow-state.json", bundle.state)
    yield _json_section("pipeline/tasks.json", bundle.tasks)
    yield from (f"## Document: {name}\n\n{text}" for name, text in bundle.documents.items() if text)
    for owner in filter(None, (bundle.owner, bundle.business)):
        yield _json_section(f"Owner: {owner['id']}{_MARK[owner['historical']]}", owner["record"])
    for decision in bundle.decisions:
        text = decision["content"] or f"{decision['title']}: `{decision['path']}`"
        yield f"## Decision: {decision['id']} ({decision['standing']})\n\n{text}"
    for other in bundle.dependencies:
        yield f"## Depends on: {other['id']}{_MARK[other['historical']]}"
        yield f"{other['title']}: {other['status']}"
    for report in bundle.reports:
        yield f"## Report: {report['ref']}{_MARK[report['historical']]}\n\n{report['content'] or ''}"
    preferences = bundle.preferences
    if preferences["entries"] or preferences["guidance"]:
        yield "## Preferences (they recommend, and never authorise)"
        lines = [
            f"- {entry['key']}: {json.dumps(entry['value'], ensure_ascii=False)}"
            for entry in preferences["entries"] or ()
        ]
        yield from filter(None, ("\n".join(lines), preferences["guidance"]))
    if bundle.omitted:
        yield f"## Left out as historical\n\n{', '.join(bundle.omitted)}. Add `--history` to see them."


def _json_section(title: str, value: object) -> str:
    return f"## {title}\n\n```json\n{json.dumps(value, indent=2, ensure_ascii=False)}\n```"
