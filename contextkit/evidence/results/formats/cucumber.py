"""Cucumber's JSON, which Behave and Behat write too."""

import re
from typing import Any

from pydantic import AliasChoices, Field, TypeAdapter

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.json_shape import Shape, keys, require
from contextkit.evidence.results.tally import Tally


class StepResult(Shape):
    """How a step or a hook ended."""

    status: str = "skipped"
    message: str | list[str] | None = Field(
        default=None, validation_alias=AliasChoices("error_message", "message")
    )


class _Step(Shape):
    result: StepResult = StepResult()


class _Element(Shape):
    name: str = ""
    type: str = ""
    start_timestamp: str | None = None
    before: list[_Step] = []
    steps: list[_Step] = []
    after: list[_Step] = []


class _Feature(Shape):
    uri: str = Field("", validation_alias=AliasChoices("uri", "location"))
    elements: list[_Element] = []


def read(document: Any, tally: Tally) -> None:
    """List the scenarios. A background that stands by itself belongs to the next one."""
    require(isinstance(document, list) and any({"keyword", "elements"} <= keys(each) for each in document))
    for feature in TypeAdapter(list[_Feature]).validate_python(document):
        steps: list[_Step] = []
        for element in feature.elements:
            tally.times.add(element.start_timestamp)
            if element.type == "background":
                # Behave lists it once with no results, and again among each scenario's steps.
                steps = [step for step in element.before + element.steps if step.model_fields_set]
            else:
                steps += element.before + element.steps + element.after
                add_scenario(tally, feature.uri, element.name, [step.result for step in steps])
                steps = []


def add_scenario(
    tally: Tally, uri: str, name: str, steps: list[StepResult], *, retried: bool = False
) -> None:
    """List a scenario. A step that is undefined, pending or ambiguous fails it, as it fails the run."""
    file = re.sub(r"^(?:file:(?://)?|classpath:)|:\d+$", "", uri)
    bad = next((step for step in steps if step.status.lower() not in ("passed", "skipped", "untested")), None)
    if bad:
        message = "\n".join(bad.message) if isinstance(bad.message, list) else bad.message
        return tally.add(file, name, "failed", file, message or f"a step is {bad.status.lower()}")
    passed: TestOutcome = "flaky" if retried else "passed"
    ran = {step.status.lower() for step in steps} == {"passed"}
    return tally.add(file, name, passed if ran else "skipped", file)
