"""The projects of one benchmark run, and the timing of whole commands on them."""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path

from generate import generate
from playwright.sync_api import sync_playwright

from contextkit.memory.loading import load_snapshot

SMALL = 650
"""About how many tasks the small project has. The others are multiples of it."""
Work = Callable[[], object]
Rows = Iterator[tuple[str, str]]
_CHECKOUT = Path(__file__).resolve().parents[1]
# Installed code has its bytecode, so no timing should include compiling it.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Bench:
    """A scratch folder with multiples of one project, and the code of an earlier commit."""

    def __init__(self, seed: Path, out: Path, before: str | None) -> None:
        self.seed, self.out, self.before = seed, out, before
        self._unit = max(1, round(SMALL / task_count(seed)))

    def project(self, times: int, purpose: str = "read") -> Path:
        """So many times the small project. A work that changes it names a purpose, to get its own."""
        root = self.out / f"{purpose}-{times}"
        return root if root.exists() else generate(self.seed, root, times * self._unit)

    def current(self, *arguments: object, fails: bool) -> None:
        """Run ``contextkit`` from this checkout, started as `earlier` starts it."""
        run("python", "-P", "-m", "contextkit", *arguments, fails=fails, PYTHONPATH=str(_CHECKOUT))

    def earlier(self, *arguments: object, fails: bool) -> None:
        """Run ``contextkit`` as the earlier commit had it."""
        run("python", "-P", "-m", "contextkit", *arguments, fails=fails, PYTHONPATH=str(self._earlier_code))

    @cached_property
    def _earlier_code(self) -> Path:
        code = self.out / "earlier"
        subprocess.run(["git", "clone", "-q", "--shared", "--no-checkout", _CHECKOUT, code], check=True)
        subprocess.run(["git", "-C", code, "checkout", "-q", str(self.before)], check=True)
        return code


@cache
def task_count(root: Path) -> int:
    """How many tasks a project has."""
    return sum(len(scope.tasks) for scope in load_snapshot(root).scopes)


def run(program: str, *arguments: object, fails: bool = False, **variables: str) -> bytes:
    """Run a program of this environment. With ``fails``, exit code 1 is a verdict and no error."""
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    done = subprocess.run(command, input=b"", capture_output=True, env=_ENVIRONMENT | variables, check=False)
    # A hook exits with 0 even when it could not judge.
    if not 0 <= done.returncode <= fails or b"Traceback" in done.stderr or b"judged nothing" in done.stderr:
        said = (done.stdout[-2000:] + done.stderr).decode(errors="replace")
        sys.exit(f"{' '.join(command)} failed:\n{said}")
    return done.stdout


contextkit = partial(run, "contextkit")


def clock() -> float:
    """Seconds on the wall. With ``BENCHMARK_CPU=1``, for a busy machine, those of the processor instead."""
    if os.environ.get("BENCHMARK_CPU") != "1":
        return time.perf_counter()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def ratio(first: float, second: float, words: str) -> str:
    """Two timings as their ratio, and then themselves."""
    return f"{first / second:.2f} times {words} ({first:.3g} s, {second:.3g} s)"


def in_turns(*works: Work, rounds: int = 5, warm_up: bool = True) -> list[float]:
    """The median seconds of each work. They take turns, so that a drifting machine slows all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(warm_up + rounds):
        for work, own in zip(works, times, strict=True):
            start = clock()
            work()
            own.append(clock() - start)
    return [statistics.median(own[warm_up:]) for own in times]


def probe(name: str, *roots: Path) -> list[float]:
    """One measurement of probes.py."""
    values: list[float] = json.loads(run("python", Path(__file__).with_name("probes.py"), name, *roots))
    return values


def drawn(file: Path) -> str:
    """A page's size, and how long Chromium takes to load it and draw its charts."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, start = browser.new_page(), time.perf_counter()
        page.goto(file.as_uri())
        page.wait_for_function(
            "[...document.querySelectorAll('.ck-chart')].every(c => c.querySelector('svg'))"
        )
        seconds = time.perf_counter() - start
        scripts = page.evaluate("[...document.scripts].map(script => script.getAttribute('src'))")
    size = sum(os.path.getsize(file.parent / name) for name in (file.name, *filter(None, scripts)))
    return f"{size / 1e6:.1f} MB, drawn in {seconds:.1f} s"


def peak_megabytes(*arguments: object) -> float:
    """The most memory that a call of ``contextkit`` holds."""
    # A child starts with its parent's peak, so a small process stands between.
    code = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(run("python", "-c", code, Path(sys.executable).with_name("contextkit"), *arguments))
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
