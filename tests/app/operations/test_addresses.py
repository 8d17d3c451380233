import re

import pytest
from flask import request

from app.accounts.access import public
from app.web.addresses import public_url_for
from app.web.factory import create_app
from tests.app import factories


@pytest.fixture
def client_at(database):
    def build(public_url=None, **options):
        settings = database.model_copy(update={"public_url": public_url} | options)
        app = create_app(settings, only_local=True)
        seen = public(lambda: {"from": request.remote_addr, "link": public_url_for("seen")})
        app.add_url_rule("/seen", "seen", seen)
        return app.test_client()

    return build


def test_no_header_changes_a_link_or_a_visitors_address(client_at):
    forged = {"Host": "forged.example", "X-Forwarded-Host": "forged.example"}
    forged |= {"X-Forwarded-Prefix": "/forged", "X-Forwarded-For": "192.0.2.1, 192.0.2.2"}
    behind_proxy = client_at("https://a.example/satura").get("/seen", headers=forged)
    assert behind_proxy.json == {"from": "192.0.2.2", "link": "https://a.example/satura/seen"}
    direct = client_at().get("/seen", headers=forged | {"Host": "127.0.0.1:8000"})
    assert direct.json == {"from": "127.0.0.1", "link": "http://127.0.0.1:8000/seen"}


def test_a_local_server_says_what_to_set_when_reached_by_another_name(client_at):
    client = client_at()
    for host in ("localhost:8000", "[::1]:8000", "127.0.0.2"):
        assert client.get("/sign-in", headers={"Host": host}).status_code == 200
    for host in ("norms.example.org", "127.0.0.1.example.org", "192.0.2.1"):
        refused = client.get("/sign-in", headers={"Host": host})
        assert (refused.status_code, "SATURA_PUBLIC_URL" in refused.text) == (400, True)


@pytest.mark.parametrize("prefix", ["/lab/satura", "/studies"])
def test_a_prefix_works_whether_or_not_the_proxy_removes_it(client_at, prefix):
    client = client_at(f"https://a.example{prefix}")
    for kept in (prefix, ""):
        assert client.get(f"{kept}/studies/new").location.startswith(f"{prefix}/sign-in?next=")
        page = client.get(f"{kept}/sign-in")
        links = re.findall(r'(?:href|src|action)="(/[^"]*)"', page.text)
        assert links
        assert all(link.startswith(f"{prefix}/") for link in links)
        assert client.get(links[0]).status_code == 200
        cookie = set(page.headers["Set-Cookie"].split("; "))
        assert {"Secure", "HttpOnly", "SameSite=Lax", f"Path={prefix}"} <= cookie


@pytest.mark.parametrize("number", [2**31, 2**63, "9" * 5000, "١"])
def test_a_number_that_is_no_id_names_no_page(client, owner, number):
    study = factories.make_study(owner)
    assert client.get(f"/studies/{number}/settings").status_code == 404
    assert client.get(f"/studies/{study.id}/concepts/{number}").status_code == 404


def test_a_nul_in_an_address_names_no_page(client):
    assert client.get("/join/a%00b").status_code == 404


def test_assets_are_kept_for_good_only_under_their_version_and_pages_never(client):
    page = client.get("/")
    [styles] = re.findall(r'"(/static/satura\.css[^"]*)"', page.text)
    assert page.headers["Cache-Control"] == "no-store"
    assert "immutable" in client.get(styles).headers["Cache-Control"]
    assert client.get("/static/satura.css?v=old").headers["Cache-Control"] == "no-cache"
