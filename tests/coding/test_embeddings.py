import json

import pytest

from coding.embeddings import load_encoder
from coding.language_models import ENGLISH, MULTILINGUAL, model_for
from coding.suggester import Suggester
from tests.coding.studies import coded, encoder_knowing


def test_an_encoder_finds_a_synonym_that_shares_no_letters():
    suggester = Suggester.from_coded(
        coded(), encoder=encoder_knowing({"woof": "barks", "hiss": "spits"})
    )
    assert suggester.suggest("dog", ["woof"])[0].candidates[0].code == "barks"
    suggester.set_label(1, "anger")
    suggester.learn("cat", "spits", 1)
    assert suggester.suggest("cat", ["hiss"])[0].candidates[0][::2] == (1, "spits", None)
    suggester.remove_code(1)
    assert 1 not in [one.code for one in suggester.suggest("cat", ["hiss"])[0].candidates]


def test_each_text_is_encoded_once():
    seen, encode = [], encoder_knowing({})
    suggester = Suggester(encoder=lambda texts: seen.extend(texts) or encode(texts))
    assert suggester.suggest("dog", ["barks"])[0].p_new == 1
    suggester.learn("dog", "barks", 1)
    suggester.suggest("dog", ["barks", "Howls", "howls"])
    assert sorted(filter(None, seen)) == ["barks", "howls"]


def test_examples_are_found_however_the_study_grew():
    pairs = {f"query {n}": f"example {n}" for n in range(40)}
    suggester = Suggester(encoder=encoder_knowing(pairs))
    for number, (query, example) in enumerate(pairs.items()):
        suggester.learn("dog", example, number)
        assert suggester.suggest("dog", [query])[0].candidates[0].code == number


@pytest.mark.parametrize(
    ("languages", "model"),
    [(["en-GB"], ENGLISH), (["es"], MULTILINGUAL), (["en", "de"], MULTILINGUAL)],
)
def test_the_model_suits_the_language(languages, model):
    assert model_for(languages) == model


def test_a_model_of_an_unknown_kind_is_named(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "t5"}))
    with pytest.raises(ValueError, match="it is a t5 model"):
        load_encoder(str(tmp_path))


def test_the_english_model_gives_the_similarities_that_its_makers_publish(hub):
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    output = load_encoder(ENGLISH.name)(texts)[:, :384]
    similarities = (2 * output @ output.T)[[0, 0, 1], [1, 2, 2]]
    assert similarities == pytest.approx([0.6660, 0.1046, 0.1411], abs=1e-3)


def test_the_english_model_finds_a_synonym(hub):
    rows = [*coded(), ("mouse", "is small", "small"), ("bear", "is big", "big")]
    suggester = Suggester.from_coded(rows, ["en"], load_encoder(ENGLISH.name))
    assert suggester.suggest("ant", ["little"])[0].candidates[0].code == "small"


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(ValueError, match="could not be loaded"):
        load_encoder(str(tmp_path))


def test_a_multilingual_model_matches_across_languages(hub):
    encoder = load_encoder(MULTILINGUAL.name)
    suggester = Suggester.from_coded(coded(), encoder=encoder)
    found = suggester.suggest("apple", ["es dulce", "ist rot"])
    assert [one.candidates[0].code for one in found] == ["sweet", "red"]


def test_a_vector_joins_two_layers_and_does_not_depend_on_its_batch(hub):
    encoder = load_encoder(MULTILINGUAL.name)
    [alone], [padded, _] = encoder(["red"]), encoder(["red", "grows on a tree in the garden"])
    assert alone == pytest.approx(padded, abs=1e-4)
    last, middle = alone.reshape(2, 384)
    assert (last @ last, middle @ middle) == pytest.approx((0.5, 0.5), abs=1e-4)
    assert last != pytest.approx(middle, abs=1e-2)
