"""What a release holds and how well that is proven, as a page and as release notes."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd

from contextkit.analysis.project.release import Release
from contextkit.analysis.tables import columns
from contextkit.evidence.closeout import GRADE_REASONS, REASONS
from contextkit.evidence.grading import GRADES
from contextkit.evidence.proof.rule_catalog import DOUBTS
from contextkit.memory.loading import Scope
from contextkit.reporting.conclusions.base import Conclusion, count_sentences, none_found
from contextkit.reporting.conclusions.closeout import signoff_state
from contextkit.reporting.display import blocks, frames
from contextkit.reporting.display.blocks import Block, Cell, Section, Tone
from contextkit.support.grouping import grouped
from contextkit.support.quoting import markdown_list, markdown_section, markdown_text
from contextkit.support.text import UNKNOWN, and_more, plural, plural_with_verb

_MOST_COMMITS = 50
_RULES = REASONS | DOUBTS
_TABLES = ("finished", "concerns", "reopened", "unfinished", "waivers", "signoffs", "commits_without_task")


class ReleaseConclusion(Conclusion):
    """A release's conclusion. ``by_workflow`` shows its finished tasks."""

    by_workflow: Section


def release(shipped: Release) -> ReleaseConclusion:
    """What was finished between two commits, and what speaks against it.

    It is green only if every finished task is verified and there is nothing else to report.

    Args:
        shipped: What `notebook.open_release` returns.

    Returns:
        A conclusion whose ``markdown`` is the release notes. Its ``by_workflow`` shows the finished tasks.

    Example:
        >>> conclusions.release(notebook.open_release(tagged)).headline
        '5 tasks finished in 2 scopes: 2 verified, 1 in doubt, 1 asserted, 1 broken.'
    """
    project, finished, (base, ref, commits, *_) = shipped.project, shipped.finished, shipped.range
    standing = shipped.concerns[~shipped.concerns["waived"]]
    questioned = set(zip(standing["scope"], standing["id"], strict=True))
    grades = Counter(
        "in doubt" if task.grade == "verified" and (task.scope, task.id) in questioned else task.grade
        for task in finished.itertuples()
    )
    headline = none_found(project, "No task was finished.")
    if len(finished):
        mix = ", ".join(
            f"{grades[name]:,} {name}" for name in (GRADES[0], "in doubt", *GRADES[1:]) if grades[name]
        )
        scopes = plural(finished["scope"].nunique(), "scope")
        headline = f"{plural(len(finished), 'task')} finished in {scopes}: {mix}."
    points = [*_points(shipped, standing), *shipped.caveats]
    tone: Tone = "warn" if points or grades["verified"] < len(finished) else "good" if grades else "none"
    if problems := int((standing["kind"] == "problem").sum()):  # The index shows the headline alone.
        headline += f" {plural_with_verb(problems, 'problem', 'is', 'are')} open."
    if project.errors or problems:
        tone = "bad"
    if project.unreadable:
        headline = f"What shipped is not fully known. {headline}"
    title = f"What shipped in {ref.name}?" if ref.tag else f"What is new at {ref.name}?"
    tested, criteria = (int(finished[name].sum()) for name in ("tested", "criteria"))
    tiles = [
        ("Finished", f"{len(finished):,}", f"{grades['verified']:,} verified, with no doubt"),
        (
            "Criteria shown",
            f"{tested:,} of {criteria:,}" if criteria else UNKNOWN,
            "by a linked test that passed",
        ),
        ("Open doubts", f"{(standing['kind'] == 'doubt').sum():,}", "about the finished tasks"),
        ("Commits with no task", f"{len(shipped.commits_without_task):,}", "that changed code"),
    ]
    figures = {"base": base and base._asdict(), "ref": ref._asdict(), "caveats": shipped.caveats}
    found = ReleaseConclusion(
        project,
        "Release",
        title,
        tone,
        headline,
        [*points, *shipped.left_out],
        tiles=() if project.unreadable else tiles,
        figures=figures | {name: _records(getattr(shipped, name)) for name in _TABLES},
        extent=plural(len(commits), "commit"),
        markdown="\n\n".join(_release_notes(shipped, headline, points)) + "\n",
    )
    found.by_workflow = Section(*_by_workflow(shipped)) if shipped.scopes else Section(headline)
    return found


