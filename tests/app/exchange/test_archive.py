import io
import json
import re
import zipfile

import pytest
from sqlmodel import SQLModel

from app.accounts.models import Account
from app.accounts.services import authenticate
from app.exchange.archive.contents import (
    ARCHIVED,
    LEFT_OUT,
    VERSION,
    archived_columns,
    archived_tables,
    referenced_table,
)
from app.exchange.archive.restoring import restore_archive
from app.exchange.archive.writing import write_archive
from app.exchange.exports.catalogue import EXPORTS
from app.protocol.models import Picture
from app.review.models import Action, Code
from app.studies.models import Study
from satura.errors import InputError
from tests.app.exchange.stored_archive import FOLDER
from tests.app.exchange.studies import exported, load, row_counts, table, varied_study
from tests.app.factories import rows, settle


def archive_of(study):
    write_archive(study.id, file := io.BytesIO())
    return file


def edited(archive, path, old, new):
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            content = source.read(name).decode()
            copy.writestr(name, re.sub(old, new, content, count=1) if name == path else content)
    return file


def test_every_table_is_archived_or_knowingly_left_out(database):
    assert set(SQLModel.metadata.tables) == ARCHIVED ^ LEFT_OUT.keys()


def test_no_archived_column_is_a_secret_or_an_id_that_would_go_stale(database):
    columns = [column for each in archived_tables() for column in archived_columns(each)]
    assert [str(c) for c in columns if re.search("token|secret|password|email", c.name)] == []
    assert [str(c) for c in columns if c.name.endswith("_id") and not referenced_table(c)] == []


def test_a_restored_study_has_the_same_records_and_tables(owner):
    study, _ = varied_study(owner)
    copy = restore_archive(archive_of(study), owner.id)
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


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_an_archive_of_every_version_restores(owner, version):
    with (FOLDER / f"version-{version}.zip").open("rb") as file:
        study = restore_archive(file, owner.id)
    assert table(study, "estimates", "concept", "group", "T", "S_obs", "U")[::2] == [
        ("bat (animal)", "blind", "2", "12", "13"),
        ("piña", "blind", "3", "2", "3"),
    ]


DAMAGE = [
    ("datapackage.json", r'"archiveVersion": \d+', '"archiveVersion": 99', "later release"),
    ("datapackage.json", '"satura"', '"other"', "not a Satura study archive"),
    ("database/response.csv", "pinned", "novel", "later release"),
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
