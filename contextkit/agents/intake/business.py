"""Suggest the business that a piece of work might serve. Only a person can confirm the link."""

from contextkit.agents.intake.envelope import BusinessMatch, Decided, Evidence, Nature, ValueIntent, because
from contextkit.agents.intake.project_lookup import KnownWork
from contextkit.agents.intake.request import ParsedText
from contextkit.memory.models.owners import Business

_SUGGEST_FROM = 75
_BY_STATUS = {"approved": 5, "confirmed": 5, "active": 5, "closed": -100, "rejected": -100, "archived": -100}


def match_business(
    request: ParsedText, records: KnownWork, nature: Nature, intent: ValueIntent
) -> Decided[BusinessMatch]:
    """Return the best business for an operation, or for a request that cites one."""
    if nature != "operation" and not any(id.startswith("BIZ-") for id in request.ids):
        return because(BusinessMatch(), "only an operation or a cited business is matched")
    scores = {business.id: _score(request, business, intent) for business in records.businesses}
    best = min(scores, key=lambda id: (-scores[id], id), default=None)
    evidence = Evidence(scores=scores)
    if best is None or scores[best] < _SUGGEST_FROM:
        unlinked = BusinessMatch(score=max([0, *scores.values()]))
        return Decided(unlinked, records.gap or "no open business is cited or has this subject", evidence)
    match = BusinessMatch(suggested=best, score=scores[best], status="suggested")
    return Decided(match, f"{best} fits best; the link needs a person's confirmation", evidence)


def _score(request: ParsedText, business: Business, intent: ValueIntent) -> int:
    subject = (
        100 if business.id in request.ids else _SUGGEST_FROM if request.shares_subject(business.title) else 0
    )
    intents = business.value_intents
    shared = 15 if intent.primary == intents.primary else 8 if intent.primary in intents.secondary else 0
    return subject + shared + _BY_STATUS.get(business.status, 0)
