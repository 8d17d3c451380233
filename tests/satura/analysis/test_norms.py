import csv
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from satura import ANALYSES, InputError, analyse, read_dataset, side_by_side, write_report
from satura.reading.codebooks import read_codebook
from tests.satura.analysis.invented import dataset_of, draw_lists, two_groups
from tests.satura.analysis.test_analyses import QUICK, cells, records

PETS = {
    "dog": [["barks", "animal"], ["animal", "barks", "fur"], ["animal"]],
    "cat": [["fur", "animal"], ["purrs"], ["fur"]],
    "fox": [["animal"], ["red", "animal"], ["red"]],
}
TABLE = b"""concept,feature,type,frequency,lists
dog,an_animal,taxonomic,9,10
dog,barks,sound,6,10
dog,has_fur,visual,3,10
cat,has_fur,visual,8,10
cat,an_animal,taxonomic,4,10
"""


def pets():
    return replace(dataset_of(PETS), code_types={"animal": "taxonomic", "fur": "visual"})


def by_property(result):
    return {(row["concept"], row["property"]): row for row in records(result, "norms")}


def test_with_equal_lists_the_measures_have_their_usual_definitions():
    result = analyse("norms", pets(), ratings={"size": {"Dog": 3}, "T": {"cat": 1}})
    animal, fur = (by_property(result)["dog", code] for code in ("animal", "fur"))
    names = "rank", "concepts_with_property", "distinguishing", "distinctiveness", "cue_validity"
    assert [animal[name] for name in names] == pytest.approx([1, 3, 0, 1 / 3, 3 / 6])
    assert [fur[name] for name in names] == pytest.approx([3, 2, 1, 1 / 2, 1 / 3])
    cat, dog, _ = records(result, "concepts")
    assert (dog["properties"], dog["distinguishing"], dog["rating_size"], cat["rating_T"]) == (
        3,
        2,
        3,
        1,
    )
    assert dog["mean_distinctiveness"] == pytest.approx((1 / 3 + 1 + 1 / 2) / 3)
    assert (dog["type_taxonomic"], dog["type_visual"], dog["untyped"]) == (1, 1, 1)


def test_wordings_are_counted_whatever_their_case():
    text = b"id,concept,response,code\n1,dog,Woofs,barks\n2,dog,woofs ,barks\n3,dog,yaps,barks\n"
    result = analyse("norms", text)
    assert records(result, "norms")[0]["wordings"] == "Woofs (2); yaps (1)"
    assert result.tables["wordings"].rows[1] == ["dog", "barks", "yaps", 1]


@pytest.mark.parametrize("cut_off", [{"min_frequency": 5}, {"min_share": 0.1}, {}])
def test_one_population_at_15_and_60_lists_has_the_same_number_of_properties(cut_off):
    rng = np.random.default_rng(0)
    samples = {f"{n} {T}": draw_lists(rng, T, steepness=0.6) for n in range(60) for T in (15, 60)}
    result = analyse("norms", dataset_of(samples), **cut_off)
    rows = records(result, "concepts")

    def ratio(column):
        few, many = (np.mean([r[column] for r in rows if r["T"] == T]) for T in (15, 60))
        return few / many

    assert ratio("properties") == pytest.approx(1, abs=0.05)
    assert abs(ratio("properties_observed") - 1) > 0.1
    assert "expected values at T = 15 lists" in result.notes[0]


def test_a_concept_that_has_hardly_begun_does_not_set_the_common_t():
    rng = np.random.default_rng(0)
    sizes = {"new": 1, "old": 12, "older": 20}
    result = analyse("norms", dataset_of({c: draw_lists(rng, T) for c, T in sizes.items()}))
    new, old, _ = records(result, "concepts")
    assert (new["common_T"], new["properties"], old["common_T"]) == (None, None, 12)
    assert new["properties_observed"] > 0
    assert "Too few lists" in new["note"]


def test_a_backlog_withholds_or_marks_the_figures_across_concepts():
    dataset = dataset_of({"rose": [["is red"], ["is red"]], "blood": [[None, None]] * 2})
    [row] = records(analyse("norms", dataset), "norms")
    assert (row["share"], row["cue_validity"], row["distinctiveness_observed"]) == (1, None, None)
    assert row["note"].startswith("Provisional: 66% of the responses have no code yet.")
    assert records(analyse("norms", dataset), "concepts")[1]["density"] is None
    [row] = records(analyse("norms", dataset, provisional=True), "norms")
    assert (row["cue_validity"], row["note"][:11]) == (1, "Provisional")


def test_leaving_out_a_type_keeps_t_and_the_other_positions():
    whole, part = (analyse("norms", pets(), without_type=kinds) for kinds in ((), "Taxonomic"))
    assert ("dog", "animal") not in by_property(part)
    before, after = (by_property(result)["dog", "barks"] for result in (whole, part))
    assert [after[name] for name in ("T", "salience", "rank")] == [3, before["salience"], 1]
    assert "“Taxonomic” were left out" in " ".join(part.methods)
    with pytest.raises(InputError, match="The types are: taxonomic, visual"):
        analyse("estimate", pets(), without_type="functional")


@pytest.mark.parametrize("name", [name for name in ANALYSES if name != "norms"])
def test_any_analysis_leaves_out_a_type_as_if_nobody_had_listed_it(name):
    plain = two_groups(lists=5)
    extra = [r._replace(code="thing", position=0) for r in plain.responses if r.position == 1]
    typed = replace(plain, responses=plain.responses + extra, code_types={"thing": "taxonomic"})
    found = analyse(name, typed, without_type="taxonomic", **QUICK)
    assert cells(found) == pytest.approx(cells(analyse(name, plain, **QUICK)))


