"""RSpec's JSON."""

from typing import Any, Literal

from pydantic import NonNegativeInt

from contextkit.evidence.results.json_shape import Shape, keys, require
from contextkit.evidence.results.tally import Tally


class _Exception(Shape):
    message: str = ""


class _Example(Shape):
    status: Literal["passed", "failed", "pending"]
    full_description: str
    id: str = ""
    file_path: str = ""
    exception: _Exception = _Exception()


class _Summary(Shape):
    example_count: NonNegativeInt
    failure_count: NonNegativeInt
    pending_count: NonNegativeInt = 0
    errors_outside_of_examples_count: NonNegativeInt = 0


class _Run(Shape):
    examples: list[_Example]
    summary: _Summary
    messages: list[str] = []


def read(document: Any, tally: Tally) -> None:
    """List the examples. The id of a shared example has the file that uses it."""
    require("examples" in keys(document) and keys(document) & {"summary", "summary_line"})
    run = _Run.model_validate(document)
    for example in run.examples:
        file = example.id.rpartition("[")[0] or example.file_path
        name, message = example.full_description, example.exception.message
        tally.add(file, name, "skipped" if example.status == "pending" else example.status, file, message)
    summary = run.summary
    tally.totals = summary.example_count, summary.failure_count, summary.pending_count
    if summary.errors_outside_of_examples_count:
        tally.fail_outside_tests(next((each for each in run.messages if "error occurred" in each), None))