def _points(shipped: Release, standing: pd.DataFrame) -> list[str]:
    held = standing.drop_duplicates(["scope", "id", "kind"])
    kinds = Counter(
        kind if isinstance(task, str) else "scope" for task, kind in held[["id", "kind"]].to_numpy()
    )
    reopened = shipped.reopened
    undone = int((reopened["done_at_base"] & (reopened["status"] != "done") & reopened["id"].notna()).sum())
    waivers = int((shipped.waivers["state"] == "active").sum())
    return count_sentences(
        (kinds["problem"], "finished task", "has", "have", "a problem that keeps a scope from closing"),
        (kinds["scope"], "scope", "has", "have", "a problem with QA or with a file"),
        (int(shipped.signoffs["holds"].eq(False).sum()), "sign-off", "does", "do", "not hold"),
        (kinds["doubt"], "finished task", "is", "are", "in doubt"),
        (undone, "earlier task", "is", "are", "no longer done"),
        (int(reopened["id"].isna().sum()), "completed workflow", "was", "were", "reopened"),
        (waivers, "waiver", "is", "are", "in force"),
        (len(shipped.unfinished), "unfinished task", "has", "have", "code in this release"),
        (len(shipped.commits_without_task), "commit", "changes", "change", "code with no task named"),
    )


def _records(table: pd.DataFrame) -> Any:
    return json.loads(table.to_json(orient="records", date_format="iso"))


def _by_task(table: pd.DataFrame, task: str = "id") -> dict[tuple[str, str | None], list[Any]]:
    return grouped(((row["scope"], row[task]), row) for row in _records(table))


def _scope_progress(shipped: Release, scope: Scope) -> str:
    """Whether all of a scope's work is there, and who has signed for it."""
    done = sum(task.status == "done" for task in scope.tasks)
    total = plural(sum(task.status != "cancelled" for task in scope.tasks), "task")
    status = {"done": "Completed. ", "cancelled": "Cancelled. "}.get(scope.status or "", "")
    progress = f"{done:,} of {total} done in all" if scope.store else "Its tasks could not be read"
    return f"{status}{progress}. {signoff_state(shipped.project, scope).sentence}."


def _by_workflow(shipped: Release) -> Iterator[Block]:
    criteria, concerns = _by_task(shipped.criteria, "task_id"), _by_task(shipped.concerns)
    tables = dict(list(shipped.finished.groupby("scope")))
    for scope in shipped.scopes:
        yield blocks.heading(blocks.mark(scope.id) + f" {shipped.title(scope)}")
        yield blocks.note(_scope_progress(shipped, scope))
        if (tasks := tables.get(scope.id)) is None:
            continue
        rows = _records(tasks)
        shown = tasks[["id", "title", "grade"]].assign(
            criteria=list(map(_tested, rows)),
            doubts=columns.texts([_concern_labels(concerns[scope.id, row["id"]]) for row in rows]),
        )
        rows = rows[: frames.MOST_ROWS]
        cells = {
            "criteria": [_criteria(_tested(row), criteria[scope.id, row["id"]]) for row in rows],
            "doubts": [Cell(blocks.lines(words)) for words in shown["doubts"].head(len(rows))],
        }
        yield frames.table(shown, scopes=[scope], cells=cells)


def _tested(task: dict[str, Any]) -> str:
    return f"{task['tested']} of {task['criteria']} shown by a test" if task["criteria"] else "none written"


