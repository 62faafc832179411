"""What each built-in report concludes: plain functions from a project to something that a cell can show."""

from contextkit.conclusions.basis import basis
from contextkit.conclusions.closeout import closeout
from contextkit.conclusions.closeout_sections import obstacles, purpose, receipt, stories
from contextkit.conclusions.digest import digest
from contextkit.conclusions.drift import drift, edits, files, repairs
from contextkit.conclusions.evidence import evidence, unseen
from contextkit.conclusions.flow import blocked_time, flow
from contextkit.conclusions.qa import qa, retrospective
from contextkit.display.conclusion import Conclusion

__all__ = [
    "Conclusion",
    "basis",
    "blocked_time",
    "closeout",
    "digest",
    "drift",
    "edits",
    "evidence",
    "files",
    "flow",
    "obstacles",
    "purpose",
    "qa",
    "receipt",
    "repairs",
    "retrospective",
    "stories",
    "unseen",
]
