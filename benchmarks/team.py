"""Makes a team's repository, in which every task cites a run of thousands of tests.

``python benchmarks/team.py FOLDER`` makes it. Each service has a pytest suite that grows from 2,000 to 2,600
tests over 200 tasks. Each task has three criteria, one commit and its own JUnit file. One task in ten is
rejected once, with a failing run. The branch ``work`` is checked out, and closes one more task than ``main``.
"""

import argparse
import os
import random
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from typing import IO, NamedTuple

from contextkit.memory.loading import find_layout
from contextkit.memory.loading.lookup import find_scope
from contextkit.testing import History, ScopeBuilder

TASKS = 200
"""How many tasks a service has."""
_FIRST_TESTS, _CRITERIA, _MODULES = 2000, 3, 100
_WORDS = (
    "rounds,rejects,stores,lists,merges,sorts,exports,retries,splits,locks,signs,caches",
    "empty,expired,foreign,partial,duplicate,negative,archived,pending,oversized,shared",
    "invoices,carts,refunds,coupons,addresses,orders,parcels,taxes,accounts,reviews,prices",
    "on save,after a timeout,for guests",
)
_STEP = timedelta(minutes=5)


class Test(NamedTuple):
    """A test function, with the number of its module."""

    module: int
    name: str


class Service:
    """One service's code and tests."""

    def __init__(self, name: str, tests: int = _FIRST_TESTS) -> None:
        self.name, self._random = name, random.Random(name)
        self._phrases = [" ".join(words) for words in product(*(each.split(",") for each in _WORDS))]
        self._random.shuffle(self._phrases)
        self.tests: list[Test] = []
        for number in range(tests):
            self._add(number % _MODULES, f"{self._phrases[number % _FIRST_TESTS]} {number}")

    def grow(self) -> tuple[int, list[str]]:
        """Add a task's tests to a module. Returns the module, and the criteria that they are named after."""
        module, criteria = self._random.randrange(_MODULES), [self._phrases.pop() for _ in range(_CRITERIA)]
        for phrase in criteria:
            self._add(module, phrase)
        return module, criteria

    def _add(self, module: int, phrase: str) -> None:
        self.tests.append(Test(module, f"test_{self.name}_{phrase.replace(' ', '_')}"))

    def files(self, module: int) -> dict[str, str]:
        """A module's code and its tests, by path."""
        names = [test.name.removeprefix("test_") for test in self.tests if test.module == module]
        code = (f"def {name}(rows):\n    return [row for row in rows if row]\n" for name in names)
        tests = (f"def test_{name}():\n    assert {name}([0, 1]) == [1]\n" for name in names)
        imports = f"from {self.name}.part{module} import *\n"
        return {
            f"{self.name}/part{module}.py": "\n\n".join(code),
            f"tests/{self.name}/test_part{module}.py": "\n\n".join([imports, *tests]),
        }

    def junit(self, at: datetime, failing: Test | None = None) -> str:
        """A run of the suite as pytest writes it. A few old tests are always skipped."""
        skipped, cases = set(self.tests[:_FIRST_TESTS:131]), []
        for test in sorted(self.tests, key=lambda test: test.module):
            inside = ""
            if test == failing:
                trace = f"    def {test.name}():\n&gt;       assert [] == [1]\nE       assert [] == [1]\n"
                inside = f'<failure message="assert [] == [1]">{trace}</failure>'
            elif test in skipped:
                inside = '<skipped type="pytest.skip" message="needs a network">needs a network</skipped>'
            suite, seconds = f"tests.{self.name}.test_part{test.module}", self._random.random() / 20
            opening = f'<testcase classname="{suite}" name="{test.name}" time="{seconds:.3f}"'
            cases.append(f"{opening}>{inside}</testcase>" if inside else f"{opening} />")
        return (
            '<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" '
            f'errors="0" failures="{int(bool(failing))}" skipped="{len(skipped)}" tests="{len(cases)}" '
            f'time="58.1" timestamp="{at.isoformat()}" hostname="ci">{"".join(cases)}'
            "</testsuite></testsuites>"
        )


