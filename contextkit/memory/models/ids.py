"""The ids of owners, scopes and decisions."""

import re
from typing import Literal

OwnerKind = Literal["business", "operation"]
OWNER_KINDS: dict[str, OwnerKind] = {"BIZ": "business", "OP": "operation"}
_OWNER_ID = re.compile(r"(?:BIZ|OP)-[0-9]{4,}(?=-|\Z)")


def owner_id(folder_name: str) -> str | None:
    """The id that an owner's folder name starts with."""
    match = _OWNER_ID.match(folder_name)
    return match[0] if match else None


def owner_kind(text: str | None) -> OwnerKind | None:
    """What an id names; None if the text is not an owner's id as files store it."""
    return OWNER_KINDS[text.partition("-")[0]] if text and owner_id(text) == text else None


def canonical_id(record_id: str) -> str:
    """An id without padding, since ``WF-00001`` and ``WF-0001`` are the same number."""
    return re.sub(r"-0+(?=[0-9])", "-", record_id, count=1)


def decision_id(file_name: str) -> str | None:
    """The id that a name gives: ``7-queue.md`` is ADR-0007, and one with a date goes by its whole name."""
    stem = re.sub(r"\.(?:md|html)\Z", "", file_name)
    if re.match(r"(?i)(?:adr[-_ ]?)?(?:19|20)[0-9]{2}([-_.]?)[01][0-9]\1[0-3][0-9](?![0-9])", stem):
        return stem
    number = re.match(r"(?i)(?:adr[-_ ]?)?([0-9]{1,5})(?![0-9])", stem)
    return f"ADR-{int(number[1]):04}" if number else None


def cited_decisions(refs: object) -> tuple[str, ...]:
    """The ids in a ``decisionRefs`` value, which is a list or has ``primary`` and ``governing``."""
    if isinstance(refs, dict):
        governing = refs.get("governing")
        refs = [refs.get("primary"), *(governing if isinstance(governing, list) else ())]
    entries = refs if isinstance(refs, list) else []
    return tuple(dict.fromkeys(entry for entry in entries if isinstance(entry, str)))
