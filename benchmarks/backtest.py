"""How often forecasts would have held on a project's own past: ``python benchmarks/backtest.py ROOT``.

Every seventh day, the project is wound back and each question is asked with only what was known then.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta

import pandas as pd

import contextkit
from contextkit.analysis.figures.ageing import closing_times, is_open
from contextkit.analysis.figures.stats import PERCENTILES

Outcome = tuple[str, int, bool]


def outcomes(project: contextkit.Project) -> Iterator[Outcome]:
    """Question, confidence and whether the answer held, for each forecast that the history can decide."""
    tasks, end = project.tasks, project.events["at"].max()
    closed = tasks[["scope", "id"]].assign(at=closing_times(project))
    for moment in pd.date_range(tasks["created_at"].min().ceil("D"), end, freq="7D"):
        then = project.as_of(moment)
        still_open = then.tasks.loc[is_open(then), ["scope", "id"]].merge(closed)
        for scope, own in still_open.groupby("scope"):
            forecast = then.forecast_finish(str(scope))
            yield "a scope's forecast was given", 0, forecast.available
            actual = own.loc[~own["id"].isin([task for _, task in forecast.left_out]), "at"].max(skipna=False)
            for level, date, _ in forecast.bands.itertuples(index=False):
                # A task that never closed is a miss, unless the forecast date lies past the history's end.
                if pd.notna(actual) or date <= end:
                    yield "when a scope's open tasks close", level, bool(actual <= date)
        for days in (14, 30):
            if moment + timedelta(days) <= end:
                finished = len(
                    project.changes(moment, moment + timedelta(days)).query("change == 'finished'")
                )
                for level, least in then.forecast_count(days).bands.itertuples(index=False):
                    yield f"how many in {days} days", level, finished >= least


def main(root: str) -> None:
    """Print a Markdown table of the results."""
    results: dict[str, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for question, level, held in outcomes(contextkit.load(root)):
        results[question][level].append(held)
    given = results.pop("a scope's forecast was given", {0: []})[0]
    print(f"Scope forecasts asked for: {len(given)}. Declined: {len(given) - sum(given)}.\n")
    print("| Question |", " | ".join(f"{level}% answer held" for level in PERCENTILES), "|")
    print("| --- | --- | --- | --- |")
    for question, by_level in results.items():
        cells = (f"{sum(held)} of {len(held)} ({sum(held) / len(held):.0%})" for held in by_level.values())
        print(f"| {question} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else ".")
