import pytest
import task_histories


@pytest.fixture
def living(history):
    return task_histories.builder(history)
