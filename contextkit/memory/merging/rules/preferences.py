"""Merges the preference store key by key, and its audit so that it still explains every value."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from contextkit.memory.merging.rules.threeway import (
    FIRST,
    SECOND,
    Choices,
    ThreeWay,
    merge_document,
    revisions_of,
    shown,
    time_key,
    with_values,
)
from contextkit.memory.models.preferences import fingerprint
from contextkit.memory.serialise import Document, dump_lines

NAME = "prefs"


def merge_preferences(stores: ThreeWay[Document], choices: Choices) -> Document:
    """Both sides' entries and audit events. A version that has no store is an empty object."""
    entries = stores.map(lambda store: {entry["key"]: entry for entry in store.get("preferences", ())})
    keys = sorted({*entries.first, *entries.second})
    found = (_entry(key, ThreeWay(*(side.get(key) for side in entries)), choices) for key in keys)
    merged = [entry for entry in found if entry]
    audits = stores.map(lambda store: store.get("audit", []))
    own = _not_in(_not_in(audits.second, audits.base), _not_in(audits.first, audits.base))
    _, last, second_last = revisions_of(stores)
    audit = [*audits.first, *(event | {"revision": last + n} for n, event in enumerate(own, 1))]
    if own:
        audit = _reordered(audit, merged, audits)
    settled = {"revision": max(last + len(own), second_last), "preferences": merged, "audit": audit}
    return merge_document(f"{NAME}/other", with_values(stores, settled), choices)


def merge_stream(audit: Sequence[Document], streams: ThreeWay[list[Document]]) -> bytes:
    """The audit's second copy. An event that only a stream has is kept, at its end."""
    extra = _not_in(streams.first, audit)
    extra += _not_in(_not_in(streams.second, [*audit, *extra]), streams.base)
    return dump_lines([*audit, *extra])


def _entry(key: str, versions: ThreeWay[Document | None], choices: Choices) -> Document | None:
    if side := versions.winner():
        return versions[side]
    first, second = versions[1:]
    if not (first and second and fingerprint(first["value"]) == fingerprint(second["value"])):
        options = {
            side: f"{shown(entry['value'])} ({entry['source']})" if entry else "cleared"
            for side, entry in ((FIRST, first), (SECOND, second))
        }
        return versions[choices.ask(f"{NAME}/{key}", "both sides changed this preference", options)]
    weaker, stronger = sorted(
        (second, first),
        key=lambda e: (e["source"] == "explicit", time_key(e["lastConfirmedAt"]), e["confidence"]),
    )
    references = [*first.get("evidenceRefs", ()), *second.get("evidenceRefs", ())]
    seen = min(first["firstSeenAt"], second["firstSeenAt"], key=time_key)
    return weaker | stronger | {"evidenceRefs": list(dict.fromkeys(references)), "firstSeenAt": seen}


def _identity(event: Document) -> str:
    return json.dumps(event | {"revision": 0}, sort_keys=True)


def _not_in(events: Iterable[Document], known: Iterable[Document]) -> list[Document]:
    """The events that are not among the known ones, whatever their revisions."""
    left, found = Counter(map(_identity, known)), []
    for event in events:
        left[identity := _identity(event)] -= 1
        if left[identity] < 0:
            found.append(event)
    return found


def _reordered(
    audit: list[Document], entries: list[Document], audits: ThreeWay[list[Document]]
) -> list[Document]:
    """The audit in an order in which each entry's last event has its value and follows every reset.

    Only an event that would be hidden by the other side's reset, or by a value that lost, moves: to the end.
    """
    marks = {entry["key"]: fingerprint(entry["value"]) for entry in entries}
    latest: dict[str, str | None] = {}
    telling: dict[str, int] = {}
    for position, event in enumerate(audit):
        if event["action"] == "reset":
            latest.clear()
        latest[event["key"]] = event.get("valueFingerprint")
        if event["key"] in marks and latest[event["key"]] == marks[event["key"]]:
            telling[event["key"]] = position
    explained = {event["key"] for side in audits[1:] for event in _not_in(side, audits.base)}
    hidden = {place for key, place in telling.items() if latest.get(key) != marks[key] and key in explained}
    ordered = sorted(range(len(audit)), key=hidden.__contains__)
    return [audit[old] | {"revision": slot["revision"]} for old, slot in zip(ordered, audit, strict=True)]
