"""Cut a request into clauses and name the form of each: order, question, negation or statement."""

from collections.abc import Iterator
from typing import NamedTuple

from contextkit.agents.intake.orders import Form, content, is_listed_verb, opens_object, read_order
from contextkit.agents.intake.phrases import MARKS, Words, find, is_in, skip, spans, split, starts, word_at

_ORDERS = (Form.CHANGE, Form.TARGETLESS)
_WINDOW = 24  # The words that are read around a verb. A bound keeps long clauses linear.


class Clause(NamedTuple):
    """A run of words between punctuation marks or conjunctions."""

    form: Form
    words: Words


def read_clauses(words: Words) -> list[Clause]:
    """Return the clauses of a request, in order."""
    clauses: list[Clause] = []
    pasted = find(words, "pasted")
    for run, mark in split(words, MARKS):
        previous: Clause | None = None
        for part in _parts(run):
            form = _form(part, asks=mark == "?" and (previous is None or previous.form is Form.STATEMENT))
            if previous and form in _ORDERS and _continues(previous, part):
                form = previous.form
            if pasted and form in _ORDERS and not _is_plain_order(part):
                form = Form.STATEMENT
            previous = Clause(form, part)
            clauses.append(previous)
    return clauses


def _parts(run: Words) -> Iterator[Words]:
    """Cut before each conjunction that is followed by a verb, a request or a negation."""
    start = 0
    for at in range(1, len(run) - 1):
        if is_in(run[at], "joiner") and (at > 1 or is_in(run[0], "filler")):
            window = run[at : at + _WINDOW]
            head, asked = _skip_opening(window)
            if asked or is_listed_verb(window, head) or starts(window, head, "negation"):
                yield run[start:at]
                start = at
    if run:
        yield run[start:]


def _skip_opening(words: Words) -> tuple[int, bool]:
    """Skip greetings and frames such as "could you". Return the position and whether a frame asked."""
    at, asked = 0, False
    while True:
        filler, request = skip(words, at, "filler"), skip(words, at, "request")
        end = max(filler, request)
        if end == at or skip(words, at, "wish", "explain", "read", "change") > end:
            return at, asked
        at, asked = end, asked or request > filler


def _continues(previous: Clause, part: Words) -> bool:
    """Tell whether "and <verb>" goes on with the clause before it: "how do I build and push the image"."""
    if part[0] not in ("and", "e") or _skip_opening(part)[1] or previous.form in _ORDERS:
        return False
    if _skip_opening(previous.words)[0] == len(previous.words):
        return False
    if previous.form is Form.READ and starts(part, 1, "presentation"):
        return True
    if previous.form is Form.NEGATED:
        return len(content(previous.words)) <= 2
    if previous.form is Form.READ and "se" in previous.words and len(part) > 3 and not is_in(part[1], "mend"):
        return True
    if starts(part, _skip_opening(part)[0], "repair") and "to" not in previous.words[-4:]:
        return previous.form is Form.QUESTION and starts(previous.words, 0, "question")
    if previous.form is Form.READ:
        return find(previous.words[1:], "embedded") is not None and len(part) > 2
    return previous.form is Form.QUESTION or not is_in(previous.words[0], "preposition")


def _is_plain_order(words: Words) -> bool:
    """Tell a person's order from the wording of pasted output, such as "import foo"."""
    at, asked = _skip_opening(words)
    repairs = any(words[start - 1] != "to" for start, _ in spans(words, "repair"))
    if asked or repairs or find(words, "inner_request"):
        return True
    return starts(words, at, "change") or (is_listed_verb(words, at) and word_at(words, at + 1) == "the")


def _form(words: Words, *, asks: bool) -> Form:
    at, asked = _skip_opening(words)
    if at == len(words):
        return Form.STATEMENT
    if _asks_to_see(words, at):
        return Form.READ
    wanted = skip(words, at, "wish")
    if wanted > at and word_at(words, wanted) != "to":
        return _wish(words, wanted)
    if starts(words, at, "negated_change") and content(words[at + 2 :]):
        return Form.CHANGE
    if starts(words, at, "proposal"):
        return Form.CHANGE
    if starts(words, at, "question") and (asks or not _is_false_question(words, at)):
        return _inner_order(words, at + 1, Form.QUESTION)
    if starts(words, at, "negation"):
        return _inner_order(words, at + 2, Form.NEGATED)
    form = read_order(words, at, asked=asked)
    if form in _ORDERS and find(words[: at + 1] + words[-3:], "hedge"):
        return Form.STATEMENT
    if form in _ORDERS and not asked and _names_a_topic(words, at, asks):
        return Form.QUESTION
    if form is not None:
        return _inner_order(words, at + 2, form) if form in (Form.READ, Form.QUESTION) else form
    if asked and opens_object(words, at) and find(words[:at], "wish"):
        return _wish(words, at)
    if asked and not asks and words[at - 1] in ("que", "if") and len(content(words[at:])) >= 2:
        return Form.CHANGE
    form = _inner_order(words, at + 1, Form.QUESTION if asks else Form.STATEMENT)
    if form is not Form.STATEMENT:
        return form
    if find(words, "inner_question"):
        return Form.QUESTION
    return Form.CHANGE if _orders_by_name(words[at:]) or _demands(words, at) else Form.STATEMENT


