"""Prints every figure of docs/performance.md, each as a ratio within this one run.

python benchmarks/run.py                      # on generated projects
python benchmarks/run.py SMALL MEDIUM LARGE   # on three of your own, which are only read
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from generate import generate
from playwright.sync_api import sync_playwright

from contextkit import sample
from contextkit.loading import load_snapshot
from contextkit.rendering.jobs import BUILT_IN, NOTEBOOKS

COPIES = (7, 113, 1950)
ROUNDS = 5
Row = tuple[str, str]
Command = Sequence[str | Path]


def probe(name: str, root: Path) -> list[float]:
    """One measurement of probes.py."""
    command: Command = [sys.executable, Path(__file__).with_name("probes.py"), name, root]
    values: list[float] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return values


def seconds(*commands: Command) -> float:
    """How long some of this environment's commands take, one after another."""
    start = time.perf_counter()
    for program, *arguments in commands:
        subprocess.run(
            [Path(sys.executable).with_name(str(program)), *arguments], check=True, capture_output=True
        )
    return time.perf_counter() - start


def loading(medium: Path, large: Path) -> Iterator[Row]:
    """Loading against bare parsing, its memory, and how the summary grows."""
    for name, root in (("medium", medium), ("large", large)):
        bare, ours = probe("load", root)
        yield (
            f"load and two tables, {name}",
            f"{ours / bare:.2f} times `json.loads` ({ours:.2f} s, {bare:.2f} s)",
        )
    (_, fewer), (peak, more) = probe("memory", medium), probe("memory", large)
    yield "peak memory, large", f"{peak:.0f} MB"
    (quick,), (slow,) = probe("summary", medium), probe("summary", large)
    growth = (slow / more) / (quick / fewer)
    yield (
        "summary per task, large",
        f"{growth:.2f} times medium ({more:,} tasks in {slow:.2f} s, {fewer:,} in {quick:.2f} s)",
    )


def closeouts(small: Path, large: Path, out: Path) -> Iterator[Row]:
    """Closeouts against the plain papermill and nbconvert commands, and against the project's size."""
    scopes = sorted(load_snapshot(small).scopes, key=lambda scope: len(scope.tasks))
    typical, executed = scopes[len(scopes) // 2].id, out / "plain.ipynb"
    plain: list[Command] = [
        ["papermill", NOTEBOOKS / "closeout.ipynb", executed, "-r", "root", small, "-r", "scope", typical],
        ["jupyter", "nbconvert", "--to", "html", "--no-input", executed],
    ]
    ours: Command = ["contextkit", "report", "closeout", "--out", out / "closeouts", "--root"]
    works: list[list[Command]] = [
        plain,
        [[*ours, small, "--scope", typical]],
        [[*ours, large, "--scope", typical]],
        [[*ours, small]],
    ]
    rounds = [[seconds(*work) for work in works] for _ in range(ROUNDS)]
    baseline, one, one_of_many, every = map(statistics.median, zip(*rounds, strict=True))
    each = every / len(scopes)
    yield (
        f"all {len(scopes)} closeouts, per report",
        f"{baseline / each:.1f} times faster ({each:.2f} s, {baseline:.2f} s)",
    )
    yield "one closeout, cold", f"{baseline / one:.2f} times faster ({one:.2f} s, {baseline:.2f} s)"
    yield "one closeout, large", f"{one_of_many / one:.2f} times small ({one_of_many:.2f} s, {one:.2f} s)"


def pages(large: Path, out: Path) -> Iterator[Row]:
    """The size of each project-wide page on its own, and how long Chromium takes to draw it."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in (name for name in BUILT_IN if name != "closeout"):
            seconds(["contextkit", "report", name, "--root", large, "--out", out / name])
            file, page, start = out / name / f"{name}.html", browser.new_page(), time.perf_counter()
            page.goto(file.as_uri())
            page.wait_for_function(
                "[...document.querySelectorAll('.ck-chart')].every(c => c.querySelector('svg'))"
            )
            yield (
                f"{name} page, large",
                f"{file.stat().st_size / 1e6:.1f} MB, drawn in {time.perf_counter() - start:.1f} s",
            )


def main(given: Sequence[str]) -> None:
    """Print a Markdown table."""
    with tempfile.TemporaryDirectory() as temporary:
        out = Path(temporary)
        roots = [Path(root).resolve() for root in given]
        small, medium, large = roots or (
            generate(sample.ensure(out / "sample"), out / str(n), n) for n in COPIES
        )
        print("| Work | Result |\n| --- | --- |")
        for rows in (loading(medium, large), closeouts(small, large, out), pages(large, out)):
            for work, result in rows:
                print(f"| {work} | {result} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (1, 4):
        sys.exit(__doc__)
    main(sys.argv[1:])
