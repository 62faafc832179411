"""Report files: adding one, checking a reference to one, and saving a receipt as one."""

import os
import re
from collections.abc import Iterable
from datetime import datetime
from itertools import count

from contextkit.loading.layout import StrPath
from contextkit.loading.references import References
from contextkit.writer import inputs
from contextkit.writer.core import disk
from contextkit.writer.core.commit import holds
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.core.refusals import Refused
from contextkit.writer.core.result import Result
from contextkit.writer.scopes import Current, ScopeChange, ScopeRequest, change_scope
from contextkit.writer.serialise import dump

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
    """Save ``text`` as ``reports/<name>`` in a scope. A report is never overwritten; a repeat is harmless."""
    reference = "reports/" + inputs.line("name", name).removeprefix("reports/")
    if any(_UNPORTABLE.search(part) or len(part.encode()) > 255 for part in reference.split("/")):
        inputs.invalid("name", f"{name!r} is not a portable path inside reports/, such as qa/run-2.md")
    data = inputs.text("text", text).encode()

    def rule(current: Current) -> ScopeChange:
        _refuse_links(current, reference)
        return ScopeChange(reports={reference: data})

    return change_scope(root, scope, ScopeRequest(rule), now, wait)


def require_reports(current: Current, references: Iterable[str]) -> None:
    """Refuse any reference but the plain path of a regular file inside the scope's ``reports/``."""
    for reference in references:
        parts = reference.split("/")
        if parts[0] != "reports" or _NO_REPORT & set(parts) or re.search(r"[:\\\0\r\n]", reference):
            raise Refused("bad_report", f"the report {reference!r} should be a path such as reports/final.md")
        if not os.path.isfile(current.folder / reference):
            message = f"the report {reference!r} is not a file in {current.scope.path}. Write it first"
            raise Refused("bad_report", message)
        _refuse_links(current, reference)


def doubts(current: Current, evidence: Iterable[str]) -> list[str]:
    """A warning for each piece of evidence that the reports will grade as broken."""
    references = References(current.layout, current.scope)
    found = ((text, references.classify(text).cause) for text in evidence)
    return [f"the evidence {text!r} proves nothing: {cause}" for text, cause in found if cause]


def saved_receipt(current: Current) -> dict[str, bytes]:
    """The report that keeps what reopening erases."""
    document, revision = current.document("state"), current.state.revision
    facts = {key: document[key] for key in ("completedAt", "qa", "lastReportRef", "blockers")}
    heading = f"# QA receipt of {current.scope.id} at revision {revision}\n\n"
    note = "The workflow was reopened afterwards, so this proves nothing about later work.\n\n"
    data = f"{heading}{note}```json\n".encode() + dump(facts) + b"```\n"
    _refuse_links(current, "reports")
    paths = (
        current.folder / f"reports/qa-receipt-r{revision}{f'-{n}' if n > 1 else ''}.md" for n in count(1)
    )
    path = next(path for path in paths if not os.path.lexists(path) or holds(current.layout, path, data))
    return {f"reports/{path.name}": data}


def _refuse_links(current: Current, reference: str) -> None:
    path = current.folder
    for part in reference.split("/"):
        if os.path.isfile(path):
            raise Refused("collision", f"{current.layout.show(path)}: is a file, not a folder")
        disk.check_path(current.layout, path := path / part)
