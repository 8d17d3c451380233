from app.db.transactions import db
from app.protocol.demographics import demographic_sentences
from app.protocol.models import Question
from app.studies.models import Group
from app.survey.models import Participant
from tests.app.factories import make_study, rows
from tests.app.html_forms import open_form
from tests.app.survey.protocols import change


def test_standard_questions_are_asked_in_each_group_s_language_and_summarised(
    owner, client, walker
):
    study = make_study(owner, ["dog"], ["english", "german"])
    english, german = rows(Group)
    change(Group, german.id, language="de")
    url = f"/studies/{study.id}/questions"
    for form in [open_form(client, url, "Add the standard questions") for _ in range(2)]:
        assert "Add the standard questions" not in form.send().text
    assert len(rows(Question)) == 8

    for group, given in (
        (english, ("20", "Woman")),
        (german, ("25,5", "Frau")),
        (german, ("1990", "Mann")),
        (english, ("", "")),
    ):
        asked = [each.id for each in rows(Question, group_id=group.id)]
        page = walker.send(walker.start(group), "barks")
        assert ("Wie alt sind Sie" in page.html) == (group is german)
        assert walker.answer(page, dict(zip(asked, given, strict=False))).ending == "finished"
    everybody = {each.id for each in rows(Participant)}
    with db.read() as session:
        assert demographic_sentences(session, study.id, everybody) == [
            "Age was known for 2 participants (M = 22.8 years, SD = 3.9, range 20 to 25.5).",
            "Gender was “Woman” for 2 and “Man” for 1 of the 3 participants who gave it.",
        ]
