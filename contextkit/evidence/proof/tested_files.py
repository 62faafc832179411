"""The files that a run of `prove` tested: a commit, and git's ids of those that differed from it."""

from collections.abc import Iterator
from dataclasses import dataclass

from contextkit.evidence.proof.code_history import CodeHistory, is_product
from contextkit.evidence.proof.runs import Run
from contextkit.memory.models.runs import TestedFiles

UNKNOWN = "unknown"
"""Stands for a file's id if the clone lacks the commit that was tested, as it may after a squash."""


@dataclass(frozen=True)
class Tested:
    """What one run tested. Paths are from the project's root."""

    history: CodeHistory
    record: TestedFiles

    @classmethod
    def by(cls, run: Run, history: CodeHistory | None) -> "Tested | None":
        """None outside git, and for a run that `prove` did not make."""
        return cls(history, run.record.tested) if history and run.record and run.record.tested else None

    @property
    def commit(self) -> str | None:
        """The commit that was checked out, if the clone has it."""
        commit = self.record.commit
        return commit if commit and self.history.has_commit(commit) else None

    def blob(self, path: str) -> str | None:
        """Git's id of a file as it was tested. None if there was no such file."""
        return self.record.files[path] if path in self.record.files else self.committed_blob(path)

    def committed_blob(self, path: str) -> str | None:
        """Git's id of a file in the commit that was checked out."""
        if not (commit := self.commit):
            return UNKNOWN
        entry = self.history.repository.entry(commit, path)
        return entry.id if entry else None

    def is_comparable(self, other: "Tested") -> bool:
        """Whether `differences` can be told."""
        return self.record.commit == other.record.commit or bool(self.commit and other.commit)

    def differences(self, other: "Tested") -> Iterator[str]:
        """The files that another run tested in another state. Git is started only if the caller reads on."""

        def candidates() -> Iterator[str]:
            yield from sorted({*self.record.files, *other.record.files})
            if (first := self.commit) and (second := other.commit) and first != second:
                prefix = self.history.repository.prefix
                changed = self.history.repository.changed_between(first, second)
                yield from (path.removeprefix(prefix) for path in changed if path.startswith(prefix))

        return (path for path in candidates() if is_product(path) and self.blob(path) != other.blob(path))
