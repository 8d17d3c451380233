"""The simulated participant on Flask's test client, with what tests need to see of a page."""

import re

from app.rehearsal.replay.simulated_participant import Page, SimulatedParticipant


class Screen(Page):
    def __init__(self, response):
        self.status, self.html = response.status_code, response.text
        self.address = response.request.url
        # Without what is for one showing only.
        super().__init__(re.sub(r"[?&](once|notice|on|more)=[^&]*", "", self.address), self.html)
        self.step = self.hidden.get("step")
        self.exit, self.withdraw = (self.by_id(name).get("href") for name in ("exit", "withdraw"))
        self.boxes = [tag.get("value", "") for tag in self.tags if tag.get("name") == "response"]
        self.typed = [text for text in self.boxes if text]
        sent = re.search(r'id="stored".*?</ol>', self.html)
        self.stored = re.findall(r"<li>(.*?)</li>", sent[0]) if sent else []


class Walker(SimulatedParticipant):
    """Without cookies, one walker can play many people."""

    def __init__(self, app, cookies=False):
        self.client, self.has_cookies = app.test_client(use_cookies=cookies), cookies
        super().__init__(self._open)

    def _open(self, url, fields):
        method = "GET" if fields is None else "POST"
        return Screen(self.client.open(url, method=method, data=fields, follow_redirects=True))

    def open(self, url):
        """If asked, say that this is the same person."""
        screen = self.visit(url)
        return self.send(screen) if screen.step == "resume" else screen

    def enter(self, study_or_group, query=""):
        return self.visit(f"/s/{study_or_group.link_token}?{query}")

    def answer(self, screen, answers):
        return self.send(screen, **{f"answer-{id}": text for id, text in answers.items()})

    def start(self, study_or_group, query=""):
        """Consent and read the instructions."""
        return self.send(self.send(self.enter(study_or_group, query)))

    def finish(self, screen):
        last = super().finish(screen, lambda concept: [f"about {concept}"])
        assert last.status == 200 and last.ending
        return last
