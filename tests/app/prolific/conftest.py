import pytest

from tests.app.prolific.mock import MockProlific
from tests.app.prolific.specification import Specification
from tests.app.prolific.studies import on_autopilot
from tests.app.survey.conftest import walker

__all__ = ["walker"]


@pytest.fixture(scope="session")
def specification(shared):
    return Specification(shared / "specs" / "prolific-openapi.yaml")


@pytest.fixture
def prolific(specification, recruiters, database):
    """Any request or reply that breaks the specification fails the test."""
    mock = recruiters.prolific = MockProlific(specification)
    yield mock
    recruiters.prolific = None
    assert not mock.violations


@pytest.fixture
def study(owner, client, prolific):
    """On autopilot, with two groups that have a link each."""
    return on_autopilot(owner, client, prolific)
