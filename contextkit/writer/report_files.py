"""Report files: adding one, checking a reference to one, and saving a receipt as one."""

import os
import re
from datetime import datetime

from contextkit.memory.changes import has_text
from contextkit.memory.loading.layout import StrPath
from contextkit.memory.serialise import dump
from contextkit.support.refusals import Refused
from contextkit.writer import inputs
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.result import Result
from contextkit.writer.scopes import Current, ScopeChange, ScopeRequest, change_scope, refuse_links

_NO_REPORT = {"", ".", "..", ".gitkeep"}
_UNPORTABLE = re.compile(r'[\x00-\x1f<>:"\\|?*]|[. ]$|^\.|^$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)


def add_report(
    root: StrPath | None,
    scope: StrPath,
    name: str,
    text: str,
    *,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Save a report file in a scope. One is never overwritten, and saving the same text again is harmless.

    Args:
        root: The project's folder, or None for the nearest one.
        scope: The id, slug or folder of a workflow or batch.
        name: The file's path under `reports/`, such as `qa/run-2.md`.
        text: Its content.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` whose `created` names the file as a reference would.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> writer.add_report(root, made.id, "review.md", "No findings.").created
        ('reports/review.md',)
    """
    reference = "reports/" + inputs.line("name", name).removeprefix("reports/")
    if any(_UNPORTABLE.search(part) or len(part.encode()) > 255 for part in reference.split("/")):
        inputs.invalid("name", f"{name!r} is not a portable path inside reports/, such as qa/run-2.md")
    change = ScopeChange(reports={reference: inputs.text("text", text).encode()})
    return change_scope(root, scope, ScopeRequest(lambda _: change), now, wait)


def require_reports(current: Current, *references: str | None) -> None:
    """Refuse any reference but the plain path of a regular file inside the scope's ``reports/``, or None."""
    for reference in filter(None, references):
        parts = reference.split("/")
        if parts[0] != "reports" or _NO_REPORT & set(parts) or re.search(r"[:\\\0\r\n]", reference):
            raise Refused("bad_report", f"the report {reference!r} should be a path such as reports/final.md")
        if not os.path.isfile(current.folder / reference):
            message = f"the report {reference!r} is not a file in {current.scope.path}. Write it first"
            raise Refused("bad_report", message)
        refuse_links(current, reference)


def saved_receipt(current: Current) -> dict[str, bytes]:
    """The report that keeps what reopening erases, if the workflow was completed."""
    if current.scope.status != "done":
        return {}
    document, revision = current.document("state"), current.state.revision
    facts = {key: document[key] for key in ("completedAt", "qa", "lastReportRef", "blockers")}
    heading = f"# QA receipt of {current.scope.id} at revision {revision}\n\n"
    note = "The workflow was reopened afterwards, so this proves nothing about later work.\n\n"
    data = f"{heading}{note}```json\n".encode() + dump(facts) + b"```\n"
    name, number = f"reports/qa-receipt-r{revision}.md", 1
    while os.path.lexists(current.folder / name) and not has_text(
        current.layout, current.folder / name, data
    ):
        number += 1
        name = f"reports/qa-receipt-r{revision}-{number}.md"
    return {name: data}
