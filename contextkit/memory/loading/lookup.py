"""Finds the scope that an id, a slug or a path names."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from contextkit.memory.loading.discovery import Place, find_places
from contextkit.memory.loading.layout import Layout, StrPath
from contextkit.memory.loading.reader import Reader
from contextkit.memory.loading.scopes import Scope, read_scope, read_scopes
from contextkit.memory.models.findings import Finding, InvalidAuthority, errors_in
from contextkit.support.errors import UsageError


class UnknownScope(UsageError):
    """No scope goes by that name."""


class AmbiguousScope(UsageError):
    """Several scopes go by that name."""


def find_scope(layout: Layout, reference: StrPath) -> Scope:
    """Read the one scope that ``reference`` names, and no other as long as folders bear their ids."""
    reader, text = Reader(layout), os.fspath(reference)
    with suppress(UnknownScope):
        return pick_scope(layout, _read_all(layout, find_places(reader, text)), text)
    places, folders = find_places(reader), _folders_named(layout, text)
    with suppress(UnknownScope):
        return pick_scope(layout, _read_all(layout, [p for p in places if _is_at(p, folders)]), text)
    try:
        return pick_scope(layout, _read_all(layout, places), text)
    except UnknownScope:
        whole = Reader(layout)
        read_scopes(whole)  # A package that lies where it is not read is no typing mistake.
        refuse_unread(whole.findings, text)
        raise


def refuse_unread(findings: Iterable[Finding], name: str) -> None:
    """Raise the errors of a folder that bears this id or name but was not read, if there is one."""
    errors = [finding for finding in errors_in(findings) if finding.scope is None]
    if own := [error for error in errors if f"{error.path.rpartition('/')[2]}-".startswith(f"{name}-")]:
        raise InvalidAuthority(own) from None


def pick_scope(layout: Layout, scopes: Sequence[Scope], reference: StrPath) -> Scope:
    """The scope with that whole id, slug, folder name or path. Ids win over slugs, and slugs over paths."""
    text = os.fspath(reference)
    matches = [scope for scope in scopes if scope.id == text] or [s for s in scopes if text in _names(s)]
    if not matches:
        folders = _folders_named(layout, text)
        matches = [scope for scope in scopes if _is_at(scope.place, folders)]
    if not matches:
        raise UnknownScope(f"unknown scope {text!r}: give the id, slug or folder of a workflow or batch")
    if len(matches) > 1:
        paths = " and ".join(scope.path for scope in matches)
        raise AmbiguousScope(f"{text!r} names several scopes: {paths}. Give the path of one")
    return matches[0]


def _read_all(layout: Layout, places: Sequence[Place]) -> list[Scope]:
    return [scope for place in places if (scope := read_scope(layout, place))]


def _names(scope: Scope) -> tuple[str, ...]:
    if scope.definition:
        return scope.definition.id, scope.definition.slug, scope.place.name
    return scope.place.name, *scope.place.name.split("-", 2)[2:]


def _is_at(place: Place, folders: set[str]) -> bool:
    return place.folder in folders or place.other_folder in folders


def _folders_named(layout: Layout, text: str) -> set[str]:
    """The scope folders that a path could mean, from the project root or the working directory."""
    if not text or "\0" in text:
        return set()
    folders = set()
    for base in (layout.root, os.curdir):
        path = os.path.realpath(os.path.join(base, text.replace("\\", "/")))
        for name in ("tasks.json", "pipeline"):
            if os.path.basename(path).lower() == name:
                path = os.path.dirname(path)
        folders.add(path)
    return folders
