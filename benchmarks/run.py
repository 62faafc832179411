"""Prints every figure of docs/performance.md, each as a ratio within this one run."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count, cycle, repeat
from pathlib import Path

import volume
from timing import Bench, Rows, contextkit, drawn, in_turns, peak_megabytes, probe, ratio, run, task_count

from contextkit.memory.loading import Scope, load_snapshot
from contextkit.testing import sample

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"


def typical_scope(root: Path) -> Scope:
    """The workflow of median size."""
    scopes = sorted(
        (s for s in load_snapshot(root).scopes if s.kind == "workflow"), key=lambda s: len(s.tasks)
    )
    return scopes[len(scopes) // 2]


def add_task(root: Path) -> tuple[str, int]:
    """Add the task TIMED to a running workflow, and return that workflow's id and new revision."""
    scope = next(scope for scope in load_snapshot(root).scopes if scope.status == "working")
    assert scope.store
    at = ("--scope", scope.id, "--expect-revision", scope.store.revision, "--root", root)
    contextkit("task", "add", "Timed", "--id", "TIMED", *at)
    return scope.id, scope.store.revision + 1


def branch(root: Path) -> None:
    """Commit a project to ``main`` in a new repository, and start a branch."""
    git = ["git", "-C", str(root), "-c", "user.name=ci", "-c", "user.email=ci@example.com"]
    for words in ("init -q -b main", "add -A", "commit -q -m base", "switch -q -c work"):
        subprocess.run([*git, *words.split()], check=True)


def agents(bench: Bench) -> Rows:
    """The commands that agents call all day, against importing pydantic."""
    for times in (1, 10):
        root = bench.project(times, "moves")
        scope, revision = add_task(root)
        at = ("--scope", scope, "--root", root)
        moves = zip(cycle(("working", "backlog")), repeat("--expect-revision"), count(revision))
        baseline, *ours = in_turns(
            partial(run, "python", "-c", "from pydantic import BaseModel"),
            partial(contextkit, "task", "list", *at),
            partial(contextkit, "workflow", "status", scope, "--root", root),
            partial(lambda at, moves: contextkit("task", "move", "TIMED", *next(moves), *at), at, moves),
            rounds=21,
        )
        for name, seconds in zip(("task list", "workflow status ID", "task move"), ours, strict=True):
            yield f"`{name}`, {times}x", ratio(seconds, baseline, "the import")


def upkeep(bench: Bench) -> Rows:
    """``validate`` and an idle ``sync``, against ``check``."""
    root = bench.project(10, "sync")
    *ours, check = in_turns(
        *(partial(contextkit, name, "--root", root, fails=True) for name in ("validate", "sync", "check"))
    )
    for name, seconds in zip(("`validate`", "`sync` with nothing to do"), ours, strict=True):
        yield f"{name}, 10x", ratio(seconds, check, "`check`")


def changes(bench: Bench) -> Rows:
    """Each kind of command, against the same command at the commit that ``--before`` names."""
    root = bench.project(3, "changes")
    scope, revision = add_task(root)
    branch(root)
    moves = zip(cycle(("working", "backlog")), repeat("--expect-revision"), count(revision))
    calls: dict[str, Callable[[], Iterable[object]]] = {
        "task list": lambda: ("--scope", scope),
        "workflow status": lambda: (scope,),
        "workflow load": lambda: (scope,),
        "task move": lambda: ("TIMED", *next(moves), "--scope", scope),
        **dict.fromkeys(("validate", "sync", "check", "summary", "digest"), tuple),
        "check --base main": tuple,
        "export events": lambda: ("--out", bench.out / "events.xlsx"),
        "report closeout": lambda: ("--out", tempfile.mkdtemp(dir=bench.out)),
        "report flow qa-cycles evidence-coverage": lambda: ("--out", tempfile.mkdtemp(dir=bench.out)),
    }

    def call(program: Callable[..., object], name: str) -> None:
        program(*name.split(), *calls[name](), "--root", root, fails=True)

    for name in calls:
        works = (partial(call, program, name) for program in (bench.current, bench.earlier))
        now, then = in_turns(*works, rounds=3 if name.startswith("report") else 21)
        yield f"`{name}`, 3x", ratio(now, then, str(bench.before))


