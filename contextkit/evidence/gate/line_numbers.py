"""Finds the line that a problem stands on."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache

from contextkit.evidence.problems import Problem
from contextkit.memory.loading import Layout
from contextkit.memory.models.findings import InvalidAuthority


def with_lines(layout: Layout | None, problems: Iterable[Problem]) -> list[Problem]:
    """The problems, each with the line of its task or its key where that is in its file."""

    @cache
    def first_lines(path: str | None, key: str | None) -> dict[str | None, int]:
        """The first line of a key under None, and the first of each text that it has."""
        lines: dict[str | None, int] = {}
        with suppress(InvalidAuthority, ValueError):
            text, line, start = layout.read_text(layout.root / path) if layout and path and key else "", 1, 0
            for match in re.finditer(rf'"{key}"\s*+:\s*+("(?:[^"\\]++|\\.)*+")?', text):
                line, start = line + text.count("\n", start, match.start()), match.start()
                lines.setdefault(None, line)
                lines.setdefault(match[1] and json.loads(match[1]), line)
        return lines

    def line_of(problem: Problem) -> int | None:
        # A deleted task's id may be another's by now.
        if problem.task_id and problem.rule != "task-deleted":
            return first_lines(problem.path, "id").get(problem.task_id)
        return first_lines(problem.path, problem.key).get(None)

    return [replace(problem, line=problem.line or line_of(problem)) for problem in problems]
