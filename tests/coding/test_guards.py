import pytest
from hypothesis import given
from hypothesis import strategies as st

from coding.guards import difference

NEGATIONS = """is dangerous|is not dangerous; can fly|can't fly; can fly|can´t fly
can fly|CANNOT fly; edible|inedible; fair|unfair
legal|illegal; likes water|dislikes water; toxic|non-toxic
useful|useless; has wings|wingless; mercy|merciless; sugar|sugar free; not useful|not unuseful
free of sugar|sugar; sugar-free gum|sugar gum; libre de gluten|gluten; frei von Zucker|Zucker
big but not heavy|heavy but not big; con plumas|sin plumas; útil|inútil; común|poco común
giftig|ungiftig; hat Federn|hat keine Federn; farbig|farblos; comodo|scomodo; vola|non vola
il vole|il ne vole pas; voa|não voa; eetbaar|oneetbaar; опасный|неопасный; 危险|不危险
食べられる|食べられない; 날개가 있다|날개가 없다; يطير|لا يطير; บินได้|บินไม่ได้; zararlı|zararsız"""
NUMBERS = """has 4 legs|has 2 legs; four legs|two legs; has legs|has 4 legs; 4-legged|2-legged
1.5 m|15 m; -5 degrees|5 degrees; >4 wheels|4 wheels; first place|second place; bicycle|tricycle
vierbeinig|zweibeinig; dos patas|cuatro patas; due ali|4 ali; ٤ أرجل|٢ أرجل; 四条腿|两条腿
2 arms 4 legs|4 arms 2 legs"""
ALIKE = """has 4 legs|four legs; 1,5 m|1.5 m; ４ legs|4 legs; doesn't fly|does not fly; a pet|pet
never bites|does not bite; inedible|is inedible; harmless|is harmless; insect|insects
tiene un pico|tiene pico; intelligent|inteligent; fliegt nicht|kann nicht fliegen
free speech|freedom of speech; free speech|speech; allows free speech|free speech; is free|freedom
feel free|feel good; sugar free|no sugar; tiempo libre|tiempo; frei sein|Freiheit"""


def pairs(text):
    return [pair.strip().split("|") for pair in text.replace("\n", ";").split(";")]


@pytest.mark.parametrize(("one", "other"), pairs(NEGATIONS))
def test_a_negation_is_a_difference(one, other):
    assert difference(one, other).kind == difference(other, one).kind == "negation"


@pytest.mark.parametrize(("one", "other"), pairs(NUMBERS))
def test_a_number_is_a_difference(one, other):
    assert difference(one, other).kind == difference(other, one).kind == "number"


@pytest.mark.parametrize(("one", "other"), pairs(ALIKE))
def test_another_wording_is_no_difference(one, other):
    assert difference(one, other) is None


def test_the_message_shows_the_words_as_written():
    assert difference("inútil", "útil").message == "Differs in a negation: “inútil” against “útil”."
    assert difference("red", "not red").message == "Differs in a negation: “not”."


@given(st.text(), st.text())
def test_differing_is_mutual_and_nothing_differs_from_itself(one, other):
    assert difference(one, one) is None
    assert bool(difference(one, other)) == bool(difference(other, one))
