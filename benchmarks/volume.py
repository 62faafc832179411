"""The figures for a team's volume of tests, on the repositories of team.py."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

import team
from timing import Bench, Rows, contextkit, drawn, in_turns, peak_megabytes, probe, ratio, run

from contextkit import writer
from contextkit.memory.loading import load_snapshot

_PROVED_TESTS = 5000
_ROUNDS = 5
_RESULTS = "contextkit/**/*.xml"


@cache
def _project(bench: Bench, services: int = 1, per_workflow: int = 10) -> Path:
    return team.make(bench.out.resolve() / f"team-{services}-{per_workflow}", services, per_workflow)


def _parse(root: Path) -> None:
    """The baseline. In a process that holds more, Python's garbage collector would slow it by half."""
    code = "import sys, pathlib, xml.etree.ElementTree as tree\n"
    run(
        "python",
        "-c",
        f"{code}for file in pathlib.Path(sys.argv[1]).glob({_RESULTS!r}): tree.parse(file)",
        root,
    )


def _per_task(small: float, large: float) -> str:
    return f"{large / 10 / small:.2f} times the cost per task ({large:.3g} s)"


def checks(bench: Bench) -> Rows:
    """``check`` against bare parsing, and the checks of a branch against that."""

    def timed(root: Path, rounds: int) -> list[float]:
        check = partial(contextkit, "check", "--root", root)
        works = (
            partial(_parse, root),
            check,
            partial(check, "--hook"),
            partial(check, "--base", "main"),
        )
        return in_turns(*works, rounds=rounds, warm_up=False)

    small, large = _project(bench), _project(bench, 10)
    bare, whole, *branch = timed(small, _ROUNDS)
    yield "`check`, 200 tasks", ratio(whole, bare, "`ElementTree.parse`")
    bare_large, whole_large, *branch_large = timed(large, 3)
    yield "`check`, 2,000 tasks", ratio(whole_large, bare_large, "`ElementTree.parse`")
    yield "`check`, 2,000 tasks against 200", _per_task(whole, whole_large)
    yield "`check`, 2,000 tasks, peak memory", f"{peak_megabytes('check', '--root', large):.0f} MB"
    for name, first, second in zip(("--hook", "--base"), branch, branch_large, strict=True):
        yield f"`check {name}`, 200 tasks", ratio(first, whole, "`check`")
        yield f"`check {name}`, 2,000 tasks", ratio(second, first, "that at 200")
    bare, whole, hook, _ = timed(_project(bench, per_workflow=team.TASKS), 3)
    yield "`check`, 200 tasks in one workflow", ratio(whole, bare, "`ElementTree.parse`")
    yield "`check --hook`, 200 tasks in one workflow", ratio(hook, whole, "`check`")


def from_python(bench: Bench) -> Rows:
    """The same judging through ``load``, and then the table of all tests."""
    rounds = [probe("judge", _project(bench)) for _ in range(3)]
    (bare,) = in_turns(partial(_parse, _project(bench)), rounds=3, warm_up=False)
    judged, tabled, size = map(statistics.median, zip(*rounds, strict=True))
    judged_large, tabled_large, size_large = probe("judge", _project(bench, 10))
    work = "`load`, every verdict, `criteria` and `doubts`"
    yield f"{work}, 200 tasks", ratio(judged, bare, "`ElementTree.parse`")
    yield f"{work}, 2,000 tasks against 200", _per_task(judged, judged_large)
    yield "`project.tests`, 200 tasks", f"{size:.1f} bytes a row ({tabled:.3g} s)"
    yield "`project.tests`, 2,000 tasks", f"{size_large:.1f} bytes a row, {_per_task(tabled, tabled_large)}"


