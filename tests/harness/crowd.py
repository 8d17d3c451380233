"""Participants and a coder who work flat out, and try again whenever a request fails."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from random import Random

from tests.harness.audit import audit
from tests.harness.clients import Browser, Coder, Failure, Participant, sign_in
from tests.harness.servers import wait_until
from tests.harness.studies import add_study, is_current

_PARTICIPANTS = 6
_LONGEST_RUN_SECONDS = 1800


class _Stopped(Exception):
    pass


class Crowd:
    """A study of its own, under load for as long as the `with` block lasts."""

    def __init__(self, deployment, concepts=300):
        self._deployment, self._stop = deployment, threading.Event()
        self._deadline = time.monotonic() + _LONGEST_RUN_SECONDS
        # Low limits, so that samples complete and are capped all through a run.
        limits = {"min_lists": 4, "max_lists": 8, "target": 0.4, "rule_kind": "estimate"}
        self.study, (_, self._coder, _) = add_study(concepts, **limits)
        self.acknowledged, self.failures, self.decisions = {}, Counter(), 0
        self.tokens = set()

    def __enter__(self):
        self._threads = ThreadPoolExecutor(_PARTICIPANTS + 1)
        work = [*[self._take_part] * _PARTICIPANTS, self._code]
        self._running = [self._threads.submit(self._run, *each) for each in enumerate(work)]
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._stop.set()
        for each in self._running:
            each.result()
        self._threads.shutdown()

    def wait_for_lists(self, more):
        wanted = len(self.acknowledged) + more
        wait_until(lambda: len(self.acknowledged) >= wanted or self._stop.is_set())

    def wait_for_decision(self):
        before = self.decisions
        wait_until(lambda: self.decisions > before or self._stop.is_set())

    def wait_until_current(self):
        wait_until(lambda: is_current(self.study))

    def problems(self):
        """Once the server's own worker has caught up."""
        self.wait_until_current()
        log = self._deployment.log()
        private = self.tokens.union(*self.acknowledged.values())
        # An invented word on its own may also be a piece of a real one.
        leaks = [f"the log holds {each!r}" for each in private if len(each) > 6 and each in log]
        return audit(self.study, self.acknowledged) + leaks

    def _run(self, seed, work):
        try:
            with closing(Browser(self._deployment.address)) as browser, suppress(_Stopped):
                while True:
                    work(browser, Random(f"{seed} {len(self.acknowledged)}"))
        finally:
            self._stop.set()

    def _attempt(self, request):
        while not self._stop.is_set() and time.monotonic() < self._deadline:
            try:
                return request()
            except Failure as failure:
                cause = failure.args[0]
                if isinstance(cause, int) and cause != 503:
                    raise
                self.failures[cause] += 1
                time.sleep(0.1)
        raise _Stopped

    def _take_part(self, browser, rng):
        link = self._deployment.link_to(self.study)
        person = Participant(browser, rng, self._attempt).arrive(link)
        while person.reach_concept():
            self.tokens.add(person.page.url.partition("?")[0].rpartition("/")[2])
            texts = person.invent_list()
            self.acknowledged[person.submit(texts)] = texts
            person.follow()
        time.sleep(0.02)

    def _code(self, browser, _rng):
        self._attempt(lambda: sign_in(browser, self._coder))
        coder = Coder(browser, self.study.id)
        while True:
            if self._attempt(coder.step):
                self.decisions += 1
            else:
                time.sleep(0.05)
