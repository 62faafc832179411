"""The projection-drift report: whether generated files still match their sources."""

from functools import cached_property
from typing import Any

import pandas as pd

from contextkit import charts
from contextkit.analysis.stats import tally
from contextkit.analysis.summary import drift_figures
from contextkit.display import blocks
from contextkit.display.blocks import Block, Section
from contextkit.reports.base import NOTHING, Conclusion, Report
from contextkit.text import plural, plural_with_verb

_MOST_DIFFS = 50
_PAST = "Files keep no history, so drift is not known for an earlier time."


class ProjectionDrift(Report):
    """The state of each projection, the diffs of edited ones, and what repairs them."""

    kind = "Projection drift"
    question = "Do the generated files match their sources?"

    def overall(self) -> Section:
        """The states of each kind of file."""
        return Section(charts.projection_states(self.project) if len(self._files) else None)

    def repairs(self) -> Section:
        """What to run, for each kind of drift that there is."""
        states, steps = self._states, []
        if states["edited"]:
            steps.append(
                "Read the differences below first: either the generated file or its JSON source was changed "
                "by "
                "hand. Move anything worth keeping out of the generated file."
            )
        if states["edited"] or states["stale"] or states["missing"]:
            steps.append(
                "`contextkit sync` rebuilds every edited, stale or missing file, and changes no source."
            )
        if len(self._misplaced):
            steps.append("Each misplaced package is listed below with the command that moves it.")
        if states["unknown"]:
            steps.append(
                "`contextkit validate` names the sources that must be mended before the rest is judged."
            )
        return Section(
            blocks.bullets(list(map(blocks.with_code, steps)))
            if steps
            else self._none("Nothing needs repair.")
        )

    def edits(self) -> Section:
        """A diff for each edited file."""
        edited = self._files[self._files["state"] == "edited"]
        parts: list[Block] = []
        for path, detail, diff in edited[["path", "detail", "diff"]].head(_MOST_DIFFS).to_numpy():
            parts += [blocks.heading(path, 4), blocks.note(f"{detail[0].upper()}{detail[1:]}.")]
            parts += [blocks.diff(diff)] if isinstance(diff, str) else []
        if len(edited) > _MOST_DIFFS:
            cut = f"The first {_MOST_DIFFS} of {len(edited):,}."
            parts.append(
                blocks.note(blocks.with_code(f"{cut} `contextkit export projections` gives every diff."))
            )
        return Section(*parts or [self._none("No file has been edited.")])

    def misplaced(self) -> Section:
        """Packages whose folder disagrees with their status."""
        if self._misplaced.empty:
            return Section(self._none("Every package lies where its status says."))
        repairs = [
            f"contextkit workflow done-move {name} --apply"
            if status == "done"
            else f"contextkit workflow reopen {name}"
            for name, status in self._misplaced[["id", "status"]].to_numpy()
        ]
        return Section(
            self._table(self._misplaced.assign(repair=repairs), "misplaced", id="Workflow", path="Folder")
        )

    def indexes(self) -> Section:
        """The project-wide indexes that the project has."""
        table = self._files.loc[self._files["scope"].isna(), ["file", "state", "detail"]]
        is_whole = self.project.snapshot.whole and self.project.selection.scopes is None
        none = (
            "The project has none, which is normal."
            if is_whole
            else "They belong to no scope, and are left out."
        )
        return Section(
            self._table(table.fillna({"detail": ""}), "indexes") if len(table) else self._none(none)
        )

    def files(self) -> Section:
        """Every projection of a scope, worst first."""
        table = self._files.loc[self._files["scope"].notna(), ["scope", "file", "state", "detail"]]
        order = {name: n for n, name in enumerate(("edited", "missing", "unknown", "stale", "current"))}
        table = table.sort_values("state", key=lambda states: states.astype(str).map(order), kind="stable")
        return Section(
            self._table(table.fillna({"detail": ""}), "files")
            if len(table)
            else self._none("There are none.")
        )

    def figures(self) -> dict[str, Any]:
        """How many files are in each state, and the paths of those that are not current."""
        return {
            "states": None if self.project.snapshot.as_of else self._states,
            **drift_figures(self.project),
        }

    @cached_property
    def _files(self) -> pd.DataFrame:
        return self.project.projections

    @cached_property
    def _states(self) -> dict[str, int]:
        return tally(self._files["state"])

    @cached_property
    def _misplaced(self) -> pd.DataFrame:
        workflows = self.project.workflows
        table: pd.DataFrame = workflows.loc[
            workflows["misplaced"].fillna(False), ["id", "title", "status", "path"]
        ]
        return table

    def _none(self, words: str) -> Block:
        return (
            blocks.paragraph("Not known for that time.")
            if self.project.snapshot.as_of
            else super()._none(words)
        )

    def _extent(self) -> str:
        scopes = plural(len(self.project.whole_scopes), "scope")
        return (
            scopes
            if self.project.snapshot.as_of
            else f"{plural(len(self._files), 'generated file')}, {scopes}"
        )

    def _conclude(self) -> Conclusion:
        if self.project.snapshot.as_of:
            return Conclusion("none", _PAST)
        states, total = self._states, plural(len(self._files), "generated file")
        if not self.project.whole_scopes and states["current"] == len(self._files):
            indexes = (f"{plural_with_verb(len(self._files), 'project-wide file', 'is', 'are')} current",)
            return Conclusion(
                "none", f"{NOTHING}: there is no workflow or batch.", indexes[: len(self._files)]
            )
        points = (
            (states["missing"], "file", "missing"),
            (len(self._misplaced), "package", "in the wrong folder for the status"),
            (states["unknown"], "file", "not judged, because a source is unreadable"),
            (states["stale"], "file", "stale, which is routine after a task has moved"),
        )
        said = tuple(f"{plural_with_verb(n, noun, 'is', 'are')} {rest}" for n, noun, rest in points if n)
        if states["edited"]:
            verb = "differs from its" if states["edited"] == 1 else "differ from their"
            return Conclusion("bad", f"{states['edited']:,} of {total} {verb} sources through an edit.", said)
        is_tidy = not (states["missing"] or states["unknown"] or len(self._misplaced))
        compared = len(self._files) - states["unknown"] - states["missing"]
        lead = (
            f"No edit was found in {plural(compared, 'generated file')}."
            if compared
            else "No generated file could be compared."
        )
        return Conclusion("good" if is_tidy else "warn", lead, said)

    def _tiles(self) -> Block:
        states = self._states
        return blocks.tiles(
            ("Edited", f"{states['edited']:,}", "changed by hand, on either side"),
            ("Missing", f"{states['missing']:,}", "no file on disk"),
            ("Stale", f"{states['stale']:,}", "show an earlier revision"),
            ("Current", f"{states['current']:,}", f"of {plural(len(self._files), 'file')}"),
        )

    def _notes(self) -> list[str]:
        return [
            "Each file is compared with a fresh rendering of its sources. Line ends and a byte-order mark "
            "do not "
            "count, nor do the parts of an index that depend on the clock.",
            "A file is stale if it shows an earlier revision of its sources, and edited if it differs in "
            "any other way.",
            "Generated files and folders never decide a status, so drift changes no figure in another "
            "report.",
        ]
