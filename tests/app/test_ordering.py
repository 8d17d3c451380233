import html

import pytest
import sqlalchemy as sa

from app.db.transactions import db
from app.monitor.services import sample_rows
from satura import ANALYSES, analyse
from satura.ordering import alphabetical
from satura.output.charts import render
from tests.app.exchange.studies import table
from tests.app.factories import add_list, code_phrases, make_study
from tests.satura.analysis.invented import dataset_of

NAMES = ["árbol", "Barco", "cáscara", "crucero", "papa", "papá", "zorro", "ёж", "ель"]
BACKWARDS = NAMES[::-1]


@pytest.fixture
def study(owner):
    study = make_study(owner, concepts=BACKWARDS)
    for name in NAMES:
        add_list(study, name, ["x"])
    add_list(study, "zorro", BACKWARDS)
    code_phrases(study)
    return study


def in_order(page):
    return sorted(NAMES, key=lambda name: page.lower().index(f">{name.lower()}<"))


def test_accents_only_settle_ties():
    assert sorted(BACKWARDS, key=alphabetical) == NAMES


def test_pages_and_tables_list_names_alphabetically(client, study):
    for path in ("progress", "concepts", "codebook"):
        assert in_order(client.get(f"/studies/{study.id}/{path}").text) == NAMES, path
    assert in_order(client.get(f"/studies/{study.id}/progress?desc=1").text) == BACKWARDS
    assert list(dict.fromkeys(row["concept"] for row in table(study, "norms"))) == NAMES
    codes = [row["code"] for row in table(study, "codebook") if row["code"] != "x"]
    assert codes == [name.lower() for name in NAMES]


def test_a_page_of_the_dashboard_does_not_sort_every_concept(study):
    with db.read() as session:
        if session.bind.dialect.name != "sqlite":
            pytest.skip("PostgreSQL rightly sorts a table this small")
        query = sample_rows(study.id).compile(session.bind, compile_kwargs={"literal_binds": True})
        plan = str(session.run(sa.text(f"EXPLAIN QUERY PLAN {query}")).all())
    assert "ix_concept_alphabetical" in plan
    assert "B-TREE FOR ORDER BY" not in plan


@pytest.mark.parametrize("name", ["norms", "curves"])
def test_a_figure_s_panels_are_in_alphabetical_order(name):
    dataset = dataset_of({concept: [["a", "b"], ["a"], ["c"]] for concept in BACKWARDS})
    figure = next(ANALYSES[name].figures(analyse(name, dataset)))
    assert in_order(render(figure.chart).decode()) == NAMES


def test_a_name_with_quotes_gets_its_panel():
    names = ['say "hi"', "it's", "a\\b", "007"]
    dataset = dataset_of({concept: [["a", "b"], ["a"], ["c"]] for concept in [*names, "a\u2028b"]})
    drawn = render(next(ANALYSES["norms"].figures(analyse("norms", dataset))).chart).decode()
    assert all(f">{name}<" in html.unescape(drawn) for name in names)
