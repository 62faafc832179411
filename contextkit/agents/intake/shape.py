"""Decide how a change is coordinated: directly, as a batch of tasks, or as a workflow."""

from itertools import takewhile

from contextkit.agents.intake.clauses import Clause
from contextkit.agents.intake.envelope import Decided, ExecutionMode, because
from contextkit.agents.intake.orders import Form, is_listed_verb, is_number
from contextkit.agents.intake.phrases import MARKS, Words, find, find_all, is_in, pairs, spans, split, starts

_BATCH_FROM = 4
_LARGEST_COUNT = 99  # Anything larger is an amount of data, a status code or a year.
_LONGEST_ITEM = 6


def read_shape(words: Words, clauses: list[Clause]) -> Decided[ExecutionMode]:
    """Return the execution shape. Only coordination counts; the subject of the work does not."""
    if not find(words, "wording") and (workflow := _coordination(words)):
        return workflow
    orders = sum(_orders(clause.words) for clause in clauses if clause.form is Form.CHANGE)
    counts = {"counted": _stated_count(words), "listed": max(words.count("_item"), _listed(words), orders)}
    for how, count in counts.items():
        if count >= _BATCH_FROM:
            return because("batch", f"{count} tasks are {how}, with no order among them", f"{count} {how}")
    return because("direct", "up to three tasks, with no phases")


def _orders(words: Words) -> int:
    """Count the orders of a clause that has no commas: "fix the logo add a footer drop the banner"."""
    count = sum(
        starts(words, at, "change")
        and is_in(words[at + 1], "determiner")
        and (at <= 1 or not is_in(words[at - 1], "not_before_order"))
        for at in range(len(words) - 1)
    )
    return max(count, 1)


def _coordination(words: Words) -> Decided[ExecutionMode] | None:
    if (found := find(words, "explicit_workflow")) and not find(words, "automation"):
        return because("workflow", "a workflow is asked for", found)
    if found := find(words, "multiple_waves"):
        return because("workflow", "the work comes in several waves", found)
    if len(stages := find_all(words, "numbered_stage")) >= 2:
        return because("workflow", "the work comes in several waves", *stages)
    if found := find(words, "multiple_sessions"):
        return because("workflow", "the work spans several sessions", found)
    cutover, rollback = find(words, "cutover"), find(words, "rollback")
    if cutover and rollback and not _is_topic(words):
        return because("workflow", "a cutover needs a way back", cutover, rollback)
    if find(words, "unordered"):
        return None
    if found := find(words, "dependent_groups"):
        return because("workflow", "parts of the work depend on each other", found)
    steps = [" ".join(words[start:end]) for start, end in spans(words, "sequence")]
    opening, order = find(words, "opening_step"), find(words, "required_order")
    if (order and (steps or words.count(",") + words.count("_item") >= 2)) or len(steps) >= 2:
        return because("workflow", "the steps have a required order", *([order] if order else []), *steps)
    if steps and opening and words.count(",") >= 2:
        return because("workflow", "the steps have a required order", opening, *steps)
    return None


def _is_topic(words: Words) -> bool:
    """Tell "the cutover checklist" from a cutover."""
    ends = [end for name in ("cutover", "rollback") for _, end in spans(words, name)]
    return any(starts(words, end, "document") for end in ends)


def _stated_count(words: Words) -> int:
    """Return the largest number that counts things to do, as opposed to a size, a time or a version."""
    counts = [0]
    for at, word in enumerate(words):
        if not is_number(word) or len(word) > 10:
            continue
        count = int(pairs("numbers").get(word, (word,))[0])
        before, after = words[at - 1] if at else ".", words[at + 1 : at + 5]
        if count > _LARGEST_COUNT or not after or is_in(after[0], "unit") or before.isdecimal():
            continue
        noun = list(takewhile(lambda word: word not in MARKS and not is_in(word, "unit"), after))
        plural = before in ("these", "all", "those", "esses", "essas") or any(w.endswith("s") for w in noun)
        if any(is_in(word, "task_noun") for word in noun) or (plural and not _is_measure(words, at)):
            counts.append(count)
    return max(counts)


def _is_measure(words: Words, at: int) -> bool:
    """Tell "limit it to 5 uploads" from "add type hints to 5 modules"."""
    if starts(words, at + 2, "after_measure"):
        return True
    if not at or not is_in(words[at - 1], "before_measure"):
        return False
    if words[at - 1] not in ("to", "from", "para", "pra") or find(words[max(at - 6, 0) : at], "setting"):
        return True
    return not find(words[at + 1 : at + 3], "place")


def _listed(words: Words) -> int:
    """Return the number of items in the longest list of one sentence."""
    longest, before = 0, ""
    for sentence, mark in split(words, (".", "?", ":")):
        longest, before = max(longest, _items(sentence, introduced=before == ":")), mark
    return longest


def _items(sentence: Words, *, introduced: bool) -> int:
    longest, count = 0, 0
    for piece, _ in split(sentence, (",",)):
        if all(is_in(word, "aside") for word in piece):
            continue
        if count and ({"and", "e"} & set(piece[: _LONGEST_ITEM + 1])):
            longest, count = max(longest, count + (1 if piece[0] in ("and", "e") else 2)), 0
        elif count and (len(piece) <= _LONGEST_ITEM or introduced) and not _is_remark(piece):
            count += 1
        elif _describes(piece):
            break
        else:
            opens = introduced or any(is_listed_verb(piece, i) for i in range(len(piece)))
            longest, count = max(longest, count), int(opens)
    return max(longest, count)


def _is_remark(piece: Words) -> bool:
    return any(is_in(word, "finite") for word in piece[:3])


def _describes(piece: Words) -> bool:
    """Tell whether a list gives the parts of one thing: "a form with name, email, phone and city"."""
    return any(is_in(word, "attributes") for word in piece[-4:-1])
