"""Works out which projections of a scope differ from a fresh rendering, and what they should hold."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from contextkit.loading.layout import Layout
from contextkit.loading.scopes import Scope
from contextkit.projections import package
from contextkit.projections.prose import OWN_PROSE, PROMPT_BLOCKS, Prose, borrow_prose, lift_prose
from contextkit.writer.core.commit import as_text, present_bytes

Lender = Callable[[], Prose]


def lender(layout: Layout) -> Lender:
    """Searches the project, at most once, for the Node program's fixed paragraphs."""
    return cache(lambda: borrow_prose(layout, package.PROMPT, PROMPT_BLOCKS))


def board_file(scope: Scope) -> str:
    """The path of ``tasks.md`` from the scope's folder."""
    return scope.store_file.replace(".json", ".md")


def render(scope: Scope, prose: Prose) -> dict[str, bytes]:
    """Each projection by its path in the scope. The board is last, so it is stale while any other is."""
    definition, state, manifest, store = scope.definition, scope.state, scope.manifest, scope.store
    texts = {}
    if definition and state and manifest and store:
        texts[package.INDEX] = package.render_index(definition, state, package.status_counts(store.tasks))
        texts[package.PROMPT] = package.render_prompt(definition, state, manifest, store, prose)
    if store:
        texts[board_file(scope)] = package.render_tasks(store.scope_ref, store.revision, store.tasks)
    return {name: text.encode() for name, text in texts.items()}


def outdated(layout: Layout, scope: Scope, lend: Lender | None = None) -> dict[Path, bytes]:
    """The projections to write. Without ``lend``, a prompt with intact paragraphs saves the search."""
    folder, prose = Path(scope.place.folder), OWN_PROSE
    if scope.kind == "workflow":
        text = as_text(present_bytes(layout, folder / package.PROMPT))
        kept = lift_prose(text, PROMPT_BLOCKS)
        lacking = [name for name in PROMPT_BLOCKS if name not in kept]
        if lacking and (lend or not all(OWN_PROSE[name] in text for name in lacking)):
            kept = {**(lend or lender(layout))(), **kept}
        prose = {**OWN_PROSE, **kept}
    fresh = {folder / name: data for name, data in render(scope, prose).items()}
    return {path: data for path, data in fresh.items() if data != present_bytes(layout, path)}


def lags(layout: Layout, scope: Scope, *, of_state: bool) -> bool:
    """Whether the last write of the state, or else of the store, was cut off before its projections.

    For the store only the board tells: the Node program leaves the other two stale after a task write.
    """
    revision = scope.state.revision if scope.state and of_state else scope.store and scope.store.revision
    labels = {package.INDEX: "**Revision:**", package.PROMPT: "**Workflow revision:**"}
    return any(
        f"{label} {revision}\n" not in as_text(present_bytes(layout, Path(scope.place.folder, name)))
        for name, label in (labels if of_state else {board_file(scope): "\nRevision:"}).items()
    )
