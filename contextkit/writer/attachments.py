"""Stores offered files in a scope's ``evidence/``: a result as a run record, and any other as a copy.

A copy has a new name, and a new name reads as new evidence. So a file that holds the same as one that is old
for the task is never copied: that one is cited, and every reader then finds it old.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from contextkit.evidence import Judge
from contextkit.evidence.files import copy_mark, digest, is_lfs_pointer
from contextkit.evidence.path_syntax import bare, is_program, respelled
from contextkit.evidence.references import LFS_POINTER, Reference
from contextkit.evidence.results import read_result, recorded
from contextkit.memory.loading.layout import MAX_FILE_BYTES
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.records import record_file
from contextkit.memory.models.runs import EVIDENCE, is_run_record
from contextkit.memory.models.tasks import replace_task
from contextkit.support.refusals import Refused
from contextkit.writer import inputs
from contextkit.writer.run_records import ReadResult, run_record
from contextkit.writer.scopes import Current, ScopeChange

_IMAGES = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftyp(?:avif|heic)", re.DOTALL)

Check = Callable[["NewEvidence", ScopeChange], list[str]]
"""Refuses a change for its evidence, or returns the warnings about it."""


class NewEvidence:
    """Evidence as it is to be stored, for a task or else for the workflow's QA.

    The files of ``attach`` are stored, and so are those that ``refs`` name and that would not last where they
    lie. ``force`` allows files that git ignores. Unless ``judged``, the references are taken unread.
    """

    def __init__(
        self,
        current: Current,
        refs: Sequence[str],
        attach: Sequence[Path],
        task_id: str | None = None,
        *,
        force: bool = False,
        judged: bool = True,
    ) -> None:
        self.current, self.task_id = current, task_id
        self._judge, self._force, self._judged = Judge(current.layout), force, judged
        self.task = current.task(task_id) if task_id else None
        self.history = current.store.histories()[task_id] if task_id else []
        self._copies: dict[str, bytes] = {}
        self._given_names: dict[str, str] = {}
        cited = chain(map(self._cite, refs), map(self._attach, attach))
        self.refs = tuple(dict.fromkeys(cited) if judged else refs)

    def add_to(self, change: ScopeChange, check: Check | None) -> ScopeChange:
        """Give a change its copies, and put it to a check."""
        change.reports = self._copies | change.reports
        try:
            change.warnings += check(self, change) if check and self._judged else []
        except Refused as refusal:
            message = refusal.message  # No copy is written then, so it should speak of the caller's files.
            for copy, given in self._given_names.items():
                message = message.replace(copy, given)
            raise Refused(refusal.reason, message) from None
        return change

    def _cite(self, ref: str) -> str:
        """A reference in which only paths have changed, to those of copies.

        The next run would overwrite a runner's file outside the scope, and a squash merge would erase the
        commit that shows a file to be rewritten. The text of a file that a sentence mentions is never copied.
        """
        refuse_ambiguous(self._judge, self.current.scope, ref, "Give the one that you mean with --attach")
        whole = self._judge_reference(ref)
        for named in self._judge.named_files(self.current.scope, ref):
            file = Path(named.file or "")
            is_overwritten = named.is_runner_file and not file.is_relative_to(self.current.folder)
            is_subject = whole.file == named.file
            is_alone = is_subject and (named.is_runner_file or _is_only_a_path(ref, named.written or ""))
            if is_overwritten or (is_alone and whole.rewritten):
                with suppress(InvalidAuthority):  # One that cannot be read is judged where it lies.
                    data = self._judge.files.read(str(file))
                    # No compiler or test runner should pick up a copy of source code.
                    name = f"{file.name}.txt" if is_program(file.name) else file.name
                    ref = self._store(ref, named.written or "", file, data, name)
        return ref

    def _attach(self, given: Path) -> str:
        """The reference to a copy of a file."""
        layout = self.current.layout
        file = Path(os.path.abspath(given if os.path.lexists(given) else layout.root / given))
        if not os.path.isfile(file):
            inputs.invalid("attach", f"{given} is not a file")
        # The project may have been reached through a link.
        tops = (top for top in reversed(file.parents) if top.resolve() == layout.root)
        inside = next((layout.root / file.relative_to(top) for top in tops), file)
        if layout.contains(str(inside)):
            try:
                found = self._judge.reference(self.current.scope, layout.locate(inside))
            except InvalidAuthority as problem:
                advice = "If you mean the file that it leads to, give that file's own path"
                inputs.invalid("attach", f"{given} {problem.findings[0].message}. {advice}")
            if found.file and found.kind == "empty" and not found.is_runner_file:
                return self._ref_to(found.file)  # Under another name, a seeded document would look written.
        data = _read(file, given)
        is_stored = is_run_record(inside.name) or copy_mark(str(inside)) == digest([data])[:8]
        if is_stored and inside.is_relative_to(self.current.folder):
            return self._ref_to(str(inside))
        return self._store(given.as_posix(), given.as_posix(), inside, data, file.name)

    def _store(self, ref: str, written: str, file: Path, data: bytes, name: str) -> str:
        """The reference, with what is stored for a file in place of the path that was ``written``."""
        content = digest([data])
        for earlier in self._earlier_files_with(content):
            if self._judge_reference(again := respelled(ref, written, self._ref_to(earlier))).old:
                return again
        outcome = read_result(file.name, data)
        if outcome is None or outcome.format in ("markdown", "log"):
            self._refuse_ignored(file, written, data)
            path = self._copy_path(Path(name), content)
        elif outcome.format == recorded.FORMAT:
            path = f"{EVIDENCE}/{file.name}"
        elif outcome.kind != "failed" and (failed := self._failed_run_of(content)):
            return respelled(ref, written, failed)
        else:
            record = run_record(self.current.layout.root, self.task, [ReadResult(outcome, content)])
            path, data = record_file(record)
        if (cited := respelled(ref, written, path)) != ref:
            self._copies[path], self._given_names[path] = data, written
        return cited

    def _copy_path(self, name: Path, content: str) -> str:
        stem, suffix = (re.sub("[^A-Za-z0-9_]+", "-", part).strip("-") for part in (name.stem, name.suffix))
        path = f"{EVIDENCE}/{stem[:60] or 'file'}-{content[:8]}" + (f".{suffix[:10]}" if suffix else "")
        if suffix in ("log", "out") and self.current.layout.ignored([f"{self.current.scope.path}/{path}"]):
            return f"{path.removesuffix(suffix)}txt"  # It is read the same way, and CI will see it.
        return path

    def _refuse_ignored(self, file: Path, written: str, data: bytes) -> None:
        """What git ignores may hold secrets, and a copy would be committed."""
        if self._force or _IMAGES.match(data):
            return
        inside = {each for each in (file, file.resolve()) if each.is_relative_to(self.current.layout.root)}
        if ignored := self.current.ignored_by_git(inside):
            message = f"git ignores {written} through {min(ignored.values())}, and a copy would be committed"
            raise Refused("ignored_by_git", f"{message}. If it has no secret, attach it with --force")

    def _failed_run_of(self, content: str) -> str | None:
        """The record of the last command that wrote a clean result file, if that command failed."""
        files, folder = self._judge.files, str(self.current.folder / EVIDENCE)
        for name, entry in reversed(files.children(folder)):
            with suppress(InvalidAuthority):
                if is_run_record(name) and content.encode() in (data := files.read(entry.path)):
                    run = (outcome := read_result(name, data)) and outcome.run
                    if run and run.command:
                        return f"{EVIDENCE}/{name}" if run.kind == "failed" else None
        return None

    def _earlier_files_with(self, content: str) -> Iterator[str]:
        """The files that a rejected task was ever offered, and that have this digest."""
        if self.task is None or not any(event.is_rejection for event in self.history):
            return
        scope, judge = self.current.scope, self._judge
        refs = [ref for event in self.history for ref in event.evidence_refs]
        refs += [ref for each in judge.amendments(scope, self.task.id) for ref in each.added]
        for found in (judge.reference(scope, ref) for ref in dict.fromkeys(refs)):
            if found.file and found.kind != "failed":  # To fail again in the same way is news.
                with suppress(InvalidAuthority):
                    run = found.outcome and found.outcome.run
                    if (run and run.was_read_from(content)) or digest(
                        judge.files.chunks(found.file)
                    ) == content:
                        yield found.file

    def _judge_reference(self, ref: str) -> Reference:
        if self.task is None:
            return self._judge.reference(self.current.scope, ref)
        task = replace_task(self.task, evidence_refs=(ref,))
        return self._judge.task(self.current.scope, task, self.history).references[0]

    def _ref_to(self, file: str) -> str:
        folder = self.current.folder
        is_own = Path(file).is_relative_to(folder)
        return Path(file).relative_to(folder).as_posix() if is_own else self.current.layout.show(file)


def refuse_ambiguous(judge: Judge, scope: Scope, ref: str, advice: str) -> None:
    """Refuse a reference with a path that fits two different files.

    A path in the middle of a sentence matters only if one of its files records an outcome.
    """
    chunks = judge.files.chunks
    for named in judge.named_files(scope, ref):
        for other in judge.classifier.namesakes(scope.place.folder, named):
            matters = named.outcome or other.outcome or judge.reference(scope, ref).file == named.file
            if not (matters and os.path.isfile(other.file or "")):
                continue
            if digest(chunks(named.file or "")) != digest(chunks(other.file or "")):
                message = f"{named.written!r} fits two different files: {named.path} and {other.path}"
                raise Refused("ambiguous_evidence", f"{message}. {advice}")


def _is_only_a_path(ref: str, path: str) -> bool:
    """Whether a reference is a path, and no sentence that starts with it."""
    return path in (bare(ref.strip()), ref.strip())


def _read(file: Path, given: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        inputs.invalid("attach", f"{given} cannot be read: {error.strerror}")
    if len(data) > MAX_FILE_BYTES:
        inputs.invalid("attach", f"{given} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    if is_lfs_pointer(data):
        inputs.invalid("attach", f"{given} {LFS_POINTER}")
    return data
