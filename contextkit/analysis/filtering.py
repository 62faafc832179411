"""Narrows a project to what a user asks to see."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from contextkit.analysis.parameters import When, parse_moment, parse_since, parse_span, parse_zone
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables.tasks import NEUTRAL
from contextkit.analysis.time_travel import wind_back
from contextkit.memory.loading import Snapshot
from contextkit.memory.loading.lookup import UnknownScope, pick_scope, refuse_unread
from contextkit.memory.models.tasks import PRIORITIES
from contextkit.memory.models.times import format_instant
from contextkit.support.errors import UsageError
from contextkit.support.text import name_some

Names = str | Iterable[str] | None
SameProject = TypeVar("SameProject", bound=Tables)


def where(
    project: SameProject,
    *,
    scope: Names = None,
    owner: Names = None,
    priority: Names = None,
    since: When | None = None,
    until: When | None = None,
    timezone: str | None = None,
) -> SameProject:
    """The part of the project that fits all the filters given.

    Args:
        scope: A workflow or batch by id, slug or path; or a list of them.
        owner: A business or operation id in any letter case, or ``neutral`` for work without an owner;
            or a list of them.
        priority: ``P0`` to ``P4``, or a list of them.
        since: Keep the tasks that were open at some moment from then on, with their whole history. Give
            a date, a time, or a length such as ``30d``.
        until: Show things as they stood then. A date includes its whole day.
        timezone: The zone of the new view's days and weeks, and of ``since`` and ``until`` without an
            offset.

    Returns:
        A `Project`.

    Example:
        >>> urgent = project.where(owner="op-0001", priority=["P0", "P1"], since="30d")
        >>> urgent.filters
        ['owner OP-0001', 'priority P0, P1', 'open in the last 30d']
    """
    selection, scopes, words = project.selection, project.whole_scopes, []
    timezone = parse_zone(timezone or selection.timezone).key
    if scope is not None:
        named = [os.fspath(scope)] if isinstance(scope, str | os.PathLike) else scope
        picked = {_scope_id(project.snapshot, name) for name in named}
        scopes = tuple(item for item in scopes if item.id in picked)
        owners = frozenset(item.owner for item in scopes)
        selection = replace(selection, scopes=frozenset(item.id for item in scopes), owners=owners)
        words.append(f"scope {', '.join(sorted(picked))}")
    if owner is not None:
        known = {NEUTRAL, "none", *project.owner_titles}
        known |= {item.owner for item in project.snapshot.scopes if item.owner}
        names = _known_names("owner", owner, known, f"a business or operation id, or {NEUTRAL!r}")
        owners = frozenset(None if name in (NEUTRAL, "none") else name for name in names)
        owners &= owners if selection.owners is None else selection.owners
        owned = frozenset(item.id for item in scopes if item.owner in owners)
        selection = replace(selection, scopes=owned, owners=owners)
        words.append(f"owner {', '.join(names)}")
    if priority is not None:
        names = _known_names("priority", priority, set(PRIORITIES), "P0 to P4")
        allowed = PRIORITIES if selection.priorities is None else selection.priorities
        selection = replace(selection, priorities=frozenset(names).intersection(allowed))
        words.append(f"priority {', '.join(names)}")
    if until is not None:
        end = parse_moment(until, "until", end_of_day=True, timezone=timezone)
        selection = replace(selection, until=min(end, selection.until or end))
    if since is not None:
        start = parse_since(since, min(project.now, selection.until or project.now), timezone)
        if start > project.now:
            raise UsageError(f"since {since} lies after {format_instant(project.now)}, where this view ends")
        selection = replace(selection, since=max(start, selection.since or start))
        words.append(f"open since {since}" if parse_span(since) is None else f"open in the last {since}")
    words += [] if until is None else [f"until {until}"]
    if selection.since and selection.until and selection.since > selection.until:
        raise UsageError("the period ends before it starts")
    selection = replace(selection, labels=(*selection.labels, *words), timezone=timezone)
    if selection.until and selection.until < project.now:
        return project._view(wind_back(project.snapshot, selection.until, project.judge), selection)
    return project._view(project.snapshot, selection)


def as_of(project: SameProject, moment: When) -> SameProject:
    """The project at an earlier time, worked out from its events.

    What the files cannot tell about that time is listed in `not_known`. If they are in git,
    ``load(root, ref=...)`` reads them exactly as they were.

    Args:
        moment: A time, which is in UTC unless it has an offset. A date means its first moment.

    Returns:
        A `Project`.

    Example:
        >>> then = project.as_of("2026-09-15T12:00Z")
        >>> len(then.events) < len(project.events)
        True
    """
    return project._view(
        wind_back(project.snapshot, parse_moment(moment, "as_of"), project.judge), project.selection
    )


def missing_scopes_note(project: Tables) -> list[str]:
    """A sentence on the chosen scopes that a view of the past lacks, if there are any."""
    later = sorted((project.selection.scopes or set()) - {scope.id for scope in project.whole_scopes})
    return [f"{name_some(later)} did not exist yet at that time."] if later else []


def _scope_id(snapshot: Snapshot, name: str) -> str:
    try:
        return pick_scope(snapshot.layout, snapshot.scopes, name).id
    except UnknownScope as error:
        refuse_unread(snapshot.findings, name)
        if snapshot.as_of is None:
            raise
        raise UnknownScope(f"{error} that existed at {format_instant(snapshot.as_of)}") from None


def _known_names(what: str, given: str | Iterable[str], known: set[str], hint: str) -> list[str]:
    """The names as the project spells them, whatever their letter case."""
    names = [str(name).strip() for name in (given.split(",") if isinstance(given, str) else given)]
    spelled = {name.casefold(): name for name in known}
    for name in names:
        if name.casefold() not in spelled:
            raise UsageError(f"unknown {what} {name!r}: give {hint}")
    return [spelled[name.casefold()] for name in names]
