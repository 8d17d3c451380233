import re
from base64 import b64decode
from io import BytesIO
from random import Random

import pytest
from PIL import Image

from app.protocol.models import Picture
from tests.app.factories import make_study, rows
from tests.app.survey.protocols import set_task

GIF = b64decode("R0lGODlhAQABAIAAAP///wAAACwAAAAAAQABAAACAkQBADs=")


def upload(client, study, files):
    data = {"files": [(BytesIO(content), name) for name, content in files.items()]}
    return client.post(f"/studies/{study.id}/pictures", data=data, follow_redirects=True).text


def test_a_picture_is_the_cue_of_the_concept_it_is_named_after(owner, client, walker):
    study = make_study(owner, ["ice cream"])
    upload(client, study, {"Ice_Cream.gif": GIF})
    [picture] = rows(Picture)
    client.post(f"/studies/{study.id}/pictures/{picture.concept_id}", data={"alt": "A cone"})
    set_task(study, word_with_picture=False)
    html = walker.start(study).html
    assert "ice cream" not in html.replace('data-concept="ice cream"', "")
    served = walker.client.get(re.search(r'<img src="(.+?)" alt="A cone"', html)[1])
    assert (served.data, served.mimetype) == (GIF, "image/gif")
    client.post(f"/studies/{study.id}/pictures/{picture.concept_id}", data={"remove": ""})
    assert not rows(Picture)


def test_each_bad_file_is_named_and_the_good_ones_are_kept(study, client):
    files = {"dog.gif": GIF, "cat.png": b"<svg/>", "cow.gif": GIF, "freedom.gif": GIF * 70_000}
    page = upload(client, study, files)
    for problem in ("“cat.png” is not a PNG", "“cow.gif” is not named", "“freedom.gif” is larger"):
        assert problem in page
    assert len(rows(Picture)) == 1


def saved(image, kind):
    image.save(file := BytesIO(), kind)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
def test_a_picture_that_is_cut_short_is_refused(study, client, kind):
    whole = saved(Image.frombytes("L", (64, 64), Random(1).randbytes(64 * 64)), kind)
    for length in (20, len(whole) // 2, len(whole) - 30):
        page = upload(client, study, {f"dog.{kind}": whole[:length]})
        assert re.search(f"“dog.{kind}” is (damaged|not a PNG)", page) and not rows(Picture)
    upload(client, study, {f"dog.{kind}": whole})
    assert rows(Picture)[0].media_type == f"image/{kind}"


def test_a_small_file_of_a_huge_picture_is_refused(study, client):
    huge = saved(Image.new("1", (8000, 8000)), "png")
    assert "over 50 megapixels" in upload(client, study, {"dog.png": huge})
