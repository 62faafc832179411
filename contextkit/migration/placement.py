"""Decides where each workflow and task goes, and under which id."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from contextkit.loading.layout import MEMORY
from contextkit.migration.drafts import Draft
from contextkit.migration.survey import Survey
from contextkit.migration.workflows import OldWorkflow
from contextkit.writer.ids import allocate, slug_for

_NUMBER = re.compile(r"(?:WF-|BATCH-)?([0-9]{1,18})(?:-.*)?", re.IGNORECASE)
_AUTHORITIES = ("workflow.json", "workflow-state.json", "tasks.json", "tasks.md", "batch.json", "pipeline")


@dataclass(eq=False)
class Target:
    """A scope that the migration makes."""

    id: str
    folder: str
    owner: str | None = None
    workflow: OldWorkflow | None = None
    slug: str = ""
    drafts: list[Draft] = field(default_factory=list)


def place(found: Survey) -> list[Target]:
    """Every new scope, with its tasks under their new ids."""
    packages = _packages(found)
    named: dict[str | int, set[Target]] = defaultdict(set)
    for target in packages:
        assert target.workflow
        for name in (target.workflow.folder, target.workflow.place.name, _old_slug(target.workflow)):
            named[name.lower()].add(target)
        named[target.workflow.folder].add(target)
        if (number := _old_number(target.workflow)) is not None:
            named[number].add(target)
    root = found.sources.reader.layout.root
    batches = {
        folder: Target(owner, f"{folder}/batch", owner)
        for owner, folder in found.owners.items()
        if owner != folder and not any(os.path.lexists(root / folder / "batch" / n) for n in _AUTHORITIES)
    }
    batch_id = allocate(found.sources.reader.layout, "BATCH", None)
    neutral = Target(batch_id, f"{MEMORY}/batches/{batch_id}-v3-ownerless")
    for draft in found.drafts:
        (_home(draft, found.owners, named, batches) or neutral).drafts.append(draft)
    targets = [*packages, *(batch for batch in (*batches.values(), neutral) if batch.drafts)]
    for target in targets:
        target.drafts = _merged(target.drafts)
        _give_ids(target.drafts)
    _link(targets)
    return targets


def task_id(old_id: str) -> str:
    """``7`` is ``T-007``, and ``W1-T1`` is ``T-W1-T1``."""
    name = re.sub(r"[\W_]+", "-", old_id.upper()).strip("-")
    if re.fullmatch(r"T-[0-9]+", name):
        return name
    return f"T-{name.zfill(3) if name.isdigit() or not name else name}"


def _number(text: str) -> int | None:
    return int(match[1]) if (match := _NUMBER.fullmatch(text)) else None


def _old_number(workflow: OldWorkflow) -> int | None:
    names = ((workflow.plan and workflow.plan.workflow_id) or "", workflow.index.word("number"))
    return next((n for n in map(_number, (*names, workflow.place.name)) if n is not None), None)


def _old_slug(workflow: OldWorkflow) -> str:
    stated = (workflow.plan and workflow.plan.slug) or workflow.index.word("slug")
    return stated or re.sub(r"^(WF-)?[0-9]+-", "", workflow.place.name)


def _taken(found: Survey) -> set[int]:
    """The numbers of the 4.0 packages. Git and editors leave empty folders behind."""
    places = (place for place in found.current if place.kind == "workflow" and _has_authority(place.folder))
    return {number for place in places if (number := _number(place.name)) is not None}


def _has_authority(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, n)) for n in (*_AUTHORITIES, "pipeline/tasks.json"))


def _packages(found: Survey) -> list[Target]:
    """The first workflow by path keeps a number. Those with a taken one or none get the next free ones."""
    taken, warn = _taken(found), found.sources.reader.warn
    known = [f"WF-{number:04}" for number in filter(None, map(_old_number, found.workflows))]
    targets = []
    for workflow in found.workflows:
        number = _old_number(workflow)
        if number is None or number in taken:
            cause = (
                "has no number" if number is None else f"shares the number {number:04} with another workflow"
            )
            known.append(allocate(found.sources.reader.layout, "WF", None, known))
            number = int(known[-1].removeprefix("WF-"))
            warn("renumbered", workflow.folder, f"{cause}, and becomes WF-{number:04}")
        taken.add(number)
        plan = workflow.plan
        named = ((plan and plan.owner and plan.owner.id) or workflow.index.word("owner")).upper()
        owner = named if named in found.owners else workflow.place.owner
        if named not in ("", "NONE", "NULL", owner):
            message = f"names the unknown owner {named}, and goes to {owner or 'neutral work'}"
            warn("unknown-owner", workflow.source, message, "owner")
        is_done = workflow.status == "done"
        parent = f"{found.owners[owner]}/workflows" if owner else f"{MEMORY}/workflows"
        if is_done:
            parent = f"{found.owners[owner]}/done" if owner else f"{parent}/done"
        slug = slug_for(_old_slug(workflow), "workflow")
        targets.append(Target(f"WF-{number:04}", f"{parent}/WF-{number:04}-{slug}", owner, workflow, slug))
    return targets


def _home(
    draft: Draft, owners: dict[str, str], named: dict[str | int, set[Target]], batches: dict[str, Target]
) -> Target | None:
    """The first of a task's possible owners that exists. No owner is ever made up."""
    for kind, name in draft.owners:
        if kind == "workflow":
            cited = re.search(r"WF-[0-9]+", name, re.IGNORECASE)
            number = _number(cited[0] if cited else name if name.isdigit() else "")
            matches = named[name.lower()] or named["" if number is None else number]
            cause = "names several workflows" if matches else "is not a 3.x workflow of this project"
        else:
            folder = name if kind == "folder" else owners.get(name.upper(), "")
            matches = {batches[folder]} if folder in batches else named[folder] if folder else set()
            cause = "already has a 4.0 batch" if folder else "does not exist"
        if len(matches) == 1:
            return next(iter(matches))
        draft.notes.append(f"does not go to {name}, which {cause}")
    return None


