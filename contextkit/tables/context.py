"""The tables of what lies around the work: owners, decisions, notes, runs and preferences."""

import pandas as pd

from contextkit.errors import UsageError
from contextkit.loading import Snapshot
from contextkit.tables import records
from contextkit.tables.view import View, table


class ContextTables(View):
    """These belong to no scope, so they need the whole project to have been read."""

    @property
    @table(records.BUSINESSES)
    def businesses(self) -> pd.DataFrame:
        """One row per business.

        Example:
            >>> titles = project.businesses.set_index("id")["title"]
        """
        return self._owners_in_view(records.businesses_table(self._whole_project))

    @property
    @table(records.BUSINESS_CHANGES)
    def business_changes(self) -> pd.DataFrame:
        """One row per recorded change of a business's status.

        Example:
            >>> approvals = project.business_changes.query("action == 'approve'")
        """
        rows = records.business_changes_table(self._whole_project)
        return rows[rows["business"].isin(self.businesses["id"])].reset_index(drop=True)

    @property
    @table(records.OPERATIONS)
    def operations(self) -> pd.DataFrame:
        """One row per operation.

        Example:
            >>> unlinked = project.operations.query("confirmed_business.isna()")
        """
        return self._owners_in_view(records.operations_table(self._whole_project))

    @property
    @table(records.DECISIONS)
    def decisions(self) -> pd.DataFrame:
        """One row per ADR.

        Example:
            >>> accepted = project.decisions.query("status == 'accepted'")
        """
        return records.decisions_table(self._whole_project)

    @property
    @table(records.SESSIONS)
    def sessions(self) -> pd.DataFrame:
        """One row per session note.

        Example:
            >>> latest = project.sessions.tail(5)
        """
        return records.sessions_table(self._whole_project)

    @property
    @table(records.DELIBERATIONS)
    def deliberations(self) -> pd.DataFrame:
        """One row per deliberation.

        Example:
            >>> counts = project.deliberations["status"].value_counts()
        """
        return records.deliberations_table(self._whole_project)

    @property
    @table(records.RUNS)
    def runs(self) -> pd.DataFrame:
        """One row per pipeline run.

        Example:
            >>> unfinished = project.runs.query("ended_at.isna()")
        """
        return records.runs_table(self._whole_project)

    @property
    @table(records.CLAIMS)
    def claims(self) -> pd.DataFrame:
        """One row per session with a workspace record.

        Example:
            >>> claimed = project.claims.explode("paths")
        """
        return records.claims_table(self._whole_project)

    @property
    @table(records.PREFERENCES)
    def preferences(self) -> pd.DataFrame:
        """One row per preference.

        Example:
            >>> values = project.preferences.set_index("key")["value"]
        """
        return records.preferences_table(self._whole_project)

    @property
    @table(records.PREFERENCE_AUDIT)
    def preference_audit(self) -> pd.DataFrame:
        """One row per change of the preferences.

        Example:
            >>> latest = project.preference_audit.tail(5)
        """
        return records.preference_audit_table(self._whole_project)

    @property
    def _whole_project(self) -> Snapshot:
        if not self.snapshot.whole:
            raise UsageError("only one scope was read; for this table use load(root).where(scope=...)")
        return self.snapshot

    def _owners_in_view(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self.selection.owners is None:
            return rows
        return rows[rows["id"].isin(self.selection.owners)].reset_index(drop=True)
