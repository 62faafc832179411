"""The sample shows a team that does this well, and one case of each thing that the reports can find."""

import contextkit
from contextkit.testing import sample


def test_most_work_is_verified_and_each_bad_grade_has_one_task(sample_root):
    project = contextkit.load(sample_root, now=sample.NOW)
    grades = project.summary()["evidence"]
    assert (grades["broken"], grades["reused"], grades["unproven"]) == (1, 1, 1)
    assert grades["verified"] > 4 * grades["asserted"] > 0
    assert project.errors == [] and set(project.stuck()["status"]) == {"blocked", "testing"}


def test_single_tests_show_one_dropped_test_one_doubt_and_one_flaky_test(sample_root):
    project = contextkit.load(sample_root, now=sample.NOW)
    assert project.obstacles().query("reason == 'dropped-test'")["task_id"].tolist() == ["T-006"]
    assert project.doubts[["task_id", "doubt"]].to_numpy().tolist() == [["T-004", "no-own-test"]]
    assert len(project.flaky_tests()) == 1
    assert 0.5 < project.criteria.query("task_status == 'done'")["test"].notna().mean() < 0.9
