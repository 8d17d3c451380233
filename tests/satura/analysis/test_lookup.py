from satura.analysis.lookup import look_up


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
