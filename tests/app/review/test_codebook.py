import pytest

from app.review.models import Decision
from tests.app.factories import add_list, rows, sample_of, settle
from tests.app.html_forms import open_form
from tests.app.review.coder import coding, labels, responses_in_codebook


@pytest.fixture
def coded(study, ana):
    add_list(study, "dog", ["fur", "hairy", "barks"])
    add_list(study, "dog", ["hair"])
    for text, label in (("fur", "fur"), ("hairy", "hair"), ("barks", "barks"), ("hair", "hair")):
        ana.decide(text, label)
    return coding(study)


def test_a_merge_counts_a_list_once_and_keeps_who_decided(study, ana, ben, coded):
    coder_id = rows(Decision)[0].account_id
    assert "Merged “hair” into “fur”" in ben.change("hair", "merge", into="FUR")
    sample = sample_of(study, "dog")
    assert (sample.S_obs, sample.U, labels(study)) == (2, 3, ["barks", "fur"])
    assert {decision.account_id for decision in rows(Decision)} == {coder_id}


def test_each_change_undoes_in_one_step_after_a_restart(study, ana, coded, restart):
    hairy = ana.use_of("hair", "hairy")
    changes = [
        ("split", {"part": hairy, "to": "shaggy"}),
        ("merge", {"into": "fur"}),
        ("edit", {"label": "coat", "definition": "Any covering."}),
    ]
    for do, form in changes:
        ana.change("hair", do, **form)
        assert coding(study) != coded
        restart()
        assert ana.post("undo").status_code == 200
        assert (coding(study), labels(study)) == (coded, ["barks", "fur", "hair"])
    assert ana.code("hair").definition == ""


@pytest.mark.parametrize(
    ("do", "form", "message"),
    [
        ("edit", {"label": "Fur", "definition": "typed"}, "already a code “fur”"),
        ("edit", {"label": " ", "definition": "typed"}, "needs a label"),
        ("merge", {"into": "typed"}, "no code “typed”"),
        ("merge", {"into": "hair"}, "into itself"),
        ("split", {"to": "typed"}, "Tick the phrases"),
        ("split", {"to": "typed", "part": 10**6}, "just been recoded"),
    ],
)
def test_a_refused_change_says_why_and_keeps_what_was_typed(study, ana, coded, do, form, message):
    page = ana.change("hair", do, **form)
    assert message in page and ("typed" in page) == ("typed" in form.values())
    assert coding(study) == coded


def test_only_an_unused_code_can_be_removed(study, ana, coded):
    ana.submit("/codebook", label="spare", definition="Kept for later.")
    assert "spare" in ana.page("/codebook?q=later")
    assert "in use" in ana.submit(f"/codebook/{ana.code('fur').id}/remove")
    ana.submit(f"/codebook/{ana.code('spare').id}/remove")
    assert labels(study) == ["barks", "fur", "hair"]


def test_likely_duplicates_are_listed_and_opposites_are_not(study, ana):
    for label in ("has a tail", "has tail", "is dangerous", "is not dangerous"):
        ana.submit("/codebook", label=label)
    ana.submit("/codebook/duplicates")
    settle()
    page = ana.page("/codebook/duplicates")
    assert "has tail" in page and "dangerous" not in page
    ana.submit(f"/codebook/{ana.code('has tail').id}/merge/{ana.code('has a tail').id}")
    assert "No two codes" in ana.page("/codebook/duplicates")


def test_earlier_decisions_are_found_by_phrase_concept_or_code(study, ana, coded):
    ana.change("barks", "edit", label="noisy")
    for words, hits in (("HAIR", 2), ("noisy", 1), ("dog fur", 1), ("cat", 0), ("%", 0)):
        assert ana.page(f"/coding/decisions?q={words}").count("coding?phrase=") == hits


def test_merged_parts_of_one_response_count_once_and_split_apart_again(study, ana):
    add_list(study, "dog", ["soft and fluffy"])
    ana.decide("soft and fluffy", *({"code": part, "text": part} for part in ("soft", "fluffy")))
    ana.change("fluffy", "merge", into="soft")
    assert responses_in_codebook(ana) == {"soft": 1}
    assert "soft + soft" not in ana.page("/coding/decisions")
    ana.change("soft", "split", part=ana.use_of("soft", "fluffy"), to="fluffy")
    assert coding(study) == ["soft and fluffy: soft + fluffy"]
    assert responses_in_codebook(ana) == {"fluffy": 1, "soft": 1}


def test_a_response_whose_two_codes_are_merged_has_one(study, ana):
    add_list(study, "dog", ["long tail"])
    ana.decide("long tail", "long", "tail")
    ana.change("long", "merge", into="tail")
    assert coding(study) == ["long tail: tail"]
    ana.post("undo")
    assert coding(study) == ["long tail: long + tail"]


def test_the_history_calls_a_split_a_split(ana, coded):
    ana.change("hair", "split", part=ana.use_of("hair", "hairy"), to="shaggy")
    ana.post("undo")
    page = ana.page("/coding/history")
    assert page.count("Split “hair”, moving 1 phrase to “shaggy”") == 2 and "Undid: Split" in page


def test_a_merge_has_the_concepts_of_both_codes_recomputed(study, ana, coded):
    add_list(study, "cat", ["coat"])
    ana.decide("coat", "fur", concept="cat")
    versions = [sample_of(study, "cat").data_version]
    for change in (lambda: ana.change("hair", "merge", into="fur"), lambda: ana.post("undo")):
        change()
        versions.append(sample_of(study, "cat").data_version)
    assert versions[0] < versions[1] < versions[2]


def test_a_rename_on_an_earlier_page_keeps_a_colleagues_definition(ana, ben, coded):
    url = f"{ana.root}/codebook/{ana.code('hair').id}"
    renaming, rival, late = (open_form(ana.client, url) for _ in range(3))
    open_form(ben.client, url).send(definition="Any strands.")
    renaming.send(label="mane")
    assert ana.code("mane").definition == "Any strands."
    assert "Nothing was saved" in rival.send(definition="Only on the head.").text
    ben.change("mane", "merge", into="fur")
    assert "has left the codebook" in late.send(label="locks").text


def test_saving_a_code_unchanged_is_no_step(ana, coded):
    open_form(ana.client, f"{ana.root}/codebook/{ana.code('hair').id}").send()
    assert "Defined" not in ana.page("/coding/history")


def test_the_searches_ignore_accents(study, ana):
    add_list(study, "dog", ["pequeño"])
    ana.decide("pequeño", "Árbol")
    for path in ("/codebook?q=arbol", "/coding/decisions?q=ARBOL", "/coding/decisions?q=pequeno"):
        assert "Árbol" in ana.page(path)


def test_a_label_of_invisible_characters_is_refused(study, ana, coded):
    assert "A code needs a label" in ana.change("hair", "edit", label="\u200b")
    assert ana.post("decisions", decisions=[ana.ruling("fur", "\u200b")]).status_code == 400
    assert labels(study) == ["barks", "fur", "hair"]


def test_a_definition_typed_for_a_code_that_was_just_merged_is_handed_back(ana, ben, coded):
    form = open_form(ana.client, f"{ana.root}/codebook/{ana.code('hair').id}")
    ben.change("hair", "merge", into="fur")
    assert "Long strands only." in form.send(definition="Long strands only.").text