def closeouts(bench: Bench) -> Rows:
    """Closeouts against the plain papermill and nbconvert commands, and against the project's size."""
    small, executed = bench.project(1), bench.out / "plain.ipynb"
    scope = typical_scope(small).id

    def plain() -> None:
        run("papermill", NOTEBOOKS / "closeout.ipynb", executed, "-r", "root", small, "-r", "scope", scope)
        run("jupyter", "nbconvert", "--to", "html", "--no-input", executed)

    def ours(times: int, *more: str) -> None:
        out = tempfile.mkdtemp(dir=bench.out)
        contextkit("report", "closeout", "--root", bench.project(times), "--out", out, *more)

    pages = {times: len(load_snapshot(bench.project(times)).scopes) for times in (3, 10)}
    works = plain, partial(ours, 1, "--scope", scope), partial(ours, 3), partial(ours, 10)
    baseline, one, *every = in_turns(*works, rounds=3, warm_up=False)
    for (times, number), seconds in zip(pages.items(), every, strict=True):
        yield f"all {number} closeouts, {times}x, per report", ratio(baseline, seconds / number, "faster")
    yield "one closeout from a cold start", ratio(baseline, one, "faster")


def export(bench: Bench) -> Rows:
    """The events in Excel's format, against CSV."""
    call = partial(contextkit, "export", "events", "--root", bench.project(40), "--out")
    excel, csv = in_turns(*(partial(call, bench.out / name) for name in ("e.xlsx", "e.csv")), rounds=3)
    yield "`export events` to Excel, 40x", ratio(excel, csv, "CSV")


def loading(bench: Bench) -> Rows:
    """Loading against bare parsing."""
    for times in (10, 175):
        bare, ours = probe("load", bench.project(times))
        yield f"`load` and two tables, {times}x", ratio(ours, bare, "`json.loads`")


def growth(bench: Bench) -> Rows:
    """The cost of a task in a large project, against that in a smaller one."""

    def per_task(name: str, fewer: Path, more: Path) -> str:
        quick, slow = probe(name, fewer, more)
        factor = (slow / task_count(more)) / (quick / task_count(fewer))
        return f"{factor:.2f} times per task ({task_count(more):,} tasks in {slow:.3g} s)"

    for name in ("summary", "check", "digest"):
        large = bench.project(175)
        peak = peak_megabytes(name, "--root", large)
        yield f"`{name}`, 175x against 10x", f"{per_task(name, bench.project(10), large)}, {peak:.0f} MB"


def gate(bench: Bench) -> Rows:
    """``check --base`` on a branch that adds a task, against ``check``."""
    for times in (1, 10):
        root = bench.project(times, "git")
        branch(root)
        add_task(root)
        check = partial(contextkit, "check", "--root", root)
        based, whole = in_turns(partial(check, "--base", "main"), partial(check, fails=True))
        yield f"`check --base`, {times}x", ratio(based, whole, "`check`")


def pages(bench: Bench) -> Rows:
    """The size of each project-wide page on its own, and how long Chromium takes to draw it."""
    for name in ("evidence-coverage", "qa-cycles", "projection-drift", "flow", "digest"):
        contextkit("report", name, "--root", bench.project(175), "--out", bench.out / name)
        yield f"{name} page, 175x", drawn(bench.out / name / f"{name}.html")
    yield "index page, 175x", drawn(bench.out / "flow/index.html")


PARTS: dict[str, Iterable[Callable[[Bench], Rows]]] = {
    "team": volume.WORKS,
    **{work.__name__: [work] for work in (agents, upkeep, closeouts, export, loading, growth, gate, pages)},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", nargs="?", type=Path, help="repeated to each size; default: the sample")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--before", help="a commit: only time each command against that commit's")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        this_run = Bench(given.project or sample.ensure(scratch / "sample"), scratch, given.before)
        print("| Work | Result |\n| --- | --- |")
        for work in [changes] if given.before else [each for name in given.only for each in PARTS[name]]:
            for label, result in work(this_run):
                print(f"| {label} | {result} |", flush=True)
