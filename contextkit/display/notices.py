"""What a page says, before anything else, when files could not be read or are invalid."""

from collections.abc import Sequence

from contextkit.display import blocks
from contextkit.models.findings import Finding
from contextkit.text import plural

_MOST = 8


def notice(unreadable: Sequence[str], errors: Sequence[Finding]) -> blocks.Block | None:
    """A banner with each path and cause, or None for a sound project."""
    if not errors:
        return None
    lead = (
        f"This report is incomplete: {plural(len(unreadable), 'file')} of the project could not be read."
        if unreadable
        else f"The project is invalid, with {plural(len(errors), 'error')}. Figures may be wrong."
    )
    lost = set(unreadable)
    details = [str(error) for error in sorted(errors, key=lambda error: error.path not in lost)[:_MOST]]
    if len(errors) > _MOST:
        details.append(f"and {len(errors) - _MOST:,} more, which contextkit validate lists")
    return blocks.banner("bad", lead, details)
