"""The closeout report: whether one workflow or batch is ready to close."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from contextkit import charts
from contextkit.analysis.closeout import REASONS, Verdict, last_report, latest_scope
from contextkit.analysis.coverage import evidence_figures
from contextkit.analysis.qa import qa_figures
from contextkit.analysis.stats import tally
from contextkit.display import blocks, frames
from contextkit.display.blocks import Block, Section
from contextkit.opening import narrowed
from contextkit.project import Project, load
from contextkit.reports.base import NOTHING, Conclusion, Report
from contextkit.tables.scopes import scope_title
from contextkit.text import UNKNOWN, name_some, percent, plural

_LONGEST_REPORT = 100_000
_NO_SCOPE = Section(blocks.note("There is no workflow or batch to show."))


class Closeout(Report):
    """The verdict on one scope. Without a ``scope``, on the one that changed last."""

    kind = "Closeout"
    question = "Is it ready to close?"

    def reasons(self) -> Section:
        """Each reason not to close, with the tasks behind it."""
        if not (self._verdict and self._verdict.obstacles):
            return Section()
        titles = {task.id: task.title for task in self._verdict.scope.tasks}
        parts = [blocks.heading("What stands in the way", 2)]
        for reason, words in REASONS.items():
            if found := [obstacle for obstacle in self._verdict.obstacles if obstacle.reason == reason]:
                rows = [
                    (o.task_id, titles.get(o.task_id or "", "The workflow itself"), o.detail) for o in found
                ]
                table = pd.DataFrame(rows, columns=["task_id", "title", "cause"])
                is_about_tasks = any(obstacle.task_id for obstacle in found)
                parts += [
                    blocks.heading(f"{words} ({reason})"),
                    self._table(table, reason)
                    if is_about_tasks
                    else blocks.bullets([o.detail for o in found]),
                ]
        return Section(*parts)

    def purpose(self) -> Section:
        """Owner, objective and acceptance criteria."""
        if not self._verdict:
            return _NO_SCOPE
        scope = self._verdict.scope
        owner = f"{scope.owner} {self.project.owner_titles.get(scope.owner or '', '')}"
        facts = [("Owner", owner if scope.owner else "None: this is neutral work")]
        if scope.definition:
            criteria = scope.definition.acceptance
            facts += [
                ("Objective", scope.definition.objective),
                ("Acceptance criteria", blocks.bullets(criteria).html if criteria else "None are recorded"),
            ]
        return Section(blocks.facts(*facts))

    def tasks(self) -> Section:
        """Every task with its evidence and cycles."""
        if not self._verdict:
            return _NO_SCOPE
        tasks, evidence = self.project.tasks, defaultdict(list)
        rows = self.project.evidence[["task_id", "ref", "kind", "fresh"]].to_numpy()
        for task_id, ref, kind, fresh in rows:
            evidence[task_id].append(f"{ref} ({kind if fresh else 'old'})")
        table = tasks[["id", "title", "status", "priority", "cycles", "cycle_time"]].assign(
            grade=self.project.grades["grade"],
            evidence=pd.Series([tuple(evidence[task_id]) for task_id in tasks["id"]], dtype=object),
        )
        empty = "There are no tasks yet." if self._verdict.scope.store else "The tasks could not be read."
        return Section(
            charts.grades(self.project) if len(self.project.grades) else None,
            frames.table(table, "tasks", empty=empty, headers={"id": "Task"}, page=50),
        )

    def timeline(self) -> Section:
        """Each task's way through the statuses."""
        return Section(charts.timeline(self.project, self.timezone))

    def receipt(self) -> Section:
        """The workflow's QA receipt, its blockers, and the text of its closeout report."""
        if not self._verdict:
            return _NO_SCOPE
        scope = self._verdict.scope
        if not (state := scope.state):
            is_batch = scope.kind == "batch"
            return Section(
                blocks.paragraph("A batch keeps none." if is_batch else "The workflow's state is not known.")
            )
        evidence = self.project.evidence
        own = evidence.loc[evidence["task_id"].isna(), ["ref", "kind"]].to_numpy()
        text = last_report(self.project.snapshot.layout, scope)
        parts = [
            blocks.facts(
                ("QA status", state.qa.status),
                ("QA evidence", blocks.lines(f"{ref} ({kind})" for ref, kind in own) or "None"),
                ("Blockers", blocks.lines(state.blockers) or "None"),
                ("Closeout report", state.last_report_ref or "None is recorded"),
            )
        ]
        if text is not None:
            parts.append(
                blocks.verbatim(text[:_LONGEST_REPORT]) if text else blocks.note("The file is empty.")
            )
            if len(text) > _LONGEST_REPORT:
                parts.append(blocks.note(f"The first {_LONGEST_REPORT:,} of {len(text):,} characters."))
        elif state.last_report_ref:
            parts.append(blocks.note("That file is not in the workflow's folder, or cannot be read."))
        return Section(*parts)

    def figures(self) -> dict[str, Any]:
        """The verdict with what stands behind it, the counts, and the revisions."""
        if not self._verdict:
            return {"scope": None, "ready": None, "reasons": []}
        scope, project = self._verdict.scope, self.project
        return {
            "scope": scope.id,
            "kind": scope.kind,
            "title": scope_title(scope, project.owner_titles),
            "owner": scope.owner,
            "status": scope.status,
            "qa_status": scope.state.qa.status if scope.state else None,
            "ready": self._verdict.ready,
            "reasons": self._verdict.reasons,
            "obstacles": [
                {"reason": o.reason, "task": o.task_id, "detail": o.detail} for o in self._verdict.obstacles
            ],
            **(self._counts if scope.store else dict.fromkeys(self._counts)),
            "revisions": self._revisions(),
        }

    def _open(self) -> Project:
        p = self.parameters
        project = load(p.root, scope=p.scope, now=p.now)
        if p.scope is None and (latest := latest_scope(narrowed(project, p))):
            p = replace(p, scope=latest.id)
        return narrowed(project, p)

    @cached_property
    def _verdict(self) -> Verdict | None:
        return next(iter(self.project.verdicts()), None)

    @cached_property
    def _counts(self) -> dict[str, Any]:
        project = self.project
        return {
            "tasks": tally(project.tasks["status"]),
            "evidence": evidence_figures(project),
            "qa": qa_figures(project),
        }

    def _revisions(self) -> dict[str, int | None]:
        scope = self._verdict.scope if self._verdict else None
        store = scope.store if scope and not self.project.snapshot.as_of else None
        return {
            "tasks": store.revision if store else None,
            "workflow": scope.state.revision if scope and scope.state else None,
        }

    def _title(self) -> str:
        if not self._verdict:
            return self.question
        scope = self._verdict.scope
        return f"{scope.id} {scope_title(scope, self.project.owner_titles) or ''}".strip()

    def _extent(self) -> str:
        if not self._verdict:
            return "No workflow or batch"
        scope = self._verdict.scope
        if scope.kind == "batch":
            return "Batch"
        phase = f", in phase {scope.state.phase}" if scope.state else ""
        return f"Workflow with status {scope.status or 'unknown'}{phase}"

    def _view(self) -> list[str]:
        return super()._view()[len(self.project.selection.labels) :]

    def _conclude(self) -> Conclusion:
        if not (verdict := self._verdict):
            name = self.parameters.scope
            cause = f"{name} did not exist at that time" if name else "there is no workflow or batch to close"
            return Conclusion("none", f"{NOTHING}: {cause}.")
        is_done, reasons = verdict.scope.status == "done", dict.fromkeys(o.reason for o in verdict.obstacles)
        points = tuple(_point(verdict, r) for r in reasons if r not in ("no-tasks", "unreadable"))
        if "unreadable" in reasons:
            return Conclusion("bad", "Not ready to close: a file of this scope could not be read.", points)
        if "no-tasks" in reasons:
            tone: blocks.Tone = "bad" if is_done else "warn" if points else "none"
            return Conclusion(tone, f"Not ready to close. {NOTHING}: there are no tasks.", points)
        if verdict.ready is None:
            return Conclusion(
                "warn", "Nothing known stood in the way, but the workflow's state then is not known."
            )
        if verdict.ready:
            qa = verdict.scope.state.qa.status if verdict.scope.state else "passed"
            lead = "Ready to close, and marked done." if is_done else "Ready to close."
            return Conclusion("good", lead, () if qa == "passed" else (f"QA is {qa}, which is not a pass",))
        if is_done:
            return Conclusion("bad", "Marked done, but not ready to close.", points)
        return Conclusion("warn" if set(reasons) == {"open-tasks"} else "bad", "Not ready to close.", points)

    def _tiles(self) -> Block | None:
        if not (self._verdict and self._verdict.scope.tasks):
            return None
        tasks, evidence, qa = (self._counts[name] for name in ("tasks", "evidence", "qa"))
        total, scope = sum(tasks.values()), self._verdict.scope
        still_open = total - tasks["done"] - tasks["cancelled"]
        proven = f"{evidence['verified']:,} verified + {evidence['asserted']:,} asserted of {tasks['done']:,}"
        receipt = (
            "Workflow QA",
            scope.state.qa.status if scope.state else UNKNOWN,
            "as its state records it",
        )
        return blocks.tiles(
            (
                "Tasks done",
                f"{tasks['done']:,} of {total:,}",
                f"{still_open:,} open, {tasks['cancelled']:,} cancelled",
            ),
            (
                "Evidence coverage",
                percent(evidence["coverage"]),
                proven if tasks["done"] else "nothing to measure yet",
            ),
            (
                "First-pass yield",
                percent(qa["first_pass_yield"]),
                f"{qa['first_pass']:,} of {qa['judged']:,} judged; {plural(qa['rejections'], 'rejection')}"
                if qa["judged"]
                else "nothing to measure yet",
            ),
            *([receipt] if scope.kind == "workflow" else []),
        )

    def _notes(self) -> list[str]:
        if not self._verdict:
            return ["No workflow or batch was found."]
        scope, revisions, tasks = self._verdict.scope, self._revisions(), self.project.tasks
        files = {"tasks": scope.store_file, "workflow": "workflow-state.json"}
        read = [
            f"{files[name]} at revision {number}" for name, number in revisions.items() if number is not None
        ]
        disagreeing = tasks.loc[tasks["disagrees"], "id"].tolist()
        return [
            f"Read from {scope.path}" + (f": {' and '.join(read)}." if read else "."),
            "Evidence is verified when it names a file in the project, and asserted when it is a link or a "
            "statement. Evidence from before a task's last rejection is old, and proves nothing.",
            f"Cycle time runs from the first move to working until done. Times are in {self.timezone}.",
            *(
                [
                    f"The last event disagrees with the status of {name_some(disagreeing)}, so no finish "
                    "time is known."
                ]
                if disagreeing
                else []
            ),
        ]


def _point(verdict: Verdict, reason: str) -> str:
    tasks = list(dict.fromkeys(o.task_id for o in verdict.obstacles if o.reason == reason and o.task_id))
    return f"{REASONS[reason]}: {name_some(tasks)}" if tasks else REASONS[reason]
