"""What a page says before anything else: which files are unreadable or invalid, and what needs the lead."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from contextkit.memory.models.findings import Finding
from contextkit.reporting.display import blocks
from contextkit.support.text import and_more, plural

NOTHING_KNOWN = "Nothing that is known of that time needed attention."
"""Files keep no history of blockers and QA results, so a view of the past gives no all-clear."""
_MOST = 8
_NEEDS = {
    "unreadable": "{} to repair",
    "blocked": "{} blocked",
    "evidence": "{} with bad evidence",
    "stuck": "{} stuck",
    "closeout": "{} left over from closing",
    "signoff": "{} changed since sign-off",
    "ready": "{} ready to close",
}


def notice(
    unreadable: Sequence[str], errors: Sequence[Finding], *, elsewhere: bool = False
) -> blocks.Block | None:
    """A banner with each path and cause, or None for a sound project. ``elsewhere``: the page needs none."""
    if not errors:
        return None
    files = plural(len(unreadable), "file")
    if not unreadable:
        lead = f"The project is invalid, with {plural(len(errors), 'error')}. Figures may be wrong."
    elif elsewhere:
        lead = f"This scope was read whole, but the project is incomplete: {files} could not be read."
    else:
        lead = f"This report is incomplete: {files} of the project could not be read."
    lost = set(unreadable)
    details = [str(error) for error in sorted(errors, key=lambda error: error.path not in lost)[:_MOST]]
    return blocks.banner("bad", lead, details + and_more(errors, _MOST, ", which contextkit validate lists"))


def to_do(attention: pd.DataFrame) -> str:
    """The rows of ``project.attention()``, counted by kind in one sentence."""
    is_file = attention["kind"] == "unreadable"
    rows = attention.loc[~is_file, ["kind", "scope", "task"]].drop_duplicates()  # A task may have two faults.
    counts = Counter([("unreadable", "file")] * int(is_file.sum()))
    for kind, _, task in rows.sort_values("kind", kind="stable").to_numpy():
        counts[kind, "task" if isinstance(task, str) else "workflow"] += 1
    needs = (_NEEDS[kind].format(plural(number, noun)) for (kind, noun), number in counts.items())
    return f"Needs attention: {', '.join(needs)}."
