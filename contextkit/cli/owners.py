"""``contextkit business``, ``operation`` and ``batch``."""

from typing import Annotated

import typer

from contextkit import writer
from contextkit.cli.common import AsJson, Root, show, show_json
from contextkit.cli.options import WAIT, Wait

Title = Annotated[str, typer.Argument(metavar="TITLE")]
OperationName = Annotated[str, typer.Argument(metavar="OPERATION", help="The operation's id or slug.")]
Id = Annotated[str | None, typer.Option("--id", help="A free id. Default: the one after the highest.")]
Slug = Annotated[str | None, typer.Option(help="The end of the folder's name. Default: from the title.")]
Intents = Annotated[
    list[str] | None,
    typer.Option(
        "--intent",
        help="CREATE, PROTECT, RECOVER, ENABLE, IMPROVE, LEARN, COMPLY or SERVE_MISSION. "
        "May be repeated; the first is the primary one.",
    ),
]


def create_business(
    title: Title,
    kind: Annotated[str, typer.Option(help="TRANSFORMATION, INITIATIVE, PROGRAMME, FEATURE or ENABLER.")],
    intents: Intents = None,
    id: Id = None,
    slug: Slug = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Create a business as a draft. Its value intent is CREATE unless you give one.

    contextkit business create "Seed library" --kind INITIATIVE
    """
    created = writer.create_business(
        root, title, kind=kind, value_intents=intents or ["CREATE"], id=id, slug=slug, wait=wait
    )
    _show_created(created, as_json)


def create_operation(
    title: Title,
    kind: Annotated[str, typer.Option(help="Any word, such as FIX.")] = "MAINTENANCE",
    mode: Annotated[str, typer.Option(help="direct, batch (also creates its batch) or workflow.")] = "direct",
    intents: Intents = None,
    urgency: Annotated[str, typer.Option(help="Any word.")] = "normal",
    severity: Annotated[str, typer.Option(help="Any word.")] = "low",
    id: Id = None,
    slug: Slug = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Create an operation that belongs to no business. Its value intent is IMPROVE unless you give one.

    contextkit operation create "Keep the pumps running" --mode batch
    """
    created = writer.create_operation(
        root,
        title,
        kind=kind,
        execution_mode=mode,
        value_intents=intents or ["IMPROVE"],
        urgency=urgency,
        severity=severity,
        id=id,
        slug=slug,
        wait=wait,
    )
    _show_created(created, as_json)


def link(
    name: OperationName,
    owner: Annotated[str, typer.Argument(metavar="BUSINESS", help="The business's id or slug.")],
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Confirm that an operation belongs to a business.

    contextkit operation link OP-0001 BIZ-0001
    """
    _show_link(writer.confirm_business_link(root, name, owner, wait=wait), as_json)


def unlink(name: OperationName, wait: Wait = WAIT, root: Root = None, as_json: AsJson = False) -> None:
    """Remove an operation's link to a business, or dismiss a suggested one.

    contextkit operation unlink OP-0001
    """
    _show_link(writer.remove_business_link(root, name, wait=wait), as_json)


def create_batch(
    title: Annotated[str | None, typer.Argument(metavar="[TITLE]", help="For a neutral batch.")] = None,
    owner: Annotated[str | None, typer.Option(help="The id or slug of a business or an operation.")] = None,
    id: Id = None,
    slug: Slug = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Create a neutral batch, or with --owner the batch of a business or an operation.

    contextkit batch create "Spring cleaning"
    """
    _show_created(writer.create_batch(root, title, owner=owner, id=id, slug=slug, wait=wait), as_json)


def _show_created(created: writer.Result, as_json: bool) -> None:
    if as_json:
        show_json({"id": created.id, "path": created.path})
    else:
        show(f"{created.id}  {created.path}")


def _show_link(result: writer.Result, as_json: bool) -> None:
    if as_json:
        show_json({"operation": result.id, "business": result.owner, "changed": result.changed})
    else:
        when = "now" if result.changed else "already"
        show(f"{result.id} {when} belongs to {result.owner or 'no business'}.")
