import html
import io
import re

import pytest

from app.accounts.models import Membership, Role
from app.analysis import jobs
from app.analysis.models import Rating
from app.analysis.stored_dataset import study_dataset
from app.db.transactions import db
from app.jobs.runner import RunningJob
from app.studies.models import Study, StudyChange
from app.studies.services import change_rule
from satura import analyse
from satura.reading.responses import read_dataset
from tests.app.exchange.studies import load
from tests.app.factories import add_list, code_phrases, make_account, make_study, rows, settle
from tests.satura.analysis.invented import as_csv, two_groups

LISTS = {
    "dog": [["barks", "pet"], ["barks", "loyal"], ["pet", "barks", "fur"]],
    "cat": [["pet", "purrs"], ["purrs"], ["claws", "purrs", "pet"]],
    "freedom": [["choice"], ["flag", "choice"], ["open", "air"]],
}


def filled_study(owner, **settings):
    study = make_study(owner, **settings)
    for concept, lists in LISTS.items():
        for texts in lists:
            add_list(study, concept, texts)
    code_phrases(study)
    settle()
    return study


@pytest.fixture
def study(owner):
    return filled_study(owner)


def run(client, study, name, **data):
    started = client.post(f"/studies/{study.id}/analysis/{name}", data=data)
    assert started.status_code == 302, started.text
    settle()
    return client.get(started.location, follow_redirects=True)


def test_a_study_with_no_lists_says_what_to_do(client, owner):
    study = make_study(owner)
    assert "nothing to analyse" in client.get(f"/studies/{study.id}/analysis").text
    assert "no lists to analyse" in run(client, study, "agreement").text


def test_a_result_shows_its_figures_and_downloads_in_every_format(client, study):
    page = run(client, study, "estimate", target="0,9")
    assert 'value="0.9"' in page.text
    base = page.request.path
    assert client.get(f"{base}/coverage.svg").mimetype == "image/svg+xml"
    assert client.get(f"{base}/coverage.png").data.startswith(b"\x89PNG")
    assert client.get(f"{base}/coverage.pdf").data.startswith(b"%PDF")
    lines = client.get(f"{base}/estimates.csv").data.decode("utf-8-sig").splitlines()
    assert lines[2].startswith("dog,3,4,7,2,1,")
    for missing in ("coverage.csv", "estimates.png", "coverage.json"):
        assert client.get(f"{base}/{missing}").status_code == 404


def test_a_large_figure_s_png_is_made_beforehand(client, study, monkeypatch):
    monkeypatch.setattr(jobs, "_QUICK_SVG_BYTES", 0)
    job = RunningJob(
        int(run(client, study, "dominance").request.path.split("/")[-1]), study.id, 0, 1
    )
    jobs.run_analysis(job, "dominance", {})
    monkeypatch.delattr(jobs, "convert")
    assert jobs.kept_figure(job.id, "dominance", "png").startswith(b"\x89PNG")


def test_a_share_may_be_typed_as_a_percentage(client, study):
    assert 'value="0.57"' in run(client, study, "estimate", target="57 %").text


def test_a_bad_setting_is_shown_beside_its_field_and_kept(client, study):
    page = client.post(f"/studies/{study.id}/analysis/curves", data={"sizes": "5, ten"})
    assert "“ten” is not a whole number" in page.text
    assert 'value="5, ten"' in page.text


def test_ratings_are_kept_and_a_bad_file_loses_nothing(client, study):
    good = io.BytesIO(b"concept,vision\nDog,5\ncat,4\nfreedom,1\nzebra,5\n"), "ratings.csv"
    assert "Agreement and vision" in run(client, study, "correlate", ratings=good).text
    bad = io.BytesIO(b"concept,smell\nzebra,5\n"), "ratings.csv"
    page = client.post(f"/studies/{study.id}/analysis/correlate", data={"ratings": bad})
    assert "rates none of this study’s concepts" in html.unescape(page.text)
    assert sorted(rating.value for rating in rows(Rating)) == [1, 4, 5]


