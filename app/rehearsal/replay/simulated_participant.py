"""Goes through the participant's pages as a browser without script would.

Replays, tests and benchmarks all use it, each with its own way of making a request.
"""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import httpx

# Much quicker than an HTML parser, which matters when a benchmark shares the server's cores.
_TAG = re.compile(r"<(?:main|form|input|a)\b([^>]*)>")
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')

Fields = Mapping[str, object]


@dataclass(eq=False)
class Page:
    url: str
    text: str = field(repr=False)

    @cached_property
    def tags(self) -> list[dict[str, str]]:
        return [
            {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(attributes)}
            for attributes in _TAG.findall(self.text)
        ]

    def by_id(self, name: str) -> dict[str, str]:
        return next((tag for tag in self.tags if tag.get("id") == name), {})

    @property
    def form(self) -> dict[str, str]:
        """The attributes of the form that leads on. A last page has none."""
        return self.by_id("step")

    @property
    def hidden(self) -> dict[str, str]:
        return {tag["name"]: tag["value"] for tag in self.tags if tag.get("type") == "hidden"}

    @property
    def concept(self) -> str | None:
        return self.form.get("data-concept")

    @property
    def ending(self) -> str | None:
        """Such as "finished" or "full"."""
        return next((tag["data-ending"] for tag in self.tags if "data-ending" in tag), None)


class SimulatedParticipant:
    def __init__(self, request: Callable[[str, Fields | None], Page]) -> None:
        """`request` gets a URL, or posts fields to it, and follows redirects."""
        self._request = request

    def visit(self, url: str) -> Page:
        return self._request(url, None)

    def send(self, page: Page, /, *responses: str, **fields: object) -> Page:
        target = str(httpx.URL(page.url).join(page.form["action"]))
        return self._request(target, page.hidden | {"response": list(responses)} | fields)

    def finish(
        self,
        page: Page,
        list_for: Callable[[str], Sequence[str]],
        saved: Callable[[str], None] = lambda concept: None,
    ) -> Page:
        """Answer every concept up to the last page. `saved` is told of each confirmed list."""
        while page.form:
            concept = page.concept
            page = self.send(page, *(list_for(concept) if concept else ()))
            if concept:
                saved(concept)
        return page


def over_http(client: httpx.Client) -> SimulatedParticipant:
    # With the cookie of the person before, the study would offer to resume their task.
    client.cookies.clear()

    def request(url: str, fields: Fields | None) -> Page:
        method = "GET" if fields is None else "POST"
        reply = client.request(method, url, data=fields, follow_redirects=True).raise_for_status()
        return Page(str(reply.url), reply.text)

    return SimulatedParticipant(request)
