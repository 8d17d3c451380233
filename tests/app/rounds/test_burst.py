"""A recruiter fills a round at once through the real server, and replaces those who leave."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
import pytest

from app.db.transactions import db
from app.rehearsal.replay.simulated_participant import over_http
from app.rounds import places
from app.rounds.models import Quota, Round
from app.rounds.proposals import open_proposal, propose
from app.rounds.tasks import end_finished_rounds
from app.studies.models import Sample, Study
from app.survey.models import Participant
from tests.app.factories import rows, settle
from tests.app.rounds.studies import CODE, paid_study, sent

PLACES, LEAVERS, BEYOND = 30, 6, 20


def test_nobody_within_a_round_is_refused_while_a_fifth_leave_and_are_replaced(site, owner):
    concepts = [f"concept {number}" for number in range(10)]
    study = paid_study(owner, concepts, rule_kind="fixed", max_lists=15, concepts_per_participant=5)
    proposed = propose(study.id)
    assert proposed.participants == PLACES
    with db.write(study.id) as session:
        open_proposal(session, session.get_one(Study, study.id), proposed.id, None)
    connections = httpx.HTTPTransport(limits=httpx.Limits(max_connections=None))

    def arrive(name):
        client = httpx.Client(base_url=site, transport=connections, timeout=120, trust_env=False)
        person = over_http(client)
        return person, person.visit(f"/s/{study.link_token}?{sent(name)}")

    def finish(person, page):
        return person.finish(page, lambda concept: [f"about {concept}"])

    def leave_and_be_replaced(number, person, page):
        """At consent, at the instructions, or after up to three lists. Nobody tells the server."""
        for _ in range(number):
            page = person.send(page, *["a word"] * bool(page.concept))
        # In real time, others hand in lists while the recruiter finds the next person.
        assert finish(*stayers[number]).ending == "finished"
        return finish(*arrive(f"replacement-{number}"))

    with connections, ThreadPoolExecutor(PLACES + BEYOND) as pool:
        with pytest.MonkeyPatch.context() as patch:
            # However slow the machine, these arrive within a moment of each other.
            patch.setattr(places, "QUIET", timedelta(minutes=2))
            arrivals = list(pool.map(arrive, range(PLACES + BEYOND)))
        assert Counter(page.ending for _, page in arrivals) == {None: PLACES, "waiting": BEYOND}
        assert rows(Participant) == []
        admitted = [(person, page) for person, page in arrivals if not page.ending]
        leavers, stayers = admitted[:LEAVERS], admitted[LEAVERS : 2 * LEAVERS]
        running = [pool.submit(leave_and_be_replaced, n, *each) for n, each in enumerate(leavers)]
        running += [pool.submit(finish, *each) for each in admitted[2 * LEAVERS :]]
        endings = [each.result() for each in running]
        assert all(page.ending == "finished" and CODE in page.text for page in endings)
        assert arrive("late")[1].ending == "full"
    settle()
    end_finished_rounds()
    assert rows(Round)[0].ended_at
    assert len(rows(Participant, progress="finished")) == PLACES
    assert sum(sample.used for sample in rows(Sample)) >= 0.95 * sum(q.lists for q in rows(Quota))
    assert not any(sample.reserved for sample in rows(Sample))
