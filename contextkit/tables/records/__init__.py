"""The tables of owners, decisions, notes, runs, claims and preferences.

These files keep little history. In a view of the past, a row is left out if its record began later,
and a cell is null if it may have changed since.
"""

from contextkit.tables.records.activity import (
    CLAIMS,
    DELIBERATIONS,
    PREFERENCE_AUDIT,
    PREFERENCES,
    RUNS,
    SESSIONS,
    claims_table,
    deliberations_table,
    preference_audit_table,
    preferences_table,
    runs_table,
    sessions_table,
)
from contextkit.tables.records.owners import (
    BUSINESS_CHANGES,
    BUSINESSES,
    DECISIONS,
    OPERATIONS,
    WAVES,
    business_changes_table,
    businesses_table,
    decisions_table,
    operations_table,
    waves_table,
)

__all__ = [
    "BUSINESSES",
    "BUSINESS_CHANGES",
    "CLAIMS",
    "DECISIONS",
    "DELIBERATIONS",
    "OPERATIONS",
    "PREFERENCES",
    "PREFERENCE_AUDIT",
    "RUNS",
    "SESSIONS",
    "WAVES",
    "business_changes_table",
    "businesses_table",
    "claims_table",
    "decisions_table",
    "deliberations_table",
    "operations_table",
    "preference_audit_table",
    "preferences_table",
    "runs_table",
    "sessions_table",
    "waves_table",
]
