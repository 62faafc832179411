"""Describe a change: its tier, domain, value intent and how much is at stake. All of it is advice."""

from typing import get_args

from contextkit.agents.intake.envelope import (
    Decided,
    DecisionNeed,
    Evidence,
    Nature,
    Tier,
    ValueIntent,
    because,
)
from contextkit.agents.intake.phrases import Words, find, find_all
from contextkit.agents.intake.request import ParsedText
from contextkit.memory.models import owners

_DOMAINS = ("lgpd", "fintech", "healthcare")
_INTENTS = get_args(owners.ValueIntent)
_MATERIALITY = {
    "public_contract": 5,
    "incompatible_change": 5,
    "cross_cutting_architecture": 5,
    "data_migration": 5,
    "authentication": 5,
    "invariant": 5,
    "compliance": 5,
    "new_boundary": 4,
    "new_persistence": 4,
    "structural_vendor": 4,
    "complex_rollout": 4,
    "costly_reversal": 4,
    "several_teams": 3,
    "reusable_standard": 3,
    "important_performance": 3,
}
_STRUCTURAL = (
    "incompatible_change",
    "cross_cutting_architecture",
    "data_migration",
    "authentication",
    "new_boundary",
    "new_persistence",
    "structural_vendor",
)


def read_tier(words: Words) -> Decided[Tier]:
    """Return the tier from what is done, not from what it is done to."""
    structural = [found for name in _STRUCTURAL if (found := find(words, name))]
    if structural and not find(words, "wording"):
        return because("architectural", "the structure of the system changes", *structural)
    if found := find(words, "addition"):
        return because("feature", "something visible is added", found)
    if found := find(words, "trivial"):
        return because("trivial", "only text, names or formatting change", found)
    return because("feature", "no sign of a trivial or a structural change")


def read_domain(words: Words) -> Decided[str]:
    """Return the regulated domain with most hits, or ``general``."""
    hits = {name: find_all(words, f"domain_{name}") for name in _DOMAINS}
    best = max(hits, key=lambda name: len(hits[name]))
    if not hits[best]:
        return because("general", "no regulated subject")
    return because(best, "a regulated subject is named", *hits[best])


def read_value_intent(words: Words, nature: Nature) -> Decided[ValueIntent]:
    """Return what the work is for. A verb as general as "add" weighs less than a stated purpose."""
    hits = {name: find_all(words, f"intent_{name.lower()}") for name in _INTENTS}
    scores = {name: len(found) * (2 if name == "CREATE" else 3) for name, found in hits.items() if found}
    if not scores:
        default = "CREATE" if nature == "business" else "IMPROVE"
        return because(ValueIntent(default), "no purpose is stated")
    primary, *others = sorted(scores, key=lambda name: -scores[name])
    secondary = tuple(name for name in others if scores[primary] - scores[name] <= 2)[:2]
    evidence = Evidence(tuple(hit for name in scores for hit in hits[name]), scores)
    return Decided(ValueIntent(primary, secondary), "the purpose with the highest score", evidence)


def read_decision_need(request: ParsedText, tier: Tier, domain: str, nature: Nature) -> Decided[DecisionNeed]:
    """Return whether the change should rest on a recorded decision. Ordinary work needs none."""
    if tier == "trivial":
        return because("none", "a trivial change decides nothing")
    if request.decision_ids:
        return because("required", "the request rests on a decision that it cites", *request.decision_ids)
    hits = {name: found for name in _MATERIALITY if (found := find(request.words, name))}
    materiality = sum(_MATERIALITY[name] for name in hits)
    evidence = Evidence(tuple(hits.values()), {"materiality": materiality})
    if hits.keys() & {"data_migration", "costly_reversal"}:
        return Decided("required", "the change is costly to reverse", evidence)
    if domain != "general" and materiality >= 4:
        return Decided("required", "a material change in a regulated domain", evidence)
    if materiality >= 8:
        return Decided("required", f"materiality is {materiality}", evidence)
    if materiality >= 4:
        return Decided("recommended", f"materiality is {materiality}", evidence)
    if nature == "business":
        return Decided("recommended", "a business rests on an authorising decision", evidence)
    return Decided("none", "nothing material is at stake", evidence)
