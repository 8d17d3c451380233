"""Participants and coders over real HTTP, light enough to leave the cores to the server."""

import http.client
import json
import re
import time
from urllib.parse import urlencode, urljoin, urlsplit

from app.rehearsal.replay.simulated_participant import Page
from tests.harness.studies import PASSWORD, code_of, invent_list

_CSRF_TOKEN = re.compile(r'name="csrf_token"[^>]*value="([^"]+)"')
_JSON = {"Accept": "application/json"}


class Failure(Exception):
    """A request that got no answer, or an error."""


class Browser:
    """One kept-alive connection. It follows redirects and keeps a cookie."""

    def __init__(self, address, tls=None):
        host = urlsplit(address).netloc
        self._connection = (
            http.client.HTTPSConnection(host, timeout=60, context=tls)
            if tls
            else http.client.HTTPConnection(host, timeout=60)
        )
        self.address, self.headers = address, {}

    def get(self, url):
        return self.request("GET", url)

    def post(self, url, fields, headers=None):
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.request("POST", url, urlencode(fields, doseq=True), kind | (headers or {}))

    def send_json(self, url, message):
        kind = {"Content-Type": "application/json"}
        return json.loads(self.request("POST", url, json.dumps(message), kind | _JSON).text)

    def request(self, method, url, body=None, headers=None):
        url = urljoin(self.address, url)
        target = urlsplit(url)._replace(scheme="", netloc="").geturl()
        response, text = self._exchange(
            method, target, body and body.encode(), self.headers | (headers or {})
        )
        if cookie := response.getheader("Set-Cookie"):
            self.headers["Cookie"] = cookie.partition(";")[0]
        if response.status >= 400:
            raise Failure(response.status)
        if response.status >= 300:
            return self.get(urljoin(url, response.getheader("Location")))
        return Page(url, text)

    def _exchange(self, *request):
        reused = self._connection.sock is not None
        try:
            self._connection.request(*request)
            response = self._connection.getresponse()
            return response, response.read().decode()
        except (OSError, http.client.HTTPException) as error:
            self.close()
            # Like any browser, try once more if the server had closed an idle connection.
            if reused and isinstance(error, ConnectionError):
                return self._exchange(*request)
            raise Failure(type(error).__name__) from error

    def close(self):
        self._connection.close()


class Participant:
    """Sends what the page's script sends. `attempt` makes each request, and may repeat it."""

    def __init__(self, browser, rng, attempt=lambda request: request()):
        self.browser, self.rng, self.attempt = browser, rng, attempt
        self.page = None
        # With the last person's cookie, the study would offer to resume their task.
        browser.headers.pop("Cookie", None)

    def arrive(self, link):
        self.page = self.attempt(lambda: self.browser.get(link))
        return self

    def reach_concept(self):
        """Consent and read the instructions, as far as needed. False if the task has ended."""
        while self.page.form and not self.page.concept:
            self.send(self.page.hidden)
            self.follow()
        return bool(self.page.form)

    def invent_list(self):
        return invent_list(self.page.concept, self.rng)

    def save_draft(self, texts):
        draft = {"action": "draft", "revision": len(texts), "response": texts}
        self.send(self.page.hidden | draft)

    def submit(self, texts):
        """Returns the listing's id, once the server has acknowledged it."""
        fields = self.page.hidden
        self.send(fields | {"response": texts})
        return int(fields["listing"])

    def send(self, fields):
        answer = self.attempt(lambda: self.browser.post(self.page.url, fields, _JSON))
        self._next = json.loads(answer.text).get("next")

    def follow(self):
        self.page = self.attempt(lambda: self.browser.get(self._next))


def sign_in(browser, email):
    url = f"{browser.address}/sign-in"
    token = _CSRF_TOKEN.search(browser.get(url).text)[1]
    browser.headers |= {"X-CSRFToken": token, "Referer": url}
    browser.post(url, {"email": email, "password": PASSWORD})
    return browser


class Coder:
    """Works through the queue as the workbench does: each decision asks for the next phrase."""

    def __init__(self, browser, study_id):
        self.browser, self.api = browser, f"{browser.address}/studies/{study_id}/coding/api"
        self.screen = {}

    def step(self):
        """Decide on the phrase on screen, if there is one. Returns whether there was."""
        shown, self.screen = self.screen, {}
        if (phrase := shown.get("phrase")) is None:
            self.screen = self.browser.send_json(f"{self.api}/next", {})
            return False
        ruling = {"phrase": phrase["id"], "codes": [code_of(phrase["text"])]}
        message = {"decisions": [ruling], "next": {"concept": shown["concept"]["id"]}}
        self.screen = self.browser.send_json(f"{self.api}/decisions", message)["next"]
        return True


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
