"""Decide who should own a change: a business, an operation, or, normally, nobody."""

from contextkit.agents.intake.envelope import Decided, Evidence, Nature, because
from contextkit.agents.intake.phrases import MARKS, Words, ends, find, is_in, spans
from contextkit.memory.models.ids import OWNER_KINDS

_WEIGHTS = {"decisive": 8, "strong": 4, "weak": 2}
_ENOUGH = 8
_MARGIN = 3


def read_nature(words: Words, ids: list[str]) -> Decided[Nature]:
    """Return the nature of a change, from the owner that it cites or else from weighted phrases."""
    business, operation = _signals(words, "business"), _signals(words, "operation")
    operation |= _emergency(words)
    b, o = sum(business.values()), sum(operation.values())
    cited = _cited_owner(words, ids)
    if cited and (cited.value != "business" or o < _ENOUGH or find(words, "placed")):
        return cited
    evidence = Evidence((*business, *operation), {"business": b, "operation": o})
    if wording := find(words, "wording"):
        return Decided("none", f"a correction of text ({wording}) needs no owner", evidence)
    if min(b, o) > 0 and max(b, o) >= _WEIGHTS["strong"] and find(words, "hedge"):
        return Decided("unclassified", "the request doubts between strategic and operational work", evidence)
    if b >= _ENOUGH and b >= o + _MARGIN:
        return Decided("business", "lasting strategic value", evidence)
    if o >= _ENOUGH and o >= b + _MARGIN:
        return Decided("operation", "an incident, a recovery or standing maintenance", evidence)
    if min(b, o) >= _WEIGHTS["strong"] and max(b, o) >= _ENOUGH:
        return Decided("unclassified", "strategic and operational evidence compete", evidence)
    return Decided("none", "ordinary work needs no durable owner", evidence)


def _cited_owner(words: Words, ids: list[str]) -> Decided[Nature] | None:
    """Find the owner that the work is placed under. An operation may serve a business, so it comes first."""
    if any(word == "_id" and find(words[max(at - 3, 0) : at], "not_owner") for at, word in enumerate(words)):
        return None
    owners = {id.partition("-")[0]: id for id in reversed(ids)}
    if OWNER_KINDS.keys() <= owners.keys() and (find(words, "hedge") or {"or", "ou"} & set(words)):
        return because("unclassified", "two owners are offered", owners["BIZ"], owners["OP"])
    for prefix in ("OP", "BIZ"):
        if prefix in owners:
            return because(OWNER_KINDS[prefix], f"the request cites {owners[prefix]}", owners[prefix])
    return None


def _emergency(words: Words) -> dict[str, int]:
    """Find a failure together with its reach: neither "production" nor "failing" is an incident alone."""
    reach, failure = find(words, "reach"), find(words, "failure")
    return {f"{failure} + {reach}": _WEIGHTS["decisive"]} if reach and failure else {}


def _signals(words: Words, side: str) -> dict[str, int]:
    """Weigh each phrase once, and each word in the heaviest phrase that holds it."""
    found: dict[str, int] = {}
    used: set[int] = set()
    for level, weight in _WEIGHTS.items():
        for start, end in spans(words, f"{side}_{level}"):
            if used.isdisjoint(range(start, end)) and not _names_an_artefact(words, start, end):
                found.setdefault(" ".join(words[start:end]), weight)
            used.update(range(start, end))
    return found


def _names_an_artefact(words: Words, start: int, end: int) -> bool:
    """Tell "the incident page" and "a tela de incidente" from an incident."""
    after = words[end : end + 2]
    joined = not any(
        word in MARKS or is_in(word, "not_before_order") for word in (words[end - 1], *after[:1])
    )
    if joined and any(is_in(word, "artefact") for word in after):
        return True
    return any(start in ends(words, at, "artefact_before") for at in range(max(start - 2, 0), start))
