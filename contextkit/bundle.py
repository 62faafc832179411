"""The context bundle: what someone needs to read before working on one workflow."""

from contextkit.agents.bundle import Bundle, load_bundle

__all__ = ["Bundle", "load_bundle"]
