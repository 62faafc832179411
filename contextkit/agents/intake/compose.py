"""Run the steps of intake and gather their verdicts in one envelope."""

from contextkit.agents.intake.business import match_business
from contextkit.agents.intake.decisions import match_decision
from contextkit.agents.intake.envelope import Decided, IntakeEnvelope, Interaction, T, because
from contextkit.agents.intake.existing import find_existing_work
from contextkit.agents.intake.interaction import read_interaction
from contextkit.agents.intake.nature import read_nature
from contextkit.agents.intake.profile import read_decision_need, read_domain, read_tier, read_value_intent
from contextkit.agents.intake.project_lookup import read_records, require_project
from contextkit.agents.intake.questions import ask_about_change, ask_about_work
from contextkit.agents.intake.request import ParsedText
from contextkit.agents.intake.shape import read_shape
from contextkit.memory.loading.layout import StrPath
from contextkit.support.errors import UsageError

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
    request = ParsedText(text)
    words, reasons, evidence = request.words, [], {}

    def noted(field: str, verdict: Decided[T]) -> T:
        reasons.append(f"{field.replace('_', ' ')}: {verdict.reason}")
        evidence[field] = verdict.evidence
        return verdict.value

    known: Decided[Interaction] = because("mutation", "the caller knows that this is a mutation")
    interaction = noted("interaction", known if known_mutation else read_interaction(words, request.clauses))
    if interaction != "mutation":
        question = ask_about_change(words) if interaction == "unclassified" else None
        return IntakeEnvelope(
            interaction=interaction, reasons=tuple(reasons), evidence=evidence, question=question
        )
    records = read_records(root)
    work = noted("existing_work", find_existing_work(request, records))
    nature = noted("nature", read_nature(words, request.ids))
    shape = noted("execution_mode", read_shape(words, request.clauses))
    tier = noted("tier", read_tier(words))
    domain = noted("domain", read_domain(words))
    intent = noted("value_intent", read_value_intent(words, nature))
    need = noted("decision_need", read_decision_need(request, tier, domain, nature))
    return IntakeEnvelope(
        interaction=interaction,
        existing_work=work,
        nature=nature,
        execution_mode=shape,
        tier=tier,
        domain=domain,
        value_intent=intent,
        decision_need=need,
        decision_match=noted("decision_match", match_decision(request, records, need)),
        business_match=noted("business_match", match_business(request, records, nature, intent)),
        reasons=tuple(reasons),
        evidence=evidence,
        question=ask_about_work(words, nature, work),
    )
