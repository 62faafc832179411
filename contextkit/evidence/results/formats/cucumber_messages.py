"""Cucumber's messages, one on each line."""

from collections import defaultdict

from contextkit.evidence.results.formats.cucumber import StepResult, add_scenario
from contextkit.evidence.results.json_shape import Shape, events
from contextkit.evidence.results.tally import CUT_SHORT, Tally


class _Timestamp(Shape):
    seconds: float = 0
    nanos: float = 0


class _Body(Shape):
    """The fields of all the messages that we read."""

    id: str = ""
    uri: str = ""
    name: str = ""
    pickle_id: str = ""
    test_case_id: str = ""
    test_case_started_id: str = ""
    attempt: int = 0
    will_be_retried: bool = False
    success: bool = False
    test_step_result: StepResult = StepResult()
    timestamp: _Timestamp = _Timestamp()


class _Message(Shape):
    test_run_started: _Body | None = None
    pickle: _Body | None = None
    test_case: _Body | None = None
    test_case_started: _Body | None = None
    test_step_finished: _Body | None = None
    test_case_finished: _Body | None = None
    test_run_finished: _Body | None = None


def read(lines: list[str], tally: Tally) -> int:
    """List each scenario's last attempt. An attempt names its case, and a case its scenario, or pickle."""
    known: defaultdict[str, _Body] = defaultdict(_Body)
    steps: defaultdict[str, list[StepResult]] = defaultdict(list)
    last, finished = 0, False
    for number, message in events(lines, _Message, tally):
        last = number
        if body := message.pickle or message.test_case or message.test_case_started:
            known[body.id], finished = body, False
        elif body := message.test_step_finished:
            steps[body.test_case_started_id].append(body.test_step_result)
        elif (body := message.test_case_finished) and not body.will_be_retried:
            attempt = known[body.test_case_started_id]
            pickle = known[known[attempt.test_case_id].pickle_id]
            add_scenario(
                tally, pickle.uri, pickle.name, steps.pop(attempt.id, []), retried=attempt.attempt > 0
            )
        elif body := message.test_run_started:
            tally.times.add(body.timestamp.seconds * 1000 + body.timestamp.nanos // 1e6)
        elif body := message.test_run_finished:
            finished = True
            if not body.success:
                tally.fail_outside_tests()
    if not finished:
        tally.fail(CUT_SHORT)
    return last
