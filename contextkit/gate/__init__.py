"""The checks that a CI job runs, and the forms of their result."""

from contextkit.gate.changed import changed_scopes
from contextkit.gate.checks import Check, GateResult, check_project
from contextkit.gate.problems import Problem

__all__ = ["Check", "GateResult", "Problem", "changed_scopes", "check_project"]
