import csv
import io
import json
import re
import zipfile

import jsonschema
import pytest
from sqlmodel import SQLModel

from app.accounts.models import Account
from app.accounts.services import authenticate
from app.exchange.archive.contents import (
    ARCHIVED,
    LEFT_OUT,
    archived_columns,
    archived_tables,
    referenced_table,
)
from app.exchange.archive.restoring import restore_archive
from app.exchange.exports.catalogue import EXPORTS
from app.exchange.jobs import restore_upload
from app.jobs.models import Job, JobKind
from app.jobs.runner import RunningJob
from app.protocol.models import Picture
from app.review.models import Action, Code
from app.studies.models import Study
from satura.errors import InputError
from tests.app.exchange.stored_archive import FOLDER
from tests.app.exchange.studies import archive_of, exported, load, row_counts, table, varied_study
from tests.app.factories import make_account, make_study, rows, settle


def edited(archive, path, old, new):
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            content = source.read(name).decode()
            copy.writestr(name, re.sub(old, new, content, count=1) if name == path else content)
    return file


def records(package, path):
    return list(csv.DictReader(io.StringIO(package.read(path).decode(), newline="")))


def zipped_again(archive, rename):
    """`rename` gives each file's new name, or None to leave it out."""
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        copy.writestr("__MACOSX/study/._datapackage.json", "")
        for name in filter(rename, source.namelist()):
            copy.writestr(rename(name), source.read(name))
    return file


def test_every_table_is_archived_or_knowingly_left_out(database):
    assert set(SQLModel.metadata.tables) == ARCHIVED ^ LEFT_OUT.keys()


def test_no_archived_column_is_a_secret_or_an_id_that_would_go_stale(database):
    columns = [column for each in archived_tables() for column in archived_columns(each)]
    assert [str(c) for c in columns if re.search("token|secret|password|email", c.name)] == []
    assert [str(c) for c in columns if c.name.endswith("_id") and not referenced_table(c)] == []


def test_a_restored_study_has_the_same_records_and_tables(owner):
    study, _ = varied_study(owner)
    copy = restore_archive(archive_of(study), make_account("heir").id)
    assert row_counts(copy) == row_counts(study)
    for name in EXPORTS.keys() - {"wordlistsanalytics"}:
        assert exported(copy, name) == exported(study, name), name
    assert (copy.status, copy.link_token == study.link_token) == ("paused", False)
    assert len({picture.content for picture in rows(Picture)}) == 1
    split = rows(Action, study_id=copy.id)[-1]
    assert split.details == {"code_id": rows(Code, study_id=copy.id, key="small")[0].id}
    assert authenticate(rows(Account, id=split.account_id)[0].email, "") is None


def test_a_file_imported_before_archiving_is_still_known(owner):
    study, _ = varied_study(owner)
    load(study, text := "id,group,concept,code\nz,blind,piña,a")
    assert "nothing was added" in load(restore_archive(archive_of(study), owner.id), text)


def test_an_archive_describes_its_files_and_holds_no_secrets(owner):
    study, secrets = varied_study(owner)
    with zipfile.ZipFile(archive_of(study)) as package:
        files = {name: package.read(name).decode() for name in package.namelist()}
    assert [secret for secret in secrets if secret in "".join(files.values())] == []
    resources = json.loads(files.pop("datapackage.json"))["resources"]
    described = {r["path"]: ",".join(f["name"] for f in r["schema"]["fields"]) for r in resources}
    assert described == {path: content.split("\n")[0] for path, content in files.items()}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.zip")), ids=lambda path: path.stem)
def test_an_archive_of_every_release_restores_whole(owner, path):
    with path.open("rb") as file:
        study = restore_archive(file, owner.id)
    with zipfile.ZipFile(path) as package:
        for name, restored in row_counts(study).items():
            if f"database/{name}.csv" in package.namelist():
                assert restored == len(records(package, f"database/{name}.csv")), name
        for name in ("responses", "excluded", "participants", "codebook"):
            then = records(package, f"tables/{name}.csv")
            assert table(study, name, *then[0]) == [tuple(row.values()) for row in then], name
    assert table(study, "estimates", "concept", "group", "T", "S_obs", "U")[::2] == [
        ("bat (animal)", "blind", "2", "12", "13"),
        ("piña", "blind", "3", "2", "3"),
    ]


