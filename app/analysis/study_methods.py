"""How a stored study was run, in sentences for a methods section."""

import sqlalchemy as sa
from sqlmodel import col, select

from app.analysis.stored_dataset import has_groups
from app.db.transactions import Session
from app.protocol.languages import base_language, language_names
from app.recruiters.models import Recruiter, Recruiting, recruits
from app.review.automatic.modes import coding_sentence
from app.review.reliability.comparison import reliability_sentence
from app.studies.models import Concept, Study, StudyChange, groups, samples
from app.studies.services import RULE_SETTINGS
from app.survey.models import Progress, Source, participants
from estimators.stopping import RuleKind, State
from satura.formats import counted, named
from satura.report.document import Protocol

_RULES = {
    RuleKind.ESTIMATE: "A concept was assigned until its estimated coverage, checked after every "
    "list, reached {target:g}, with {least} to {most} lists.",
    RuleKind.ASSURED: "A concept was assigned until its true coverage had reached {target:g} with "
    "probability {assurance:g}, with {least} to {most} lists.",
    RuleKind.TWO_STAGE: "Each concept was given a first stage of {least} lists, and then the t* "
    "further lists expected to bring its coverage to {target:g}, with at most {most} lists.",
    RuleKind.FIXED: "Each concept was assigned to a fixed number of participants, {most}.",
}
_RECRUITERS = {
    Recruiter.OPEN: "through an open link",
    Recruiter.PROLIFIC: "on Prolific",
    Recruiter.SONA: "through SONA",
    Recruiter.CONNECT: "on CloudResearch Connect",
    Recruiter.PANEL: "through a panel",
    Recruiter.PERSONAL: "by personal invitation",
    Recruiter.LAB: "to a lab session",
}
_LIVE = participants.c.source == Source.LIVE
_STATES = {
    State.COMPLETE: "complete",
    State.CAPPED: "at the maximum without reaching the target",
    State.CLOSED: "closed by the researcher",
    State.WAITING: "waiting",
    State.COLLECTING: "still collecting",
}


def protocol_of(session: Session, study: Study) -> Protocol:
    log = session.exec(
        select(StudyChange).filter_by(study_id=study.id).order_by(col(StudyChange.id))
    ).all()
    changes = [(f"{change.at:%Y-%m-%d}", change.description) for change in log]
    live, imported, excluded, withdrawn = _tally_participants(session, study.id)
    sentences: list[str | None] = []
    # Imported lists were collected under none of the study's settings.
    if live:
        sentences += [
            _recruitment(session, study),
            _task(session, study),
            _rule(study),
            _exceptions(session, study),
            _rule_changes(changes),
            _states(session, study),
        ]
    if imported:
        whose = f"lists of {counted(imported, 'participant')}" if live else "data"
        sentences.append(f"The {whose} were collected elsewhere and imported.")
    for number, who in ((excluded, "whom we excluded"), (withdrawn, "who withdrew")):
        if number:
            sentences.append(f"The data leave out {counted(number, 'participant')} {who}.")
    sentences += [
        coding_sentence(session, study),
        reliability_sentence(session, study.id),
    ]
    return Protocol(list(filter(None, sentences)), changes)


def _tally_participants(session: Session, study_id: int) -> tuple[int, ...]:
    conditions = (
        _LIVE,
        (participants.c.source == Source.IMPORTED) & participants.c.included,
        participants.c.exclusion_reason.is_not(None),
        _LIVE & (participants.c.progress == Progress.WITHDRAWN),
    )
    tallies = sa.select(*(sa.func.count().filter(condition) for condition in conditions))
    return tuple(session.run(tallies.where(participants.c.study_id == study_id)).one())


def _recruitment(session: Session, study: Study) -> str | None:
    """From the participants' own records, since the study's recruiter may have changed."""
    theirs = sa.select(recruits.c.recruiter).select_from(participants.outerjoin(recruits))
    # An archive keeps neither, so a restored study does not know how they came.
    known = participants.c.token.is_not(None) | recruits.c.id.is_not(None)
    theirs = theirs.where(participants.c.study_id == study.id, _LIVE, known).distinct()
    used = set(session.run(theirs).scalars())
    if None in used:
        # An open link and a lab computer leave no record.
        chosen = session.exec(select(Recruiting.recruiter).filter_by(study_id=study.id)).first()
        used.add(Recruiter.LAB if chosen == Recruiter.LAB else Recruiter.OPEN)
    ways = " and ".join(words for recruiter, words in _RECRUITERS.items() if recruiter in used)
    return f"Participants were recruited {ways}." if ways else None


def _task(session: Session, study: Study) -> str:
    theirs = sa.select(groups.c.language).join(participants)
    tags = session.run(theirs.where(participants.c.study_id == study.id, _LIVE).distinct())
    spoken = {base_language(tag or study.language) for tag in tags.scalars()}
    languages = " or ".join(sorted(language_names().get(code, code) for code in spoken))
    return (
        f"Each participant did the task in {languages}, and was given up to "
        f"{counted(study.concepts_per_participant, 'concept')}, in random order."
    )


def _rule(study: Study) -> str:
    rule = _RULES[study.rule_kind].format(
        target=study.target, assurance=study.assurance, least=study.min_lists, most=study.max_lists
    )
    if study.participant_budget:
        rule += f" The budget was {counted(study.participant_budget, 'participant')}."
    return rule


def _exceptions(session: Session, study: Study) -> str | None:
    own = col(Concept.target).is_not(None) | col(Concept.max_lists).is_not(None)
    found = session.exec(select(Concept.id).where(Concept.study_id == study.id, own)).all()
    return (
        f"A different target or maximum held for {counted(len(found), 'concept')}."
        if found
        else None
    )


def _rule_changes(changes: list[tuple[str, str]]) -> str | None:
    told = [
        f"{text.removeprefix('Changed ').rstrip('.')} on {day}"
        for day, text in changes
        if text.startswith("Changed ") and any(f"{s} from " in text for s in RULE_SETTINGS.values())
    ]
    return f"That is the final rule; during the study we changed {named(told)}." if told else None


def _states(session: Session, study: Study) -> str:
    query = sa.select(samples.c.state, sa.func.count()).where(samples.c.study_id == study.id)
    numbers = dict(session.run(query.group_by(samples.c.state)).all())
    parts = [
        f"{numbers[state]:,} {'was' if numbers[state] == 1 else 'were'} {words}"
        for state, words in _STATES.items()
        if state in numbers
    ]
    unit = "sample" if has_groups(session, study.id) else "concept"
    return f"Of {counted(sum(numbers.values()), unit)}, {'; '.join(parts)}."
