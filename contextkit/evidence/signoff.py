"""Makes a sign-off, and checks later whether what it rests on is still the same.

A JSON authority is digested with sorted keys and no white space, any other text with LF line ends and no
byte-order mark. So neither a formatter nor another system's checkout looks like a change to a task.
"""

import json
import os
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from contextkit import __version__
from contextkit.evidence.closeout import verdict_of
from contextkit.evidence.files import Entry, digest
from contextkit.evidence.judge import Judge
from contextkit.evidence.kinds import RECORDS
from contextkit.evidence.records import SIGNOFF_FILES
from contextkit.memory.loading.parsing import parse_json, refuse
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models import records
from contextkit.memory.models.findings import Finding, InvalidAuthority
from contextkit.memory.models.records import SignedCloseout, SignedQa, Signoff
from contextkit.support.errors import ContextKitError
from contextkit.support.text import and_more, name_some

_REDIRECTED = "<generationRoot>/memory/"


class Verification(NamedTuple):
    """A scope's latest sign-off, the file that holds it, and what has changed since."""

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
        raise ContextKitError("the workflow is cancelled, so there is no closeout to sign off")
    if not verdict.ready:
        listed = [f"- {obstacle}\n  {obstacle.remedy}" for obstacle in verdict.obstacles[:20]]
        lead = "it cannot be signed off, since it is not ready:"
        raise ContextKitError("\n".join([lead, *listed, *and_more(verdict.obstacles, 20)]))
    repository = judge.layout.repository
    qa = scope.state.qa if scope.state and scope.state.status == "done" else None
    grades = Counter(str(each.grade) for each in judge.tasks(scope).values() if each.grade)
    closeout = SignedCloseout(
        scope=scope.id,
        actor=actor,
        at=now,
        commit=repository.head() if repository else None,
        contextkit_version=__version__,
        verdict="ready",
        grades=dict(sorted(grades.items())),
        qa=SignedQa(status=qa.status, evidence_refs=qa.evidence_refs) if qa else None,
        waivers=tuple({id(o.waiver): o.waiver for o in verdict.waived if o.waiver}.values()),
    )
    names = dict.fromkeys([*_authorities(scope), *_of_tasks(judge, scope), *_of_workflow(judge, scope)])
    subjects = tuple({"name": name, "digest": {"sha256": _digest(judge, scope, name)}} for name in names)
    head = {"_type": records.STATEMENT_TYPE, "predicateType": records.PREDICATE_TYPE}
    return Signoff.model_validate(head | {"subject": subjects, "predicate": closeout})


def verify(judge: Judge, scope: Scope, now: datetime) -> Verification | None:
    """Check a scope's latest sign-off. None if it has none that can be read: see `unreadable_signoffs`."""
    if not (signoffs := judge.records(scope).signoffs):
        return None
    path, signoff = signoffs[-1]
    changes = judge.once(scope, ("changes", now), lambda: tuple(_changes(judge, scope, signoff, now)))
    return Verification(signoff, path, changes)


def unreadable_signoffs(judge: Judge, scope: Scope) -> list[Finding]:
    """Why a sign-off could not be read. It may be the latest, so an older one proves nothing."""
    problems = judge.records(scope).problems
    return [f for f in problems if SIGNOFF_FILES in f.path or f.code == "unreadable-folder"]


def _changes(judge: Judge, scope: Scope, signoff: Signoff, now: datetime) -> Iterator[str]:
    for subject in signoff.subject:
        shown = subject.name.removeprefix("./")
        try:
            if _digest(judge, scope, subject.name) != subject.digest.sha256:
                which = _tasks_touched(judge, scope, signoff.at) if shown == scope.store_file else ""
                yield f"{shown} has changed{which}"
        except InvalidAuthority as problem:
            yield f"{shown} {problem.findings[0].message}"
    signed = {_either_place(judge, scope, subject.name) for subject in signoff.subject}
    for name in dict.fromkeys(_of_tasks(judge, scope)):
        if _either_place(judge, scope, name) not in signed:
            yield f"{name.removeprefix('./')} is now evidence, and was not signed"
    qa, state, verdict = signoff.predicate.qa, scope.state, verdict_of(judge, scope, now)
    if verdict.cancelled:
        yield "the workflow is cancelled"
    elif qa and state and qa.status != state.qa.status:
        yield f"the workflow's QA was {qa.status}, and is now {state.qa.status}"
    elif qa and state and set(qa.evidence_refs) != set(state.qa.evidence_refs):
        yield "the workflow's QA cites other evidence"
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


def _of_tasks(judge: Judge, scope: Scope) -> list[str]:
    done = [found for found in judge.tasks(scope).values() if found.grade]
    files = [each.file for found in done for each in found.references if each.counts]
    files += [file for task_id, _, file in judge.reports(scope) if task_id]
    return [_name(judge, scope, file) for file in files if file]


def _of_workflow(judge: Judge, scope: Scope) -> list[str]:
    files = [each.file for each in judge.qa(scope)]
    files += [file for task_id, _, file in judge.reports(scope) if not task_id]
    return [_name(judge, scope, file) for file in files if file]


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
    if name in _authorities(scope):
        content = parse_json(judge.files.read(entry.path), name)
        return digest([json.dumps(content, sort_keys=True, separators=(",", ":")).encode()])
    return digest(judge.files.chunks(entry.path))
