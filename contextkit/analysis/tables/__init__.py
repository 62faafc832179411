"""DataFrames with fixed columns and dtypes, each built once and only when it is asked for.

A new table is a file here, with a schema and a ``@table`` function as in commits.py, and a row in `Tables`.
"""

from contextkit.analysis.tables import activity, owners, problems, proof, records, timeline
from contextkit.analysis.tables.commits import commits_table
from contextkit.analysis.tables.evidence import evidence_table, grades_table, reports_table
from contextkit.analysis.tables.scopes import dependencies_table, scopes_table, workflows_table
from contextkit.analysis.tables.tasks import events_table, tasks_table
from contextkit.analysis.tables.view import View
from contextkit.memory.models.findings import Finding


class Tables(View):
    """The tables of the scopes in view, and those of their context."""

    scopes = scopes_table
    workflows = workflows_table
    waves = owners.waves_table
    tasks = tasks_table
    events = events_table
    cycles = timeline.cycles_table
    stays = timeline.stays_table
    evidence = evidence_table
    grades = grades_table
    tests = proof.tests_table
    criteria = proof.criteria_table
    doubts = proof.doubts_table
    dependencies = dependencies_table
    reports = reports_table
    amendments = records.amendments_table
    waivers = records.waivers_table
    signoffs = records.signoffs_table
    projections = problems.projections_table
    commits = commits_table
    findings = problems.findings_table

    # These belong to no scope, so they need the whole project to have been read.
    businesses = owners.businesses_table
    business_changes = owners.business_changes_table
    operations = owners.operations_table
    decisions = owners.decisions_table
    sessions = activity.sessions_table
    deliberations = activity.deliberations_table
    runs = activity.runs_table
    claims = activity.claims_table
    preferences = activity.preferences_table
    preference_audit = activity.preference_audit_table

    def validate(self) -> list[Finding]:
        """Check the project as ``contextkit validate`` does: its files, their drift, and their references.

        Returns:
            A list of findings, errors first. The ``findings`` table has the same as rows.

        Example:
            >>> [finding for finding in project.validate() if finding.severity == "error"]
            []
        """
        return problems.findings(self)


TABLE_NAMES = tuple(name for name, member in vars(Tables).items() if isinstance(member, property))
