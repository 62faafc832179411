"""Cut a request into clauses and name the form of each: order, question, negation or statement."""

from collections.abc import Iterator
from dataclasses import dataclass

from contextkit.classification.orders import Form, content, is_listed_verb, opens_object, read_order
from contextkit.classification.phrases import MARKS, Words
from contextkit.classification.vocabulary import phrases

_ORDERS = (Form.CHANGE, Form.TARGETLESS)
_WINDOW = 24  # The words that are read around a verb. A bound keeps long clauses linear.


@dataclass(frozen=True)
class Clause:
    """A run of words between punctuation marks or conjunctions."""

    form: Form
    words: Words


def read_clauses(words: Words) -> list[Clause]:
    """Return the clauses of a request, in order."""
    clauses: list[Clause] = []
    pasted = phrases("pasted").first(words) is not None
    for run, mark in _runs(words):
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


def _runs(words: Words) -> Iterator[tuple[Words, str]]:
    """Yield the words between punctuation marks, with the mark that ends them."""
    start = 0
    for at, word in enumerate((*words, ".")):
        if word in MARKS:
            if at > start:
                yield words[start:at], word
            start = at + 1


def _parts(run: Words) -> Iterator[Words]:
    """Cut before each conjunction that is followed by a verb, a request or a negation."""
    start = 0
    for at in range(1, len(run) - 1):
        if run[at] in phrases("joiner") and not (at == 1 and run[0] not in phrases("filler")):
            window = run[at : at + _WINDOW]
            head, asked = _lead(window)
            if asked or is_listed_verb(window, head) or phrases("negation").starts(window, head):
                yield run[start:at]
                start = at
    yield run[start:]


def _lead(words: Words) -> tuple[int, bool]:
    """Skip greetings and frames such as "could you". Return the position and whether a frame asked."""
    at, asked = 0, False
    while True:
        filler, request = phrases("filler").skip(words, at), phrases("request").skip(words, at)
        end = max(filler, request)
        if (
            end == at
            or max(phrases(name).skip(words, at) for name in ("wish", "explain", "read", "change")) > end
        ):
            return at, asked
        at, asked = end, asked or request > filler


def _continues(previous: Clause, part: Words) -> bool:
    """Tell whether "and <verb>" goes on with the clause before it: "how do I build and push the image"."""
    if part[0] not in ("and", "e") or _lead(part)[1] or previous.form in _ORDERS:
        return False
    if _lead(previous.words)[0] == len(previous.words):
        return False
    if previous.form is Form.READ and phrases("presentation").starts(part, 1):
        return True
    if previous.form is Form.NEGATED:
        return len(content(previous.words)) <= 2
    if (
        previous.form is Form.READ
        and "se" in previous.words
        and len(part) > 3
        and part[1] not in phrases("mend")
    ):
        return True
    if phrases("repair").starts(part, _lead(part)[0]) and "to" not in previous.words[-4:]:
        return previous.form is Form.QUESTION and phrases("question").starts(previous.words, 0)
    if previous.form is Form.READ:
        return phrases("embedded").first(previous.words[1:]) is not None and len(part) > 2
    return previous.form is Form.QUESTION or previous.words[0] not in phrases("preposition")


def _is_plain_order(words: Words) -> bool:
    """Tell a person's order from the wording of pasted output, such as "import foo"."""
    at, asked = _lead(words)
    repairs = any(words[start - 1] != "to" for start, _ in phrases("repair").spans(words))
    if asked or repairs or phrases("inner_request").first(words):
        return True
    return phrases("change").starts(words, at) or (
        is_listed_verb(words, at) and words[at + 1 : at + 2] == ("the",)
    )


def _form(words: Words, *, asks: bool) -> Form:
    at, asked = _lead(words)
    if at == len(words):
        return Form.STATEMENT
    if _asks_to_see(words, at):
        return Form.READ
    wanted = phrases("wish").skip(words, at)
    if wanted > at and words[wanted : wanted + 1] != ("to",):
        return _wish(words, wanted)
    if phrases("negated_change").starts(words, at) and content(words[at + 2 :]):
        return Form.CHANGE
    if phrases("proposal").starts(words, at):
        return Form.CHANGE
    question = phrases("question").skip(words, at)
    if question > at and not _is_false_question(words, at, asks):
        return _inner_order(words, at + 1, Form.QUESTION)
    if phrases("negation").starts(words, at):
        return _inner_order(words, at + 2, Form.NEGATED)
    form = read_order(words, at, asked=asked)
    if form in _ORDERS and phrases("hedge").first(words[: at + 1] + words[-3:]):
        return Form.STATEMENT
    if form in _ORDERS and not asked and _names_a_topic(words, at, asks):
        return Form.QUESTION
    if form is not None:
        return _inner_order(words, at + 2, form) if form in (Form.READ, Form.QUESTION) else form
    if asked and opens_object(words, at) and any(phrases("wish").spans(words[:at])):
        return _wish(words, at)
    if asked and not asks and words[at - 1] in ("que", "if") and len(content(words[at:])) >= 2:
        return Form.CHANGE
    form = _inner_order(words, at + 1, Form.QUESTION if asks else Form.STATEMENT)
    if form is Form.STATEMENT and phrases("inner_question").first(words):
        return Form.QUESTION
    if form is Form.STATEMENT and _orders_by_name(words[at:]):
        return Form.CHANGE
    return Form.CHANGE if form is Form.STATEMENT and _demands(words, at) else form


