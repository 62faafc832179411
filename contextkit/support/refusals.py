"""Why a change did not happen."""

from contextkit.support.errors import ContextKitError, UsageError


class Refused(ContextKitError):
    """A rule forbids the change, and nothing was written.

    Args:
        reason: A stable name for the rule, such as `evidence_required`. It is kept as an attribute.
        message: What is wrong, and what to do about it.

    Example:
        >>> try:
        ...     writer.create_workflow(root, "Not a slug")
        ... except writer.Refused as refusal:
        ...     print(refusal.reason)
        invalid_input
    """

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason, self.message = reason, message

    def __str__(self) -> str:
        return self.message


class UnknownChoice(Refused, UsageError):
    """A word is none of those that a parameter takes, so the call itself is wrong."""


class WriteFailed(ContextKitError):
    """The system would not take a write. Every file is whole, and the same call finishes the change.

    Example:
        >>> issubclass(writer.WriteFailed, contextkit.ContextKitError)
        True
    """
