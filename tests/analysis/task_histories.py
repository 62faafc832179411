"""Random task histories for property tests."""

from datetime import UTC, datetime, timedelta

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from support import editing, store

from contextkit.memory.models.tasks import LEGAL_MOVES

START = datetime(2026, 3, 5, tzinfo=UTC)  # New York's clocks change three days later.
MINUTES = st.one_of(st.integers(-600, 3000), st.sampled_from([0, 1440]))  # A negative step is clock skew.
LIVES = st.lists(
    st.tuples(st.integers(0, 3000), st.lists(st.tuples(st.integers(0, 9), MINUTES), max_size=12)),
    min_size=1,
    max_size=4,
)
ONWARD = {"backlog": ("working",), "working": ("testing",), "testing": ("done",)}  # Or few would finish.
SHARED_FIXTURE = settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])


def builder(history):
    """Gives a project whose tasks have lived the given lives."""
    history.workflow("Random", at=START).task("Model").move("working")
    with editing(store(history.root)) as content:
        task, event = content["tasks"][0], content["events"][0]

    def build(lives):
        tasks, events = [], []
        for number, (born, moves) in enumerate(lives):
            status, at = "backlog", START + timedelta(minutes=born)
            times = {"createdAt": at.isoformat(), "updatedAt": at.isoformat()}
            for choice, minutes in moves:
                if options := LEGAL_MOVES[status] and (*LEGAL_MOVES[status], *ONWARD.get(status, ()) * 5):
                    at, move = (
                        at + timedelta(minutes=minutes),
                        {"from": status, "to": options[choice % len(options)]},
                    )
                    events.append(
                        event
                        | move
                        | {
                            "id": str(len(events)),
                            "taskId": str(number),
                            "at": at.isoformat(),
                            "revision": len(events) + 1,
                        }
                    )
                    status = move["to"]
            tasks.append(task | times | {"id": str(number), "status": status, "evidenceRefs": ["suite:x"]})
        with editing(store(history.root)) as content:
            content |= {"tasks": tasks, "events": events, "revision": len(events)}
        project = history.load(now=START + timedelta(days=7))
        assert not project.errors
        return project

    return build
