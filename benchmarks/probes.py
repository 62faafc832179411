"""Measurements that each need a fresh process: ``python benchmarks/probes.py NAME ROOT`` prints JSON."""

import gc
import json
import os
import resource
import statistics
import sys
import time
from collections.abc import Callable

from contextkit.project import load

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


def summary(root: str) -> object:
    """What ``contextkit summary`` does after its imports."""
    project = load(root)
    return project, project.summary()


def medians(root: str, *works: Callable[[str], object]) -> list[float]:
    """The median seconds of each work, taken in turns after one round that warms up."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(1 + ROUNDS):
        for work, own in zip(works, times, strict=True):
            gc.collect()
            start = time.perf_counter()
            result = work(root)
            own.append(time.perf_counter() - start)
            del result
    return [statistics.median(own[1:]) for own in times]


def peak_memory(root: str) -> list[float]:
    """The process's peak megabytes, imports included, and the tasks that it loaded."""
    project = load(root)
    tasks, _ = project.tasks, project.events
    return [
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
        len(tasks),
    ]


PROBES: dict[str, Callable[[str], list[float]]] = {
    "load": lambda root: medians(root, bare_json, load_with_tables),
    "summary": lambda root: medians(root, summary),
    "memory": peak_memory,
}

if __name__ == "__main__":
    print(json.dumps(PROBES[sys.argv[1]](sys.argv[2])))
