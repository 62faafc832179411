"""Reads a run record as the result that it stands for."""

from functools import lru_cache

from contextkit.evidence.results.cases import OUTCOMES, TestId, TestList, identify
from contextkit.evidence.results.outcome import Outcome, one_line
from contextkit.memory.loading.record_files import parse_record
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.runs import RunRecord

FORMAT = "run-record"


def read_run_record(name: str, data: bytes) -> Outcome:
    """What a run record's file holds. One that is damaged or was edited is ``failed``."""
    try:
        return outcome_of(parse_record(data, RunRecord, name))
    except InvalidAuthority as problem:
        fault = problem.findings[0]
        return Outcome("failed", FORMAT, cause=f"{fault.field or ''} {fault.message}".strip())


def outcome_of(run: RunRecord) -> Outcome:
    """The outcome that a record states."""
    ids: list[TestId] = []
    files: list[str | None] = []
    messages: dict[TestId, str] = {}
    codes = bytearray()
    for suite in run.suites:
        for code, outcome in enumerate(OUTCOMES):
            if names := getattr(suite, outcome):
                ids += _ids(suite.name, names)
                codes += bytes([code]) * len(names)
                files += [suite.file] * len(names)
        messages |= {identify(suite.name, name): text for name, text in suite.messages.items()}
    tests = TestList(tuple(ids), bytes(codes), tuple(files) if any(files) else (), messages)
    failing = tuple(one_line(name) for suite in run.suites for name in suite.failed)
    counts, facts = (run.total, run.failed, run.skipped), run.model_copy(update={"suites": ()})
    return Outcome(run.kind, FORMAT, *counts, failing, run.started, run.cause, tests, facts)


@lru_cache(maxsize=2**11)
def _ids(suite: str, names: tuple[str, ...]) -> tuple[TestId, ...]:
    """Most suites are the same from one run to the next."""
    return tuple(identify(suite, name) for name in names)
