"""The checks that a CI job runs, and the forms of their result."""

from contextkit.gate.changed import changed_scopes
from contextkit.gate.checks import check_project

__all__ = ["changed_scopes", "check_project"]
