"""``WORKSPACE.md``, the one projection that depends on the clock."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from contextkit.loading.activity import is_active
from contextkit.models.activity import Claim
from contextkit.projections.drift import EITHER_SIDE, Comparison
from contextkit.projections.note_indexes import index_head
from contextkit.projections.package import table_head, table_row
from contextkit.projections.prose import prose_for
from contextkit.text import normalise_newlines

_AGE = re.compile(r"(?<=\| )-?[0-9]+[smhd] ago(?= \|)")
_COUNT = re.compile(r"^(## .{1,30} )\([0-9]+\)", re.MULTILINE)
_SESSION_CELLS = re.compile(r"\| (`[^`]{1,8}`) \| (.*?) \| (`.*?`) \|")
_STALE = "\U0001f7e1 Stale"


def render_workspace(claims: Sequence[Claim], now: datetime, existing: str) -> str:
    """The file as the Node program would write it at ``now``."""
    active = [claim for claim in claims if is_active(claim, now)]
    return _page(active, [claim for claim in claims if not is_active(claim, now)], now, existing)


def compare_workspace(claims: Sequence[Claim], now: datetime, text: str) -> Comparison:
    """Compare without the clock: ages are ignored, and each record may be in either section."""
    stale_rows = set(_timeless(text.partition(f"## {_STALE}")[2]).splitlines(keepends=True))
    is_stale = [_timeless(_stale_row(claim, now)) in stale_rows for claim in claims]
    active = [claim for claim, stale in zip(claims, is_stale, strict=True) if not stale]
    stale = [claim for claim, stale in zip(claims, is_stale, strict=True) if stale]
    shown, fresh = _timeless(text), _timeless(normalise_newlines(_page(active, stale, now, text)))
    if shown == fresh:
        return "current", "", text
    # Claims come and go, but a session's user and branch are fixed, and so is everything around the rows.
    known: dict[str, set[tuple[str, ...]]] = {}
    for claim in claims:
        known.setdefault(_identity(claim)[0], set()).add(_identity(claim))
    rows = [(line, _SESSION_CELLS.search(line[:1000])) for line in shown.split("\n")]
    frame = set(_timeless(_page([], [], now, text) + _frame(text)).split("\n"))
    is_intact = shown.startswith(_head(text)) and all(
        cells.groups() in known.get(cells[1], {cells.groups()}) if cells else line in frame
        for line, cells in rows
    )
    if is_intact:
        return "stale", "does not show the present claims", fresh
    return "edited", EITHER_SIDE, normalise_newlines(_page(active, stale, now, text))


def _page(active: Sequence[Claim], stale: Sequence[Claim], now: datetime, existing: str) -> str:
    if not active and not stale:
        return f"{_head(existing)}_(No active sessions. The workspace is idle.)_\n"
    bindings = [(claim, task) for claim in active for task in claim.tasks]
    uses = Counter(task.id for _, task in bindings)
    task_rows = [
        table_row(
            f"\u26a0\ufe0f {task.id}" if uses[task.id] > 1 else task.id,
            *_identity(claim),
            _age(task.started_at, now, "0s ago"),
            _age(task.last_heartbeat, now, "0s ago"),
        )
        for claim, task in bindings
    ]
    active_rows = [
        table_row(
            *_identity(claim),
            _age(claim.started_at, now),
            _age(claim.last_heartbeat, now),
            ", ".join(f"`{item.path}`" for item in claim.claims) or "_(none)_",
        )
        for claim in active
    ]
    return _sections(task_rows, active_rows, [_stale_row(claim, now) for claim in stale], existing)


def _frame(existing: str) -> str:
    return _sections([""], [""], [""], existing)


def _sections(tasks: list[str], active: list[str], stale: list[str], existing: str) -> str:
    who = ("Session", "User", "Branch")
    sections = (
        (f"\U0001f535 Working tasks ({len(tasks)})", ("Task", *who, "Started", "Heartbeat"), tasks),
        (f"\U0001f7e2 Active sessions ({len(active)})", (*who, "Started", "Last activity", "Claims"), active),
        (f"{_STALE} ({len(stale)}) — no heartbeat for > 1h", (*who, "Last activity"), stale),
    )
    body = "".join(
        f"## {title}\n\n{table_head(*head)}{''.join(rows)}\n" for title, head, rows in sections if rows
    )
    footer = prose_for(existing.rstrip("\r\n"), ["workspace-footer"])["workspace-footer"]
    return f"{_head(existing)}{body}---\n\n{footer}"


def _head(existing: str) -> str:
    return index_head("Workspace — Active Sessions", "workspace-note", existing)


def _identity(claim: Claim) -> tuple[str, str, str]:
    user = "_unknown_" if claim.user is None else claim.user
    return f"`{claim.session_id[:8]}`", user, f"`{'_detached_' if claim.branch is None else claim.branch}`"


def _stale_row(claim: Claim, now: datetime) -> str:
    return table_row(*_identity(claim), _age(claim.last_heartbeat, now))


def _age(moment: datetime | None, now: datetime, unknown: str = "?") -> str:
    if moment is None or moment.timestamp() == 0:
        return unknown
    seconds = (now - moment).total_seconds()
    size, unit = next(((n, u) for n, u in ((86400, "d"), (3600, "h"), (60, "m")) if seconds >= n), (1, "s"))
    return f"{int(seconds // size)}{unit} ago"


def _timeless(text: str) -> str:
    """Without ages, counts, and the final line end that editors add."""
    return _COUNT.sub(r"\1(n)", _AGE.sub("…", text)).rstrip("\n") + "\n"