class Committer:
    """Commits through ``git fast-import``, since thousands of calls of ``git commit`` would take minutes."""

    def __init__(self, root: Path, stream: IO[bytes]) -> None:
        self.branch = "main"
        self._root, self._stream = root, stream
        self._sent: dict[Path, int] = {}

    def commit(self, message: str, at: datetime, paths: Iterable[Path]) -> None:
        """Commit what has changed at or under some paths."""
        self._send(
            f"commit refs/heads/{self.branch}\ncommitter ci <ci@example.com> {at.timestamp():.0f} +0000"
        )
        self._data(message.encode())
        for path in paths:
            if not path.exists():
                self._send(f"D {path.relative_to(self._root)}")
            for file in filter(Path.is_file, (path, *path.rglob("*"))):
                if self._sent.get(file) != (changed := file.stat().st_mtime_ns):
                    self._sent[file] = changed
                    self._send(f"M 100644 inline {file.relative_to(self._root)}")
                    self._data(file.read_bytes())

    def switch(self, branch: str) -> None:
        """Start a branch."""
        self._send(f"reset refs/heads/{branch}\nfrom refs/heads/{self.branch}")
        self.branch = branch

    def _send(self, lines: str) -> None:
        self._stream.write(f"{lines}\n".encode())

    def _data(self, data: bytes) -> None:
        self._stream.write(b"data %d\n%b\n" % (len(data), data))


@contextmanager
def new_repository(root: Path) -> Iterator[Committer]:
    """A repository to commit to. At the end, the last branch is checked out."""
    git = ["git", "-C", os.fspath(root), "-c", "core.compression=1"]
    subprocess.run([*git, "init", "-q", "-b", "main"], check=True)
    with subprocess.Popen([*git, "fast-import", "--quiet"], stdin=subprocess.PIPE) as process:
        assert process.stdin
        yield (committer := Committer(root, process.stdin))
    subprocess.run([*git, "symbolic-ref", "HEAD", f"refs/heads/{committer.branch}"], check=True)
    time.sleep(1)  # Git reads a file again at every call if it is as new as the index.
    subprocess.run([*git, "reset", "-q"], check=True)


def make(root: Path, services: int = 1, per_workflow: int = 10, tasks: int = TASKS) -> Path:
    """The repository. Its services take turns, a workflow each, and the last workflow stays open."""
    history = History(root, datetime.now(UTC).replace(microsecond=0) - services * tasks * 20 * _STEP)
    everyone = [Service(f"service{number}") for number in range(services)]
    turns = everyone * (tasks // per_workflow)
    with new_repository(root) as git:
        code = [path for each in everyone for n in range(_MODULES) for path in _write(root, each.files(n))]
        git.commit("Import the code", history.now, [*code, root / "contextkit", *root.glob("*.md")])
        for turn, service in enumerate(turns, 1):
            scope = history.workflow(f"Release {turn}", at=history.now + _STEP)
            folder = _folder(scope)
            for number in range(1, per_workflow + 1):
                if (turn, number) == (len(turns), per_workflow):
                    git.commit("Update the indexes", history.now, [root / "contextkit"])
                    git.switch("work")
                message, code = _do_task(scope, folder, service, is_rejected=number % 10 == 4)
                git.commit(message, history.now, [*code, folder])
            if turn < len(turns):
                scope.complete(at=history.now + _STEP)
                git.commit(f"Complete {scope.id}", history.now, [folder, _folder(scope)])
    return root


def _do_task(
    scope: ScopeBuilder, folder: Path, service: Service, is_rejected: bool
) -> tuple[str, list[Path]]:
    """Take a task to done. Returns the message of its commit, and the files of code that it changed."""
    history = scope.history

    def later() -> datetime:
        return history.now + _STEP

    def run(name: str, failing: Test | None = None) -> list[str]:
        _write(folder, {name: service.junit(history.tick(later()), failing)})
        return [name]

    module, criteria = service.grow()
    title, files = criteria[0].capitalize(), service.files(module)
    task = scope.task(title, acceptance=criteria, touch_hints=list(files), at=later())
    task.move("working", at=later())
    if is_rejected:
        task.move("testing", evidence=run(f"reports/{task.id}-first.xml", service.tests[-1]), at=later())
        task.reject(f"{service.tests[-1].name} fails", at=later()).move("working", at=later())
    task.move("testing", at=later()).move("done", evidence=run(f"reports/{task.id}.xml"), at=later())
    return f"{scope.id} {task.id}: {title}", _write(history.root, files)


def _folder(scope: ScopeBuilder) -> Path:
    return Path(find_scope(find_layout(scope.history.root), scope.id).place.folder)


def _write(folder: Path, files: dict[str, str]) -> list[Path]:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return [folder / name for name in files]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--services", type=int, default=1, help="each has its own suite and tasks")
    parser.add_argument("--tasks", type=int, default=TASKS, help="for each service")
    parser.add_argument("--per-workflow", type=int, default=10, help="how many tasks a workflow has")
    asked = parser.parse_args()
    make(asked.folder.resolve(), asked.services, asked.per_workflow, asked.tasks)
