"""Find the recorded decision that governs a request. A decision on another subject is never offered."""

from contextkit.agents.intake.envelope import Coverage, Decided, DecisionMatch, DecisionNeed, because
from contextkit.agents.intake.project_lookup import KnownWork
from contextkit.agents.intake.request import ParsedText
from contextkit.memory.loading.governance import Governance
from contextkit.memory.models.decisions import Decision, Standing

_WORST_FIRST: tuple[Coverage, ...] = (
    "SUPERSEDED_NOT_GOVERNING",
    "NEEDS_DECISION",
    "LEGACY_GRANDFATHERED",
    "COVERED_BY_ACCEPTED",
)
_COVERAGE: dict[Standing, Coverage] = {
    "governing": "COVERED_BY_ACCEPTED",
    "legacy": "LEGACY_GRANDFATHERED",
    "open": "SUPERSEDED_NOT_GOVERNING",
    "historical": "SUPERSEDED_NOT_GOVERNING",
}
_MOST_SHOWN = 3


def match_decision(
    request: ParsedText, records: KnownWork, need: DecisionNeed
) -> Decided[DecisionMatch | None]:
    """Return the coverage of a request, or None if no decision is needed and none is related."""
    if records.gap and not records.decisions:
        return because(None, records.gap)
    return records.qualify(_match(request, records.decisions, need))


def _match(
    request: ParsedText, decisions: tuple[Decision, ...], need: DecisionNeed
) -> Decided[DecisionMatch | None]:
    governance = Governance(decisions)
    coverage = {d.id: _COVERAGE[governance.standing(d)] for d in decisions}
    if cited := request.decision_ids:
        worst = min(cited, key=lambda id: _WORST_FIRST.index(coverage.get(id, "NEEDS_DECISION")))
        if worst not in coverage:
            return because(DecisionMatch("NEEDS_DECISION"), f"{worst} not found", *cited)
        successors = tuple(d.id for d in decisions if d.governing and worst in d.supersedes)
        match = DecisionMatch(coverage[worst], worst, successors)
        return because(match, f"the request cites {worst}", *cited)

    related = [d for d in decisions if d.title and request.shares_subject(d.title)]
    standing = [d for d in related if coverage[d.id] != "SUPERSEDED_NOT_GOVERNING"]
    for decision in standing:
        title = decision.title or ""
        if not {decision.primary_context, *decision.governs}.isdisjoint(request.ids):
            match = DecisionMatch(coverage[decision.id], decision.id)
            return because(match, f"{decision.id} governs the cited work and has this subject", title)
        if need == "none" and decision.governing and _is_routine(decision):
            match = DecisionMatch("ROUTINE_COVERED", decision.id)
            return because(match, f"{decision.id} is a standing decision for such work", title)
    if standing:
        match = DecisionMatch("NEEDS_DECISION", candidates=tuple(d.id for d in standing[:_MOST_SHOWN]))
        titles = (d.title or "" for d in standing[:_MOST_SHOWN])
        return because(match, f"{', '.join(match.candidates)} may apply; a person has to confirm it", *titles)
    if replaced := [d for d in related if governance.standing(d) != "open" and d.status != "rejected"]:
        match = DecisionMatch("SUPERSEDED_NOT_GOVERNING", replaced[0].id)
        return because(match, "the decisions on this subject are superseded", replaced[0].title or "")
    if need == "none":
        return because(None, "no decision is needed and none has this subject")
    return because(DecisionMatch("NEEDS_DECISION"), "no governing decision has this subject")


def _is_routine(decision: Decision) -> bool:
    head = decision.front_matter
    return head is not None and head.decision_kind == "ROUTINE_OPERATION_GOVERNANCE"
