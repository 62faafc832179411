import random
from datetime import UTC, datetime, timedelta

from contextkit.evidence.proof.runs import LATEST
from contextkit.evidence.proof.task_work import WorkIndex

DAY = timedelta(days=1)
FIRST = datetime(2020, 1, 1, tzinfo=UTC)


class CountedWork:
    looks = 0

    def __init__(self, *periods):
        self.start, self.end, self._periods = periods[0][0], periods[-1][1], periods

    @property
    def periods(self):
        self.looks += 1
        return self._periods


def test_it_finds_what_a_look_at_every_task_finds():
    chance = random.Random(1)

    def moments(count, days):
        start = FIRST + chance.randrange(400) * DAY
        return sorted(start + chance.randrange(days) * DAY for _ in range(count))

    times = [moments(4, chance.choice([3, 31, 200])) for _ in range(200)]
    works = [CountedWork((a, b), (c, LATEST if chance.random() < 0.1 else d)) for a, b, c, d in times]
    index = WorkIndex(works)
    for start, end in [(FIRST, LATEST), (LATEST, LATEST), *(moments(2, 10) for _ in range(100))]:
        wanted = {work for work in works if any(a <= end and start <= b for a, b in work.periods)}
        assert set(index.during(start, end)) == wanted


def test_the_work_of_other_months_is_not_looked_at():
    works = [CountedWork((FIRST + n * DAY, FIRST + (n + 1) * DAY)) for n in range(2000)]
    still_open = CountedWork((FIRST, LATEST))
    noon = FIRST + 1000.5 * DAY
    assert WorkIndex([still_open, *works]).during(noon, noon) == [still_open, works[1000]]
    assert sum(work.looks for work in works) < 40
