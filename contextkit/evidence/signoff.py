"""Makes a sign-off, and checks later whether what it rests on is still the same.

A JSON authority or a run record is digested with sorted keys and no white space, any other text with LF line
ends and no byte-order mark. So neither a formatter nor another system's checkout looks like a change.
"""

import json
import os
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from contextkit.evidence.closeout import verdict_of
from contextkit.evidence.files import Entry, digest
from contextkit.evidence.judge import Judge
from contextkit.evidence.problems import Problem
from contextkit.evidence.proof.queries import doubts_of, open_doubts
from contextkit.evidence.references import RECORDS
from contextkit.evidence.waivers import with_waivers
from contextkit.memory.history.at_commit import snapshot_of
from contextkit.memory.loading.parsing import parse_json, refuse
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models import records
from contextkit.memory.models.findings import Finding, InvalidAuthority
from contextkit.memory.models.records import (
    SignedCloseout,
    SignedDoubt,
    SignedQa,
    Signoff,
    Subject,
    SubjectDigest,
)
from contextkit.memory.models.runs import EVIDENCE, RunRecord, is_run_record
from contextkit.support.errors import UsageError
from contextkit.support.refusals import Refused
from contextkit.support.text import and_more, name_some
from contextkit.support.version import __version__

_REDIRECTED = "<generationRoot>/memory/"


class Verification(NamedTuple):
    """A scope's latest sign-off, its file, and what has changed since."""

    signoff: Signoff
    path: str
    changes: tuple[str, ...]

    @property
    def holds(self) -> bool:
        """Whether nothing that it rests on has changed."""
        return not self.changes


def make_signoff(judge: Judge, scope: Scope, actor: str, now: datetime) -> Signoff:
    """The statement that a scope is ready, with digests of what that rests on. Raises if it is not ready."""
    verdict = verdict_of(judge, scope, now)
    if verdict.cancelled:
        raise Refused("not_ready", "the workflow is cancelled, so there is no closeout to sign off")
    if not verdict.ready:
        listed = [f"- {obstacle}\n  {obstacle.remedy}" for obstacle in verdict.obstacles[:20]]
        lead = "it cannot be signed off, since it is not ready:"
        raise Refused("not_ready", "\n".join([lead, *listed, *and_more(verdict.obstacles, 20)]))
    signoff = _statement(judge, scope, actor, now)
    if (repository := judge.layout.repository) is None:
        return signoff
    head = repository.head()
    commit = head if head and _is_in_commit(signoff, judge, head, scope) else None
    closeout = signoff.predicate.model_copy(update={"commit": commit, "uncommitted": commit is None})
    return signoff.model_copy(update={"predicate": closeout})


def says_the_same(one: Signoff, other: Signoff) -> bool:
    """Whether two sign-offs are by one actor, of the same content and the same verdict."""
    unsaid = {"at", "commit", "uncommitted", "contextkit_version"}
    first, second = ((each.digests, each.predicate.model_dump(exclude=unsaid)) for each in (one, other))
    return first == second


def _statement(judge: Judge, scope: Scope, actor: str, now: datetime) -> Signoff:
    state, qa = scope.state, None
    if state and state.status == "done":
        qa = SignedQa(
            status=state.qa.status, evidence_refs=state.qa.evidence_refs, report=state.last_report_ref
        )
    accepted = (*verdict_of(judge, scope, now).waived, *doubts_of(judge, scope, now))
    waivers = dict.fromkeys(each.waiver for each in accepted if each.waiver)
    closeout = SignedCloseout(
        scope=scope.id,
        actor=actor,
        at=now,
        commit=None,
        contextkit_version=__version__,
        verdict="ready",
        grades=Counter(str(each.grade) for each in judge.tasks(scope).values() if each.grade),
        qa=qa,
        waivers=tuple(waivers),
        doubts=tuple(each for doubt in open_doubts(judge, scope, now) for each in _as_signed(doubt)),
    )
    names = dict.fromkeys(
        [*_authorities(scope), *_cited_files(judge, scope, with_qa=True), *_runs(judge, scope)]
    )
    subjects = tuple(_subject(judge, scope, name) for name in names)
    head = {"_type": records.STATEMENT_TYPE, "predicateType": records.PREDICATE_TYPE}
    return Signoff.model_validate(head | {"subject": subjects, "predicate": closeout})