def test_split_half_reliability_is_near_what_a_second_study_finds():
    rng = np.random.default_rng(0)
    first, second = (dataset_of({f"c{n}": draw_lists(rng, 30) for n in range(10)}) for _ in "ab")
    [overall] = records(analyse("split-half", first, subsamples=20), "overall")
    assert overall["reliability"] == pytest.approx(2 * overall["r"] / (1 + overall["r"]))
    a, b = (Counter((r.concept, r.code) for r in each.responses) for each in (first, second))
    r = np.corrcoef([[a[cell], b[cell]] for cell in a | b], rowvar=False)[0, 1]
    assert overall["reliability"] == pytest.approx(r, abs=0.03)


def test_earlier_norms_match_names_with_underscores():
    lists = {"Dog": [["an animal", "barks", "has fur"], ["an animal", "barks"], ["an animal", "x"]]}
    result = analyse("earlier-norms", dataset_of(lists | {"elk": [["big"]] * 3}), earlier=TABLE)
    [dog] = records(result, "concepts")
    assert (dog["pairs"], dog["r"]) == (3, pytest.approx(1))
    assert "Left out, with no earlier norms: elk." in result.notes
    with pytest.raises(InputError, match="none of these concepts"):
        analyse("earlier-norms", dataset_of({"elk": [["big"]]}), earlier=TABLE)


def test_a_table_of_frequencies_serves_the_analyses_that_need_no_lists(tmp_path):
    table = read_dataset(TABLE)
    fur = by_property(analyse("norms", table, without_type="taxonomic"))["cat", "has_fur"]
    assert (fur["share"], fur["salience"], fur["cue_validity"]) == (
        0.8,
        None,
        pytest.approx(8 / 11),
    )
    assert analyse("similarity", table).tables["jaccard"].rows[0][2] == pytest.approx(1 / 3)
    assert analyse("norms", side_by_side([("a", table), ("b", pets())])).tables["norms"].rows
    with pytest.raises(InputError, match="This analysis needs"):
        analyse("agreement", table)
    with pytest.raises(InputError, match="only those of 3 or more lists"):
        analyse("estimate", table)
    page = write_report(table, tmp_path / "report.html").read_text("utf-8")
    assert "production frequencies for 2 concepts, from 10 lists each" in page


def test_the_norms_table_reads_back_as_frequencies():
    again = read_dataset(analyse("norms", pets()).to_pandas())
    assert again.code_types == pets().code_types
    for name, table in (("estimate", "estimates"), ("similarity", "cosine")):
        assert records(analyse(name, again), table) == records(analyse(name, pets()), table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("concept,feature,pf\ndog,barks,3", "does not say of how many lists"),
        ("concept,feature,pf,lists\ndog,barks,31,30", "Row 2: the frequency 31 is more than"),
        ("concept,feature,pf,lists\ndog,barks,0.5,30", "Row 2: the frequency “0.5” is not"),
        ("concept,feature,pf,lists\ndog,barks,5,30\ndog,fur,5,20", "Row 3: it has 20 lists"),
        ("concept,feature,pf,lists\n,barks,5,30", "Row 2: it lacks its concept"),
    ],
)
def test_a_faulty_table_of_frequencies_names_its_fault(text, message):
    with pytest.raises(InputError, match=message):
        read_dataset(text.encode())


def test_a_table_of_frequencies_primes_a_codebook():
    book = read_codebook(TABLE)
    assert book.examples["cat", "has fur", "has fur"] == 8
    assert book.types == {"an animal": "taxonomic", "barks": "sound", "has fur": "visual"}


def test_a_type_column_that_describes_concepts_gives_no_code_types():
    text = b"id,concept,type,code\n1,dog,concrete,barks\n1,dog,concrete,fur\n1,joy,abstract,warm\n"
    assert read_dataset(text).code_types == {}
    assert read_dataset(text, columns={"type": "type"}).code_types["warm"] == "abstract"


def share_matching(found, path, columns):
    """For each (our column, McRae's, tolerance), the share of their rows that we match."""
    with path.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    ours = {(row["concept"], row.get("property")): row for row in found}
    return [
        np.mean(
            [
                abs(ours[row["concept"], row.get("property")][own] - float(row[theirs])) <= within
                for row in rows
                if row[theirs] and (row["concept"], row.get("property")) in ours
            ]
        )
        for own, theirs, within in columns
    ]


def test_mcraes_published_measures_are_reproduced(shared):
    table = read_dataset(shared / "data/mcrae_frequencies.csv")
    path = shared / "expected/mcrae_properties.csv"
    exact = [(name, name, 0) for name in ("rank", "concepts_with_property", "distinguishing")]
    strength = ("intercorrelational_strength",) * 2 + (0.1,)
    found = records(analyse("norms", table), "norms")
    assert len(found) == 7257
    *counts, strengths = share_matching(found, path, [*exact, strength])
    assert min(counts) > 0.99
    assert strengths > 0.98
    found = records(analyse("norms", table, without_type="taxonomic"), "concepts")
    within = {"properties": 0, "distinguishing": 0, "mean_distinctiveness": 1e-3}
    within |= {"mean_cue_validity": 1e-3, "density": 0.5}
    columns = [(name, f"{name}_without_taxonomic", each) for name, each in within.items()]
    *others, density = share_matching(found, shared / "expected/mcrae_concepts.csv", columns)
    assert min(others) > 0.99
    assert density > 0.95
