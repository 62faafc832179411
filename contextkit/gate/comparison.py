"""Tells a branch's own problems from those that it inherited."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from contextkit.gate.base import MergeBase
from contextkit.gate.pairing import ScopePair, id_blind
from contextkit.gate.problems import AUTHORITIES, EDITED, Inspection, Problem, is_bad_evidence
from contextkit.gate.review import Review, is_migrated
from contextkit.gate.rewrites import HistoryAudit
from contextkit.loading import Snapshot
from contextkit.models.findings import InvalidAuthority
from contextkit.models.pairing import in_either_place
from contextkit.text import normalise_newlines, plural


@dataclass(frozen=True)
class BranchComparison:
    """A branch against its merge base. Problems are counted by identity, and one may have several entries."""

    ref: str
    commit: str
    new: tuple[Problem, ...]
    old: tuple[Problem, ...]
    mended: tuple[Problem, ...]
    notes: tuple[Problem, ...]
    clauses: tuple[str, ...]
    """What the branch did."""
    old_count: int
    mended_count: int
    grades: Sequence[str]
    """The grades of the done tasks at the base."""

    @property
    def summary(self) -> str:
        """Such as ``3 tasks done, 1 on failing evidence; 45 old problems unchanged, 2 mended``."""
        debts = f"{plural(self.old_count, 'old problem')} unchanged" if self.old_count else "no old problems"
        if self.mended_count:
            mended = f"{plural(self.mended_count, 'old problem')} mended"
            debts = f"{debts}, {self.mended_count:,} mended" if self.old_count else mended
        text = "; ".join([*(self.clauses or ["no task was finished or added"]), debts])
        return f"{text[0].upper()}{text[1:]}."


def compare(base: MergeBase, present: Inspection, problems: Sequence[Problem]) -> BranchComparison:
    """Sort the present ``problems`` into new and old, and add the rewrites of history to the new."""
    pairs = base.pairs(present.snapshot)
    named = present.named and {p.old.id for p in pairs if p.old and p.new and p.new.id in present.named}
    past = Inspection(base.snapshot, present.now, named)
    identities = _Identities(pairs, base.snapshot, present.snapshot)
    earlier = (problem for problem in (past.problems() if base.is_read else ()) if not problem.waiver)
    inherited = [(identities.of(problem, base.snapshot), problem) for problem in identities.carried(earlier)]
    known = {identity for identity, _ in inherited}
    found = [(identities.of(problem, present.snapshot), problem) for problem in problems]
    known |= {identity for identity, problem in found if problem.scope in base.untouched}
    if base.is_legacy:
        known |= {identity for identity, problem in found if identities.came_with_migration(problem)}
    old = [(identity, problem) for identity, problem in found if identity in known and not problem.waiver]
    remaining = {identity[:-1] for identity, _ in found}
    mended = [(key, p) for key, p in inherited if key[:-1] not in remaining and identities.can_be_mended(p)]
    unseen = _on_ignored_files(present, [problem for _, problem in mended])
    mended = [(key, problem) for key, problem in mended if id(problem) not in unseen]
    review = Review(past, present, pairs)
    return BranchComparison(
        base.ref,
        base.commit,
        new=(
            *(problem for identity, problem in found if identity not in known and not problem.waiver),
            *HistoryAudit(past, present, pairs, base.commit).find(),
        ),
        old=tuple(problem for _, problem in old),
        mended=tuple(problem for _, problem in mended),
        notes=(*review.notes, *_unread(base)),
        clauses=tuple(review.clauses()),
        old_count=len(dict(old)),
        mended_count=len(dict(mended)),
        grades=[*past.grades(), *present.grades(base.untouched)],
    )


def _on_ignored_files(present: Inspection, problems: Sequence[Problem]) -> set[int]:
    """A file that git ignores is missing from every commit, so having it here mends nothing."""
    judge, repository = present.judge, present.snapshot.layout.repository
    scopes, paths = {scope.id: scope for scope in present.snapshot.scopes}, {}
    for problem in problems:
        if problem.subject and (scope := scopes.get(problem.scope or "")):
            file = judge.reference(scope, problem.subject).file
            paths[id(problem)] = file and judge.files.from_root(file)
    ignored = repository.ignored(filter(None, paths.values())) if repository else set()
    return {problem for problem, path in paths.items() if path in ignored}


def _unread(base: MergeBase) -> Iterable[Problem]:
    if base.is_read or base.is_legacy:
        return ()
    why = f"could not be read ({base.snapshot.findings[0]})" if base.snapshot.findings else "has no project"
    return [Problem(rule="history-unknown", detail=f"the base {why}, so every problem is new")]


class _Identities:
    """Knows a problem by its rule, scope, task and cycle, and never by its wording or its place."""

    def __init__(self, pairs: Sequence[ScopePair], past: Snapshot, present: Snapshot) -> None:
        self._by_old_id = {pair.old.id: pair for pair in pairs if pair.old}
        self._by_new_id = {pair.new.id: pair for pair in pairs if pair.new}
        self._blind = id_blind(pairs)
        self._unreadable = {id(snapshot): set(snapshot.unreadable) for snapshot in (past, present)}
        self._migrated: dict[str, set[str]] = {}

    def carried(self, earlier: Iterable[Problem]) -> Iterable[Problem]:
        """The base's problems under today's ids, less those of what was deleted."""
        for problem in earlier:
            pair = self._by_old_id.get(problem.scope or "")
            if pair is None:
                yield problem
            elif pair.old and pair.new and (problem.task is None or problem.task in pair.task_ids):
                # Open work that `--scope` asked about is no excuse for marking its workflow done.
                is_closed_since = pair.new.status == "done" != pair.old.status
                is_reason = problem.check.startswith("closeout") and not is_bad_evidence(
                    problem.rule, problem.task
                )
                if not (is_closed_since and is_reason):
                    yield replace(problem, scope=pair.new.id, task=pair.task_ids.get(problem.task or ""))

    def of(self, problem: Problem, snapshot: Snapshot) -> tuple[Hashable, ...]:
        """A problem's identity. It ends in what an unreadable file holds, as no change there is judged."""
        path = problem.path or ""
        if problem.check != AUTHORITIES:
            file = path.rpartition("/")[2] if problem.rule == EDITED else None
            return problem.rule, problem.scope, problem.task, problem.cycle, file, None
        file = path.rpartition("/")[2] if problem.scope else self._blind(in_either_place(path))
        content = _content(snapshot, path) if path in self._unreadable[id(snapshot)] else None
        return problem.rule, problem.scope, None, None, file, content

    def can_be_mended(self, problem: Problem) -> bool:
        """Whether a problem's absence means anything: not where its scope can no longer be read."""
        pair = self._by_new_id.get(problem.scope or "")
        return not (pair and pair.new and pair.new.unreadable)

    def came_with_migration(self, problem: Problem) -> bool:
        """Whether a problem lay in the 3.x files of the base, where it could not be judged."""
        pair = self._by_new_id.get(problem.scope or "")
        if not (pair and (scope := pair.new)) or (pair.old and pair.old.store):
            return False
        if problem.task is None:
            is_converted = scope.definition is not None and "migration" in (
                scope.definition.model_extra or ()
            )
            return is_converted and problem.rule in ("no-tasks", "blockers", "qa-unproven")
        if scope.id not in self._migrated:
            worked_on = {event.task_id for event in scope.events if event.evidence_refs}
            self._migrated[scope.id] = {task.id for task in scope.tasks if is_migrated(task)} - worked_on
        return problem.task in self._migrated[scope.id]


def _content(snapshot: Snapshot, path: str) -> int | None:
    try:
        data = snapshot.layout.read_bytes(snapshot.layout.root / path)
    except InvalidAuthority:
        return None
    return hash(normalise_newlines(data.decode(errors="replace")))
