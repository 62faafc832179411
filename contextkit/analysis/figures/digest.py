"""The digest: what happened in a period, what needs the lead now, and what is at risk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd

from contextkit.analysis.figures.ageing import cancelled_scopes
from contextkit.analysis.figures.attention import attention, old_debts
from contextkit.analysis.figures.changes import (
    PeriodCounts,
    activity_in,
    count_activity,
    moves_in_words,
    period_of,
    repeated_changes,
)
from contextkit.analysis.figures.progress import at_risk
from contextkit.analysis.figures.stats import DAY, HOUR, in_units, json_records, plain_rows
from contextkit.analysis.filtering import missing_scopes_note
from contextkit.analysis.parameters import When
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables.tasks import KEY
from contextkit.memory.models.times import clock, clock_and_zone, format_instant
from contextkit.support.grouping import grouped
from contextkit.support.quoting import markdown_section, markdown_text
from contextkit.support.text import and_more, format_duration, name_some, plural, truncate

_MOST_NEEDS, _MOST_ROWS, _LONGEST_TITLE, _LONGEST_CAUSE, _LONGEST_ERROR = 7, 3, 60, 140, 400


@dataclass(frozen=True, repr=False)
class Digest:
    """What happened in a period, and what needs the lead at its end.

    Attributes:
        since: The start of the period.
        until: Its end, which is the project's ``now``.
        counts: What happened in it, as `PeriodCounts`.
        previous: The same for the period of equal length before it.
        finished: The rows of ``activity()`` for the moves to done.
        rejected: Those for the rejections.
        blocked: Those for the moves to blocked.
        attention: The table of ``attention()``.
        at_risk: The table of ``at_risk()``.
        old_debts: The table of ``old_debts()``.
        waivers: The rows of ``waivers`` that are active, or that expired in the period, soonest end first.
        doubts: The rows of ``doubts`` that are open, however old they are.
        unreadable: The files that could not be loaded. With any, the digest is incomplete.
        not_known: What a digest of the past cannot tell, as sentences.
        filters: The ways in which the project was narrowed.
        timezone: The zone in which the Markdown gives its times.
        repeated: Those of the counts ``finished`` and ``blocked`` that have one task more than once, in
            either period. The Markdown calls them moves.

    Example:
        >>> week = project.digest()
        >>> week.counts.finished == len(week.finished)
        True
    """

    since: datetime
    until: datetime
    counts: PeriodCounts
    previous: PeriodCounts
    finished: pd.DataFrame
    rejected: pd.DataFrame
    blocked: pd.DataFrame
    attention: pd.DataFrame
    at_risk: pd.DataFrame
    old_debts: pd.DataFrame
    waivers: pd.DataFrame
    doubts: pd.DataFrame
    unreadable: tuple[str, ...]
    not_known: tuple[str, ...]
    filters: tuple[str, ...]
    timezone: str
    repeated: frozenset[str] = frozenset()

    @property
    def other_doubts(self) -> pd.DataFrame:
        """The rows of ``doubts`` that no row of ``attention`` spells out, such as old debts, as a DataFrame.

        Example:
            >>> len(project.digest().other_doubts) < len(project.digest().doubts)
            True
        """
        needs = self.attention[self.attention["kind"] == "doubt"]
        details = grouped(((row["scope"], row["task"]), row["detail"]) for row in plain_rows(needs))
        is_other = [
            not any(detail.startswith(cause) for detail in details.get((scope, task), ()))
            for scope, task, cause in self.doubts[["scope", "task_id", "cause"]].to_numpy()
        ]
        return self.doubts.loc[is_other].reset_index(drop=True)

    def to_json(self) -> dict[str, Any]:
        """The digest as ``contextkit digest --json`` prints it.

        Returns:
            A dict of plain JSON values: ``since``, ``until``, the counts ``added``, ``finished``,
            ``rejections``, ``escapes`` and ``blocked``, the same under ``previous``, the whole lists
            ``attention``, ``at_risk``, ``old_debts``, ``waivers`` and ``doubts``, ``unreadable`` and
            ``not_known``.

        Example:
            >>> list(project.digest().to_json()["previous"])
            ['added', 'finished', 'rejections', 'escapes', 'blocked']
        """
        needs = self.attention.assign(age=in_units(self.attention["age"], HOUR).round(2))
        return {
            "since": format_instant(self.since),
            "until": format_instant(self.until),
            **self.counts._asdict(),
            "previous": self.previous._asdict(),
            "attention": json_records(needs.rename(columns={"age": "age_hours"})),
            "at_risk": json_records(self.at_risk),
            "old_debts": json_records(self.old_debts),
            "waivers": json_records(self.waivers),
            "doubts": json_records(self.doubts[["scope", "task_id", "title", "doubt", "cause"]]),
            "unreadable": list(self.unreadable),
            "not_known": list(self.not_known),
        }

    def to_markdown(self) -> str:
        """The digest as ``contextkit digest`` prints it.

        Returns:
            Markdown that is short enough for a mail or a chat, whatever the project's size. Each list gives
            its first few entries and says how many more there are.

        Example:
            >>> project.digest().to_markdown().startswith("# Digest")
            True
        """
        return "\n\n".join(_paragraphs(self))

    def __repr__(self) -> str:
        return self.to_markdown()


def digest(project: Tables, since: When | None = None) -> Digest:
    """What happened lately, against the period before; what needs attention; and what is at risk.

    Args:
        since: A length such as ``7d`` or ``24h``, a date, or a time after which the period begins. The
            default is the start of the view's own period, or else seven days. The period ends now; for an
            earlier end, use ``as_of`` first.

    Returns:
        A `Digest`, with ``to_markdown()`` and ``to_json()``.

    Example:
        >>> fortnight = project.digest("14d")
        >>> (fortnight.until - fortnight.since).days
        14
    """
    period = period_of(project, since)
    table, earlier = activity_in(project, period), activity_in(project, period.previous)
    finished, rejected, blocked = (
        table[table["change"] == kind].reset_index(drop=True) for kind in ("finished", "rejected", "blocked")
    )
    return Digest(
        period.start,
        period.end,
        count_activity(table),
        count_activity(earlier),
        finished,
        rejected,
        blocked,
        attention=attention(project),
        at_risk=at_risk(project),
        old_debts=old_debts(project),
        waivers=_waivers(project, period.start),
        doubts=project.doubts.query("not waived").reset_index(drop=True),
        unreadable=tuple(project.unreadable),
        not_known=(*missing_scopes_note(project), *project.not_known),
        filters=tuple(project.filters),
        timezone=project.timezone,
        repeated=repeated_changes(table, earlier),
    )


def _waivers(project: Tables, since: datetime) -> pd.DataFrame:
    table = project.waivers
    has_just_expired = (table["state"] == "expired") & (table["until"] >= pd.Timestamp(since.date()) - DAY)
    shown = table[
        ((table["state"] == "active") | has_just_expired) & ~table["scope"].isin(cancelled_scopes(project))
    ]
    return shown.sort_values("until", kind="stable", ignore_index=True)


def _paragraphs(digest: Digest) -> Iterator[str]:
    zone, now, before = digest.timezone, digest.counts, digest.previous
    yield f"# Digest, {clock(digest.since, zone)} to {clock_and_zone(digest.until, zone)}"
    if digest.unreadable:
        yield f"**Incomplete:** could not read {name_some(list(map(markdown_text, digest.unreadable)), 3)}."
    if digest.filters:
        yield f"Narrowed to {_short('; '.join(digest.filters))}."
    finished = moves_in_words("finished", now.finished, digest.repeated)
    blocked = moves_in_words("blocked", now.blocked, digest.repeated)
    yield (
        f"{finished} ({before.finished:,} in the period before), {now.added:,} added "
        f"({before.added:,}), {plural(now.rejections, 'rejection')} ({before.rejections:,}) with "
        f"{plural(now.escapes, 'escape')} ({before.escapes:,}), {blocked} ({before.blocked:,})."
    )
    if digest.attention.empty:
        is_partial = digest.unreadable or digest.not_known
        new = " new" if len(digest.doubts) else ""
        yield f"Nothing{new} needs attention{' in what is known' if is_partial else ''}."
    needs = digest.attention
    yield from _list_section(f"Needs attention: {len(needs):,}", needs, _attention_line, _MOST_NEEDS)
    yield from _unlisted_doubts(digest)
    yield from _list_section(f"At risk: {plural(len(digest.at_risk), 'task')}", digest.at_risk, _risk_line)
    yield from _list_section(f"Waivers: {len(digest.waivers):,}", digest.waivers, _waiver_line)
    lists = {"Finished": digest.finished, "Rejected": digest.rejected, "Blocked": digest.blocked}
    for heading, moves in lists.items():
        times = moves.groupby(KEY)["id"].transform("size")
        latest = moves.assign(task=moves["id"], times=times)[::-1].drop_duplicates(KEY)
        yield from _list_section(f"{heading}: {plural(len(latest), 'task')}", latest, _move_line)
    if len(debts := digest.old_debts):
        problems = plural(int(debts["problems"].sum()), "old problem")
        yield f"Finished work has {problems} in {plural(len(debts), 'scope')}. See `contextkit check`."
    if digest.not_known:
        yield f"Not known: {' '.join(map(markdown_text, digest.not_known))}"


def _unlisted_doubts(digest: Digest) -> Iterator[str]:
    """Names the tasks in doubt for which the list of needs has no line."""
    needs = plain_rows(digest.attention.head(_MOST_NEEDS))
    listed = {(row["scope"], row["task"]) for row in needs if row["kind"] == "doubt"}
    doubted = digest.doubts[["scope", "task_id"]].drop_duplicates().to_numpy()
    if names := [_short(" ".join(key)) for key in doubted if tuple(key) not in listed]:
        lead = "Also in doubt" if listed else "In doubt"
        yield f"{lead}: {plural(len(names), 'done task')} ({name_some(names)}). See `contextkit check`."


def _list_section(
    title: str, table: pd.DataFrame, line: Callable[[Any], str], most: int = _MOST_ROWS
) -> list[str]:
    rows = plain_rows(table.head(most))
    return markdown_section(f"## {title}", [*map(line, rows), *and_more(table, most)])


def _risk_line(row: dict[str, Any]) -> str:
    return _line(row, row["why"])


def _waiver_line(row: dict[str, Any]) -> str:
    end = "with no end"
    if row["until"]:
        end = f"{'until' if row['state'] == 'active' else 'expired after'} {row['until']:%Y-%m-%d}"
    named = row | {"task": row["task_id"], "title": None}
    return _line(named, f"{row['actor']}: {row['reason']}", f"{row['rule']}, {end}")


def _move_line(row: dict[str, Any]) -> str:
    return _line(row, row["note"], f"{row['times']} times" if row["times"] > 1 else "")


def _attention_line(row: dict[str, Any]) -> str:
    age = "since an unknown time" if row["age"] is None else format_duration(row["age"])
    facts, room = ", ".join(filter(None, (row["priority"], age))), _LONGEST_CAUSE
    if row["kind"] == "unreadable":  # The cause starts with the file's path, which may be the title too.
        row, facts, room = row | {"title": None}, "", _LONGEST_ERROR
    return f"{_line(row, row['why'], facts, room)}. {row['action']}."


def _line(row: dict[str, Any], cause: str | None, facts: str = "", room: int = _LONGEST_CAUSE) -> str:
    name = " ".join(_short(row[key], _LONGEST_TITLE) for key in ("scope", "task", "title") if row[key])
    name += f" ({facts})" if facts else ""
    return " – ".join(filter(None, (name, cause and _short(cause.removesuffix("."), room))))


def _short(text: str, most: int = _LONGEST_CAUSE) -> str:
    return markdown_text(truncate(text, most))
