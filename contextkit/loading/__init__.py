"""Reads a project into typed models. Loading never writes, and one bad file never hides the rest."""

from contextkit.loading.layout import Layout, find_layout
from contextkit.loading.scopes import Scope
from contextkit.loading.snapshot import Snapshot, load_snapshot

__all__ = ["Layout", "Scope", "Snapshot", "find_layout", "load_snapshot"]
