"""What is wrong in one state of a project: the working tree, or a commit."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from contextkit.evidence import Judge, remedies
from contextkit.evidence.closeout import GRADE_REASONS, problems_of
from contextkit.evidence.files import digest
from contextkit.evidence.problems import Problem
from contextkit.evidence.proof.queries import doubts_of
from contextkit.evidence.proof.rule_catalog import TEST_REASONS
from contextkit.evidence.signoff import verify
from contextkit.evidence.validation import find_drift, idle_waivers, unseen_in_ci
from contextkit.memory.loading import Scope, Snapshot
from contextkit.memory.loading.merge_leftovers import leftover_folders
from contextkit.memory.models.findings import Finding, InvalidAuthority
from contextkit.memory.models.records import model_for
from contextkit.memory.projections.drift import Drift

AUTHORITIES = "authorities"
PROJECTIONS = "projections"
HISTORY = "history"
STRICT = "strict"
EDITED = "edited-projection"

TaskKeys = set[tuple[str | None, str | None]]
"""The ids of scopes and of their tasks."""


@dataclass(frozen=True)
class Inspection:
    """A snapshot under the gate's rules. ``named`` has the ids asked about, or None for all.

    Of the ``unjudged`` scopes, only the errors that loading found are listed.
    """

    snapshot: Snapshot
    judge: Judge
    named: Collection[str] | None = None
    unjudged: Collection[str] = ()

    @cached_property
    def scopes(self) -> list[Scope]:
        """The scopes that are asked about."""
        return [scope for scope in self._judged if self.named is None or scope.id in self.named]

    @cached_property
    def _judged(self) -> list[Scope]:
        return [scope for scope in self.snapshot.scopes if scope.id not in self.unjudged]

    def must_close(self, scope: Scope) -> bool:
        """Whether every closeout reason fails a scope, and not only its done tasks' evidence."""
        return scope.status == "done" or (self.named is not None and scope.status != "cancelled")

    def check_name(self, scope: Scope) -> str:
        """The name of a scope's own check."""
        return f"closeout of {scope.id}" if self.must_close(scope) else f"evidence in {scope.id}"

    @cached_property
    def problems(self) -> list[Problem]:
        """All that would fail, with what is waived. Authorities are checked in the whole project."""
        snapshot, judge = self.snapshot, self.judge
        errors = [*snapshot.findings, *(f for s in self._judged for f in judge.records(s).errors)]
        drifts = find_drift(snapshot, self.scopes, with_indexes=self.named is None)
        return [
            *map(self._with_content, invalid_authorities([*errors, *self._leftovers])),
            *(self._with_content(_edited(drift)) for drift in drifts if drift.state == "edited"),
            *(problem for scope in self.scopes for problem in self._of_scope(scope)),
        ]

    def doubts(self) -> list[Problem]:
        """The doubts about the done tasks, with those that are waived."""
        return [doubt for scope in self.scopes for doubt in doubts_of(self.judge, scope, self.snapshot.now)]

    def warnings(self) -> list[Problem]:
        """Waivers that do nothing, evidence that another checkout will lack, and files left behind."""
        found = [each for each in self.snapshot.findings if each.code == "git-refused"]
        for scope in self.scopes:
            found += idle_waivers(self.judge, scope, self.snapshot.now)
        found += [*unseen_in_ci(self.judge, self.scopes), *self._leftovers]
        return [
            Problem(f.code, f.message, scope=f.scope, path=f.path) for f in found if f.severity != "error"
        ]

    def since_signoff(self, scope: Scope) -> tuple[str, ...]:
        """What has changed since a scope's latest sign-off. Empty if that holds, or there is none."""
        return found.changes if (found := verify(self.judge, scope, self.snapshot.now)) else ()

    def grades(self, only: Collection[str] | None = None) -> list[str]:
        """The grade of each done task, or of those in some scopes."""
        scopes = (scope for scope in self.scopes if only is None or scope.id in only)
        return [each.grade for scope in scopes for each in self.judge.tasks(scope).values() if each.grade]

    @cached_property
    def _leftovers(self) -> list[Finding]:
        """A record that is left behind fails, as one that cannot be read does. Any other file warns."""
        message = (
            "files stayed in the scope's earlier folder, and are not read. `contextkit resolve` moves them"
        )
        found = []
        for folder, scope in leftover_folders(self.snapshot):
            has_record = any(model_for(file.as_posix()) for file in folder.rglob("*.json"))
            path = self.snapshot.layout.show(folder)
            found.append(
                Finding("error" if has_record else "warning", "left-behind", path, message, scope=scope.id)
            )
        return found

    def _with_content(self, problem: Problem) -> Problem:
        """Nothing in a file that is unreadable or edited is judged, so any change to it is another fault."""
        layout, path = self.snapshot.layout, problem.path or ""
        fault = problem.detail.partition(": ")[2]
        if problem.rule == EDITED or path in self.snapshot.unreadable or model_for(path):
            with suppress(InvalidAuthority):
                fault = digest([layout.read_text(layout.root / path, strict=False).encode(errors="replace")])
        return replace(problem, subject=path.rpartition("/")[2] if problem.scope else path, faults=(fault,))

    def _of_scope(self, scope: Scope) -> Iterator[Problem]:
        must_close, check = self.must_close(scope), self.check_name(scope)
        for found in problems_of(self.judge, scope, self.snapshot.now):
            # An unreadable file has already failed the check of the authorities.
            if found.rule != "unreadable" and (must_close or is_bad_evidence(found.rule, found.task_id)):
                yield replace(found, check=check)


def is_bad_evidence(rule: str, task: str | None) -> bool:
    """Whether a problem is the grade or the tests of a done task, which fails in any scope."""
    return task is not None and rule in (*GRADE_REASONS, *TEST_REASONS)


def invalid_authorities(findings: Sequence[Finding]) -> Iterator[Problem]:
    """The errors among some findings."""
    for found in findings:
        if found.severity == "error":
            # These messages say what to do where there is more to it than this.
            remedy = ("", "") if "`contextkit " in found.message else remedies.unreadable(found)
            problem = Problem(found.code, str(found), *remedy, check=AUTHORITIES, scope=found.scope)
            yield replace(problem, path=found.path, line=found.line)


def _edited(drift: Drift) -> Problem:
    # A hunk starts one line before its first difference.
    hunk = re.search(r"^@@ \S+ \+([0-9]+).*\n( )?", drift.diff or "", re.MULTILINE)
    line = max(1, int(hunk[1]) + bool(hunk[2])) if hunk else None
    problem = Problem(EDITED, f"{drift.path}: {drift.detail}", *remedies.EDITED_PROJECTION, check=PROJECTIONS)
    return replace(problem, scope=drift.scope, path=drift.path, line=line)
