"""What all reports share: opening the project, the top of the page, and the note on what was measured."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import pandas as pd
from IPython.core.getipython import get_ipython

from contextkit.analysis.moments import parse_zone
from contextkit.display import blocks, frames
from contextkit.display.blocks import Block, Section, Tone
from contextkit.display.notices import notice
from contextkit.errors import UsageError
from contextkit.opening import open_project
from contextkit.parameters import Parameters
from contextkit.project import Project
from contextkit.text import plural

NOTHING = "There is nothing to measure yet"
_PERIOD = (
    "The tasks that were open in the period count with their earlier history, such as earlier rejections."
)


@dataclass(frozen=True)
class Conclusion:
    """A report in one sentence, and the points that someone should act on."""

    tone: Tone
    headline: str
    points: tuple[str, ...] = ()


class Report(ABC):
    """A report on a project. It takes a notebook's parameters and checks them at once."""

    kind: ClassVar[str]
    question: ClassVar[str]

    def __init__(self, **parameters: object) -> None:
        self.parameters = read_parameters(parameters)
        self.timezone = self.parameters.timezone
        self.project = self._open()

    def conclusion(self) -> Section:
        """The first screen: the title, any warning, the conclusion and the figures behind it."""
        project, found = self.project, self._conclude()
        has_figures = found.tone != "none"
        if project.unreadable and found.tone == "none":
            found = Conclusion("warn", "What could be read holds nothing to measure.")
        elif project.unreadable and found.tone == "good":
            found = Conclusion("warn", found.headline, ("This covers only what could be read", *found.points))
        about = {
            "kind": self.kind,
            "title": self._title(),
            "tone": found.tone,
            "headline": found.headline,
            "points": found.points,
            "errors": len(project.errors),
            "view": "; ".join(self._view()),
        }
        figures = {"report": about, **self.figures(), "unreadable": project.unreadable}
        top = blocks.title(self.kind, self._title(), " · ".join([self._extent(), *self._view()]))
        return Section(
            replace(top, data={blocks.FIGURES: figures}),
            notice(project.unreadable, project.errors),
            blocks.banner(found.tone, found.headline, found.points),
            self._tiles() if has_figures else None,
        )

    def basis(self) -> Section:
        """How the figures are defined, and what they leave out."""
        period = [_PERIOD] if self.project.selection.since else []
        return Section(blocks.bullets([*self._notes(), *period, *self.project.not_known]))

    @abstractmethod
    def figures(self) -> dict[str, Any]:
        """The report's figures as plain JSON values."""

    @abstractmethod
    def _conclude(self) -> Conclusion: ...

    @abstractmethod
    def _tiles(self) -> Block | None: ...

    @abstractmethod
    def _notes(self) -> list[str]: ...

    def _open(self) -> Project:
        return open_project(self.parameters, frugal=True)

    def _title(self) -> str:
        return self.question

    def _extent(self) -> str:
        project = self.project
        return f"{plural(len(project.tasks), 'task')} in {plural(len(project.whole_scopes), 'scope')}"

    def _view(self) -> list[str]:
        as_of = self.project.snapshot.as_of
        return [*self.project.selection.labels, *([f"as of {self._clock(as_of)}"] if as_of else [])]

    def _clock(self, moment: Any) -> str:
        return f"{moment.astimezone(parse_zone(self.timezone)):%Y-%m-%d %H:%M} {self.timezone}"

    def _table(self, frame: pd.DataFrame, name: str, empty: str | None = None, **headers: str) -> Block:
        return frames.table(
            frame, name, empty=empty and self._as_read(empty), timezone=self.timezone, headers=headers
        )

    def _as_read(self, words: str) -> str:
        """A statement that there is none of something, which unreadable files could make false."""
        return f"{words.removesuffix('.')}, in what could be read." if self.project.unreadable else words

    def _none(self, words: str) -> Block:
        return blocks.paragraph(self._as_read(words))

    def _titled(self, frame: pd.DataFrame, by: str) -> pd.DataFrame:
        """A table by scope or owner, with each one's title in the second column."""
        scopes = self.project.scopes
        titles = dict(zip(scopes["id"], scopes["title"], strict=True)) | self.project.owner_titles
        frame.insert(1, "title", frame[by].map(titles).astype("str").fillna(""))
        return frame


def read_parameters(values: Mapping[str, object]) -> Parameters:
    """Check a notebook's parameters, and that papermill injected none that the notebook does not declare."""
    shell = get_ipython()
    declared: set[str] = set()
    for source in shell.user_ns.get("In", ()) if shell else ():
        with suppress(SyntaxError):
            names = {
                n.id
                for n in ast.walk(ast.parse(source))
                if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
            }
            if source.startswith("# Parameters\n") and "root" in declared and (unknown := names - declared):
                raise UsageError(
                    f"unknown parameter {min(unknown)!r}: give one of {', '.join(sorted(declared))}"
                )
            declared |= names
    return Parameters.checked(values)
