"""Numbers and durations as they are shown to people. Unknown is never shown as zero."""

from datetime import timedelta

UNKNOWN = "–"
_UNITS = ((48 * 3600, 86400, "days"), (3600, 3600, "hours"), (60, 60, "min"))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """``1 task``, ``1,200 tasks``."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def agreeing(number: int, noun: str, singular: str, plural: str) -> str:
    """``1 task is``, ``2 tasks are``."""
    return f"{counted(number, noun)} {singular if number == 1 else plural}"


def percent(share: float | None) -> str:
    """A whole percentage that never rounds to all or to none."""
    if share is None or share != share:
        return UNKNOWN
    text = f"{share:.0%}"
    return "<1%" if text == "0%" and share > 0 else ">99%" if text == "100%" and share < 1 else text


def lasting(duration: timedelta | None) -> str:
    """A duration in the unit that suits it."""
    if not isinstance(duration, timedelta):
        return UNKNOWN
    seconds = duration.total_seconds()
    for least, size, unit in _UNITS:
        if abs(seconds) >= least:
            return f"{seconds / size:,.{0 if unit == 'min' else 1}f} {unit}"
    return "<1 s" if 0 < seconds < 1 else f"{seconds:.0f} s"


def shortened(text: str, most: int) -> str:
    """Text cut to a length, with a sign that it was."""
    return text if len(text) <= most else text[: most - 1] + "…"