def test_only_a_researcher_of_both_studies_may_compare_them(client_for, owner, study):
    other = filled_study(owner, name="Replication")
    colleague = make_account("colleague", study, Role.RESEARCHER)
    client = client_for(colleague)

    def set_role(role):
        with db.write() as session:
            found = rows(Membership, study_id=other.id, account_id=colleague.id)
            membership = (
                found[0] if found else Membership(study_id=other.id, account_id=colleague.id)
            )
            membership.role = role
            session.add(membership)

    set_role(Role.CODER)
    refused = client.post(f"/studies/{study.id}/analysis/compare", data={"versus": other.id})
    assert refused.status_code == 200
    assert "Replication" not in refused.text
    set_role(Role.RESEARCHER)
    page = run(client, study, "compare", versus=other.id, permutations="19", replicates="5")
    assert "For Replication and Test study at 3 lists" in page.text
    assert client_for(owner).get(page.request.path).status_code == 200
    set_role(Role.CODER)
    assert client.get(f"{page.request.path}/test.csv").status_code == 403


def test_the_report_states_the_study_s_own_rule_and_its_changes(client, owner, study):
    with db.write(study.id) as session:
        change_rule(session, session.get(Study, study.id), {"target": 0.8}, owner.id)
    [link] = re.findall(r'href="(/jobs/\d+/download)"', run(client, study, "report").text)
    page = html.unescape(client.get(link).text)
    methods = re.search(r'id="methods">Methods</h2>\s*<p>(.*?)</p>', page, re.DOTALL)[1]
    assert "9 participants produced 9 lists for 3 concepts (3 for each)" in methods
    assert "reached 0.8, with 15 to 100 lists" in methods
    assert "from 0.75 to 0.8" in methods
    assert "Of 3 concepts, 3 were still collecting" in methods
    assert rows(StudyChange)[-1].description in page
    cited = re.findall(r"([A-Z]\w+)(?: et al\.| and \w+),? \(?(20\d\d)", methods)
    assert len(set(cited)) >= 4
    for author, year in cited:
        assert re.search(rf"<li>{author}[^<]*\({year}\)", page)


def test_a_concept_with_no_lists_has_its_row_and_its_reason(client, owner):
    study = filled_study(owner, concepts=(*LISTS, "zebra"))
    assert "Not estimable: there are no lists." in run(client, study, "estimate").text
    assert "Left out, with fewer than 2 lists: zebra." in run(client, study, "dominance").text


def test_every_researcher_of_the_study_can_open_a_result(client, client_for, owner, study):
    address = run(client, study, "dominance").request.path
    report = run(client, study, "report").request.path
    for role, status in ((Role.RESEARCHER, 200), (Role.CODER, 403)):
        teammate = client_for(make_account(f"a-{role}", study, role))
        assert teammate.get(address).status_code == status
        assert teammate.get(f"{report}/download").status_code == status
        assert teammate.get(f"{address}/fits.csv").status_code == status
    other = make_study(owner)
    assert (
        client.get(f"/studies/{other.id}/analysis/results/{address.split('/')[-1]}").status_code
        == 404
    )


def test_a_repeated_word_does_not_refuse_a_ratings_file(client, study):
    text = b"concept,vision\ndog,5\ncat,4\nfreedom,1\nbat,5\nbat,2\ndog,5\n"
    page = html.unescape(run(client, study, "correlate", ratings=(io.BytesIO(text), "r.csv")).text)
    assert "Agreement and vision" in page
    assert "not used: “bat” (rows 5 and 6)" in page


def test_a_file_and_every_import_of_it_give_the_same_figures(owner):
    text = as_csv(two_groups(lists=6))
    datasets = [read_dataset(text.encode())]
    load(study := make_study(owner, []), text)
    with db.read() as session:
        datasets.append(study_dataset(session, study.id))
    for name in ("agreement", "richness"):
        quick = {"subsamples": 5, "permutations": 19, "replicates": 5, "seed": 3}
        direct, stored = (analyse(name, each, **quick).tables for each in datasets)
        assert [t.rows for t in direct.values()] == [t.rows for t in stored.values()]
