"""``WORKSPACE.md``, the one projection that depends on the clock."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import compress, product

from contextkit.memory.loading.activity import is_active
from contextkit.memory.models.activity import Claim
from contextkit.memory.projections.comparing import EITHER_SIDE, Comparison
from contextkit.memory.projections.normalised_markdown import normalise, rows_and_rest
from contextkit.memory.projections.note_indexes import index_head
from contextkit.memory.projections.package import table_head, table_row
from contextkit.memory.projections.prose import Prose, prose_to_compare, prose_to_render
from contextkit.support.text import normalise_newlines

_AGE = r"(?<=\|)-?[0-9]+[smhd]ago(?=\|)"
_COUNT = r"(?:(?<=Workingtasks)|(?<=Activesessions)|(?<=Stale))\([0-9]+\)"
_ROW = re.compile(
    r"(?:\| *(?:\u26a0\ufe0f )?[^\s|]+ *)?\| *`[^`]*` *\|[^|]*\| *`[^`]*` *\|"  # A task, and who has it.
    r"(?: *(?:-?[0-9]+[smhd] ago|\?) *\|)+(?: *(?:`[^`]*`(?:, `[^`]*`)*|_\(none\)_) *\|)? *"  # Ages, claims.
)
_STALE = "\U0001f7e1 Stale"
_PARAGRAPHS = ("workspace-note", "workspace-footer")


def render_workspace(claims: Sequence[Claim], now: datetime, existing: str) -> str:
    """The file as the Node program would write it at ``now``."""
    is_stale = [not is_active(claim, now) for claim in claims]
    return _page(claims, is_stale, now, prose_to_render(existing.rstrip("\r\n"), _PARAGRAPHS))


def compare_workspace(claims: Sequence[Claim], now: datetime, text: str) -> Comparison:
    """Compare without the clock: ages are ignored, and each record may be in either section."""
    shown, prose = _without_ages(text), prose_to_compare(text.rstrip("\n"), _PARAGRAPHS)
    stale_part = shown.partition(normalise(_STALE))[2]
    is_stale = [_without_ages(_stale_row(claim, now)) in stale_part for claim in claims]
    expected = _page(claims, is_stale, now, prose)
    if shown == _without_ages(expected):
        return Comparison("current")
    # Claims come and go, but a session's user and branch are fixed, and so is everything around the rows.
    rows, rest = rows_and_rest(shown)
    frames = (_sections([""] * a, [""] * b, [""] * c, prose) for a, b, c in product((0, 1), repeat=3))
    heads = [rows_and_rest(_without_ages(frame)) for frame in (_page([], [], now, prose), *frames)]
    known = {normalise(table_row(*_identity(claim))).strip() for claim in claims}
    sessions = {identity.split("|")[1] for identity in known}

    def is_explained(row: str) -> bool:
        if sessions.intersection(row.split("|")[1:3]):
            return any(identity in row for identity in known)
        return "|…|" in row or "|?|" in row

    titles = heads[-1][0]
    if any(rest == around for _, around in heads) and all(row in titles or is_explained(row) for row in rows):
        aged = (line for line in text.split("\n") if re.search(r"\| *(?:-?[0-9]+[smhd] ago|\?) *\|", line))
        is_unverified = not all(map(_ROW.fullmatch, aged))
        return Comparison("stale", "does not show the present claims", is_unverified=is_unverified)
    return Comparison("edited", EITHER_SIDE, expected)


def _page(claims: Sequence[Claim], is_stale: Sequence[bool], now: datetime, prose: Prose) -> str:
    if not claims:
        return f"{_head(prose)}_(No active sessions. The workspace is idle.)_\n"
    active = [claim for claim, stale in zip(claims, is_stale, strict=True) if not stale]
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
    stale_rows = [_stale_row(claim, now) for claim in compress(claims, is_stale)]
    return _sections(task_rows, active_rows, stale_rows, prose)


def _sections(tasks: list[str], active: list[str], stale: list[str], prose: Prose) -> str:
    who = ("Session", "User", "Branch")
    sections = (
        (f"\U0001f535 Working tasks ({len(tasks)})", ("Task", *who, "Started", "Heartbeat"), tasks),
        (f"\U0001f7e2 Active sessions ({len(active)})", (*who, "Started", "Last activity", "Claims"), active),
        (f"{_STALE} ({len(stale)}) — no heartbeat for > 1h", (*who, "Last activity"), stale),
    )
    body = "".join(
        f"## {title}\n\n{table_head(*head)}{''.join(rows)}\n" for title, head, rows in sections if rows
    )
    return f"{_head(prose)}{body}---\n\n{prose['workspace-footer']}"


def _head(prose: Prose) -> str:
    return index_head("Workspace — Active Sessions", prose["workspace-note"])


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


def _without_ages(text: str) -> str:
    """The normalised text, without ages and counts."""
    return re.sub(_COUNT, "", re.sub(_AGE, "…", normalise(normalise_newlines(text))))
