import pytest

from tests.app.factories import make_study
from tests.app.survey.walker import Walker


@pytest.fixture
def study(owner):
    return make_study(owner)


@pytest.fixture
def walker(app):
    return Walker(app)


@pytest.fixture
def new_browser(app):
    """Makes a browser without a script that keeps cookies."""
    return lambda: Walker(app, cookies=True)
