"""Decide how a change is coordinated: directly, as a batch of tasks, or as a workflow."""

from contextkit.classification.clauses import Clause
from contextkit.classification.decided import Decided, because
from contextkit.classification.envelope import ExecutionMode
from contextkit.classification.orders import Form, is_listed_verb, is_number
from contextkit.classification.phrases import MARKS, Words
from contextkit.classification.vocabulary import pairs, phrases

_BATCH_FROM = 4
_LARGEST_COUNT = 99  # Anything larger is an amount of data, a status code or a year.
_LONGEST_ITEM = 6


def read_shape(words: Words, clauses: list[Clause]) -> Decided[ExecutionMode]:
    """Return the execution shape. Only coordination counts; the subject of the work does not."""
    if not phrases("wording").first(words) and (workflow := _coordination(words)):
        return workflow
    orders = sum(_orders(clause.words) for clause in clauses if clause.form is Form.CHANGE)
    counts = {"counted": _stated_count(words), "listed": max(words.count("_item"), _listed(words), orders)}
    for how, count in counts.items():
        if count >= _BATCH_FROM:
            return because("batch", f"{count} tasks are {how}, with no order among them", f"{count} {how}")
    return because("direct", "up to three tasks, with no phases")


def _orders(words: Words) -> int:
    """Count the orders of a clause that has no commas: "fix the logo add a footer drop the banner"."""
    return max(
        1,
        sum(
            phrases("change").starts(words, at)
            and words[at + 1] in phrases("determiner")
            and (at <= 1 or words[at - 1] not in phrases("not_before_order"))
            for at in range(len(words) - 1)
        ),
    )


def _coordination(words: Words) -> Decided[ExecutionMode] | None:
    def find(name: str) -> str | None:
        return phrases(name).first(words)

    if (found := find("explicit_workflow")) and not find("automation"):
        return because("workflow", "a workflow is asked for", found)
    if found := find("multiple_waves"):
        return because("workflow", "the work comes in several waves", found)
    if len(stages := phrases("numbered_stage").all(words)) >= 2:
        return because("workflow", "the work comes in several waves", *stages)
    if found := find("multiple_sessions"):
        return because("workflow", "the work spans several sessions", found)
    if (cutover := find("cutover")) and (rollback := find("rollback")) and not _is_topic(words):
        return because("workflow", "a cutover needs a way back", cutover, rollback)
    if find("unordered"):
        return None
    if found := find("dependent_groups"):
        return because("workflow", "parts of the work depend on each other", found)
    steps = [" ".join(words[start:end]) for start, end in phrases("sequence").spans(words)]
    opening, order = find("opening_step"), find("required_order")
    if (order and (steps or words.count(",") + words.count("_item") >= 2)) or len(steps) >= 2:
        return because("workflow", "the steps have a required order", *([order] if order else []), *steps)
    if steps and opening and words.count(",") >= 2:
        return because("workflow", "the steps have a required order", opening, *steps)
    return None


def _is_topic(words: Words) -> bool:
    """Tell "the cutover checklist" from a cutover."""
    ends = [end for name in ("cutover", "rollback") for _, end in phrases(name).spans(words)]
    return any(phrases("document").starts(words, end) for end in ends)


def _stated_count(words: Words) -> int:
    """Return the largest number that counts things to do, as opposed to a size, a time or a version."""
    counts = [0]
    for at, word in enumerate(words):
        if not is_number(word) or len(word) > 10:
            continue
        count = int(pairs("numbers").get(word, (word,))[0])
        before, after = words[at - 1] if at else ".", words[at + 1 : at + 5]
        if count > _LARGEST_COUNT or not after or after[0] in phrases("unit") or before.isdecimal():
            continue
        noun = after[
            : next((i for i, w in enumerate(after) if w in MARKS or w in phrases("unit")), len(after))
        ]
        plural = any(word.endswith("s") for word in noun) or before in (
            "these",
            "all",
            "those",
            "esses",
            "essas",
        )
        if any(word in phrases("task_noun") for word in noun) or (plural and not _is_measure(words, at)):
            counts.append(count)
    return max(counts)


def _is_measure(words: Words, at: int) -> bool:
    """Tell "limit it to 5 uploads" from "add type hints to 5 modules"."""
    if phrases("after_measure").starts(words, at + 2):
        return True
    if not at or words[at - 1] not in phrases("before_measure"):
        return False
    if words[at - 1] not in ("to", "from", "para", "pra") or phrases("setting").first(
        words[max(at - 6, 0) : at]
    ):
        return True
    return not phrases("place").first(words[at + 1 : at + 3])


def _listed(words: Words) -> int:
    """Return the number of items in the longest list of one sentence."""
    longest, start = 0, 0
    for at, word in enumerate((*words, ".")):
        if word in (".", "?", ":"):
            longest = max(longest, _items(words[start:at], introduced=start > 0 and words[start - 1] == ":"))
            start = at + 1
    return longest


def _items(sentence: Words, *, introduced: bool) -> int:
    pieces: list[list[str]] = [[]]
    for word in sentence:
        if word == ",":
            pieces.append([])
        else:
            pieces[-1].append(word)
    pieces = [piece for piece in pieces if not all(word in phrases("aside") for word in piece)]
    longest, count = 0, 0
    for at, piece in enumerate(pieces):
        if at and count and ({"and", "e"} & set(piece[: _LONGEST_ITEM + 1])):
            longest, count = max(longest, count + (1 if piece[0] in ("and", "e") else 2)), 0
        elif count and (len(piece) <= _LONGEST_ITEM or introduced) and not _is_remark(piece):
            count += 1
        else:
            if _describes(piece):
                break
            opens = introduced or any(is_listed_verb(tuple(piece), i) for i in range(len(piece)))
            longest, count = max(longest, count), int(opens)
    return max(longest, count)


def _is_remark(piece: list[str]) -> bool:
    return any(word in phrases("finite") for word in piece[:3])


def _describes(piece: list[str]) -> bool:
    """Tell whether a list gives the parts of one thing: "a form with name, email, phone and city"."""
    return any(word in phrases("attributes") for word in piece[-4:-1])
