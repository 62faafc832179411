"""Run the steps of intake and gather their verdicts in one envelope."""

from contextkit.classification.business import match_business
from contextkit.classification.decided import Decided, because
from contextkit.classification.decisions import match_decision
from contextkit.classification.envelope import Evidence, IntakeEnvelope, Interaction
from contextkit.classification.existing import find_existing_work
from contextkit.classification.interaction import read_interaction
from contextkit.classification.nature import read_nature
from contextkit.classification.profile import read_decision_need, read_domain, read_tier, read_value_intent
from contextkit.classification.questions import ask_about_change, ask_about_work
from contextkit.classification.records import KnownWork, read_records, require_project
from contextkit.classification.request import ParsedText
from contextkit.classification.shape import read_shape
from contextkit.errors import UsageError
from contextkit.loading.layout import StrPath

MAX_CHARACTERS = 10_000


def intake(text: str, root: StrPath | None = None, *, known_mutation: bool = False) -> IntakeEnvelope:
    """Classify a request in English or Brazilian Portuguese. Nothing is written.

    Args:
        text: The request, of at most 10,000 characters.
        root: The project in which a mutation's existing work is looked up. None means the nearest one.
        known_mutation: True when a write was already attempted. The text then cannot downgrade it.

    Returns:
        The envelope, with ``interaction`` and, for a mutation, ``nature``, ``execution_mode`` and the rest.

    Raises:
        UsageError: The text is too long, or the root holds no project.

    Example:
        >>> contextkit.intake("why is our build so slow?", root).interaction
        'exploration'
    """
    if not isinstance(text, str):
        raise UsageError(f"the request must be text, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"the request has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    require_project(root)
    request = ParsedText.read(text)
    interaction: Decided[Interaction] = (
        because("mutation", "the caller knows that this is a mutation")
        if known_mutation
        else read_interaction(request.words, request.clauses)
    )
    if interaction.value == "mutation":
        return _classify_work(request, interaction, read_records(root))
    reasons, evidence = _explain({"interaction": interaction})
    question = ask_about_change(request.words) if interaction.value == "unclassified" else None
    return IntakeEnvelope(
        interaction=interaction.value, reasons=reasons, evidence=evidence, question=question
    )


def _classify_work(
    request: ParsedText, interaction: Decided[Interaction], records: KnownWork
) -> IntakeEnvelope:
    words = request.words
    work = find_existing_work(request, records)
    nature = read_nature(words, request.ids)
    shape = read_shape(words, request.clauses)
    tier, domain = read_tier(words), read_domain(words)
    intent = read_value_intent(words, nature.value)
    need = read_decision_need(request, tier.value, domain.value, nature.value)
    decision = match_decision(request, records, need.value)
    business = match_business(request, records, nature.value, intent.value)
    reasons, evidence = _explain(
        {
            "interaction": interaction,
            "existing_work": work,
            "nature": nature,
            "execution_mode": shape,
            "tier": tier,
            "domain": domain,
            "value_intent": intent,
            "decision_need": need,
            "decision_match": decision,
            "business_match": business,
        }
    )
    return IntakeEnvelope(
        interaction=interaction.value,
        existing_work=work.value,
        nature=nature.value,
        execution_mode=shape.value,
        tier=tier.value,
        domain=domain.value,
        value_intent=intent.value,
        decision_need=need.value,
        decision_match=decision.value,
        business_match=business.value,
        reasons=reasons,
        evidence=evidence,
        question=ask_about_work(words, nature.value, work.value),
    )


def _explain(verdicts: dict[str, Decided[object]]) -> tuple[tuple[str, ...], dict[str, Evidence]]:
    reasons = tuple(f"{name.replace('_', ' ')}: {verdict.reason}" for name, verdict in verdicts.items())
    return reasons, {name: verdict.evidence for name, verdict in verdicts.items()}