def doubts_since(judge: Judge, scope: Scope, signoff: Signoff, now: datetime) -> list[Problem]:
    """The doubts that a sign-off neither records nor has a waiver for. They do not end it."""
    signed = set(signoff.predicate.doubts or ())
    doubts = doubts_of(judge, scope, now)
    return [
        doubt
        for doubt, then in zip(doubts, with_waivers(doubts, signoff.predicate.waivers, now), strict=True)
        if not (then.waiver or signed.issuperset(_as_signed(doubt)))
    ]


def _as_signed(doubt: Problem) -> list[SignedDoubt]:
    return [SignedDoubt(rule=doubt.rule, task=doubt.task_id, subject=fault) for fault in doubt.faults]


def _subject(judge: Judge, scope: Scope, name: str) -> Subject:
    content, own_bytes = _digest(judge, scope, name), None
    if (entry := _find(judge, scope, name)) and entry.kind == "file":
        total = sha256()
        for chunk in judge.files.chunks(entry.path):
            total.update(chunk)
        own_bytes = total.hexdigest()
    return Subject(name=name, digest=SubjectDigest(sha256=own_bytes, contextkit_content_sha256=content))


def _is_in_commit(signoff: Signoff, present: Judge, commit: str, scope: Scope) -> bool:
    """Whether a fresh clone of a commit would be ready, and would get this same sign-off."""
    try:
        snapshot = snapshot_of(present.layout.origin, commit, scope.id)
        judge = Judge(snapshot.layout, today=present.today, parsed=present.parsed)
        then, signed = snapshot.scopes[0], signoff.predicate
        is_ready = verdict_of(judge, then, signed.at).ready
        return bool(is_ready) and says_the_same(signoff, _statement(judge, then, signed.actor, signed.at))
    except (UsageError, InvalidAuthority):  # The commit lacks the project or the scope.
        return False


def verify(judge: Judge, scope: Scope, now: datetime) -> Verification | None:
    """Check a scope's latest sign-off. None if it has none that can be read: see `unreadable_signoffs`."""
    if not (signoffs := judge.records(scope).signoffs):
        return None
    path, signoff = signoffs[-1]
    changes = judge.once(scope, ("changes", now), lambda: tuple(_changes(judge, scope, signoff, now)))
    return Verification(signoff, path, changes)


def unreadable_signoffs(judge: Judge, scope: Scope) -> list[Finding]:
    """Why a sign-off could not be read. It may be the latest, so an older one proves nothing."""
    errors = judge.records(scope).errors
    return [f for f in errors if records.model_for(f.path) is Signoff or f.code == "unreadable-folder"]


