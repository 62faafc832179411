"""Decide whether a request is conversation, exploration or a mutation, from the forms of its clauses."""

from contextkit.agents.intake.clauses import Clause
from contextkit.agents.intake.envelope import Decided, Interaction, because
from contextkit.agents.intake.orders import Form, content
from contextkit.agents.intake.phrases import MARKS, Words, find, find_all, is_in, skip, starts
from contextkit.agents.intake.text import is_portuguese


def read_interaction(words: Words, clauses: list[Clause]) -> Decided[Interaction]:
    """Return the interaction. The first rule that applies wins."""
    if not clauses:
        return because("unclassified", "the request has no words")
    first = {clause.form: " ".join(clause.words[:8]) for clause in reversed(clauses)}
    if ban := _find_ban(words, clauses):
        return because("exploration", "changes are forbidden", ban)
    if Form.CHANGE in first:
        return because("mutation", "a change is ordered", first[Form.CHANGE])
    if Form.TARGETLESS in first and _target_is_given(clauses):
        return because("mutation", "a change is ordered to something named nearby", first[Form.TARGETLESS])
    if Form.READ in first:
        return _read_order(words, clauses, first[Form.READ])
    if Form.QUESTION in first:
        return _read_question(words, first[Form.QUESTION])
    if Form.TARGETLESS in first:
        return because("unclassified", "the order names no target", first[Form.TARGETLESS])
    return _read_statement(words)


def _find_ban(words: Words, clauses: list[Clause]) -> str | None:
    """Find a ban on all changes. "Move the file without changing it" only limits an order."""
    ordered = any(clause.form is Form.CHANGE for clause in clauses)
    for ban in find_all(words, "ban"):
        limit = ban.startswith(("without", "sem")) or not {"it", "this", "them"}.isdisjoint(ban.split())
        limit = (limit or "the code" in ban) and not ban.endswith("yet")
        if not (ordered and limit):
            return ban
    return None


def _target_is_given(clauses: list[Clause]) -> bool:
    """Tell whether another clause says what "fix it" refers to."""
    orders = [clause for clause in clauses if clause.form is Form.TARGETLESS]
    if any(clause.form is Form.QUESTION for clause in clauses) and all(len(c.words) == 1 for c in orders):
        return False
    if clauses[-1].form is Form.QUESTION and len(orders[0].words) == 1:
        return False
    others = tuple(word for clause in clauses if clause.form is not Form.TARGETLESS for word in clause.words)
    named = [word for word in content(others) if not is_in(word, "filler", "social")]
    return len(named) >= 2 or (len(named) == 1 and find(others, "fault") is not None)


def _read_order(words: Words, clauses: list[Clause], signal: str) -> Decided[Interaction]:
    vague = len(content(words)) <= 2 and _ends_in_pronoun(clauses[0].words)
    if len(clauses) == 1 and (vague or all(word in MARKS for word in content(words))):
        return because("unclassified", "the order names no target", signal)
    general = find(words, "general") and not find(words, "local", "definite")
    if (general or find(words, "abstract")) and not find(words, "project"):
        return because("conversation", "general knowledge is asked for", signal)
    return because("exploration", "a look at the project is ordered", signal)


def _ends_in_pronoun(words: Words) -> bool:
    return is_in(words[-1], "pronoun") and not content(words[2:][-2:])


def _read_question(words: Words, signal: str) -> Decided[Interaction]:
    plain = tuple(word for word in words if word not in MARKS)
    named = content(plain[skip(plain, 0, "elliptical") :])
    if starts(plain, 0, "elliptical") and len(named) <= 3 and not find(words, "social"):
        return because("unclassified", "the question is a fragment", signal)
    if found := find(words, "abstract"):
        return because("conversation", "general knowledge is asked for", found)
    if found := find(words, "project"):
        return because("exploration", "the question is about the project", found)
    fault = find(words, "fault")
    definite = _has_definite_article(words)
    local = find(words, "local")
    if (found := find(words, "general")) and not (fault and definite and local):
        return because("conversation", "general knowledge is asked for", found)
    if not content(plain) and not starts(plain, 0, "question"):
        return because("unclassified", "the question is a fragment", signal)
    if local and len(content(plain)) >= 2:
        return because("exploration", "the question is about the project", local)
    failing = fault and find(words, "software") and not find(words, "technology")
    if failing or (definite and (fault or not find(words, "technology"))):
        return because("exploration", "the question is about one particular thing", signal)
    return because("conversation", "the question does not point at the project", signal)


def _has_definite_article(words: Words) -> bool:
    """The "o" of "o que" is no article, and "a" is a definite one only in Portuguese."""
    rest = tuple(word for at, word in enumerate(words) if words[at : at + 2] != ("o", "que"))
    return find(rest, "definite") is not None or (is_portuguese(words) and not {"a", "as"}.isdisjoint(rest))


def _read_statement(words: Words) -> Decided[Interaction]:
    social = find(words, "social")
    fault = find(words, "fault")
    settled = not fault or find(words, "settled")
    if social and settled and not find(words, "hedge"):
        return because("conversation", "small talk or news", social)
    if all(word in MARKS or is_in(word, "greeting") for word in words):
        return because("conversation", "a greeting or an acknowledgement", words[0])
    if fault:
        return because("unclassified", "a fault is reported and nothing is asked for", fault)
    personal = find(words, "personal")
    if personal and len(words) >= 3 and not find(words, "software", "hedge"):
        return because("conversation", "a remark about something other than the software", personal)
    return because("unclassified", "no order and no question")
