import pytest
from runners import Pytest
from team import Team


@pytest.fixture
def team(bench):
    return Team(bench, Pytest(), names=True, hints=True)
