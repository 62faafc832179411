"""The matrix of a closeout: each criterion, its test, and that test's outcome at closing and today."""

import pandas as pd
from markupsafe import Markup

from contextkit.analysis.figures.stats import plain_rows
from contextkit.analysis.project import Project
from contextkit.reporting.conclusions.base import none_found
from contextkit.reporting.display import blocks, frames
from contextkit.reporting.display.blocks import Cell, Section
from contextkit.support.text import agreeing, and_more, plural, truncate

_MOST_LIKELY, _MOST_CASES, _LONGEST_NAME = 2, 5, 200
_GRAVEST_FIRST = ("failed", "skipped", "flaky", None, "passed")


def criteria(project: Project) -> Section:
    """Each criterion of the done tasks, with its test and that test's outcome at closing and today.

    Args:
        project: A project, or a part of one.

    Returns:
        A table. A criterion with no test shows the task's likeliest other tests, which never count. One with
        many shows the five with the worst outcomes. ``project.criteria`` has every row.

    Example:
        >>> conclusions.criteria(project.where(scope="WF-0001"))
        3 of 7 criteria of done tasks have a test...
    """
    rows = project.criteria.loc[lambda table: table["task_status"] == "done"]
    if rows.empty:
        return Section(none_found(project, "No done task has acceptance criteria."))
    key, has_today = ["scope", "task_id", "number"], bool(project.judge.today) and not project.snapshot.as_of
    each = rows.drop_duplicates(key)
    total, linked = plural(len(each), "criterion", "criteria"), int(each["test"].notna().sum())
    lead = f"{linked:,} of {total} of done tasks {agreeing(linked, 'has', 'have')} a test."
    is_long = len(rows) - len(each) >= _MOST_CASES
    shown = rows.loc[_gravest_first(rows)].groupby(key).head(_MOST_CASES).sort_index() if is_long else rows
    listed = plain_rows(shown.head(frames.MOST_ROWS))
    with_run = {
        (scope.id, task_id)
        for scope in project.whole_scopes
        for task_id, evidence in project.judge.tasks(scope).items()
        if any(each.fresh and each.kind in ("result", "failed") for each in evidence.references)
    }
    absent = ["not run" if (row["scope"], row["task_id"]) in with_run else "no run cited" for row in listed]
    cells = {
        "test": [Cell(_test(row["test"], row["likely_tests"]), style="wordy") for row in listed],
        "at_closing": [
            _outcome(row["test"], row["at_closing"], word) for row, word in zip(listed, absent, strict=True)
        ],
        "today": [
            _outcome(row["test"], row["today"], "not run" if has_today else "unknown") for row in listed
        ],
    }
    columns = ["scope"] * (len(project.whole_scopes) > 1) + ["task_id", "criterion", *cells]
    notes = [
        f"Of a criterion with more than {_MOST_CASES} tests, the worst are shown." * (len(shown) < len(rows)),
        "Today's outcomes are unknown: give `--results FILE` to see them." * (not has_today and linked > 0),
    ]
    table = frames.table(shown[columns], scopes=project.whole_scopes, cells=cells)
    return Section(
        lead,
        table if linked or any(shown["likely_tests"]) else blocks.folded("Each criterion", table),
        blocks.note(blocks.with_code(" ".join(notes).strip())) if any(notes) else None,
    )


def _gravest_first(rows: pd.DataFrame) -> pd.Index:
    ranks = {outcome: rank for rank, outcome in enumerate(_GRAVEST_FIRST)}
    worst = [
        min(ranks[row["at_closing"]], ranks[row["today"]])
        for row in plain_rows(rows[["at_closing", "today"]])
    ]
    return pd.Series(worst, rows.index).sort_values(kind="stable").index


def _test(test: str | None, likely: tuple[str, ...]) -> Markup:
    if test:
        return blocks.text(truncate(test, _LONGEST_NAME))
    names = [truncate(name.rpartition("::")[2], _LONGEST_NAME) for name in likely[:_MOST_LIKELY]]
    others = " ".join([", ".join(names), *and_more(likely, _MOST_LIKELY)])
    return "No test found" + (blocks.note(f"Its task's other tests: {others}").html if likely else Markup())


def _outcome(test: str | None, outcome: str | None, otherwise: str) -> Cell:
    return Cell(blocks.chip(outcome or otherwise) if test else "")
