"""Plays a recorded study through a real server."""

import codecs
import secrets
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import httpx
import sqlalchemy as sa
from sqlmodel import col, select

from app.accounts.services import new_account
from app.db.transactions import Session, db
from app.operations.migrations import migrate
from app.operations.services import connect
from app.rehearsal.replay.by_rounds import play_rounds
from app.rehearsal.replay.recording import Recording
from app.rehearsal.replay.server import running_server
from app.rehearsal.replay.simulated_coder import SimulatedCoder, sign_in
from app.rehearsal.replay.simulated_participant import over_http
from app.rounds.history import Record, records
from app.settings import Settings
from app.studies.models import Concept, Group, Sample, Status, Study, samples
from app.studies.places import paid_participants, refusal
from app.studies.samples import any_stale
from app.studies.services import DEFAULT_GROUP, create_study
from estimators.rounds.lookahead import Leaning
from estimators.stopping import Rule
from satura.dataset import Dataset, SampleKey
from satura.progress import Progress, no_progress
from satura.reading.concepts import ConceptEntry

_EMAIL = "replay@example.org"
_NO_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=None)
_PATIENCE_SECONDS = 120


class ReplayResult(NamedTuple):
    participants: int
    lists: int
    recorded_lists: int
    states: Counter[str]
    # Empty under rolling admission.
    rounds: list[Record]


def replay(
    dataset: Dataset,
    out: Path,
    rule: Rule,
    concurrency: int,
    code_every: int,
    seed: int | None = None,
    report: Progress = no_progress,
    leaning: Leaning | None = None,
) -> ReplayResult:
    """Write `responses.csv` and `estimates.csv` into the folder `out`.

    With a `leaning` the study runs by rounds, and `rounds.csv` is written too.
    """
    tables = ["responses.csv", "estimates.csv", *(["rounds.csv"] if leaning else [])]
    recording, password = Recording(dataset), secrets.token_urlsafe()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # Not from the environment, which may name a real server's database.
        settings = Settings.model_construct(data=Path(folder))
        connect(settings)
        migrate(settings.data)
        with db.write() as session:
            study = _create_study(session, dataset, recording, rule, password)
            study.in_rounds, study.leaning = leaning is not None, leaning or study.leaning
            groups = list(session.exec(select(Group).filter_by(study_id=study.id)))
            concept_ids = dict(session.exec(select(Concept.label, Concept.id)).all())
        with running_server(settings, seed) as address, _client(address) as staff:
            sign_in(staff, _EMAIL, password)
            coder = SimulatedCoder(
                staff, study.id, concept_ids, recording, None if leaning else code_every
            )
            with httpx.HTTPTransport(limits=_NO_LIMITS) as connections:
                new_browser = partial(_client, address, connections)
                panel = _Panel(study, groups, bool(dataset.groups), recording, coder, new_browser)
                (panel.run_rounds if leaning else panel.run)(concurrency, report)
            for name in tables:
                table = staff.get(f"/studies/{study.id}/data/{name}").raise_for_status()
                (out / name).write_bytes(table.content.removeprefix(codecs.BOM_UTF8))
        with db.read() as session:
            states = Counter(map(str, session.exec(select(Sample.state))))
            participants, rounds = paid_participants(session, study.id), records(session, study.id)
        db.engine.dispose()
    recorded = sum(recording.lists_of.values())
    return ReplayResult(participants, coder.lists_seen, recorded, states, rounds)


def _client(address: str, connections: httpx.HTTPTransport | None = None) -> httpx.Client:
    return httpx.Client(
        base_url=address,
        timeout=_PATIENCE_SECONDS,
        limits=_NO_LIMITS,
        transport=connections,
        trust_env=False,
    )


def _create_study(
    session: Session, dataset: Dataset, recording: Recording, rule: Rule, password: str
) -> Study:
    owner = new_account(_EMAIL, "Replay", password)
    session.add(owner)
    session.flush()
    study = Study(
        name="Replay",
        status=Status.LIVE,
        rule_kind=rule.kind,
        target=rule.target,
        assurance=rule.assurance,
        min_lists=rule.min_lists,
    )
    entries = [
        ConceptEntry(name, "", dataset.categories.get(name, "")) for name in dataset.concepts
    ]
    create_study(session, study, owner.id, entries, dataset.groups or [DEFAULT_GROUP])
    named = select(Sample, Group.name, Concept.label).join(Concept)
    for sample, group, concept in session.exec(
        named.join(Group, col(Group.id) == Sample.group_id)
    ).all():
        sample.max_lists = recording.lists_of.get(
            SampleKey(group if dataset.groups else "", concept)
        )
        if sample.max_lists is None:
            session.delete(sample)
    return study


@dataclass
class _Panel:
    """Sends participants for as long as the server has places for them."""

    study: Study
    groups: list[Group]
    grouped: bool
    recording: Recording
    coder: SimulatedCoder
    # Each person needs their own cookies, or the study takes them for the one before.
    new_browser: Callable[[], httpx.Client]

    def run(self, concurrency: int, report: Progress) -> None:
        running: set[Future[str | None]] = set()
        share_done = 0.0
        with ThreadPoolExecutor(concurrency) as pool:
            while (open_groups := self._open_groups(idle=not running)) or running:
                arrivals = islice(cycle(open_groups), concurrency - len(running))
                running |= {pool.submit(self._take_part, group) for group in arrivals}
                done, running = wait(running, return_when=FIRST_COMPLETED)
                for sitting in done:
                    sitting.result()
                report(share_done := max(share_done, self._share_done()))

    def run_rounds(self, concurrency: int, report: Progress) -> None:
        def code_all() -> None:
            self.coder.catch_up()
            self._wait_for_worker()

        by_id = {group.id: group for group in self.groups}
        play_rounds(
            self.study.id, lambda id: self._take_part(by_id[id]), code_all, concurrency, report
        )

    def _take_part(self, group: Group) -> str | None:
        list_for = partial(self.recording.next_list, group.name if self.grouped else "")
        person = over_http(self.new_browser())
        return person.finish(
            person.visit(f"/s/{group.link_token}"), list_for, self.coder.notice
        ).ending

    def _open_groups(self, idle: bool) -> list[Group]:
        """When nothing can be assigned, the coder catches up first."""
        self.groups = self.groups[1:] + self.groups[:1]
        if idle:
            self._wait_for_worker()
        if open_groups := self._groups_with_places():
            return open_groups
        self.coder.catch_up()
        if idle:
            self._wait_for_worker()
        return self._groups_with_places()

    def _groups_with_places(self) -> list[Group]:
        with db.read() as session:
            return [group for group in self.groups if not refusal(session, self.study, group.id)]

    def _wait_for_worker(self) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with db.read() as session:
                if not any_stale(session, self.study.id):
                    return
            time.sleep(0.005)
        raise TimeoutError("The server’s worker did not catch up.")

    def _share_done(self) -> float:
        with db.read() as session:
            totals = sa.select(sa.func.sum(samples.c.used), sa.func.sum(samples.c.need))
            used, need = session.run(totals).one()
        return used / max(used + need, 1)
