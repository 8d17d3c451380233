"""The peer: a minimal oTree app that collects the same lists, in an environment of its own."""

import os
import re
import secrets
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

from tests.harness.clients import Browser
from tests.harness.servers import ROOT, Program, free_port
from tests.harness.services import scratch_folder
from tests.harness.studies import LIST_LENGTH, SITTING, invent_list

VERSION = "6.0.15"
ENVIRONMENT = Path(os.environ.get("SATURA_OTREE_ENV", ROOT / ".venv-otree"))

_BOXES = [f"p{number}" for number in range(LIST_LENGTH)]
_FIELDS = "\n".join(f"    {box} = models.StringField(blank=True)" for box in _BOXES)
_PROJECT = {
    "settings.py": f"""
SESSION_CONFIGS = [dict(name="listing", app_sequence=["listing"], num_demo_participants=1)]
SESSION_CONFIG_DEFAULTS = dict(real_world_currency_per_point=1, participation_fee=0, doc="")
LANGUAGE_CODE, REAL_WORLD_CURRENCY_CODE, USE_POINTS = "en", "USD", True
ADMIN_USERNAME, ADMIN_PASSWORD, SECRET_KEY = "admin", None, "{secrets.token_hex()}"
""",
    "_static/.keep": "",
    "listing/__init__.py": f"""
from otree.api import *

class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "listing", None, {SITTING}

class Subsession(BaseSubsession):
    pass

class Group(BaseGroup):
    pass

class Player(BasePlayer):
{_FIELDS}

class Listing(Page):
    form_model, form_fields = "player", {_BOXES}

page_sequence = [Listing]
""",
    "listing/Listing.html": """
{{ block title }}Concept {{ player.round_number }}{{ endblock }}
{{ block content }}{{ formfields }}{{ next_button }}{{ endblock }}
""",
}


def _install():
    if not (ENVIRONMENT / "bin" / "otree").exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
        pip = ENVIRONMENT / "bin" / "pip"
        subprocess.run([pip, "install", "--quiet", f"otree=={VERSION}"], check=True)


class OTree:
    def __init__(self, address, folder, participants):
        self.address, self._database = address, folder / "db.sqlite3"
        wanted = {"session_config_name": "listing", "num_participants": participants}
        with closing(Browser(address)) as browser:
            self._link = browser.send_json("/api/sessions", wanted)["session_wide_url"]

    def take_part(self, browser, rng):
        """Yields the seconds from sending each list to having the next page."""
        page = browser.get(self._link)
        while concept := re.search(r"Concept \d+", page.text):
            fields = dict(zip(_BOXES, invent_list(concept[0], rng), strict=True))
            start = time.perf_counter()
            page = browser.post(page.url, fields)
            yield time.perf_counter() - start

    def stored_lists(self):
        with closing(sqlite3.connect(self._database)) as connection:
            return connection.execute("SELECT count(p6) FROM listing_player").fetchone()[0]


@contextmanager
def running_otree(participants):
    """Its production server on its default SQLite, with the session made beforehand."""
    _install()
    port, programs = free_port(), ENVIRONMENT / "bin"
    environment = {"PATH": f"{programs}{os.pathsep}{os.defpath}", "OTREE_PRODUCTION": "1"}
    with scratch_folder() as folder:
        for name, text in _PROJECT.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        command = [programs / "otree", "prodserver", f"127.0.0.1:{port}"]
        with Program(command, log=folder / "out", environment=environment, folder=folder) as server:
            server.wait_until_ready(f"http://127.0.0.1:{port}/api/otree_version")
            yield OTree(f"http://127.0.0.1:{port}", folder, participants)
