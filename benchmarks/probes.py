"""Measurements that each need a fresh process: ``python benchmarks/probes.py NAME ROOT...`` prints JSON."""

import gc
import json
import os
import statistics
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import partial

from timing import clock

from contextkit.__main__ import THRESHOLDS
from contextkit.analysis.project import load
from contextkit.cli.app import build

ROUNDS = 5


def bare_json(root: str) -> None:
    """The baseline: walk the memory folder and parse each JSON file, keeping nothing."""
    for folder, _, names in os.walk(os.path.join(root, "contextkit", "memory")):
        for name in names:
            if name.endswith(".json"):
                with open(os.path.join(folder, name), "rb") as file:
                    json.loads(file.read())


def load_with_tables(root: str) -> object:
    """Everything read and validated, and the two largest tables built."""
    project = load(root)
    return project, project.tasks, project.events


def judge(root: str) -> list[float]:
    """The seconds of judging and of the table of tests, and the bytes of a row in that."""
    start = clock()
    project = load(root)
    assert len(project.criteria) and project.doubts.empty
    assert all(verdict.ready for verdict in project.verdicts())
    judged = clock() - start
    tests = project.tests
    return [judged, clock() - start - judged, tests.memory_usage(deep=True).sum() / len(tests)]


def command(name: str, root: str) -> None:
    """What a command does after its imports."""
    with open(os.devnull, "w", encoding="utf-8") as nowhere, redirect_stdout(nowhere), suppress(SystemExit):
        build([name]).main([name, "--root", root])


def medians(*works: Callable[[], object], rounds: int = ROUNDS) -> list[float]:
    """The median seconds of each work, taken in turns after one round that warms up."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(1 + rounds):
        for work, own in zip(works, times, strict=True):
            gc.collect()
            start = clock()
            result = work()
            own.append(clock() - start)
            del result
    return [statistics.median(own[1:]) for own in times]


if __name__ == "__main__":
    probe, *roots = sys.argv[1:]
    if probe == "load":
        print(json.dumps(medians(partial(bare_json, roots[0]), partial(load_with_tables, roots[0]))))
    elif probe == "judge":
        print(json.dumps(judge(roots[0])))
    else:
        gc.set_threshold(*THRESHOLDS)
        print(json.dumps(medians(*(partial(command, probe, root) for root in roots), rounds=3)))
