"""The checks that a CI job runs, and the forms of their result."""

from contextkit.evidence.gate.changed import changed_scopes
from contextkit.evidence.gate.checks import check_project

__all__ = ["changed_scopes", "check_project"]
