"""Writes one concept's lists so that each response has the code that the file gave it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import Session, in_batches
from app.exchange.imports.staging import ImportWriter, insert_rows
from app.review.decisions.log import NewDecision, Part, append
from app.review.decisions.phrases import KnownPhrase, phrase_text, phrases_for
from app.review.models import DecisionOutcome, Method, decision_parts
from app.survey.models import ListingState, listings, responses
from satura.dataset import Response

# The ids of a response's codes: none if it is invalid. None is no decision.
Verdict = tuple[int, ...] | None
# A participant's id, a sample's id, and their list.
OwnedList = tuple[int, int, list[Response]]

_PARTS = sa.select(*decision_parts.c["decision_id", "code_id"]).where(
    decision_parts.c.decision_id.in_(sa.bindparam("ids", expanding=True))
)
_INSERT = responses.insert()


class ListWriter:
    """A phrase's commonest code becomes its decision, which later responses follow. A response
    with another code gets a decision of its own. A phrase that the file leaves uncoded anywhere
    gets no decision, so that it reaches the coders.
    """

    def __init__(self, writer: ImportWriter, code_ids: dict[str, int], coded: bool) -> None:
        self.import_writer, self.code_ids, self.coded = writer, code_ids, coded
        self.listing = listings.insert().values(state=ListingState.SUBMITTED, ended_at=now())

    def write(self, concept_id: int, lists: list[OwnedList]) -> Iterator[int]:
        """Yields the number of lists after each batch."""
        if len(lists) > 500:
            self.import_writer.commit()
        usual = self._usual_verdicts(lists)
        for batch in in_batches(lists, 100):
            owners = [{"participant_id": who, "sample_id": sample} for who, sample, _ in batch]
            ids = insert_rows(self.import_writer.session(), self.listing, owners)
            entries = (
                (listing_id, position, response)
                for listing_id, (*_, found) in zip(ids, batch, strict=True)
                for position, response in enumerate(found, 1)
            )
            for some in in_batches(entries):
                self._write_responses(self.import_writer.session(), concept_id, some, usual)
            yield len(batch)

    def _verdict(self, response: Response) -> Verdict:
        if response.invalid:
            return ()
        return (self.code_ids[response.code],) if response.code and self.coded else None

    def _usual_verdicts(self, lists: list[OwnedList]) -> dict[str, Verdict]:
        pairs = Counter((r.text, self._verdict(r)) for *_, found in lists for r in found)
        verdicts: dict[str, dict[Verdict, int]] = defaultdict(lambda: defaultdict(int))
        for (text, verdict), count in pairs.items():
            verdicts[phrase_text(text)][verdict] += count
        return {
            phrase: None if None in counts else max(counts, key=counts.__getitem__)
            for phrase, counts in verdicts.items()
        }

    def _write_responses(
        self,
        session: Session,
        concept_id: int,
        entries: list[tuple[int, int, Response]],
        usual: dict[str, Verdict],
    ) -> None:
        found = phrases_for(session, concept_id, [response.text for *_, response in entries])
        current = self._decide_phrases(session, set(found), usual)
        following, apart, own_verdicts = [], [], []
        for (listing_id, position, response), phrase in zip(entries, found, strict=True):
            decision_id, decided = current.get(phrase_id := phrase.id, (None, None))
            row = {
                "listing_id": listing_id,
                "position": position,
                "text": response.text,
                "phrase_id": phrase_id,
                "decision_id": decision_id,
            }
            if (verdict := self._verdict(response)) in (None, decided):
                following.append(row)
            else:
                apart.append(row)
                own_verdicts.append((phrase_id, verdict))
        session.run(_INSERT, following)
        ids = insert_rows(session, _INSERT, apart)
        self._decide(session, [(*own, id_) for own, id_ in zip(own_verdicts, ids, strict=True)])

    def _decide_phrases(
        self, session: Session, found: set[KnownPhrase], usual: dict[str, Verdict]
    ) -> dict[int, tuple[int, Verdict]]:
        """The decision in force for each phrase that has one. An earlier one is never replaced."""
        earlier = {id_: decision_id for id_, _, decision_id in found if decision_id}
        given: dict[int, tuple[int, ...]] = defaultdict(tuple)
        for decision_id, code_id in session.run(_PARTS, {"ids": [*earlier.values()]}).all():
            given[decision_id] += (code_id,)
        new = [
            (id_, usual[text], None)
            for id_, text, decision_id in sorted(found)
            if not decision_id and usual[text] is not None
        ]
        made = zip(new, self._decide(session, new), strict=True)
        return {phrase: (id_, given[id_]) for phrase, id_ in earlier.items()} | {
            phrase: (id_, verdict) for (phrase, verdict, _), id_ in made
        }

    def _decide(
        self, session: Session, verdicts: Sequence[tuple[int, Verdict, int | None]]
    ) -> list[int]:
        assert self.import_writer.record.action_id is not None
        new = [
            NewDecision(
                phrase_id,
                DecisionOutcome.CODED if code_ids else DecisionOutcome.INVALID,
                [Part(code_id) for code_id in code_ids or ()],
                Method.IMPORTED,
                response_id=response_id,
            )
            for phrase_id, code_ids, response_id in verdicts
        ]
        return list(append(session, self.import_writer.record.action_id, new)) if new else []