def _merged(drafts: list[Draft]) -> list[Draft]:
    """A list's task or a card with the id of a planned task is that task. The plan has the last word."""
    planned = {draft.old_id.upper(): draft for draft in reversed(drafts) if draft.kind == "plan"}
    kept = []
    for draft in drafts:
        main = planned.get(draft.old_id.upper())
        if not main or any(part.kind == draft.kind for part in (main, *main.merged)):
            kept.append(draft)
            continue
        main.merged.append(draft)
        for name in ("acceptance", "hints", "evidence", "reports", "times", "quotes", "notes"):
            getattr(main, name).extend(getattr(draft, name))
        main.priority = draft.priority if main.priority == "P2" else main.priority
        main.moves = main.moves or draft.moves
        if draft.kind == "card" and (draft.title, draft.status) != (main.title, main.status):
            main.notes.append(
                f"is also the card {draft.title!r} ({draft.status}), which is in its report. "
                "The plan gives title and status"
            )
    return kept


def _give_ids(drafts: list[Draft]) -> None:
    wanted = {task_id(draft.old_id) for draft in drafts}
    spare: dict[str, Iterator[int]] = {}
    for draft in drafts:
        draft.id = plain = task_id(draft.old_id)
        if plain in spare:
            draft.id = next(name for n in spare[plain] if (name := f"{plain}-{n}") not in wanted)
            draft.notes.append(
                f"shares the id {plain} with another task of its scope, and becomes {draft.id}"
            )
        else:
            spare[plain] = count(2)


def _link(targets: list[Target]) -> None:
    """Resolve dependencies. Cards were numbered across the project, other tasks within their scope."""
    index: dict[tuple[Target | None, str], dict[Draft, Target]] = defaultdict(dict)
    parts = [(t, draft, part) for t in targets for draft in t.drafts for part in (draft, *draft.merged)]
    for target, draft, part in parts:
        for name in (f"={part.old_id}", task_id(part.old_id)):
            index[None if part.kind == "card" else target, name][draft] = target
    for target, draft, part in parts:
        for need in part.needs:
            places = (None, target) if part.kind == "card" else (target, None)
            options = (index[place, name] for place in places for name in (f"={need}", task_id(need)))
            matches = next(filter(None, options), {})
            other, home = next(iter(matches.items()), (draft, target))
            if len(matches) != 1:
                cause = "which names several tasks" if matches else "which names no task of this migration"
            elif other is draft:
                cause = "which is the task itself"
            elif home is not target:
                cause = f"which is {other.id} of {home.id}, in another store"
            else:
                draft.depends_on.append(other.id)
                continue
            draft.notes.append(f"depends on {need}, {cause}. That is recorded in its report only")
