"""Small helpers for text. Unknown is never shown as zero."""

from collections.abc import Collection, Sized
from datetime import timedelta

UNKNOWN = "–"
_UNITS = ((48 * 3600, 86400, "days"), (3600, 3600, "hours"), (60, 60, "min"))


def plural(number: int, noun: str, several: str | None = None) -> str:
    """``1 task``, ``1,200 tasks``."""
    return f"{number:,} {noun if number == 1 else several or noun + 's'}"


def agreeing(number: int, one: str, several: str) -> str:
    """The form of a word that agrees with a number: ``is`` or ``are``."""
    return one if number == 1 else several


def plural_with_verb(number: int, noun: str, one: str, several: str) -> str:
    """``1 task is``, ``2 tasks are``."""
    return f"{plural(number, noun)} {agreeing(number, one, several)}"


def percent(share: float | None) -> str:
    """A whole percentage that never rounds to all or to none."""
    if share is None or share != share:
        return UNKNOWN
    text = f"{share:.0%}"
    return "<1%" if text == "0%" and share > 0 else ">99%" if text == "100%" and share < 1 else text


def format_duration(duration: timedelta | None) -> str:
    """A duration in the unit that suits it."""
    if not isinstance(duration, timedelta):
        return UNKNOWN
    seconds = duration.total_seconds()
    for least, size, unit in _UNITS:
        if abs(seconds) >= least:
            return f"{seconds / size:,.{0 if unit == 'min' else 1}f} {unit}"
    return "<1 s" if 0 < seconds < 1 else f"{seconds:.0f} s"


def truncate(text: str, most: int) -> str:
    """Text cut to a length, with a sign that it was."""
    return text if len(text) <= most else text[: most - 1] + "…"


def name_some(names: Collection[str], most: int = 8) -> str:
    """The first few names, and how many follow."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(list(names)[:most]) + rest


def and_more(entries: Sized, most: int, hint: str = "") -> list[str]:
    """The entry that ends a list which is cut after ``most``; none if nothing is cut."""
    return [f"and {len(entries) - most:,} more{hint}"] if len(entries) > most else []


def normalise_newlines(text: str) -> str:
    """Text with LF line ends and no byte-order mark, however it was saved."""
    text = text.removeprefix("\ufeff")
    if "\r" not in text:  # Looking is far quicker than replacing.
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def as_text(data: bytes) -> str:
    """Text as if it were saved with LF and no byte-order mark. Bytes that are not UTF-8 give U+FFFD."""
    return normalise_newlines(data.decode(errors="replace"))


def without_crlf(data: bytes) -> bytes:
    """Bytes as they were before git converted their line ends. A lone CR stays, as it does in git."""
    return data.replace(b"\r\n", b"\n")
