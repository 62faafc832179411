"""``contextkit workflow load``."""

import json
from collections.abc import Iterator
from typing import Annotated

import typer

from contextkit.agents.bundle import Bundle, bundle_of
from contextkit.cli.boards import board_lines
from contextkit.cli.common import AsJson, Ref, Root, say, show, show_json
from contextkit.memory.history.at_commit import snapshot_of
from contextkit.memory.loading import Snapshot
from contextkit.memory.models.base import CLOSED
from contextkit.support.quoting import fenced, markdown_code, markdown_section, markdown_text
from contextkit.support.text import plural

_MARK = {True: " (historical)", False: ""}


def load(
    workflow: Annotated[str, typer.Argument(metavar="ID", help="The workflow's id, slug or folder.")],
    history: Annotated[
        bool,
        typer.Option("--history", help="Add closed tasks' stories, superseded decisions and other history."),
    ] = False,
    all_reports: Annotated[
        bool, typer.Option("--all-reports", help="Give the text of every report, not only the last.")
    ] = False,
    ref: Ref = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Print a workflow's context bundle: its board, open tasks, documents, owner and decisions.

    contextkit workflow load WF-0003 --json
    """
    snapshot = snapshot_of(root, ref, workflow)
    bundle = bundle_of(snapshot, history=history, all_reports=all_reports)
    if as_json:
        show_json(bundle.to_json())
    else:
        show("\n\n".join(part.rstrip() for part in _markdown(bundle, snapshot, history)))
    for finding in bundle.diagnostics:
        if not as_json or finding["severity"] == "error":
            place = ": ".join(str(finding[key]) for key in ("path", "field") if key in finding)
            say(f"{finding['severity']}: {place}: {finding['message']}")
    if bundle.unreadable:
        say("error: the bundle is incomplete")
        raise typer.Exit(1)


def _markdown(bundle: Bundle, snapshot: Snapshot, history: bool) -> Iterator[str]:
    definition = bundle.definition
    yield f"# {definition['id']} — {markdown_text(definition['title'])}{_MARK[bundle.historical]}"
    if bundle.unreadable:
        yield f"**Incomplete.** These could not be read: {', '.join(map(markdown_code, bundle.unreadable))}"
    yield f"In {markdown_code(bundle.dir)}."
    yield _json_section("workflow.json", definition)
    yield _json_section("workflow-state.json", bundle.state)
    yield from _tasks(snapshot, history)
    drifted = [found["path"] for found in bundle.diagnostics if found["code"] == "projection-drift"]
    for name, text in bundle.documents.items():
        is_behind = name == "continuation" and any(
            path.endswith("/CONTINUATION-PROMPT.md") for path in drifted
        )
        if text:
            yield f"## Document: {name}{' (not current: believe the board above)' if is_behind else ''}"
            yield text
    for owner in filter(None, (bundle.owner, bundle.business)):
        yield _json_section(f"Owner: {owner['id']}{_MARK[owner['historical']]}", owner["record"])
    for decision in bundle.decisions:
        text = (
            decision["content"]
            or f"{markdown_text(decision['title'] or '')}: {markdown_code(decision['path'])}"
        )
        yield f"## Decision: {decision['id']} ({decision['standing']})\n\n{text}"
    for other in bundle.dependencies:
        yield f"## Depends on: {other['id']}{_MARK[other['historical']]}"
        yield f"{markdown_text(other['title'] or '')}: {other['status']}"
    for report in bundle.reports:
        if report["content"] is not None:
            yield f"## Report: {markdown_text(report['ref'])}{_MARK[report['historical']]}"
            yield report["content"]
    listed = [
        markdown_text(r["ref"]) + _MARK[r["historical"]] for r in bundle.reports if r["content"] is None
    ]
    yield from markdown_section("## Other report files", listed)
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


def _tasks(snapshot: Snapshot, history: bool) -> Iterator[str]:
    """The board, and a brief story of each open task, or with ``history`` the whole story of every task."""
    (scope,) = snapshot.scopes
    assert scope.store
    yield "## Board\n\n" + fenced("\n".join(board_lines(scope, scope.store, scope.tasks)))
    told = [task.id for task in scope.tasks if history or task.status not in CLOSED]
    if untold := len(scope.tasks) - len(told):
        yield f"Add `--history` for the moves and evidence of {plural(untold, 'closed task')}."
    if told:
        from contextkit.evidence import Judge
        from contextkit.evidence.stories import tell, tell_briefly

        yield "## Tasks" if history else "## Open tasks"
        judge = Judge(snapshot.layout)
        stories = tell(judge, scope, snapshot.now) if history else tell_briefly(judge, scope, told)
        yield from (story.to_markdown(level=3) for story in stories)


def _json_section(title: str, value: object) -> str:
    return f"## {title}\n\n" + fenced(json.dumps(value, indent=2, ensure_ascii=False), "json")
