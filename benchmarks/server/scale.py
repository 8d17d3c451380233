"""Response times in a study of a million responses, and in one a tenth of its size.

Both servers run at once and are asked in turn, so that noise falls on both alike:
`python -m benchmarks.server.scale`.
"""

import argparse
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack
from random import Random

from app.operations.backups import back_up
from benchmarks.common.printing import milliseconds, print_table
from tests.harness.clients import Browser, Coder, Participant, sign_in, timed
from tests.harness.deployments import deployed
from tests.harness.servers import wait_until
from tests.harness.studies import LIST_LENGTH, add_lists, add_study, is_current

CODED_LISTS, UNCODED_LISTS = 28, 1
_ROUNDS = 30
_QUIET_SECONDS = 0.12


class Probe:
    """One server with one large study, and someone in each role."""

    def __init__(self, stack, concepts):
        self.times, self._rng, self.concepts = defaultdict(list), Random(2), concepts
        self._server = stack.enter_context(deployed(prepare=self._prepare))
        self._browser, owner, coder = (Browser(self._server.address) for _ in range(3))
        self._owner = sign_in(owner, self._team[0])
        self._coder = Coder(sign_in(coder, self._team[1]), self._study.id)
        self.first_phrase = timed(lambda: wait_until(self._first_step, 1200))
        self.rebuild = timed(lambda: wait_until(lambda: is_current(self._study), 1200))
        copy = self._server.disk / "backup.db"
        self.backup, self.bytes = timed(lambda: back_up(copy)), copy.stat().st_size

    def _prepare(self):
        self._study, self._team = add_study(self.concepts, target=0.9)
        add_lists(self._study, CODED_LISTS, UNCODED_LISTS)

    def _first_step(self):
        return self._coder.step() or time.sleep(0.3)

    def _time(self, name, work):
        # Lets the worker finish with the step before.
        time.sleep(_QUIET_SECONDS)
        self.times[name].append(timed(work))

    def measure(self):
        person = Participant(self._browser, self._rng).arrive(self._server.link_to(self._study))
        self._time("assigning ten concepts", lambda: person.send(person.page.hidden))
        person.follow()
        assert person.reach_concept()
        texts = person.invent_list()
        self._time("submitting", lambda: (person.submit(texts), person.follow()))
        assert self._coder.screen["phrase"]
        self._time("a decision and the next phrase", self._coder.step)
        self._time("the dashboard", lambda: self._owner.get(f"/studies/{self._study.id}/progress"))

    def megabytes_of_memory(self):
        resident = ["ps", "-o", "rss=", "-p", str(self._server.processes[0].pid)]
        return int(subprocess.check_output(resident)) // 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--concepts", type=int, default=5000)
    concepts = parser.parse_args().concepts
    with ExitStack() as stack:
        probes = [Probe(stack, size) for size in (concepts // 10, concepts)]
        for _ in range(_ROUNDS):
            for probe in probes:
                probe.measure()
        memory = [probe.megabytes_of_memory() for probe in probes]
    each_concept = (CODED_LISTS + UNCODED_LISTS) * LIST_LENGTH
    sizes = [f"{p.concepts:,} concepts, {p.concepts * each_concept:,} responses" for p in probes]
    medians = {name: [statistics.median(p.times[name]) for p in probes] for name in probes[0].times}
    print_table(
        ["median time", *sizes, "ratio"],
        [
            [name, *map(milliseconds, pair), f"{pair[1] / pair[0]:.2f}"]
            for name, pair in medians.items()
        ],
    )
    print_table(
        ["cost", *sizes],
        [
            ["database", *(f"{probe.bytes / 1e6:,.0f} MB" for probe in probes)],
            ["server's memory", *(f"{megabytes:,} MB" for megabytes in memory)],
            ["first phrase after a start", *(f"{probe.first_phrase:.1f} s" for probe in probes)],
            ["recomputing every sample", *(f"{probe.rebuild:.1f} s" for probe in probes)],
            ["backup", *(f"{probe.backup:.1f} s" for probe in probes)],
        ],
    )


if __name__ == "__main__":
    main()