def _asks_to_see(words: Words, at: int) -> bool:
    """Tell "display the config" from "display the price in the header", which orders a change."""
    end = max(phrases("showing").skip(words, start) for start in (0, at))
    return end > at and bool(content(words[end:])) and not phrases("placement").first(words[end - 1 :])


def _is_false_question(words: Words, at: int, asks: bool) -> bool:
    """Tell "quando clico, trava" (when I click) and "como parte do plano" (as part of) from questions."""
    if asks:
        return False
    if words[at] == "quando":
        return not phrases("general").starts(words, at) and words[at + 1 : at + 2] not in (("foi",), ("que",))
    return words[at : at + 2] in (("como", "parte"), ("como", "combinado"), ("what", "a"))


def _names_a_topic(words: Words, at: int, asks: bool) -> bool:
    """Tell whether a verb is talked about and not ordered: "merge or rebase?", "usar ORM é ruim?"."""
    if at + 1 < len(words) and words[at + 1] in phrases("alternative"):
        return words[at + 1] != "and" or not any(opens_object(words, i) for i in range(at, len(words)))
    return asks and (not opens_object(words, at + 1) or phrases("finite").first(words[at + 1 :]) is not None)


def _wish(words: Words, at: int) -> Form:
    """Read "I need ...": a wish for an answer, or for a thing to be made."""
    if phrases("information").first(words[at : at + 3]):
        return Form.QUESTION
    if phrases("hedge").first(words):
        return Form.STATEMENT
    enough = 1 if "to" in words[at:] else 2
    return Form.CHANGE if len(content(words[at:])) >= enough else Form.TARGETLESS


def _orders_by_name(words: Words) -> bool:
    """Tell whether a thing is ordered as at a counter: "a footer with our address please"."""
    if not phrases("closing_please").first(words[-2:]) or len(content(words)) < 3:
        return False
    return not any(phrases(name).first(words) for name in ("finite", "fault", "information", "social"))


def _demands(words: Words, at: int) -> bool:
    """Tell whether a statement says how a named thing has to be: "the title should be bold"."""
    for start, end in phrases("demand").spans(words):
        subject = words[at:start]
        if not subject:
            return words[end - 1].endswith("ing") or words[end : end + 1] == ("fix",)
        if subject[-1] in phrases("speaker") or phrases("hedge").first(words):
            return False
        return len(content(subject)) + len(content(words[end:])) >= 2 and bool(content(words[end - 1 :]))
    return False


def _inner_order(words: Words, start: int, outer: Form) -> Form:
    """Find an order that starts with no punctuation before it: "the logo is blurry swap it"."""
    said = outer is Form.NEGATED or words[0] in phrases("preposition") or words[0] in ("_code", "_id")
    for at in range(max(start - 1, 1), len(words)):
        said = said or any(phrases(name).starts(words, at - 1) for name in ("finite", "fault"))
        said = said or words[at - 1] in ("thanks", "valeu", "obrigado")
        window = words[at : at + _WINDOW]
        form = None
        if outer is Form.STATEMENT and window[0] in ("i", "we") and phrases("wish_about").starts(window, 0):
            form = _wish(window, 2)
        elif phrases("inner_request").starts(window, 0) or (outer is Form.NEGATED and window[0] == "so"):
            form = _framed_order(window, words[at - 1], outer)
        elif at < start or words[at - 1] in phrases("not_before_order"):
            continue
        elif outer in (Form.STATEMENT, Form.NEGATED) and said and _can_open_order(words, at):
            form = read_order(window, 0, asked=False)
        elif outer is Form.STATEMENT and said and phrases("wish").starts(window, 0) and len(window) > 3:
            form = _wish(window, phrases("wish").skip(window, 0))
        if form is Form.TARGETLESS and len(content(words[:at])) >= 1:
            return Form.CHANGE
        if form in _ORDERS or (form is not None and outer in (Form.STATEMENT, Form.NEGATED)):
            return form
    return outer


def _framed_order(window: Words, before: str, outer: Form) -> Form | None:
    if before in phrases("subordinator") or (before in phrases("not_before_order") and before != "this"):
        return None
    head, asked = _lead(window)
    if outer in (Form.QUESTION, Form.READ) and window[0] not in ("please", "can", "could", "por"):
        return None
    return read_order(window, head, asked=asked) if is_listed_verb(window, head) else None


def _can_open_order(words: Words, at: int) -> bool:
    """Tell whether a verb in the middle of a statement is addressed to the reader."""
    before = words[max(at - 4, 0) : at]
    if words[0] == "quando" and not phrases("fault").first(before):
        return False  # In Portuguese, "it deletes" and "delete" are one word.
    if phrases("repair").starts(words, at):
        return True
    if any(word in phrases("subordinator") for word in before) or not is_listed_verb(words, at):
        return False
    after = words[at + 1 : at + 4]
    if phrases("change_or_noun").starts(words, at):
        return after[:1] in (("it",), ("them",), ("the",)) and before[-1] not in phrases("finite")
    if words[0] in phrases("preposition") and words[0] not in phrases("subordinator"):
        return bool(after) and not phrases("finite").first(after)
    return opens_object(words, at + 1) or phrases("after_verb").starts(words, at + 1)
