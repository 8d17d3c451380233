import http.client
from contextlib import ExitStack, closing

import httpx

from app.rehearsal.replay.simulated_coder import sign_in
from tests.app import factories

LARGE = 9 << 20


def connection_to(site):
    return closing(http.client.HTTPConnection(site.removeprefix("http://"), timeout=30))


def test_a_strangers_large_body_is_refused_before_it_is_sent(site):
    with connection_to(site) as connection:
        headers = {"Content-Length": str(LARGE), "Cookie": "satura=made-up"}
        connection.request("POST", "/sign-in", headers=headers)
        assert connection.getresponse().status == 413


def test_staff_may_send_a_large_body_and_meet_each_pages_own_limit(site, owner):
    with httpx.Client(base_url=site, trust_env=False) as client:
        sign_in(client, owner.email, factories.PASSWORD)
        page = client.post("/studies/new", data={"name": "x" * LARGE})
    assert (page.status_code, "at most 4 MB" in page.text) == (413, True)


def test_more_open_browsers_than_connections_are_all_served(site):
    with ExitStack() as stack:
        for _ in range(600):
            connection = stack.enter_context(connection_to(site))
            connection.request("GET", "/static/icon.svg")
            assert connection.getresponse().read().startswith(b"<svg")
