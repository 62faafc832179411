"""The sample shows a team that does this well, and one case of each thing that the reports can find."""

import contextkit
from contextkit.testing import sample


def test_most_work_is_verified_and_each_bad_grade_has_one_task(sample_root):
    project = contextkit.load(sample_root, now=sample.NOW)
    grades = project.summary()["evidence"]
    assert (grades["broken"], grades["reused"], grades["unproven"]) == (1, 1, 1)
    assert grades["verified"] > 4 * grades["asserted"] > 0
    assert project.errors == [] and "blocked" in set(project.stuck()["status"])
