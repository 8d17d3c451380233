from app.accounts.services import setup_token
from app.rehearsal.demo.study import add_demo
from app.studies.models import Sample, Study
from tests.app.factories import PASSWORD, rows, settle


def test_the_first_account_opens_on_a_demo_that_is_part_way_through(client_for):
    add_demo()
    add_demo()
    settle()
    assert len(rows(Study)) == 1
    assert {"complete", "waiting"} & {sample.state for sample in rows(Sample)}
    assert sum(sample.places > 2 for sample in rows(Sample)) >= 3
    assert sum(sample.backlog for sample in rows(Sample)) > 20
    account = {
        "name": "New",
        "email": "new@example.org",
        "password": PASSWORD,
        "repeated": PASSWORD,
    }
    page = client_for().post(f"/join/{setup_token()}", data=account, follow_redirects=True)
    assert "Take part as a participant" in page.text