def reports(bench: Bench) -> Rows:
    """Every report against Allure's one, and the largest closeout in a browser."""
    outs: dict[Path, Path] = {}

    def report(root: Path, *names: str) -> None:
        outs[root] = Path(tempfile.mkdtemp(dir=bench.out))
        contextkit("report", *names, "--root", root, "--out", outs[root])

    small, large, single = _project(bench), _project(bench, 10), _project(bench, per_workflow=team.TASKS)
    (ours,) = in_turns(partial(report, small), rounds=3, warm_up=False)
    if allure := shutil.which("allure"):
        yield (
            "every report, 200 tasks",
            ratio(_allure(allure, small, bench.out), ours, "faster than Allure 3"),
        )
    else:
        yield "every report, 200 tasks", f"{ours:.3g} s; not compared, as `allure` is not on the PATH"
    (ours_large,) = in_turns(partial(report, large), rounds=1, warm_up=False)
    yield "every report, 2,000 tasks against 200", _per_task(ours, ours_large)
    report(single, "closeout")
    for root, words in ((small, "200 tasks"), (large, "2,000 tasks"), (single, "200 tasks in one workflow")):
        page = max(outs[root].rglob("*closeout*.html"), key=os.path.getsize)
        yield f"the largest closeout, {words}", drawn(page)


def _allure(program: str, root: Path, scratch: Path) -> float:
    """The seconds of ``allure generate``. It is given no configuration, so it uploads nothing."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:  # Its report takes 2.4 GB.
        os.mkdir(results := Path(folder, "results"))
        for number, file in enumerate(root.glob(_RESULTS)):
            shutil.copyfile(file, results / f"{number}.xml")
        variables = {"PATH": os.environ["PATH"], "HOME": folder, "ALLURE_NO_ANALYTICS": "1"}
        variables["NODE_OPTIONS"] = "--max-old-space-size=10000"
        command = [program, "generate", "results"]
        generate = partial(
            subprocess.run, command, cwd=folder, env=variables, check=True, capture_output=True
        )
        (seconds,) = in_turns(generate, rounds=1, warm_up=False)
        assert json.loads(Path(folder, "allure-report/summary.json").read_bytes())["stats"]["total"]
        return seconds


def proving(bench: Bench) -> Rows:
    """``prove`` against ``task move``. It changes the repositories, so it comes last."""
    small, move = _prove(_project(bench), bench.out)
    yield f"`prove` with {_PROVED_TESTS:,} tests, 200 tasks", ratio(small, move, "`task move`")
    large, move = _prove(_project(bench, 10), bench.out)
    yield f"`prove` with {_PROVED_TESTS:,} tests, 2,000 tasks", ratio(large, move, "`task move`")


def _prove(root: Path, scratch: Path) -> tuple[float, float]:
    """The seconds of ``prove --to done`` less those of its command, and the seconds of a move."""
    scope = next(scope for scope in load_snapshot(root).scopes if scope.status != "done")
    assert scope.store
    service, prepared, result = team.Service("proved", _PROVED_TESTS), scratch / "next.xml", root / "out.xml"
    at, revision = ("--scope", scope.id, "--root", root), scope.store.revision
    command = ("cp", prepared, result)
    rounds = []
    for _ in range(1 + _ROUNDS):
        criteria = service.grow()[1]
        task = writer.add_task(root, scope.id, criteria[0], acceptance=criteria, expected_revision=revision)
        prepared.write_text(service.junit(datetime.now(UTC)), "utf-8")
        move, own, whole = in_turns(
            partial(contextkit, "task", "move", task.id, "working", "--expect-revision", task.revision, *at),
            partial(subprocess.run, command, check=True),
            partial(contextkit, "prove", task.id, "--to", "done", "--result", result, *at, "--", *command),
            rounds=1,
            warm_up=False,
        )
        rounds.append((whole - own, move))
        revision = json.loads(Path(scope.place.folder, scope.store_file).read_bytes())["revision"]
    beyond, move = map(statistics.median, zip(*rounds[1:], strict=True))
    return beyond, move


WORKS = (checks, from_python, reports, proving)
