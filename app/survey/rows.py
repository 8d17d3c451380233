"""The columns of a participant that each of their requests reads, without the cost of a model."""

from dataclasses import dataclass
from datetime import datetime

from app.survey.drafts import Draft
from app.survey.models import Participant, Progress, Source, Stage


@dataclass
class ParticipantRow:
    id: int
    study_id: int
    group_id: int
    pseudonym: str
    token: str
    station_token: str | None
    one_time_key: str | None
    source: Source
    progress: Progress
    stage: Stage
    instructions_version: str | None
    finished_at: datetime | None
    holds_until: datetime | None
    draft: list[Draft]
    round_id: int | None
    sitting_length: int | None


AnyParticipant = Participant | ParticipantRow
