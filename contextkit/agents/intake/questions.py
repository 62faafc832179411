"""Choose the one question that settles most, in the language of the request."""

from contextkit.agents.intake.envelope import ExistingWork, Nature
from contextkit.agents.intake.existing import label
from contextkit.agents.intake.phrases import Words
from contextkit.agents.intake.text import is_portuguese

_ENGLISH = {
    "change": "Do you want something changed, and if so, what?",
    "owner": "Is this a lasting strategic effort (a business) or upkeep of what exists (an operation)?",
    "unknown": "{} was not found. Which item do you mean?",
    "inferred": "Is this part of {}, or new work?",
    "ambiguous": "Which of these do you mean, if any: {}?",
    "reopen": "{} is finished. Do you want to reopen it, or start new work?",
}
_PORTUGUESE = {
    "change": "Você quer que algo seja alterado? Se sim, o quê?",
    "owner": "Isto é uma iniciativa estratégica (um negócio) ou manutenção do que já existe (uma operação)?",
    "unknown": "Não encontrei {}. A qual item você se refere?",
    "inferred": "Isto faz parte de {} ou é um trabalho novo?",
    "ambiguous": "A qual destes você se refere, se for a algum: {}?",
    "reopen": "{} já foi encerrado. Você quer reabri-lo ou começar um trabalho novo?",
}


def ask_about_change(words: Words) -> str:
    """Return the question for an unclassified interaction."""
    return _questions(words)["change"]


def ask_about_work(words: Words, nature: Nature, work: ExistingWork) -> str | None:
    """Return the question for a mutation, if it leaves one open."""
    questions, items = _questions(words), ", ".join(map(label, work.items))
    if nature == "unclassified":
        return questions["owner"]
    if work.unknown_ids:
        return questions["unknown"].format(", ".join(work.unknown_ids))
    if work.state in ("inferred", "ambiguous"):
        return questions[work.state].format(items)
    return questions["reopen"].format(items) if work.requires_explicit_reopen else None


def _questions(words: Words) -> dict[str, str]:
    return _PORTUGUESE if is_portuguese(words) else _ENGLISH
