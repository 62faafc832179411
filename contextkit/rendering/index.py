"""``index.html``: what needs attention first, then every page in the folder."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from contextkit.display import blocks
from contextkit.display.blocks import Block, Cell, Section
from contextkit.text import UNKNOWN, percent, plural, plural_with_verb, truncate

Reports = Mapping[str, Mapping[str, Any]]
_MOST_ALARMS = 15
_RANK = {"bad": 0, "warn": 1, "good": 2, "none": 3}


def index(made: Reports, failed: Mapping[str, str], earlier: Reports, notice: Block | None) -> Section:
    """The page for one run's reports, the causes of its failures, and the pages that earlier runs left."""
    closeouts = {
        name: figures
        for name, figures in made.items()
        if figures["report"]["kind"] == "Closeout" and figures.get("scope")
    }
    others = {name: figures for name, figures in made.items() if name not in closeouts}
    view = max((figures["report"]["view"] for figures in made.values()), key=len, default="")
    failures = [f"{name}: {cause}" for name, cause in failed.items()][:_MOST_ALARMS]
    return Section(
        blocks.title(
            "Project reports",
            "What needs attention",
            " · ".join(filter(None, [plural(len(made), "page"), view])),
        ),
        notice,
        blocks.banner("bad", f"{plural(len(failed), 'report')} failed to run.", failures) if failed else None,
        _attention(closeouts, others, is_sound=not (failed or notice)),
        *(_listing("Reports", ["Report", "Conclusion"], [_report_row(*item) for item in others.items()])),
        *(
            _listing(
                "Closeouts",
                ["Scope", "Title", "Status", "Verdict", "Reasons", "Tasks done", "Coverage"],
                [_closeout_row(*item) for item in sorted(closeouts.items(), key=lambda item: _rank(item[1]))],
            )
        ),
        *(
            _listing(
                "From earlier runs",
                ["Page", "Made at", "Conclusion then"],
                [_earlier_row(*item) for item in earlier.items()],
            )
        ),
    )


def _attention(closeouts: Reports, others: Reports, *, is_sound: bool) -> Block | None:
    alarms = [_said(name, f) for name, f in others.items() if f["report"]["tone"] == "bad"]
    held = {name: figures for name, figures in closeouts.items() if figures["report"]["tone"] == "bad"}
    for words, is_done in (
        ("marked done but not ready", True),
        ("open and held up by more than unfinished tasks", False),
    ):
        if links := [
            _link(name, f["scope"]) for name, f in held.items() if (f["status"] == "done") == is_done
        ]:
            more = f" and {len(links) - _MOST_ALARMS:,} more" if len(links) > _MOST_ALARMS else ""
            lead = plural_with_verb(len(links), "scope", "is", "are")
            alarms.append(
                Markup("{} {}: {}{}.").format(lead, words, Markup(", ").join(links[:_MOST_ALARMS]), more)
            )
    watch = [_said(name, f) for name, f in others.items() if f["report"]["tone"] == "warn"]
    if alarms:
        return blocks.banner(
            "bad", f"{plural_with_verb(len(alarms), 'thing', 'needs', 'need')} attention.", alarms
        )
    if not is_sound:
        return None
    if watch:
        return blocks.banner("warn", "No alarm, but worth a look.", watch)
    tones = {figures["report"]["tone"] for figures in (*closeouts.values(), *others.values())}
    if tones == {"none"}:
        return blocks.banner("none", "There is nothing to measure yet.")
    return None if tones == {None} else blocks.banner("good", "These reports raise no alarm.")


def _listing(title: str, headers: list[str], rows: list[list[Cell]]) -> list[Block]:
    return [blocks.heading(title, 2), Block(blocks.table(headers, rows, page=50), "")] if rows else []


def _link(name: str, words: str) -> Markup:
    return Markup('<a href="{}.html">{}</a>').format(quote(name), truncate(words, 80))


def _said(name: str, figures: Mapping[str, Any]) -> str:
    about = figures["report"]
    points = about.get("points", ())
    words = " ".join([about["headline"], *(f"{point}." for point in points[:2])])
    return Markup("{} See {}.").format(words, _link(name, about["kind"]))


def _rank(figures: Mapping[str, Any]) -> int:
    return _RANK[figures["report"]["tone"]]


def _report_row(name: str, figures: Mapping[str, Any]) -> list[Cell]:
    about = figures["report"]
    return [Cell(_link(name, about["kind"]), style="tight"), Cell(about["headline"])]


def _closeout_row(name: str, figures: Mapping[str, Any]) -> list[Cell]:
    tasks, coverage = figures["tasks"], (figures["evidence"] or {}).get("coverage")
    is_routine = figures["report"]["tone"] != "bad"
    verdict = {True: "ready", None: "unknown", False: "in progress" if is_routine else "not ready"}[
        figures["ready"]
    ]
    return [
        Cell(_link(name, figures["scope"]), style="tight"),
        Cell(truncate(figures["title"] or "", 200)),
        Cell(
            blocks.chip(figures["status"])
            if figures["status"]
            else "batch"
            if figures["kind"] == "batch"
            else UNKNOWN
        ),
        Cell(blocks.chip(verdict)),
        Cell(", ".join(figures["reasons"]).replace("-", " ")),
        Cell(
            f"{tasks['done']:,} of {sum(tasks.values()):,}" if tasks else UNKNOWN,
            tasks["done"] if tasks else -1,
            "number",
        ),
        Cell(percent(coverage), -1 if coverage is None else coverage, "number"),
    ]


def _earlier_row(name: str, figures: Mapping[str, Any]) -> list[Cell]:
    about = figures["report"]
    view = f" ({about['view']})" if about.get("view") else ""
    return [
        Cell(_link(name, name), style="tight"),
        Cell(str(about.get("made_at", UNKNOWN)), style="tight"),
        Cell(f"{about.get('headline', '')}{view}"),
    ]
