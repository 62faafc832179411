"""The ``validate`` command."""

import typer

from contextkit.cli.common import AsJson, Ref, Root, show, show_json
from contextkit.memory.history.sources import snapshot_of
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.support.text import plural


def validate(ref: Ref = None, root: Root = None, as_json: AsJson = False) -> None:
    """List every error and warning in the project. Exits with 1 on any error.

    contextkit validate --json
    """
    from contextkit.evidence.validation import validate as findings_of

    try:
        findings = findings_of(snapshot_of(root, ref))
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
