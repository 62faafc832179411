"""What the gate found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from contextkit.evidence.gate.inspection import (
    Inspection,
    TaskKeys,
)
from contextkit.evidence.problems import Problem
from contextkit.memory.loading.layout import Layout
from contextkit.support.grouping import grouped


@dataclass(frozen=True, slots=True)
class Check:
    """One check. ``wrong`` words its failure, if it has problems. ``skipped`` says why it was not made."""

    name: str
    wrong: str = ""
    problems: Sequence[Problem] = ()
    skipped: str | None = None


class BranchComparison(NamedTuple):
    """The merge base with ``ref``, what the branch did since, and what became of the base's failures."""

    ref: str
    commit: str
    summary: str
    old: list[Problem]
    fixed: list[Problem]
    unjudged: list[str]
    """The untouched scopes whose old problems were not counted."""


@dataclass(frozen=True)
class GateResult:
    """All that the gate found. ``layout`` is where the files are that its problems name."""

    checks: Sequence[Check]
    waived: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()
    comparison: BranchComparison | None = None
    layout: Layout | None = None
    seconds: float = 0.0
    doubts: Sequence[Problem] = ()
    """The open doubts. With a base, only the new ones."""

    @property
    def problems(self) -> list[Problem]:
        """All that fails."""
        return [problem for check in self.checks for problem in check.problems]

    @property
    def doubts_that_pass(self) -> list[Problem]:
        """The doubts, less those that the strict check lists among the problems."""
        failing = {(problem.rule, problem.place) for problem in self.problems}
        return [doubt for doubt in self.doubts if (doubt.rule, doubt.place) not in failing]

    @property
    def passed(self) -> bool:
        """Whether no check failed."""
        return not self.problems


class Inspected(NamedTuple):
    """What is to be shown, before it is sorted into checks.

    ``closed`` has a branch's tasks, and ``earlier`` the grades of its base.
    """

    present: Inspection
    failures: list[Problem]
    waived: list[Problem]
    doubts: list[Problem]
    warnings: list[Problem]
    comparison: BranchComparison | None = None
    closed: TaskKeys | None = None
    earlier: Sequence[str] = ()


def by_waiver(problems: Iterable[Problem]) -> tuple[list[Problem], list[Problem]]:
    """Those that stand, and those that are waived."""
    found = grouped((problem.waiver is None, problem) for problem in problems)
    return found[True], found[False]
