import pytest

from tests.app.survey.walker import Walker


@pytest.fixture
def walker(app):
    return Walker(app)
