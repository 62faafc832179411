"""``contextkit intake``: prints the Intake Envelope of a request."""

from typing import Annotated

import typer

from contextkit.cli.common import AsJson, Root, show, show_json


def intake(
    text: Annotated[str, typer.Argument(help="The request, in English or Brazilian Portuguese.")],
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Classify a request before any work starts. Nothing is written.

    Example: contextkit intake "Add a footer to the home page"
    """
    from contextkit import classification

    envelope = classification.intake(text, root)
    if as_json:
        show_json(envelope.to_dict())
    else:
        show(str(envelope))
