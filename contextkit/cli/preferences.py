"""``contextkit init`` and ``contextkit prefs``."""

import json
from typing import Annotated, Literal

import typer

from contextkit import writer
from contextkit.cli.common import AsJson, Root, say, show, show_json
from contextkit.cli.options import WAIT, Wait, warn
from contextkit.memory.loading import find_layout
from contextkit.memory.loading.preferences import read_preferences
from contextkit.memory.loading.reader import Reader
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.memory.models.preferences import json_text
from contextkit.support.errors import UsageError

prefs = typer.Typer(add_completion=False, rich_markup_mode=None)

Key = Annotated[str, typer.Argument(metavar="KEY", help="For example qa.depth.")]
Revision = Annotated[
    int, typer.Option("--expect-revision", metavar="N", min=0, help="The revision that `prefs` last showed.")
]
Actor = Annotated[str, typer.Option(help="owner, human or, for an inferred value, system.")]


def init(
    agents: Annotated[
        bool | None,
        typer.Option(
            "--agents/--no-agents",
            help="Tell agents to close tasks with `prove`, and add the Stop hook. Or take both out again.",
        ),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Rewrite the managed blocks and the hook, and drop repeats.")
    ] = False,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Start a project here, or seed what one lacks. Your own text and preferences are never overwritten.

    If you use the Node program, run its installer first.

    contextkit init --agents
    """
    seeded = writer.init_project(root, agents=agents, force=force, wait=wait)
    updated = [path for path in seeded.written if path not in seeded.created]
    if as_json:
        show_json({"created": seeded.created, "updated": updated, "warnings": seeded.warnings})
        return
    warn(seeded.warnings)
    lines = [*(f"created  {path}" for path in seeded.created), *(f"updated  {p}" for p in updated)]
    show("\n".join(lines) or "Nothing was changed.")
    if agents and ".codex/hooks.json" in updated:
        say("Codex runs a new hook only once you have trusted it: type /hooks there.")
    if hosts := [path for path in seeded.created if "/" not in path]:
        say(
            f"To use the Node program too, delete {' and '.join(hosts)} before you run its installer: "
            "it puts its instructions only into host files that it creates."
        )


@prefs.callback(invoke_without_command=True)
def preferences(context: typer.Context, root: Root = None, as_json: AsJson = False) -> None:
    """Read and change the owner's preferences. They recommend, and never authorise.

    contextkit prefs
    """
    if context.invoked_subcommand is None:
        list_preferences(root, as_json)
    elif root or as_json:
        raise UsageError(f"put --root and --json after `{context.invoked_subcommand}`")


@prefs.command("list")
def list_preferences(root: Root = None, as_json: AsJson = False) -> None:
    """Show the preferences and the store's revision.

    contextkit prefs list --json
    """
    reader = Reader(find_layout(root))
    store = read_preferences(reader).store
    if reader.unreadable:
        raise InvalidAuthority(errors_in(reader.findings))
    warn(reader.findings)
    revision, entries = (store.revision, store.preferences) if store else (0, ())
    if as_json:
        listed = [entry.model_dump(mode="json", by_alias=True) for entry in entries]
        show_json({"authority": "recommendation-only", "revision": revision, "preferences": listed})
        return
    show(f"Revision {revision}" + ("" if entries else ", no preferences"))
    for entry in entries:
        confidence = f", confidence {entry.confidence:g}" if entry.source == "inferred" else ""
        show(f"{entry.key} = {json_text(entry.value)}  ({entry.source}{confidence}, {entry.scope})")


@prefs.command("set")
def set_preference(
    key: Key,
    value: Annotated[str, typer.Argument(metavar="VALUE")],
    revision: Revision,
    kind: Annotated[
        Literal["text", "number", "boolean"], typer.Option("--type", help="How to read VALUE.")
    ] = "text",
    source: Annotated[str, typer.Option(help="explicit, or inferred for a guess.")] = "explicit",
    confidence: Annotated[float | None, typer.Option(help="Of a guess: above 0, at most 1.")] = None,
    scope: Annotated[str, typer.Option(help="A label: project, session or workflow.")] = "project",
    evidence: Annotated[list[str] | None, typer.Option(help="A relative path. May be repeated.")] = None,
    actor: Actor = "owner",
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Set a preference. The value is text unless --type says otherwise.

    contextkit prefs set qa.depth thorough --expect-revision 0
    """
    change = writer.set_preference(
        root,
        key,
        value if kind == "text" else _typed(value, kind),
        expected_revision=revision,
        source=source,
        confidence=confidence,
        scope=scope,
        evidence_refs=evidence or (),
        actor=actor,
        wait=wait,
    )
    _show_change(change, as_json)


@prefs.command()
def confirm(
    key: Key,
    revision: Revision,
    actor: Actor = "owner",
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Make an inferred preference explicit.

    contextkit prefs confirm qa.depth --expect-revision 1
    """
    change = writer.confirm_preference(root, key, expected_revision=revision, actor=actor, wait=wait)
    _show_change(change, as_json)


@prefs.command()
def reset(
    revision: Revision, actor: Actor = "owner", wait: Wait = WAIT, root: Root = None, as_json: AsJson = False
) -> None:
    """Remove every preference. The audit stays, but it has no values.

    contextkit prefs reset --expect-revision 2
    """
    _show_change(writer.reset_preferences(root, expected_revision=revision, actor=actor, wait=wait), as_json)


def _typed(text: str, kind: str) -> bool | int | float:
    try:
        value = json.loads(text.lower())
    except ValueError:
        value = None
    if not isinstance(value, int | float) or isinstance(value, bool) != (kind == "boolean"):
        raise UsageError(
            f"VALUE: should be {'true or false' if kind == 'boolean' else 'a number such as 0.5'}"
        )
    return value


def _show_change(change: writer.Result, as_json: bool) -> None:
    if as_json:
        show_json({"revision": change.revision, "changed": change.changed, "warnings": change.warnings})
        return
    warn(change.warnings)
    skipped = "" if change.changed else ", unchanged: a guess never replaces an explicit preference"
    show(f"Revision {change.revision}{skipped}")