def _concern_labels(concerns: list[Any]) -> tuple[str, ...]:
    """A task's doubts, and those of its problems that its grade does not tell, in a few words each."""
    words = (
        "Problem: " * (each["kind"] == "problem") + _RULES[each["rule"]] + " (waived)" * each["waived"]
        for each in concerns
        if each["waived"] or each["rule"] not in GRADE_REASONS
    )
    return tuple(dict.fromkeys(words))


def _criteria(summary: str, rows: list[Any]) -> Cell:
    """The count, which opens to each criterion with its tests."""
    lines = []
    for same in grouped((row["number"], row) for row in rows).values():
        tests = [f"{row['test']} ({row['at_closing'] or 'not run'})" for row in same if row["test"]]
        lines.append(
            blocks.text(same[0]["criterion"]) + blocks.note(", ".join(tests) or "No test is linked").html
        )
    listed = Block(blocks.lines(lines), "")
    return Cell(blocks.folded(summary, listed).html, style="wordy") if lines else Cell(summary)


def _release_notes(shipped: Release, headline: str, points: list[str]) -> Iterator[str]:
    """The paragraphs of the release notes. Whatever came from a file or from git goes in as text."""
    text, (base, ref, *_) = markdown_text, shipped.range
    yield f"# {text(ref.name)}"
    yield f"Since {text(base.name)}: {headline}" if base else headline
    if shipped.project.errors:
        yield "**These notes may be incomplete or wrong, since files are unreadable or invalid:**"
        yield markdown_list(
            text(path) for path in dict.fromkeys(each.path for each in shipped.project.errors)
        )
    if points:
        yield from markdown_section("## To know", list(map(text, points)))
    concerns = _by_task(shipped.concerns)
    finished = grouped((row["scope"], row) for row in _records(shipped.finished))

    def place(row: dict[str, Any], task: str = "id") -> str:
        return text(" ".join(filter(None, [row["scope"], row.get(task)])))

    def entry(row: dict[str, Any]) -> str:
        facts = [row["grade"], *["done again"] * row["again"]]
        facts += [f"{row['tested']} of {row['criteria']} criteria shown by a test"] if row["criteria"] else []
        against = "".join(f". {words}" for words in _concern_labels(concerns[row["scope"], row["id"]]))
        return f"{text(row['title'])} ({text(row['id'])}): {', '.join(facts)}{against}"

    for scope in shipped.scopes:
        yield f"## {text(shipped.title(scope))} ({text(scope.id)})"
        own = (f"{_RULES[each['rule']]}: {text(each['cause'])}" for each in concerns[scope.id, None])
        yield from filter(None, [markdown_list([*map(entry, finished[scope.id]), *own])])
    reopened = [
        f"{text(row['title'])} ({place(row)}): now {row['status']}"
        + (f". {text(row['feedback'])}" if row["feedback"] else "")
        for row in _records(shipped.reopened)
    ]
    yield from markdown_section("## Reopened", reopened)
    unfinished = [
        f"{text(row['title'])} ({place(row)}): {row['status']}" for row in _records(shipped.unfinished)
    ]
    yield from markdown_section("## Code of unfinished tasks", unfinished)
    waivers = [
        f"{place(row, 'task_id')}: {row['rule']}, waived by {text(row['actor'])} "
        + (f"until {row['until'][:10]}" if row["until"] else "with no end")
        + f" ({row['state']}). {text(row['reason'])}"
        for row in _records(shipped.waivers)
    ]
    yield from markdown_section("## Waivers", waivers)
    holds = {True: "holds", False: "no longer holds", None: "replaced by a later one"}
    signoffs = [
        f"{place(row)}: signed by {text(row['actor'])}, {holds[row['holds']]}"
        for row in _records(shipped.signoffs)
    ]
    yield from markdown_section("## Sign-offs", signoffs)
    commits = [f"{row['commit']} {text(row['subject'])}" for row in _records(shipped.commits_without_task)]
    yield from markdown_section(
        "## Commits with no task", commits[:_MOST_COMMITS] + and_more(commits, _MOST_COMMITS)
    )
