from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.accounts.models import Account
from app.analysis.services import ratings_of, replace_ratings
from app.analysis.stored_dataset import study_dataset
from app.db.columns import now
from app.db.transactions import db
from app.exchange import tasks
from app.exchange.imports import lifecycle, staging
from app.exchange.imports.plan import Choices
from app.exchange.imports.priming import prime, study_codebook
from app.exchange.imports.responses import import_responses
from app.exchange.models import Import, imports
from app.protocol.models import Picture
from app.review.codebook.changes import merge
from app.review.decisions import history
from app.review.decisions.log import codes_for
from app.review.decisions.undo import undo
from app.review.models import Code, Phrase, Primer, Recoding, RecodingPart
from app.studies.models import Concept, Group, Sample, StudyChange
from app.survey.models import Participant, Progress, Source, responses
from satura.errors import InputError
from satura.reading.codebooks import read_codebook
from satura.reading.responses import read_dataset
from tests.app.exchange.studies import (
    exported,
    load,
    remove_latest,
    row_counts,
    table,
    varied_study,
)
from tests.app.factories import (
    add_list,
    code_phrases,
    make_study,
    rows,
    sample_of,
    settle,
    wait_until,
)
from tests.satura.reading.examples import CLEAN, COUNTS, SAMPLES, counts_of

HEADER = "id,concept,response,code\n"


@pytest.fixture
def study(owner):
    return make_study(owner, ["dog"], min_lists=5, target=0.8)


def stored_counts(study):
    with db.read() as session:
        return counts_of(study_dataset(session, study.id))


def test_a_pilot_counts_towards_coverage_and_can_complete_a_concept(study):
    assert load(study, CLEAN) == "Imported 28 responses in 10 lists from 5 participants."
    assert stored_counts(study) == COUNTS
    assert sample_of(study, "piña").state == "complete"
    assert (sample_of(study, "corazón").state, sample_of(study, "corazón").used) == (
        "collecting",
        5,
    )


def test_each_response_keeps_its_code_and_later_ones_take_the_commonest(study):
    load(
        study,
        HEADER + "1,dog,bark,tree\n2,dog,Bark,sound\n3,dog,bark,sound\n1,dog,big,size\n2,dog,big,",
    )
    add_list(study, "dog", ["bark", "big"])
    assert table(study, "responses", "response", "code") == [
        *[("bark", "tree"), ("big", "size"), ("Bark", "sound"), ("big", ""), ("bark", "sound")],
        *[("bark", "sound"), ("big", "")],
    ]


def test_a_file_never_overrules_a_coder(study):
    add_list(study, "dog", ["bark"])
    code_phrases(study, {"bark": "sound"})
    load(study, HEADER + "1,dog,bark,tree\n2,dog,bark,")
    assert table(study, "responses", "code") == [("sound",), ("tree",), ("sound",)]


def test_raw_text_goes_to_the_coders(study):
    load(study, CLEAN, coded=False)
    assert sample_of(study, "piña").backlog == 15
    assert table(study, "codebook") == []


def test_the_same_lists_are_not_imported_twice_however_they_were_saved(study):
    load(study, CLEAN)
    before = row_counts(study)
    for again in (
        CLEAN,
        (SAMPLES / "excel_spanish.csv").read_bytes(),
        exported(study, "responses"),
    ):
        assert "nothing was added" in load(study, again)
    assert row_counts(study) == before


def test_a_file_that_has_grown_adds_only_its_new_participants(study):
    load(study, CLEAN)
    assert "1 list from 1 participant. Left as they were: 10 lists" in load(
        study, CLEAN + "p6,piña,dulce"
    )


@pytest.mark.parametrize(("same_people", "participants"), [(True, 1), (False, 2)])
def test_known_ids_with_other_lists_need_an_answer(study, same_people, participants):
    load(study, HEADER + "1,dog,a,a")
    with pytest.raises(InputError, match="--same-people or --different-people"):
        load(study, HEADER + "1,cat,b,b")
    load(study, HEADER + "1,cat,b,b", same_people=same_people)
    assert (len(rows(Participant)), sample_of(study, "cat").T) == (participants, 1)


def test_different_people_do_not_bring_the_unchanged_ones_in_twice(study):
    load(study, HEADER + "1,dog,a,a\n2,dog,b,b\n3,dog,c,c")
    again = load(study, HEADER + "1,dog,a,a\n2,dog,b,b\n3,dog,d,d", same_people=False)
    assert "1 list from 1 participant. Left as they were: 2 lists" in again
    assert (sample_of(study, "dog").T, sample_of(study, "dog").Q1) == (4, 4)


