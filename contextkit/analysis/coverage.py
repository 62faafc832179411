"""Evidence coverage: which done tasks have proof."""

from typing import Any

import pandas as pd

from contextkit.analysis.stats import Grouping, group_keys, rounded, share, tally
from contextkit.tables import Tables
from contextkit.tables.evidence import GRADES


def coverage(project: Tables) -> float | None:
    """(verified + asserted) / done tasks, unrounded."""
    counts = tally(project.grades["grade"])
    return share(counts["verified"] + counts["asserted"], sum(counts.values()))


def evidence_figures(project: Tables) -> dict[str, Any]:
    """The ``evidence`` part of the summary."""
    return {**tally(project.grades["grade"]), "coverage": rounded(coverage(project), 4)}


def coverage_by(project: Tables, by: Grouping = "owner") -> pd.DataFrame:
    """Grades and coverage by scope, owner or priority, lowest coverage first."""
    grades = project.grades
    marks = pd.DataFrame({name: grades["grade"] == name for name in GRADES})
    table = marks.groupby(group_keys(grades, by), observed=True).sum().astype("int64")
    table.insert(0, "done", table.sum(axis="columns").astype("int64"))
    table.insert(0, "coverage", (table["verified"] + table["asserted"]) / table["done"])
    return table.reset_index().sort_values(["coverage", by], ignore_index=True)


def worklist(project: Tables) -> pd.DataFrame:
    """Each reference that makes a done task broken or reused, and each broken QA reference."""
    evidence = project.evidence
    is_broken = evidence["fresh"] & evidence["kind"].isin(["missing", "failed"])
    is_judged = evidence["task_id"].isna() | evidence["grade"].notna()
    bad = evidence[(is_broken & is_judged) | (evidence["grade"] == "reused")].rename(
        columns={"task_id": "id"}
    )
    table = bad.merge(project.tasks[["scope", "id", "title", "priority"]], on=["scope", "id"], how="left")
    table["grade"] = table["grade"].fillna("broken")
    table["title"] = table["title"].fillna("The workflow's QA receipt")
    table = table.sort_values("priority", kind="stable", ignore_index=True)
    return table[["scope", "id", "title", "priority", "grade", "ref", "cause"]]


def without_acceptance(project: Tables) -> pd.DataFrame:
    """Done tasks that never said what done means."""
    grades = project.grades
    bare = grades[grades["acceptance"].map(len) == 0]
    return bare[["scope", "id", "title", "priority", "grade"]].reset_index(drop=True)
