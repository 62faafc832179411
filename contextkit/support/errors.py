"""The errors that callers are meant to catch. Each carries the exit code of the command line."""


class ContextKitError(Exception):
    """The data says no: an invalid authority, a refused change, a failed report."""

    exit_code = 1


class UsageError(ContextKitError):
    """The call itself is wrong: no project, an unknown scope, a bad parameter."""

    exit_code = 2


class RevisionConflict(ContextKitError):
    """The stored revision is not the expected one. Reload and try again."""

    exit_code = 3


class LockBusy(ContextKitError):
    """Another writer held the lock until the deadline. Try again."""

    exit_code = 3
