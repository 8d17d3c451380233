"""What the report says, and how it prints figures."""

from satura.analysis.catalogue import ANALYSES
from satura.analysis.options import Options
from satura.analysis.results import Output, Result
from satura.analysis.samples import Samples, side_by_side
from satura.progress import no_progress
from satura.reading.responses import read_dataset
from satura.report.methods import methods_paragraph
from satura.report.presentation import present
from tests.satura.analysis.invented import dataset_of, two_groups


def methods(dataset, *names, **options):
    samples = Samples(dataset, Options(subsamples=3, permutations=19, replicates=3, **options))
    results = {ANALYSES[name].subject: ANALYSES[name].run(samples) for name in names}
    return methods_paragraph(dataset, samples, results, None)


def test_a_file_with_no_codes_is_not_called_coded():
    told = methods(read_dataset(b"id,concept,response\n1,dog,barks\n2,dog,Barks\n2,dog,big"))
    assert "The 3 responses entered the analyses word for word" in told
    assert "code" not in told


def test_uncoded_responses_are_told_apart_with_what_they_do_to_the_figures():
    told = methods(dataset_of({"dog": [[None], [None, None]]}))
    assert "None of the 3 responses had been coded. Each counted as a property that nobody" in told
    partly = read_dataset(
        b"id,concept,response,code\n1,dog,barks,loud\n2,dog,big,\n2,dog,yaps,loud"
    )
    told = methods(partly)
    assert "Of the 3 responses, 2 fell under 1 property code. The other 1 had not been" in told
    assert "understates coverage" in told


def test_the_test_of_the_groups_is_given_once_unless_the_anova_has_a_subset():
    dataset = two_groups(lists=4)
    assert methods(dataset, "agreement", "compare", "anova").count("A test with") == 1
    del dataset.categories["bus"]
    told = methods(dataset, "agreement", "compare", "anova")
    first, second = told.split("The test was repeated on the subset in the ANOVA, 9 of 10 concepts")
    assert "of 10 concepts differed" in first
    assert "of 9 concepts differed" in second
    assert "In the ANOVA, 2 samples with no type (bus (blind), bus (sighted)) were left out" in told
    assert "an effect of condition appears even where groups are alike" in told


def test_a_caveat_that_analyses_share_is_said_once_with_their_names():
    lists = [["a", "b"], ["a"], ["a", "c"], ["b"]]
    dataset = dataset_of({"cat": lists, "dog": lists[:3], "fig": lists[:1]})
    told = methods(dataset, "estimate", "curves", "agreement")
    assert "in the 2 concepts with two or more lists, of which" in told
    assert (
        "In the curves and the analysis of agreement, 1 concept with fewer than 2 lists (fig) was "
        "left out."
    ) in told
    assert "was compared at 3 lists, averaging larger samples over 3 random subsamples" in told


def test_nothing_is_claimed_that_could_not_be_computed():
    assert "could not be estimated" in methods(dataset_of({"dog": [["a"]]}), "estimate")
    equal = dataset_of({"dog": [["a"], ["a", "b"]], "cat": [["a"], ["a"]]})
    told = methods(equal, "dominance", "correlate", ratings={"size": {"dog": 1, "cat": 2}})
    assert [word for word in ("regressed", "correlated", "subsample") if word in told] == []


def test_two_studies_and_a_choice_of_concepts_are_declared():
    study = dataset_of({"dog": [["a"], ["b"]], "cat": [["c"]]})
    told = methods(side_by_side([("first", study), ("second", study)]), only=("dog",))
    assert told.startswith("Two studies were treated as groups. The studies share 3 of 3 codes.")
    assert "These were chosen from the 2 concepts in the data." in told


def test_f_has_two_decimals_beside_a_large_one(monkeypatch):
    monkeypatch.setattr(type(ANALYSES["anova"]), "figures", lambda *_: ())
    result = Result({"anova": Output("ANOVA", ["F", "SS"], [[412.345, 0.5], [0.04, 0.00021]])})
    shown = present(ANALYSES["anova"], result, lambda name, content: list(content), no_progress)
    assert shown["tables"][0]["rows"] == [["412.35", "0.50000"], ["0.04", "0.00021"]]
