"""The links that a researcher hands out."""

import ipaddress
from typing import NamedTuple
from urllib.parse import urlsplit

from sqlmodel import col, select

from app.db.transactions import db
from app.protocol.models import Allocation
from app.protocol.services import protocol_of
from app.recruiters.models import Recruiter
from app.recruiters.platforms import platform_of
from app.studies.models import Group, Study
from app.web.addresses import public_url_for


class Link(NamedTuple):
    # None where one link serves the whole study.
    group: str | None
    token: str
    url: str


class Handout(NamedTuple):
    recruiter: Recruiter
    links: list[Link]
    # "loopback", "insecure" or None.
    problem: str | None


def handout(study: Study) -> Handout:
    with db.read() as session:
        protocol = protocol_of(session, study)
        groups = session.exec(select(Group).filter_by(study_id=study.id).order_by(col(Group.id)))
        tokens: dict[str | None, str] = {group.name: group.link_token for group in groups}
    if len(tokens) == 1 or protocol.options.allocation != Allocation.LINK:
        tokens = {None: study.link_token}
    query = platform_of(protocol.recruiting).query
    links = [Link(name, token, entry_url(token, query)) for name, token in tokens.items()]
    return Handout(protocol.recruiting.recruiter, links, address_problem(links[0].url))


def entry_url(link_token: str, query: str) -> str:
    """The query is not escaped, since a recruiter must find its placeholders in it."""
    return public_url_for("survey.enter", link=link_token) + (query and f"?{query}")


def address_problem(url: str) -> str | None:
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        address = ipaddress.ip_address(host)
        local = address.is_loopback or address.is_unspecified
    except ValueError:
        local = host.rpartition(".")[2] == "localhost"
    if local:
        return "loopback"
    return None if parts.scheme == "https" else "insecure"
