from satura import analyse
from satura.analysis.lookup import look_up
from tests.satura.analysis.invented import dataset_of


def test_a_bare_name_finds_its_only_sense():
    assert look_up(["Bat (animal)", "dog", "cat"], {"bat": 1, "DOG": 2}) == {
        "Bat (animal)": 1,
        "dog": 2,
    }


def test_a_bare_name_is_not_shared_between_senses():
    labels = ["bat (animal)", "bat (sport)", "bank", "bank (river)"]
    assert look_up(labels, {"bat": 1, "bat (sport)": 2, "bank": 3}) == {"bat (sport)": 2, "bank": 3}


def test_the_whole_label_goes_before_the_name():
    assert look_up(["bat (animal)"], {"bat": 1, "bat (animal)": 2}) == {"bat (animal)": 2}


def test_an_analysis_is_limited_to_a_concept_by_its_bare_name():
    dataset = dataset_of({"bat (animal)": [["flies"], ["flies"]], "dog": [["barks"], ["barks"]]})
    table = next(iter(analyse("estimate", dataset, only=["Bat"]).tables.values()))
    assert [row[0] for row in table.rows] == ["bat (animal)"]