def test_an_old_export_does_not_bring_back_a_withdrawn_participant(study):
    participant = add_list(study, "dog", ["private"])
    old = exported(study, "responses")
    with db.write(study.id) as session:
        session.get(Participant, participant.id).progress = Progress.WITHDRAWN
        session.run(responses.delete())
    assert "nothing was added" in load(study, old)


def test_a_files_groups_replace_an_empty_default_group(study):
    load(study, "id,group,concept,code\n1,DE,dog,a\n1,IT,dog,a")
    assert [group.name for group in rows(Group)] == ["DE", "IT"]
    with pytest.raises(InputError, match=r"DE, IT.*--group"):
        load(study, CLEAN)
    load(study, CLEAN, group="it")
    assert [sample_of(study, "piña", group).T for group in ("DE", "IT")] == [0, 5]


def test_imports_keep_to_a_studys_limit_on_groups(study):
    load(study, "id,group,concept,code\n" + "".join(f"1,g{n},dog,a\n" for n in range(50)))
    with pytest.raises(InputError, match="over 50 groups"):
        load(study, "id,group,concept,code\n1,one more,dog,a")
    assert len(rows(Group)) == 50


def test_a_bare_name_is_the_studys_only_concept_of_that_name(owner):
    study = make_study(owner, [("bat", "animal", ""), ("bank", "river", ""), ("bank", "money", "")])
    load(study, HEADER + "1,Bat,a,a")
    assert sample_of(study, "bat (animal)").T == 1
    with pytest.raises(InputError, match="“bank” could be"):
        load(study, HEADER + "2,bank,a,a")


def import_until(study, step):
    """Each step commits by itself, and `step` runs after the first concept's."""
    dataset = read_dataset((HEADER + "1,dog,bark,sound\n1,cat,purr,sound").encode())
    import_responses(study.id, None, "pilot.csv", dataset, Choices(), lambda share: step())


def fail():
    raise OSError("The disk is full")


def test_an_import_that_fails_part_way_never_counted_and_leaves_nothing(study, monkeypatch):
    monkeypatch.setattr(staging, "_HOLD_SECONDS", 0)
    add_list(study, "dog", ["bark"])
    before = row_counts(study), exported(study, "responses")
    seen = []

    def look_and_fail():
        seen.append((len(rows(Participant)), stored_counts(study)["dog"].T, rows(Sample)[1].places))
        if len(seen) == 2:
            fail()

    with pytest.raises(OSError, match="disk is full"):
        import_until(study, look_and_fail)
    assert seen == [(2, 1, 0)] * 2
    assert (row_counts(study), exported(study, "responses")) == before


def test_the_sweep_removes_what_a_crash_left(study, monkeypatch):
    before = row_counts(study)
    with monkeypatch.context() as crashed, pytest.raises(OSError, match="disk is full"):
        crashed.setattr(staging, "_HOLD_SECONDS", 0)
        crashed.setattr(lifecycle, "discard", lambda *_: None)
        import_until(study, fail)
    with pytest.raises(InputError, match="under way"):
        load(study, CLEAN)
    with db.write() as session:
        session.run(imports.update().values(alive_at=now() - timedelta(minutes=1)))
    tasks.sweep()
    wait_until(lambda: not rows(Import))
    assert row_counts(study) == before


def test_only_the_latest_import_can_be_removed(study, client):
    load(study, HEADER + "a,dog,x,x")
    before = row_counts(study)
    load(study, CLEAN)
    first, latest = (f"/studies/{study.id}/data/imports/{each.id}/remove" for each in rows(Import))
    assert client.post(first).status_code == 400
    client.post(latest)
    settle()
    assert row_counts(study) == before
    assert [concept.name for concept in rows(Concept)] == ["dog"]


def test_the_history_outlives_an_import_whose_code_was_once_merged_into(study, owner, client):
    prime(study.id, "old.csv", read_codebook(b"code\nsound"))
    with db.write(study.id) as session:
        found = codes_for(session, study.id, ["noise", "sound"])
        undo(session, merge(session, found["noise"], found["sound"], owner.id), owner.id)
    client.post(f"/studies/{study.id}/data/imports/{rows(Import)[0].id}/remove")
    settle()
    with db.read() as session:
        [step, *_] = history.read_steps(session, history.steps(study.id))
        last = history.summarise(session, step, sa.true(), 0)
    assert (rows(Import), last["summary"]) == ([], "Undid: Merged “noise” into “sound”")


