"""Finds the line that a problem stands on."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from contextkit.gate.problems import Problem
from contextkit.loading import Layout
from contextkit.models.findings import InvalidAuthority

# Every string is matched, so that a quotation mark inside a title cannot pass for the start of a key.
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_MEMBER = re.compile(rf"({_STRING})(\s*+:\s*+({_STRING})?)?")


def with_lines(layout: Layout, problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """The problems, each with the line of its task or its key where that is in its file."""
    lines: dict[tuple[str, str], int] = {}
    placed, file = [], None
    for problem in problems:
        if problem.line is None and problem.path and (problem.task or problem.key):
            if problem.path != file:
                lines = _lines(layout, file := problem.path)
            # A deleted task's id may be another's by now.
            task = None if problem.rule == "task-deleted" else lines.get(("id", problem.task or ""))
            placed.append(replace(problem, line=task or lines.get((problem.key or "", ""))))
        else:
            placed.append(problem)
    return tuple(placed)


def _lines(layout: Layout, path: str) -> dict[tuple[str, str], int]:
    """The first line of each key, and of each value of the key ``id``."""
    found: dict[tuple[str, str], int] = {}
    with suppress(InvalidAuthority, ValueError):
        text, line, start = layout.read_text(layout.root / path), 1, 0
        for match in _MEMBER.finditer(text):
            is_id = match[1] == '"id"' and match[3]
            name = ("id", json.loads(match[3])) if is_id else (match[1][1:-1], "")
            if match[2] and name not in found:
                line, start = line + text.count("\n", start, match.start()), match.start()
                found[name] = line
    return found
