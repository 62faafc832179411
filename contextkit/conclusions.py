"""What each built-in report concludes: plain functions from a project to something that a cell can show."""

from contextkit.reporting.conclusions.base import Conclusion, basis
from contextkit.reporting.conclusions.closeout import closeout
from contextkit.reporting.conclusions.closeout_sections import obstacles, purpose, receipt, stories
from contextkit.reporting.conclusions.criteria import criteria
from contextkit.reporting.conclusions.digest import digest
from contextkit.reporting.conclusions.evidence_coverage import doubts, evidence, unseen
from contextkit.reporting.conclusions.flow import blocked_time, flow
from contextkit.reporting.conclusions.projection_drift import drift, edits, files, repairs
from contextkit.reporting.conclusions.qa_cycles import qa, retrospective
from contextkit.reporting.conclusions.release import release

__all__ = [
    "Conclusion",
    "basis",
    "blocked_time",
    "closeout",
    "criteria",
    "digest",
    "doubts",
    "drift",
    "edits",
    "evidence",
    "files",
    "flow",
    "obstacles",
    "purpose",
    "qa",
    "receipt",
    "release",
    "repairs",
    "retrospective",
    "stories",
    "unseen",
]
