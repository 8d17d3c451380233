import io

from app.analysis.study_methods import protocol_of
from app.db.transactions import db
from app.exchange.archive.restoring import restore_archive
from app.exchange.archive.writing import write_archive
from app.recruiters.models import Recruit, Recruiter
from app.studies.models import groups
from tests.app.exchange.studies import load
from tests.app.factories import add_list, make_study

PILOT = "participant,concept,response,code\n1,dog,barks,loud\n2,dog,yaps,loud"


def methods(study):
    with db.read() as session:
        return " ".join(protocol_of(session, study).sentences)


def test_an_imported_study_claims_no_rule_task_or_coding_mode(owner):
    load(study := make_study(owner), PILOT)
    assert methods(study) == (
        "The data were collected elsewhere and imported. "
        "Of 2 reviewed responses, 100.0% were imported with their codes."
    )


def test_a_study_with_both_kinds_of_participant_says_so(owner):
    load(study := make_study(owner), PILOT)
    add_list(study, "dog", ["bites"])
    assert "recruited through an open link" in methods(study)
    assert "A concept was assigned until" in methods(study)
    assert "The lists of 2 participants were collected elsewhere" in methods(study)


def test_languages_and_recruiters_are_those_that_participants_had(owner):
    study = make_study(owner, groups=("Chile", "Brazil", "France"), language="es")
    people = [add_list(study, "dog", ["barks"], group) for group in ("Chile", "Brazil")]
    with db.write(study.id) as session:
        for name, language in (("Brazil", "pt-BR"), ("France", "fr")):
            session.run(groups.update().filter_by(name=name).values(language=language))
        session.add_all(
            Recruit(study_id=study.id, participant_id=person.id, recruiter=recruiter)
            for person, recruiter in zip(people, (Recruiter.SONA, Recruiter.PROLIFIC), strict=True)
        )
    assert "recruited on Prolific and through SONA." in methods(study)
    assert "did the task in Portuguese or Spanish," in methods(study)
    write_archive(study.id, archive := io.BytesIO())
    assert "recruited" not in methods(restore_archive(archive, owner.id))
