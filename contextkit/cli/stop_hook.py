"""``contextkit check --hook``: the Stop hook of Claude Code and Codex.

Both hosts send one JSON object on standard input. After exit code 0, no output lets the agent stop, and a
decision to block sends it back to work with the reason. Exit code 2 would block too, so it is never used.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path

from contextkit.cli.common import say, show_json
from contextkit.evidence.gate.result import GateResult
from contextkit.evidence.problems import Problem
from contextkit.memory.git import open_repository
from contextkit.memory.git.branches import default_base
from contextkit.memory.loading.layout import MEMORY, find_layout
from contextkit.support.quoting import command_line
from contextkit.support.text import truncate

_MOST_FINDINGS = 5
_LONGEST_LINE = 400
_CLOSING_ADVICE = (
    "Do not skip, delete or weaken a test, and do not waive your own work. If you cannot finish a task, "
    "say so: send it back with `contextkit task reject`, then `contextkit task move` it to working and to "
    "blocked, with a --note that says why."
)


def run_hook(root: Path | None, base: str | None, check: Callable[[Path, str], GateResult]) -> None:
    """Answer the host. ``check`` judges a project against a base."""
    try:
        event = json.loads(b"{}" if sys.stdin.isatty() else sys.stdin.buffer.read().strip() or b"{}")
        if event.get("stop_hook_active"):
            return
        root = find_layout(root or _project_above(event.get("cwd"))).root
        base = base or default_base(open_repository(root))
        result = check(root, base)
        conversation = event.get("session_id") or event.get("transcript_path")
        if findings := _unreported(conversation, [*result.problems, *result.doubts_that_pass]):
            show_json({"decision": "block", "reason": _reason(findings, base)})
    except Exception as error:  # The agent cannot fix a fault of ours, and must not be held up by one.
        say(f"contextkit check --hook judged nothing: {error}")


def _project_above(folder: str | None) -> Path | None:
    folders = (Path(folder), *Path(folder).parents) if folder else ()
    return next((each for each in folders if (each / MEMORY).is_dir()), None)


def _unreported(conversation: str | None, findings: Sequence[Problem]) -> Sequence[Problem]:
    """The findings that are news in a conversation, which from now on counts them as told.

    Their digests are kept in the system's temporary folder, since a transcript may be absent or lag.
    """
    if not (conversation and findings):
        return findings
    with Path(tempfile.gettempdir(), f"contextkit-hook-{_digest(conversation)}").open("a+") as file:
        file.seek(0)
        told = set(file.read().split())
        news = [finding for finding in findings if not _fingerprints(finding) <= told]
        file.writelines(f"{fingerprint}\n" for finding in news for fingerprint in _fingerprints(finding))
    return news


def _fingerprints(finding: Problem) -> set[str]:
    place = finding.rule, finding.scope, finding.task_id, finding.cycle, finding.subject
    return {_digest((*place, fault)) for fault in finding.faults or [""]}


def _digest(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()[:32]


def _reason(findings: Sequence[Problem], base: str) -> str:
    lines = ["contextkit found that this work is not proven yet:"]
    for finding in findings[:_MOST_FINDINGS]:
        lines.append(f"- {truncate(' '.join(finding.headline.split()), _LONGEST_LINE)}")
        if finding.remedy:
            lines.append(f"  {finding.remedy if len(finding.remedy) <= _LONGEST_LINE else finding.advice}")
    if rest := len(findings[_MOST_FINDINGS:]):
        lines.append(f"- and {rest:,} more, which `{command_line('check', base=base)}` lists")
    return "\n".join([*lines, _CLOSING_ADVICE])
