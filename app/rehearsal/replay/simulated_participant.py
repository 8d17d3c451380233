"""Goes through the participant's pages over HTTP, as a browser without script would."""

import html
import re
from collections.abc import Callable, Sequence

import httpx

_STEP = re.compile(r'<form\b[^>]*\bid="step".*?</form>', re.DOTALL)
_TAG = re.compile(r"<(form|input|button)\b([^>]*)>")
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')
_ENDING = re.compile(r'data-ending="([\w-]+)"')


def take_part(
    client: httpx.Client,
    link: str,
    list_for: Callable[[str], Sequence[str]],
    saved: Callable[[str], None] = lambda concept: None,
) -> str:
    """Answer each concept with `list_for(concept)`, and call `saved(concept)` once the server
    has confirmed it. Returns the ending that was reached, such as "finished" or "full"."""
    # With the cookie of the person before, the study would offer to resume their task.
    client.cookies.clear()
    page = client.get(link, follow_redirects=True).raise_for_status()
    while step := _STEP.search(page.text):
        form, fields = _read_form(step[0])
        if concept := form.get("data-concept"):
            fields["response"] = list(list_for(concept))
        target = page.url.join(form.get("action", ""))
        page = client.post(target, data=fields, follow_redirects=True).raise_for_status()
        if concept:
            saved(concept)
    return _ENDING.findall(page.text)[0]


def _read_form(markup: str) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The form's attributes, and what its first button would send besides the visible boxes."""
    tags = [
        (tag, {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(attributes)})
        for tag, attributes in _TAG.findall(markup)
    ]
    hidden = [each for _, each in tags if each.get("type") == "hidden"]
    buttons = [each for tag, each in tags if tag == "button" and each.get("type") != "button"]
    sent = [each for each in hidden + buttons[:1] if "name" in each]
    return tags[0][1], {each["name"]: [each.get("value", "")] for each in sent}
