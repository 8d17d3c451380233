"""Runs a replay as a paid study is run: open the proposed round, fill it, code it, and again."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from app.db.transactions import db
from app.rounds.proposals import open_proposal, propose
from app.rounds.services import end_round
from app.studies.models import Study
from satura.progress import Progress


def play_rounds(
    study_id: int,
    take_part: Callable[[int], object],
    code_all: Callable[[], None],
    concurrency: int,
    report: Progress,
) -> None:
    """`take_part` sends one person to a group, given its id. `code_all` waits for the estimates."""
    spent_cents, share_done = 0, 0.0
    code_all()
    while (proposed := propose(study_id)) and proposed.offers:
        with db.write(study_id) as session:
            open_proposal(session, session.get_one(Study, study_id), proposed.id, None)
        people = [offer.group_id for offer in proposed.offers for _ in range(offer.participants)]
        whole_cents = spent_cents + max(proposed.cents_left.middle, proposed.cost_cents)
        with ThreadPoolExecutor(concurrency) as pool:
            for done, _ in enumerate(pool.map(take_part, people), 1):
                paid = spent_cents + proposed.cost_cents * done / len(people)
                report(share_done := max(share_done, paid / whole_cents))
        spent_cents += proposed.cost_cents
        with db.write(study_id) as session:
            end_round(session, session.get_one(Study, study_id), None)
        code_all()
