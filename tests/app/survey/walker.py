"""A browser without a script, which sends what a page's form holds."""

import re
from html.parser import HTMLParser


class Screen(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.status, self.html = response.status_code, response.text
        self.address = response.request.url
        # Without what is for one showing only.
        self.url = re.sub(r"[?&](once|notice|on|more)=[^&]*", "", self.address)
        self.form, self.hidden, self.boxes = {}, {}, []
        self.ending = self.exit = self.withdraw = None
        self.feed(self.html)
        self.concept, self.step = self.form.get("data-concept"), self.hidden.get("step")
        sent = re.search(r'id="stored".*?</ol>', self.html)
        self.stored = re.findall(r"<li>(.*?)</li>", sent[0]) if sent else []
        self.typed = [text for text in self.boxes if text]

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "main":
            self.ending = attributes.get("data-ending")
        elif attributes.get("id") == "step":
            self.form = attributes
        elif attributes.get("id") == "exit":
            self.exit = attributes["href"]
        elif attributes.get("id") == "withdraw":
            self.withdraw = attributes["href"]
        elif attributes.get("type") == "hidden":
            self.hidden[attributes["name"]] = attributes["value"]
        elif attributes.get("name") == "response":
            self.boxes.append(attributes.get("value", ""))


class Walker:
    """Without cookies, one walker can play many people."""

    def __init__(self, app, cookies=False):
        self.client, self.has_cookies = app.test_client(use_cookies=cookies), cookies

    def visit(self, url):
        return Screen(self.client.get(url, follow_redirects=True))

    def open(self, url):
        """If asked, say that this is the same person."""
        screen = self.visit(url)
        return self.send(screen) if screen.step == "resume" else screen

    def enter(self, study_or_group, query=""):
        return self.visit(f"/s/{study_or_group.link_token}?{query}")

    def send(self, screen, *responses, **fields):
        data = screen.hidden | {"response": list(responses)} | fields
        return Screen(self.client.post(screen.form["action"], data=data, follow_redirects=True))

    def answer(self, screen, answers):
        return self.send(screen, **{f"answer-{id}": text for id, text in answers.items()})

    def start(self, study_or_group, query=""):
        """Consent and read the instructions."""
        return self.send(self.send(self.enter(study_or_group, query)))

    def finish(self, screen):
        while not screen.ending:
            screen = self.send(screen, f"about {screen.concept}")
            assert screen.status == 200
        return screen
