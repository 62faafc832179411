"""What ``node --test`` prints with its ``spec`` reporter, the default since Node 23."""

import re
from itertools import takewhile

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.formats.tap import add_titled
from contextkit.evidence.results.tally import CUT_SHORT, Tally

_ENTRY = re.compile(r"( *)([▶✔✖﹣⚠]) (.*?)( \([\d.]+ms\))?( # .*)?")
_SUMMARY = re.compile(r"ℹ (pass|fail|cancelled|duration_ms) (\d{1,9})")
_RECAP = "✖ failing tests:"
_DEEPEST = 100


def read(lines: list[str], tally: Tally) -> int:
    """List the innermost tests. A parent is printed before and after them, and failures again at the end."""
    counts = [(number, count) for number, line in enumerate(lines) if (count := _SUMMARY.match(line))]
    # A suite with no test in it looks like a test that passed.
    passed: TestOutcome = "passed" if any(n[1] == "pass" and int(n[2]) for _, n in counts) else "skipped"
    entries = [(number, entry) for number, line in enumerate(lines) if (entry := _ENTRY.fullmatch(line))]
    messages = {entry[3]: _message(lines, number) for number, entry in entries if entry[2] == "✖"}
    parents: list[tuple[str, int]] = []  # Each title, and how many tests had failed before it.
    for number, entry in entries:
        indent, sign, title, duration, note = entry.groups()
        if sign == "▶" and not duration:
            parents.append((title, tally.failures))
        elif (duration or note) and not lines[number - 1].startswith(("test at ", _RECAP)):
            outcome = "skipped" if note or sign in "﹣⚠" else "failed" if sign == "✖" else passed
            is_parent = len(indent) < 2 * len(parents)
            failures_before = parents.pop()[1] if is_parent else tally.failures
            if not is_parent or (outcome == "failed" and tally.failures == failures_before):
                titles = [*(parent for parent, _ in parents[:_DEEPEST]), title]
                add_titled(tally, titles, outcome, messages.get(title), is_parent=is_parent)
    end = max((number for number, count in counts if count[1] == "duration_ms"), default=0)
    if not end or any(number > end and entry[2] == "✔" and entry[4] for number, entry in entries):
        tally.fail(CUT_SHORT)
    if any(count[1] in ("fail", "cancelled") and int(count[2]) for _, count in counts):
        tally.fail_outside_tests()
    return len(lines) if _RECAP in lines else end


def _message(lines: list[str], number: int) -> str:
    below = lines[number + 1 : number + 9]
    return "\n".join(takewhile(lambda line: line[:1] in ("", " ") and not _ENTRY.match(line), below))