DAMAGE = [
    ("datapackage.json", r'"archiveVersion": \d+', '"archiveVersion": 99', "later release"),
    ("datapackage.json", '"satura"', '"other"', "not a Satura study archive"),
    ("database/response.csv", "pinned", "novel", "columns of database/response.csv"),
    ("datapackage.json", '"pinned"', '"novel"', "later release"),
    ("datapackage.json", r'"schema": "\w+"', '"schema": "9999"', "later release"),
    ("datapackage.json", "database/answer.csv", "other.csv", "lacks the table answer"),
    ("database/response.csv", r"\n(\d+),\d+", r"\n\1,999999", "missing record"),
    ("database/response.csv", r"\n\d+", r"\nx", "row 2 of database/response.csv"),
    ("database/concept.csv", r"(\n.*)", r"\1\1", "do not fit together"),
    ("database/study.csv", r",0\.5,", ",5.0,", "stopping rule"),
    ("database/picture.csv", "image/png", "text/html", "not a PNG"),
]


def test_a_damaged_archive_is_refused_and_leaves_nothing(owner):
    study, _ = varied_study(owner)
    archive = archive_of(study)
    for *edit, cause in DAMAGE:
        with pytest.raises(InputError, match=cause):
            restore_archive(edited(archive, *edit), owner.id)
    settle()
    assert [each.id for each in rows(Study)] == [study.id]


@pytest.mark.parametrize(
    "damage",
    [
        ("database/response.csv", r"\n\d+", r"\nx", "row 2 of database/response.csv"),
        ("database/concept.csv", r"(\n.*)", r"\1\1", "do not fit together"),
        ("database/listing.csv", "submitted", "lost", "listing has a bad value"),
    ],
)
def test_an_earlier_releases_damaged_archive_is_refused_too(owner, damage):
    *edit, cause = damage
    with pytest.raises(InputError, match=cause):
        restore_archive(edited(FOLDER / "version-1.zip", *edit), owner.id)
    assert rows(Study) == []


def test_an_archive_that_lacks_a_listed_table_is_refused(owner):
    for archive in (archive_of(make_study(owner)), FOLDER / "version-1.zip"):
        lacking = zipped_again(archive, lambda name: None if "answer" in name else name)
        with pytest.raises(InputError, match=r"lacks database/answer\.csv"):
            restore_archive(lacking, owner.id)


@pytest.mark.parametrize("slash", ["/", "\\"])
def test_an_archive_that_was_zipped_again_with_its_folder_restores(owner, slash):
    study, _ = varied_study(owner)
    again = zipped_again(archive_of(study), lambda name: f"my study/{name}".replace("/", slash))
    assert exported(restore_archive(again, owner.id), "responses") == exported(study, "responses")


def test_the_descriptor_follows_the_data_package_specification(owner, shared):
    specification = json.loads((shared / "specs" / "datapackage-1.0.json").read_text("utf-8"))
    with zipfile.ZipFile(archive_of(varied_study(owner)[0])) as package:
        jsonschema.validate(json.loads(package.read("datapackage.json")), specification)


def test_a_restore_links_to_its_study_and_is_not_repeated_after_a_crash(client, owner):
    (archive := archive_of(make_study(owner))).seek(0)
    started = client.post("/studies/restore", data={"file": (archive, "study.zip")})
    settle()
    _, copy = rows(Study)
    assert re.search(rf'href="/studies/{copy.id}/?">Open', client.get(started.location).text)
    [job] = rows(Job, kind=JobKind.RESTORE_UPLOAD)
    assert restore_upload(RunningJob(job.id, None, owner.id, 2), **job.arguments) == job.result
    assert len(rows(Study)) == 2


def test_a_study_restored_beside_its_original_gets_another_name(owner):
    study = make_study(owner)
    names = [restore_archive(archive_of(study), owner.id).name for _ in range(2)]
    assert names == [f"{study.name} (restored)", f"{study.name} (restored 2)"]
    assert restore_archive(archive_of(study), make_account("ana").id).name == study.name
