import lives
import pytest


@pytest.fixture
def living(history):
    return lives.builder(history)
