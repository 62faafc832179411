"""Decides where each workflow and task goes, and under which id."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from contextkit.memory.ids import allocate, slug_for
from contextkit.memory.loading.layout import MEMORY
from contextkit.memory.migration.drafts import Draft
from contextkit.memory.migration.survey import Survey
from contextkit.memory.migration.workflows import OldWorkflow, number_in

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
    files: dict[str, bytes] = field(default_factory=dict)
    """By their paths inside the folder."""
    _taken: set[str] = field(default_factory=set)

    def add(self, name: str, data: bytes) -> str:
        """Add a file, under a numbered name if another has that one in any letter case."""
        stem, suffix = posixpath.splitext(name)
        copy = 1
        while name.casefold() in self._taken:
            copy += 1
            name = f"{stem}.{copy}{suffix}"
        self._taken.add(name.casefold())
        self.files[name] = data
        return name


def place(found: Survey) -> list[Target]:
    """Every new scope, with its tasks under their new ids."""
    packages = _packages(found)
    named: dict[str | int, set[Target]] = defaultdict(set)
    for target, workflow in zip(packages, found.workflows, strict=True):
        names = (workflow.folder, workflow.place.name, workflow.slug)
        for name in (workflow.folder, workflow.number, *map(str.lower, names)):
            if name is not None:
                named[name].add(target)
    root = found.layout.root
    batches = {
        folder: Target(owner, f"{folder}/batch", owner)
        for owner, folder in found.owners.items()
        if owner != folder and not any(os.path.lexists(root / folder / "batch" / n) for n in _AUTHORITIES)
    }
    batch_id = allocate(found.layout, "BATCH", None)
    neutral = Target(batch_id, f"{MEMORY}/batches/{batch_id}-v3-ownerless")
    for draft in found.drafts:
        (_target_for(draft, found.owners, named, batches) or neutral).drafts.append(draft)
    targets = [*packages, *(batch for batch in (*batches.values(), neutral) if batch.drafts)]
    for target in targets:
        target.drafts = _merge_duplicates(target.drafts)
        _give_ids(target.drafts)
    _resolve_dependencies(targets)
    return targets


def task_id(old_id: str) -> str:
    """``7`` is ``T-007``, and ``W1-T1`` is ``T-W1-T1``."""
    name = re.sub(r"[\W_]+", "-", old_id.upper()).strip("-")
    if re.fullmatch(r"T-[0-9]+", name):
        return name
    return f"T-{name.zfill(3) if name.isdigit() or not name else name}"


def _has_authority(folder: str) -> bool:
    """Whether a 4.0 package is here. Git and editors leave empty folders behind."""
    return any(os.path.isfile(os.path.join(folder, n)) for n in (*_AUTHORITIES, "pipeline/tasks.json"))


def _packages(found: Survey) -> list[Target]:
    """The first workflow by path keeps a number. Those with a taken one or none get the next free ones."""
    taken = {number_in(p.name) for p in found.current if p.kind == "workflow" and _has_authority(p.folder)}
    known = [f"WF-{workflow.number:04}" for workflow in found.workflows if workflow.number]
    targets = []
    for workflow in found.workflows:
        number = workflow.number
        if number is None or number in taken:
            cause = (
                "has no number" if number is None else f"shares the number {number:04} with another workflow"
            )
            known.append(allocate(found.layout, "WF", None, known))
            number = int(known[-1].removeprefix("WF-"))
            found.warn("renumbered", workflow.folder, f"{cause}, and becomes WF-{number:04}")
        taken.add(number)
        named = ((workflow.plan.owner and workflow.plan.owner.id) or workflow.index.word("owner")).upper()
        owner = named if named in found.owners else workflow.place.owner
        if named not in ("", "NONE", "NULL", owner):
            message = f"names the unknown owner {named}, and goes to {owner or 'neutral work'}"
            found.warn("unknown-owner", workflow.source, message, "owner")
        parent = f"{found.owners[owner]}/workflows" if owner else f"{MEMORY}/workflows"
        if workflow.status == "done":
            parent = f"{found.owners[owner]}/done" if owner else f"{parent}/done"
        slug = slug_for(workflow.slug, "workflow")
        targets.append(Target(f"WF-{number:04}", f"{parent}/WF-{number:04}-{slug}", owner, workflow, slug))
    return targets


def _target_for(
    draft: Draft, owners: dict[str, str], named: dict[str | int, set[Target]], batches: dict[str, Target]
) -> Target | None:
    """The first of a task's possible owners that exists. No owner is ever made up."""
    for kind, name in draft.owners:
        if kind == "workflow":
            cited = re.search(r"WF-[0-9]+", name, re.IGNORECASE)
            number = number_in(cited[0] if cited else name if name.isdigit() else "")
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


def _merge_duplicates(drafts: list[Draft]) -> list[Draft]:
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


def _resolve_dependencies(targets: list[Target]) -> None:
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
