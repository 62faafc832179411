"""Builds a small history in a few lines, for tests and for notebooks pinned with nbval.

Every step goes through the writer, so the files are real and only legal moves are made. But evidence is
stored unread and no closeout is checked, as in the Node program, so a history can hold bad work too.
A step happens an hour after the one before, unless `at` says when.

Example:
    >>> from contextkit.testing import History
    >>> history = History("shop")
    >>> task = history.workflow("Checkout").task("Take cards", at="2026-03-02T09:00Z")
    >>> task = task.move("working", "testing").reject("No test for refunds").finish()
    >>> history.load().tasks["cycles"].tolist()
    [2]
"""

from contextkit.testing.history import History, ScopeBuilder, TaskBuilder
from contextkit.testing.results import junit

__all__ = ["History", "ScopeBuilder", "TaskBuilder", "junit"]
