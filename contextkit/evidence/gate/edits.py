"""What a branch did to the code and the tests, which can put work in doubt that it never touched."""

from functools import cached_property

from contextkit.evidence import Judge
from contextkit.evidence.proof import source_files
from contextkit.evidence.proof.code_history import Change
from contextkit.evidence.proof.queries import runs_of
from contextkit.evidence.proof.runs import LATEST
from contextkit.evidence.proof.scope_files import FOLDERS
from contextkit.evidence.results import TestId, matching
from contextkit.evidence.results.todays_run import ENDINGS
from contextkit.memory.git import Commit, Repository
from contextkit.memory.git.branches import messages_since
from contextkit.memory.history.task_commits import SCOPE_MENTION
from contextkit.memory.loading import Scope


class BranchEdits:
    """The difference between the commit ``base`` and the files that a judge sees."""

    def __init__(self, judge: Judge, repository: Repository, base: str) -> None:
        self._runs, self._repository, self.base = runs_of(judge), repository, base

    def can_affect(self, scope: Scope) -> bool:
        """Whether a scope's done tasks may have a new reason or doubt, though its files are the same."""
        return self._affects_any_task or scope.id.upper() in self._named_scopes

    def has_file_of(self, test: TestId, file: str | None = None) -> bool:
        """Whether a test's file was changed. ``file`` is the one that declares it, if that is known."""
        if file:
            return self._change is not None and file in self._change.paths
        keys = matching.keys(test)
        return any(
            matching.is_file_of(test, path) or not ks.isdisjoint(keys) for path, ks in self._tests.items()
        )

    @cached_property
    def _affects_any_task(self) -> bool:
        """Whether a test fails, went or may be newly left out, or a run went that showed one passing."""
        change, today = self._change, self._runs.today
        if change is None or change.tests.removed or (today and today.failed):
            return True
        before, after = change.commit.before, change.commit.files
        lost = [path for path, blob in before.items() if blob and blob not in self._arrived]
        if any(_is_stored_result(path) or (path in self._tests and not after[path]) for path in lost):
            return True
        if not (today and self._tests):
            return False
        # Where a file's tests are in a form that is not known here, only today's run shows that one went.
        is_opaque = any(path in self._tests and not self._tests[path] for path in lost)
        self._runs.index(today)
        declared = (self._runs.names.declared_as(key) for keys in self._tests.values() for key in keys)
        is_left_out = not all(any(map(today.outcome, tests)) for tests in declared)
        return is_opaque or is_left_out or any(map(self.has_file_of, today.having("skipped")))

    @cached_property
    def _change(self) -> Change | None:
        if (tree := self._runs.tree) is None or not self.base:
            return None
        blobs, on_disk = self._repository.changed_between(self.base, tree.head), tree.uncommitted
        for path, blob in on_disk.files.items():
            blobs[path] = blobs[path][0] if path in blobs else on_disk.before[path], blob
        changed = {path: both for path, both in blobs.items() if both[0] != both[1]}
        earlier, files = ({path: both[side] for path, both in changed.items()} for side in (0, 1))
        return Change(Commit("", LATEST, "", "", files, earlier), 0, tree, lambda _: [])

    @cached_property
    def _arrived(self) -> set[str | None]:
        """The contents that are somewhere new, as after a package has moved to ``done/``."""
        return set(self._change.commit.files.values()) if self._change else set()

    @cached_property
    def _tests(self) -> dict[str, set[str]]:
        """The changed files that may hold tests, each with the keys of those that it declares."""
        change, tree = self._change, self._runs.tree
        if not (change and tree):
            return {}
        paths = (
            path
            for path in change.paths
            if source_files.is_test_file(path) or source_files.has_inline_tests(path)
        )
        return {path: set(tree.declared(path, change.commit.files[path])) for path in paths}

    @cached_property
    def _named_scopes(self) -> set[str]:
        return {
            found[0].upper() for found in SCOPE_MENTION.finditer(messages_since(self._repository, self.base))
        }


def _is_stored_result(path: str) -> bool:
    return path.lower().endswith(ENDINGS) and any(f"/{folder}/" in path for folder in FOLDERS)
