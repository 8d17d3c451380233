import html
import io
import re

from app.exchange.archive.restoring import restore_archive
from app.exchange.imports.priming import prime, study_codebook
from app.review.models import Code
from app.studies.models import Study
from satura import read_dataset
from satura.reading.codebooks import read_codebook
from tests.app.analysis.test_views import filled_study, run
from tests.app.exchange.studies import archive_of, exported, load, remove_latest, table
from tests.app.factories import make_study, rows, settle

TYPED = """id,concept,response,code,type
1,dog,a pet,pet,taxonomic
1,dog,woofs,barks,sound
2,dog,furry,fur,
2,cat,pet,pet,taxonomic
1,cat,purrs,purrs,sound
"""
TYPES = [("barks", "sound"), ("fur", ""), ("pet", "taxonomic"), ("purrs", "sound")]
EARLIER = b"concept,feature,pf,lists\ndog,barks,9,10\ndog,pet,5,10\ndog,fur,2,10\nelk,big,3,10\n"


def test_types_go_through_import_export_archive_and_priming(owner):
    load(study := make_study(owner, []), TYPED)
    assert table(study, "codebook", "code", "type") == TYPES
    assert ("pet", "taxonomic") in table(study, "norms", "property", "type")
    types = {code: kind for code, kind in TYPES if kind}
    assert read_dataset(exported(study, "responses")).code_types == types
    assert read_codebook(exported(study, "codebook")).types == types
    archive = io.BytesIO(archive_of(study).getvalue())
    restore_archive(archive, owner.id)
    assert table(rows(Study)[-1], "codebook", "code", "type") == TYPES
    prime((primed := make_study(owner)).id, "other", study_codebook(study.id))
    assert table(primed, "codebook", "code", "type") == TYPES


def test_removing_an_import_takes_back_its_codes_and_types(owner):
    study = filled_study(owner)
    before = table(study, "codebook", "code", "type")
    load(study, TYPED.replace("fur,", "soft,tactile"))
    assert ("pet", "taxonomic") in table(study, "codebook", "code", "type")
    remove_latest(study)
    assert table(study, "codebook", "code", "type") == before
    assert not rows(Code, label="soft")


def test_a_page_leaves_out_a_ticked_type_and_keeps_the_tick(client, owner):
    load(study := make_study(owner, []), TYPED)
    form = client.get(f"/studies/{study.id}/analysis/norms").text
    box = re.search(r'for="(without-type-\d+)">taxonomic', form)[1]
    page = run(client, study, "norms", **{box: "y"})
    assert re.search(rf'<input checked[^>]*name="{box}"', page.text)
    assert b",pet," not in client.get(f"{page.request.path}/norms.csv").data


def test_earlier_norms_are_kept_for_the_report_and_a_bad_file_loses_nothing(client, owner):
    study = filled_study(owner)
    assert "Upload earlier norms" in client.get(f"/studies/{study.id}/analysis").text
    page = run(client, study, "earlier-norms", earlier=(io.BytesIO(EARLIER), "old.csv"))
    assert "Share of lists in both norms" in page.text
    bad = {"earlier": (io.BytesIO(b"concept,feature,pf\ndog,barks,9\n"), "old.csv")}
    refused = html.unescape(
        client.post(f"/studies/{study.id}/analysis/earlier-norms", data=bad).text
    )
    assert "Add a column headed “lists”" in refused
    assert "has earlier norms for 1 concept" in refused
    started = client.post(f"/studies/{study.id}/analysis/report")
    settle()
    assert "also in the earlier norms" in client.get(f"{started.location}/download").text