def test_priming_adds_codes_and_examples_once_and_no_data(study):
    book = read_codebook(b"concept,response,code,definition\ndog,Barks,sound,A noise\n,,size,")
    assert "2 new codes and 1 coded phrase." in prime(study.id, "old.csv", book)
    assert "0 new codes and 0 coded phrases." in prime(study.id, "old.csv", book)
    assert table(study, "codebook", "code", "definition") == [("size", ""), ("sound", "A noise")]
    assert sample_of(study, "dog").T == 0


def test_another_studys_decisions_prime_this_one(study, owner):
    other, _ = varied_study(owner)
    prime(study.id, other.name, study_codebook(other.id))
    primed = {
        (each.concept, each.phrase, each.responses) for each in rows(Primer, study_id=study.id)
    }
    assert {("piña", "dulce", 2), ("bat (animal)", "small", 1)} <= primed


def test_a_file_gives_categories_to_the_concepts_that_have_none(owner):
    study = make_study(owner, ["dog", ("cat", "", "pet"), "fig"])
    text = "id,concept,category,code\n1,dog,animal,a\n1,cat,animal,a\n1,bus,vehicle,a\n1,fig,,a"
    message = load(study, text)
    assert "and a category for 1 concept. The study keeps its own category for cat." in message
    assert [each.category for each in rows(Concept)] == ["animal", "pet", "", "vehicle"]
    assert load(study, text.replace("fig,,", "fig,fruit,")).startswith("Imported a category for 1")
    remove_latest(study)
    assert [each.category for each in rows(Concept)] == ["animal", "pet", "", "vehicle"]
    remove_latest(study)
    assert [each.category for each in rows(Concept)] == ["", "pet", ""]


def test_removing_an_import_takes_back_its_groups_and_definitions(study):
    add_list(other := make_study(rows(Account)[0]), "dog", ["bark"])
    code_phrases(other, {"bark": "sound"})
    prime(other.id, "old.csv", read_codebook(b"code,definition\nsound,A noise"))
    remove_latest(other)
    assert table(other, "codebook", "code", "definition") == [("sound", "")]

    load(study, "id,group,concept,code\n1,DE,dog,a\n1,IT,dog,a")
    with db.write(study.id) as session:
        preview = {"pseudonym": "P-1", "source": Source.PREVIEW, "included": False}
        session.add(Participant(study_id=study.id, group_id=rows(Group)[-1].id, **preview))
    remove_latest(study)
    assert [(group.name, group.key) for group in rows(Group, study_id=study.id)] == [("all", "all")]
    assert rows(StudyChange)[-1].description.startswith("Removed the import of 2 responses")


def test_ratings_outlive_the_import_that_brought_their_concepts(study):
    load(study, CLEAN)
    with db.write(study.id) as session:
        replace_ratings(session, study.id, {"vision": {"piña": 5, "dog": 4}})
    remove_latest(study)
    with db.read() as session:
        assert ratings_of(session, study.id) == {"vision": {"dog": 4}}
    load(study, CLEAN)
    with db.read() as session:
        assert ratings_of(session, study.id) == {"vision": {"dog": 4, "piña": 5}}


def test_removal_keeps_and_names_what_the_study_has_since_made_use_of(study):
    load(study, HEADER + "1,cat,purr,sound\n1,bus,big,size\n1,fig,sweet,taste")
    add_list(study, "cat", ["soft"])
    with db.write(study.id) as session:
        bus = rows(Concept, key="bus")[0]
        session.add(Picture(concept_id=bus.id, alt="", media_type="image/png", content=b"PNG"))
        second = Recoding(study_id=study.id, phrase_id=rows(Phrase, text="soft")[0].id)
        session.add(second)
        session.flush()
        session.add(RecodingPart(recoding_id=second.id, code_id=rows(Code, key="size")[0].id))
    assert remove_latest(study) == ["cat", "bus"]
    assert table(study, "codebook", "code") == [("size",)]


def test_pressing_remove_twice_removes_one_import(study, client):
    load(study, HEADER + "a,dog,x,x")
    load(study, CLEAN)
    url = f"/studies/{study.id}/data/imports/{rows(Import)[-1].id}/remove"
    client.post(url)
    assert "has been removed" in client.post(url, follow_redirects=True).text
    settle()
    assert "has been removed" in client.post(url, follow_redirects=True).text
    assert len(rows(Import)) == 1