def _asks_to_see(words: Words, at: int) -> bool:
    """Tell "display the config" from "display the price in the header", which orders a change."""
    end = max(skip(words, start, "showing") for start in (0, at))
    return end > at and bool(content(words[end:])) and not find(words[end - 1 :], "placement")


def _is_false_question(words: Words, at: int) -> bool:
    """Tell "quando clico, trava" (when I click) and "como parte do plano" (as part of) from questions."""
    if words[at] == "quando":
        return not starts(words, at, "general") and word_at(words, at + 1) not in ("foi", "que")
    return words[at : at + 2] in (("como", "parte"), ("como", "combinado"), ("what", "a"))


def _names_a_topic(words: Words, at: int, asks: bool) -> bool:
    """Tell whether a verb is talked about and not ordered: "merge or rebase?", "usar ORM é ruim?"."""
    if is_in(word_at(words, at + 1), "alternative"):
        return words[at + 1] != "and" or not any(opens_object(words, i) for i in range(at, len(words)))
    return asks and (not opens_object(words, at + 1) or find(words[at + 1 :], "finite") is not None)


def _wish(words: Words, at: int) -> Form:
    """Read "I need ...": a wish for an answer, or for a thing to be made."""
    if find(words[at : at + 3], "information"):
        return Form.QUESTION
    if find(words, "hedge"):
        return Form.STATEMENT
    enough = 1 if "to" in words[at:] else 2
    return Form.CHANGE if len(content(words[at:])) >= enough else Form.TARGETLESS


def _orders_by_name(words: Words) -> bool:
    """Tell whether a thing is ordered as at a counter: "a footer with our address please"."""
    if not find(words[-2:], "closing_please") or len(content(words)) < 3:
        return False
    return not find(words, "finite", "fault", "information", "social")


def _demands(words: Words, at: int) -> bool:
    """Tell whether a statement says how a named thing has to be: "the title should be bold"."""
    for start, end in spans(words, "demand"):
        subject = words[at:start]
        if not subject:
            return words[end - 1].endswith("ing") or word_at(words, end) == "fix"
        if is_in(subject[-1], "speaker") or find(words, "hedge"):
            return False
        return len(content(subject)) + len(content(words[end:])) >= 2 and bool(content(words[end - 1 :]))
    return False


def _inner_order(words: Words, start: int, outer: Form) -> Form:
    """Find an order that starts with no punctuation before it: "the logo is blurry swap it"."""
    said = outer is Form.NEGATED or is_in(words[0], "preposition") or words[0] in ("_code", "_id")
    for at in range(max(start - 1, 1), len(words)):
        before = words[at - 1]
        said = said or starts(words, at - 1, "finite", "fault") or before in ("thanks", "valeu", "obrigado")
        window = words[at : at + _WINDOW]
        form = None
        if outer is Form.STATEMENT and window[0] in ("i", "we") and starts(window, 0, "wish_about"):
            form = _wish(window, 2)
        elif starts(window, 0, "inner_request") or (outer is Form.NEGATED and window[0] == "so"):
            form = _framed_order(window, before, outer)
        elif at < start or is_in(before, "not_before_order"):
            continue
        elif outer in (Form.STATEMENT, Form.NEGATED) and said and _can_open_order(words, at):
            form = read_order(window, 0, asked=False)
        elif outer is Form.STATEMENT and said and starts(window, 0, "wish") and len(window) > 3:
            form = _wish(window, skip(window, 0, "wish"))
        if form is Form.TARGETLESS and content(words[:at]):
            return Form.CHANGE
        if form in _ORDERS or (form is not None and outer in (Form.STATEMENT, Form.NEGATED)):
            return form
    return outer


def _framed_order(window: Words, before: str, outer: Form) -> Form | None:
    if is_in(before, "subordinator") or (is_in(before, "not_before_order") and before != "this"):
        return None
    if outer in (Form.QUESTION, Form.READ) and window[0] not in ("please", "can", "could", "por"):
        return None
    head, asked = _skip_opening(window)
    return read_order(window, head, asked=asked) if is_listed_verb(window, head) else None


def _can_open_order(words: Words, at: int) -> bool:
    """Tell whether a verb in the middle of a statement is addressed to the reader."""
    before = words[max(at - 4, 0) : at]
    if words[0] == "quando" and not find(before, "fault"):
        return False  # In Portuguese, "it deletes" and "delete" are one word.
    if starts(words, at, "repair"):
        return True
    if any(is_in(word, "subordinator") for word in before) or not is_listed_verb(words, at):
        return False
    after = words[at + 1 : at + 4]
    if starts(words, at, "change_or_noun"):
        return word_at(after, 0) in ("it", "them", "the") and not is_in(before[-1], "finite")
    if is_in(words[0], "preposition") and not is_in(words[0], "subordinator"):
        return bool(after) and not find(after, "finite")
    return opens_object(words, at + 1) or starts(words, at + 1, "after_verb")
