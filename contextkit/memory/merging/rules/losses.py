"""The check before a merge is written: are all tasks and events of both sides in the result?

It shares no logic with the rules that merge, so that a fault in those cannot hide a loss.
"""

from collections import Counter
from collections.abc import Container

from contextkit.memory.loading.parsing import parse_json
from contextkit.memory.merging.rules.threeway import ThreeWay, shown
from contextkit.memory.models.findings import InvalidAuthority

_Key = tuple[str, ...]
"""A task's time of creation, which no merge changes; for an event, also what happened and when."""


def missing_work(stores: ThreeWay[bytes], result: bytes, decided: Container[str]) -> list[str]:
    """What a side added, or both kept, and the result lacks.

    ``decided`` has the creation times of the tasks for which a person has chosen one side.
    """
    found = stores.map(_contents)
    base, first, second = (Counter(key for key, _ in side) for side in found)
    due = (first & second) | (first - base) | (second - base)
    words = dict(found.first + found.second)
    return [words[key] for key in due - Counter(key for key, _ in _contents(result)) if key[0] not in decided]


def _contents(data: bytes) -> list[tuple[_Key, str]]:
    """Each task and event, with words for it. A file that is no store has none."""
    try:
        store = parse_json(data, "")
        created = {task["id"]: str(task["createdAt"]) for task in store["tasks"]}
        found: list[tuple[_Key, str]] = [
            ((created[task["id"]],), f"the task {shown(task['title'])}") for task in store["tasks"]
        ]
        for event in store["events"]:
            key = (created[event["taskId"]], *(str(event[part]) for part in ("from", "to", "actor", "at")))
            found.append((key, f"the move of {event['taskId']} to {event['to']}"))
    except (InvalidAuthority, KeyError, TypeError):
        return []
    return found
