"""Finds the line that a problem stands on."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from contextkit.evidence.problems import Problem
from contextkit.memory.loading import Layout
from contextkit.memory.models.findings import InvalidAuthority

_ID = re.compile(r'"id"\s*+:\s*+("(?:[^"\\]++|\\.)*+")')


def with_lines(layout: Layout, problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """The problems, each with the line of its task or its key where that is in its file."""
    by_file = groupby(problems, attrgetter("path"))
    return tuple(placed for path, some in by_file for placed in _in_file(layout, path, list(some)))


def _in_file(layout: Layout, path: str | None, problems: list[Problem]) -> Iterator[Problem]:
    # A deleted task's id may be another's by now.
    tasks = {problem.task_id for problem in problems if problem.task_id and problem.rule != "task-deleted"}
    keys = {problem.key for problem in problems if problem.key}
    task_lines: dict[str | None, int] = {}
    key_lines: dict[str | None, int] = {}
    if path and (tasks or keys):
        with suppress(InvalidAuthority, ValueError):
            text = layout.read_text(layout.root / path)
            task_lines.update(_task_lines(text, tasks))
            for key in keys:
                if found := re.search(rf'"{key}"\s*:', text):
                    key_lines[key] = text.count("\n", 0, found.start()) + 1
    for problem in problems:
        line = task_lines.get(problem.task_id) or key_lines.get(problem.key)
        yield replace(problem, line=line) if line else problem


def _task_lines(text: str, wanted: set[str]) -> Iterator[tuple[str, int]]:
    line, start = 1, 0
    for match in _ID.finditer(text):
        if not wanted:
            break
        if (task := json.loads(match[1]) if "\\" in match[1] else match[1][1:-1]) in wanted:
            line, start = line + text.count("\n", start, match.start()), match.start()
            wanted.remove(task)
            yield task, line
