"""Reads the links and forms of a staff page, and sends a form as a browser would."""

from base64 import b64decode
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import urljoin

GIF = b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")


class Button(NamedTuple):
    label: str
    attributes: dict


@dataclass
class HtmlForm:
    client: object
    action: str
    attributes: dict
    # Each control's type, and what it would send if left alone.
    kinds: dict = field(default_factory=dict)
    values: dict = field(default_factory=dict)
    # For menus, radio buttons and tick boxes. None is a box that is not ticked.
    choices: dict = field(default_factory=dict)
    buttons: list = field(default_factory=list)

    def send(self, button=None, *, follow=True, **typed):
        pressed = next(each for each in self.buttons if button in (None, each.label)).attributes
        data = self.values | typed | {pressed.get("name"): pressed.get("value") or ""}
        data = {name: value for name, value in data.items() if name and value is not None}
        url = urljoin(self.action, pressed.get("formaction", ""))
        if self.attributes.get("method") != "post":
            return self.client.get(url.partition("?")[0], query_string=data)
        return self.client.post(url, data=data, follow_redirects=follow)


class HtmlPage(HTMLParser):
    def __init__(self, client, response):
        super().__init__()
        self.client, self.url = client, response.request.full_path.rstrip("?")
        self.links, self.forms = [], []
        self._form = self._opened = None
        self._text = ""
        self.feed(response.text)

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag == "a":
            self.links.append(urljoin(self.url, given.get("href", "")).partition("#")[0])
        elif tag == "form":
            self._form = HtmlForm(self.client, urljoin(self.url, given.get("action", "")), given)
            self.forms.append(self._form)
        elif self._form and "disabled" not in given:
            if tag == "input" and "name" in given:
                self._add_input(given["name"], given.get("type", "text"), given)
            elif tag == "select":
                self._menu = given["name"]
                self._form.kinds[self._menu] = "select"
            elif tag in ("textarea", "option", "button"):
                self._opened, self._text = given, ""

    def _add_input(self, name, kind, given):
        form, value = self._form, given.get("value") or ""
        form.kinds[name] = kind
        if kind in ("radio", "checkbox"):
            form.choices.setdefault(name, [None] if kind == "checkbox" else []).append(value)
            form.values[name] = value if "checked" in given else form.values.get(name)
        else:
            form.values[name] = None if kind == "file" else value

    def handle_data(self, data):
        self._text += data

    def handle_endtag(self, tag):
        form, given = self._form, self._opened
        if tag == "form":
            self._form = None
        if given is None or tag not in ("textarea", "option", "button"):
            return
        self._opened = None
        if tag == "textarea":
            form.kinds[given["name"]] = tag
            form.values[given["name"]] = self._text.removeprefix("\r\n")
        elif tag == "option":
            value = given.get("value", self._text.strip()) or ""
            form.choices.setdefault(self._menu, []).append(value)
            if "selected" in given or self._menu not in form.values:
                form.values[self._menu] = value
        elif given.get("type") != "button":
            form.buttons.append(Button(" ".join(self._text.split()), given))


def open_form(client, url, button="Save"):
    """The first form on a page that has this button."""
    forms = HtmlPage(client, client.get(url, follow_redirects=True)).forms
    return next(form for form in forms if button in [each.label for each in form.buttons])
