"""The evidence-coverage report: which done tasks have proof."""

from functools import cached_property
from typing import Any

from contextkit import charts
from contextkit.analysis import coverage
from contextkit.analysis.stats import Grouping, records
from contextkit.display import blocks
from contextkit.display.blocks import Block, Section
from contextkit.reports.base import NOTHING, Conclusion, Report
from contextkit.text import percent, plural, plural_with_verb

_NONE_DONE = "No task is done."


class EvidenceCoverage(Report):
    """The grade of each done task's evidence, and what to mend."""

    kind = "Evidence coverage"
    question = "Is finished work backed by evidence?"

    def overall(self) -> Section:
        """The grades of all done tasks."""
        return Section(charts.grades(self.project) if self._done else None)

    def worklist(self) -> Section:
        """Each broken or reused reference, with its cause."""
        empty = "No reference is broken or reused." if self._done else _NONE_DONE
        return Section(self._table(coverage.worklist(self.project), "worklist", empty, id="Task"))

    def by(self, grouping: Grouping) -> Section:
        """Grades by scope, owner or priority."""
        if not self._done:
            return Section(self._none(_NONE_DONE))
        table = self.project.coverage_by(grouping)
        shown = self._table(self._titled(table, grouping), "by-scope") if grouping == "scope" else None
        return Section(charts.grades(self.project, grouping), shown)

    def without_acceptance(self) -> Section:
        """Done tasks that have no acceptance criteria."""
        table = coverage.without_acceptance(self.project)
        if table.empty:
            return Section(self._none("Every done task has some." if self._done else _NONE_DONE))
        return Section(
            blocks.paragraph(
                f"{len(table):,} of {plural(self._done, 'done task')} never said what done means."
            ),
            self._table(table, "without-acceptance", id="Task"),
        )

    def figures(self) -> dict[str, Any]:
        """Grades overall and by group, and the worklist."""
        project = self.project
        groups: tuple[Grouping, ...] = ("scope", "owner", "priority")
        return {
            "done": self._done,
            "evidence": self._grades,
            "without_acceptance": len(coverage.without_acceptance(project)),
            **{f"by_{by}": records(project.coverage_by(by)) for by in groups},
            "worklist": records(coverage.worklist(project)),
        }

    @cached_property
    def _grades(self) -> dict[str, Any]:
        return coverage.evidence_figures(self.project)

    @property
    def _done(self) -> int:
        return len(self.project.grades)

    def _conclude(self) -> Conclusion:
        if not self._done:
            return Conclusion("none", f"{NOTHING}: no task is done.")
        grades, receipts = self._grades, int(coverage.worklist(self.project)["id"].isna().sum())
        points = (
            (grades["broken"], "task", "cites", "cite", "evidence that is missing or shows a failure"),
            (grades["reused"], "task", "rests", "rest", "only on evidence from before a rejection"),
            (receipts, "reference", "is", "are", "broken in a workflow's own QA receipt"),
            (grades["migrated"], "task", "has", "have", "only a marker from a migration"),
        )
        covered = grades["verified"] + grades["asserted"]
        return Conclusion(
            "bad"
            if grades["broken"] or grades["reused"] or receipts
            else "warn"
            if grades["migrated"]
            else "good",
            f"Evidence covers {covered:,} of {plural(self._done, 'done task')} "
            f"({percent(grades['coverage'])}).",
            tuple(
                f"{plural_with_verb(n, noun, one, many)} {rest}" for n, noun, one, many, rest in points if n
            ),
        )

    def _tiles(self) -> Block:
        grades = self._grades
        return blocks.tiles(
            ("Coverage", percent(grades["coverage"]), f"of {plural(self._done, 'done task')}"),
            ("Verified", f"{grades['verified']:,}", "cite a file that exists"),
            ("Asserted", f"{grades['asserted']:,}", "cite a link or a statement"),
            (
                "To mend",
                f"{grades['broken'] + grades['reused']:,}",
                f"{grades['broken']:,} broken, {grades['reused']:,} reused",
            ),
        )

    def _notes(self) -> list[str]:
        return [
            "Coverage is verified plus asserted, over all done tasks. Cancelled and open tasks are not "
            "counted.",
            "Each done task gets the first grade that fits. Reused: all its evidence predates its last "
            "rejection. "
            "Broken: a reference names a missing file or a failed run. Verified: a reference names a file "
            "in the "
            "project. Asserted: it gives a link or a statement. Migrated: it has only a migration marker.",
            "Links are never fetched, and the content of a file is not judged.",
        ]
