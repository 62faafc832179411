"""The parts of a closeout that are neither a table nor a chart."""

import pandas as pd

from contextkit.analysis.closeout import REASONS, last_report
from contextkit.conclusions.closeout import only_verdict, revisions
from contextkit.display import blocks, frames
from contextkit.display.blocks import Section
from contextkit.project import Project

_LONGEST_REPORT = 100_000
_NO_SCOPE = Section(blocks.note("There is no workflow or batch to show."))


def obstacles(project: Project) -> Section:
    """Each reason not to close, with the tasks behind it."""
    verdict = only_verdict(project)
    if not (verdict and verdict.obstacles):
        return Section()
    titles = {task.id: task.title for task in verdict.scope.tasks}
    parts = [blocks.heading("What stands in the way", 2)]
    for reason, words in REASONS.items():
        if found := [o for o in verdict.obstacles if o.reason == reason]:
            rows = [(o.task_id, titles.get(o.task_id or "", "The workflow itself"), o.detail) for o in found]
            table = pd.DataFrame(rows, columns=["task_id", "title", "cause"])
            parts += [blocks.heading(f"{words} ({reason})"), frames.table(table, scopes=[verdict.scope])]
    return Section(*parts)


def purpose(project: Project) -> Section:
    """Owner, objective, acceptance criteria and the files that were read."""
    if not (verdict := only_verdict(project)):
        return _NO_SCOPE
    scope = verdict.scope
    owner = f"{scope.owner} {project.owner_titles.get(scope.owner or '', '')}"
    facts = [("Owner", owner if scope.owner else "None: this is neutral work")]
    if scope.definition:
        criteria = scope.definition.acceptance
        facts += [
            ("Objective", scope.definition.objective),
            ("Acceptance criteria", blocks.bullets(criteria).html if criteria else "None are recorded"),
        ]
    files = {"tasks": scope.store_file, "workflow": "workflow-state.json"}
    read = [
        f"{files[name]} at revision {n}" for name, n in revisions(project, scope).items() if n is not None
    ]
    return Section(blocks.facts(*facts, ("Read from", ", ".join([scope.path, *read]))))


def receipt(project: Project) -> Section:
    """The workflow's QA receipt, its blockers, and the text of its closeout report."""
    if not (verdict := only_verdict(project)):
        return _NO_SCOPE
    scope = verdict.scope
    if not (state := scope.state):
        is_batch = scope.kind == "batch"
        return Section(
            blocks.paragraph("A batch keeps none." if is_batch else "The workflow's state is not known.")
        )
    own = project.evidence.loc[project.evidence["task_id"].isna(), ["ref", "kind"]].to_numpy()
    text = last_report(project.snapshot.layout, scope)
    return Section(
        blocks.facts(
            ("QA status", state.qa.status),
            ("QA evidence", blocks.lines(f"{ref} ({kind})" for ref, kind in own) or "None"),
            ("Blockers", blocks.lines(state.blockers) or "None"),
            ("Closeout report", state.last_report_ref or "None is recorded"),
        ),
        blocks.verbatim(text[:_LONGEST_REPORT]) if text else None,
    )
