"""Reads generated files and says how each stands against its sources."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import unified_diff
from functools import partial
from itertools import zip_longest

from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.scopes import Scope, read_scope
from contextkit.memory.models.findings import Finding, InvalidAuthority
from contextkit.memory.projections import package
from contextkit.memory.projections.comparing import Comparison, State, compare_projection
from contextkit.memory.projections.normalised_markdown import normalise_line
from contextkit.memory.projections.prose import ProseFinder, prose_finder
from contextkit.support.text import normalise_newlines

_DIFF_LINES = 60
_RECHECKS = 5
_UNKNOWN = Comparison("unknown", "cannot be compared: its sources are unreadable")


@dataclass(frozen=True, slots=True)
class Drift:
    """How one generated file stands. ``unknown`` means that its sources could not be read."""

    path: str
    scope: str | None
    state: State
    detail: str = ""
    diff: str | None = None
    needs_copy: bool = False
    """Whether rebuilding it could lose what a person wrote."""


def scope_drift(layout: Layout, *scopes: Scope) -> list[Drift]:
    """The state of each projection of these scopes."""
    find_prose = prose_finder(layout)
    return [drift for scope in scopes for drift in _compare_until_stable(layout, scope, find_prose)]


def drift_warnings(drifts: Iterable[Drift]) -> Iterator[Finding]:
    """A warning for each file that is known not to be current."""
    for drift in drifts:
        if drift.state not in ("current", "unknown"):
            keeps = ", and keeps a copy of it" if drift.needs_copy else ""
            message = f"{drift.detail}; `contextkit sync` rebuilds it{keeps}"
            yield Finding("warning", f"projection-{drift.state}", drift.path, message, scope=drift.scope)


def _compare_until_stable(layout: Layout, scope: Scope, find_prose: ProseFinder) -> list[Drift]:
    found = _compare_scope(layout, scope, scope, find_prose)
    # A writer may have been at work since the scope was read. Raise an alarm only if a new reading agrees.
    for _ in range(0 if layout.commit else _RECHECKS):
        if not any(drift.state in ("edited", "missing") for drift in found):
            break
        earlier, fresh = found, read_scope(layout, scope.place)
        if fresh and (found := _compare_scope(layout, fresh, scope, find_prose)) == earlier:
            break
    return found


def compare_file(
    layout: Layout, file: str, path: str, scope: str | None, compare: Callable[[str], Comparison | None]
) -> Drift:
    """Judge a generated file in a folder that was listed. ``compare`` gives None if it cannot tell."""
    try:
        text = layout.read_text(file, strict=False, located=True)
    except InvalidAuthority as problem:
        cause = problem.findings[0]
        return Drift(path, scope, "missing" if cause.code == "missing-file" else "edited", cause.message)
    found = compare(text) or _UNKNOWN
    diff = _diff(found.expected, text) if found.state == "edited" else None
    return Drift(path, scope, found.state, found.detail, diff, found.needs_copy)


def _compare_scope(layout: Layout, scope: Scope, label: Scope, find_prose: ProseFinder) -> list[Drift]:
    folder, board = scope.folder(), scope.board_file
    names = [board, package.INDEX, package.PROMPT] if scope.kind == "workflow" else [board]
    if scope.store is None and os.path.islink(os.path.dirname(f"{folder}/{board}")):
        names.remove(board)
    is_optional = scope.manifest and scope.manifest.schema_version == 1  # As it was before 4.0.3.
    if is_optional and not os.path.lexists(f"{folder}/{package.PROMPT}"):
        names.remove(package.PROMPT)
    checks = {name: partial(compare_projection, scope, name, find_prose=find_prose) for name in names}
    return [
        compare_file(layout, f"{folder}/{name}", f"{label.path}/{name}", label.id, check)
        for name, check in checks.items()
    ]


def _diff(due: str, found: str) -> str:
    expected = normalise_newlines(due).split("\n")
    # A line that was only laid out anew is no part of the edit.
    spelling, exact = {normalise_line(line): line for line in expected}, set(expected)
    lines = [line for line in found.split("\n") if line in exact or "|" in line or normalise_line(line)]
    spelling[""] = next((line for line in expected if line.startswith("| ---")), "")
    actual = [line if line in exact else spelling.get(normalise_line(line), line) for line in lines]
    # difflib is quadratic at worst, so it sees only a window from the first difference on.
    differing = (n for n, (one, other) in enumerate(zip_longest(expected, actual)) if one != other)
    start = max(0, next(differing, len(expected)) - 2)
    window = slice(start, start + 1000)
    diff = list(unified_diff(expected[window], actual[window], "expected", "on disk", n=1, lineterm=""))
    shown = [_shifted(line, start) if line[:2] == "@@" else line[:500] for line in diff[:_DIFF_LINES]]
    is_cut = len(diff) > _DIFF_LINES or max(len(expected), len(actual)) > window.stop
    return "\n".join([*shown, "… (cut here)"] if is_cut else shown)


def _shifted(hunk_head: str, lines: int) -> str:
    return re.sub(r"(?<=[-+])[0-9]+", lambda number: str(int(number[0]) + lines), hunk_head)
