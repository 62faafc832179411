"""Report files: adding one, checking a reference to one, and saving a receipt as one."""

import os
import re
from collections.abc import Iterable
from datetime import datetime
from itertools import count

from contextkit.loading.layout import StrPath
from contextkit.loading.references import References
from contextkit.writer import disk, inputs, views
from contextkit.writer.current import Current
from contextkit.writer.locks import WAIT_SECONDS
from contextkit.writer.refusals import Refused
from contextkit.writer.result import Result
from contextkit.writer.scope_commit import Change, Request, change_scope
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

    def rule(current: Current) -> Change:
        if not os.path.lexists(current.folder / reference):
            _refuse_links(current, reference)
            return Change(reports={reference: data})
        if not _holds(current, reference, data):
            raise Refused("collision", f"{reference} already exists, and a report is never overwritten")
        return Change()

    return change_scope(root, scope, Request(rule), now, wait)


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
    """The report that keeps what reopening erases, unless an attempt that was cut off has saved it."""
    document, revision = current.state_document(), current.state.revision
    facts = {key: document[key] for key in ("completedAt", "qa", "lastReportRef", "blockers")}
    heading = f"# QA receipt of {current.scope.id} at revision {revision}\n\n"
    note = "The workflow was reopened afterwards, so this proves nothing about later work.\n\n"
    data = f"{heading}{note}```json\n".encode() + dump(facts) + b"```\n"
    names = (f"reports/qa-receipt-r{revision}{f'-{n}' if n > 1 else ''}.md" for n in count(1))
    name = next(n for n in names if not os.path.lexists(current.folder / n) or _holds(current, n, data))
    return {} if os.path.lexists(current.folder / name) else {name: data}


def _refuse_links(current: Current, reference: str) -> None:
    path = current.folder
    for part in reference.split("/"):
        if os.path.isfile(path):
            raise Refused("collision", f"{current.layout.show(path)}: is a file, not a folder")
        disk.check_path(current.layout, path := path / part)


def _holds(current: Current, reference: str, data: bytes) -> bool:
    _refuse_links(current, reference)
    path = current.folder / reference
    return path.is_file() and views.holds(current.layout, path, data)
