"""Why a change did not happen."""

from contextkit.errors import ContextKitError


class Refused(ContextKitError):
    """A rule forbids the change, and nothing was written. ``reason`` is a stable name for the rule."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason, self.message = reason, message

    def __str__(self) -> str:
        return self.message


class WriteFailed(ContextKitError):
    """The system would not take a write. Every file is whole, and the same call finishes the change."""
