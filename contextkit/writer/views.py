"""Works out which projections of a scope differ from a fresh rendering, and what they should hold."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from contextkit.loading.layout import Layout
from contextkit.loading.scopes import Scope
from contextkit.projections import package
from contextkit.projections.prose import OWN_PROSE, PROMPT_BLOCKS, Prose, borrow_prose, lift_prose
from contextkit.text import normalise_newlines
from contextkit.writer import disk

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
        text = present_text(layout, folder / package.PROMPT)
        kept = lift_prose(text, PROMPT_BLOCKS)
        lacking = [name for name in PROMPT_BLOCKS if name not in kept]
        if lacking and (lend or not all(OWN_PROSE[name] in text for name in lacking)):
            kept = {**(lend or lender(layout))(), **kept}
        prose = {**OWN_PROSE, **kept}
    fresh = {folder / name: data for name, data in render(scope, prose).items()}
    return {path: data for path, data in fresh.items() if data != present_bytes(layout, path)}


def lags_store(layout: Layout, scope: Scope) -> bool:
    """Whether the last task write was cut off. The other two projections do not tell: Node leaves them."""
    board = board_file(scope)
    return not holds(layout, Path(scope.place.folder, board), render(scope, OWN_PROSE)[board])


def lags_state(layout: Layout, scope: Scope, revision: int) -> bool:
    """Whether the last write of the workflow's state was cut off."""
    return any(
        f"\n- **{label}:** {revision}\n" not in present_text(layout, Path(scope.place.folder, name))
        for name, label in ((package.INDEX, "Revision"), (package.PROMPT, "Workflow revision"))
    )


def present_bytes(layout: Layout, path: Path) -> bytes:
    """What a generated file holds now; nothing if it is missing."""
    disk.check_path(layout, path)
    return layout.read_bytes(path) if os.path.lexists(path) else b""


def present_text(layout: Layout, path: Path) -> str:
    """The same as text, read as if saved with LF and no byte-order mark."""
    return normalise_newlines(present_bytes(layout, path).decode(errors="replace"))


def holds(layout: Layout, path: Path, data: bytes) -> bool:
    """Whether a file has this text, however an editor or a checkout has saved it."""
    return present_text(layout, path) == normalise_newlines(data.decode())