def _changes(judge: Judge, scope: Scope, signoff: Signoff, now: datetime) -> Iterator[str]:
    for name, signed_digest in signoff.digests.items():
        shown = name.removeprefix("./")
        try:
            if _digest(judge, scope, name) != signed_digest:
                which = _tasks_touched(judge, scope, signoff.at) if shown == scope.store_file else ""
                yield f"{shown} has changed{which}"
        except InvalidAuthority as problem:
            yield f"{shown} {problem.findings[0].message}"
    qa, state, verdict = signoff.predicate.qa, scope.state, verdict_of(judge, scope, now)
    signed = {_either_place(judge, scope, name) for name in signoff.digests}
    # Completing a workflow that was signed off beforehand adds QA evidence and a report, as it must.
    for name in _cited_files(judge, scope, with_qa=qa is not None):
        if _either_place(judge, scope, name) not in signed:
            yield f"{name.removeprefix('./')} is now evidence, and was not signed"
    if verdict.cancelled:
        yield "the workflow is cancelled"
    elif qa and state:
        if qa.status != state.qa.status:
            yield f"the workflow's QA was {qa.status}, and is now {state.qa.status}"
        elif state.status != "done":
            yield "the workflow is no longer done"
        elif set(qa.evidence_refs) != set(state.qa.evidence_refs):
            yield "the workflow's QA cites other evidence"
        elif not signoff.is_version_1 and qa.report != state.last_report_ref:
            yield "the workflow has another last report"
    for waived in with_waivers(verdict.waived, signoff.predicate.waivers, now):
        if not waived.waiver:
            yield f"it now rests on a waiver that was not signed: {waived}"
    if verdict.obstacles:
        yield f"it is no longer ready: {', '.join(verdict.reasons)}"
    yield from map(str, unreadable_signoffs(judge, scope))


def _tasks_touched(judge: Judge, scope: Scope, since: datetime) -> str:
    touched = [task.id for task in scope.tasks if task.updated_at and task.updated_at > since]
    touched += [name for name, made in judge.applied(scope).items() if name and made and made[-1].at > since]
    return f": {name_some(dict.fromkeys(touched))}" if touched else ""


def _authorities(scope: Scope) -> list[str]:
    card = ["./workflow.json"] if scope.kind == "workflow" else ["./batch.json"] if scope.batch else []
    return [*card, f"./{scope.store_file}"]


def _cited_files(judge: Judge, scope: Scope, *, with_qa: bool) -> dict[str, None]:
    """The names of the reports and of what counts for a done task, and perhaps those of the workflow's QA."""
    graded = {None, *(task_id for task_id, each in judge.tasks(scope).items() if each.grade)}
    files = [(task, each.file) for task, each in judge.cited(scope) if each.counts and task in graded]
    files += [(task, file) for task, _, file in judge.reports(scope)]
    return dict.fromkeys(_name(judge, scope, file) for task, file in files if file and (task or with_qa))


def _runs(judge: Judge, scope: Scope) -> list[str]:
    """A run bears on the verdict whether or not it is cited."""
    stored = judge.files.children(os.path.join(scope.place.folder, EVIDENCE))
    return [f"./{EVIDENCE}/{name}" for name, _ in stored if is_run_record(name)]


def _name(judge: Judge, scope: Scope, file: str) -> str:
    """A name that stays the same when the package moves to ``done/``."""
    if (file + os.sep).startswith(scope.place.folder + os.sep):
        return "./" + file[len(scope.place.folder) + 1 :].replace(os.sep, "/")
    return judge.layout.show(file)


def _find(judge: Judge, scope: Scope, name: str) -> Entry | None:
    if name.startswith(_REDIRECTED):
        return judge.files.find(judge.files.memory, name.removeprefix(_REDIRECTED))
    return judge.files.find(scope.place.folder if name.startswith("./") else judge.files.root, name)


def _either_place(judge: Judge, scope: Scope, name: str) -> str:
    entry = _find(judge, scope, name)
    return entry.path if entry else name


def _digest(judge: Judge, scope: Scope, name: str) -> str:
    entry = _find(judge, scope, name)
    if entry is None or entry.refusal:
        refuse("missing-file", name, entry.refusal if entry else "is gone")
    if entry.kind == "folder":
        inside = sorted(judge.files.under(entry.path, skip=RECORDS))
        listed = "".join(f"{digest(judge.files.chunks(each.path))}  {path}\n" for path, each in inside)
        return digest([listed.encode(errors="replace")])
    if name in _authorities(scope) or (name.startswith("./") and records.model_for(name) is RunRecord):
        content = parse_json(judge.files.read(entry.path), name)
        return digest([json.dumps(content, sort_keys=True, separators=(",", ":")).encode()])
    return digest(judge.files.chunks(entry.path))
