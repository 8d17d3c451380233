from playwright.sync_api import expect

from tests.app.accessibility import assert_accessible
from tests.app.factories import make_study
from tests.app.protocol.test_pictures import GIF
from tests.app.survey.browsing import go_on


def test_a_researcher_sets_up_a_two_group_picture_study_and_previews_it(new_page, owner):
    study = make_study(owner, ["dog"], groups=["blind"], status="draft")
    page = new_page(owner)

    def save(button="Save"):
        assert_accessible(page)
        with page.expect_navigation():
            page.get_by_role("button", name=button).click()

    page.goto(f"/studies/{study.id}/task")
    page.get_by_label("Give clues").check()
    save()
    page.get_by_role("link", name="pictures").click()
    page.get_by_label("Add pictures").set_input_files(
        {"name": "dog.gif", "mimeType": "image/gif", "buffer": GIF}
    )
    page.get_by_role("button", name="Upload").click()
    page.get_by_label("Alternative text").fill("A spaniel")
    save()

    page.goto(f"/studies/{study.id}/questions/new")
    page.get_by_label("Question", exact=True).fill("Can you see?")
    page.get_by_label("Choosing the group").check()
    page.get_by_label("Options", exact=True).fill("No\nYes")
    save()
    assert_accessible(page)
    page.goto(f"/studies/{study.id}/groups/new")
    page.get_by_label("Name").fill("sighted")
    save()
    page.get_by_label("By their answer").check()
    page.get_by_label("the answer “No”").select_option(label="blind")
    page.get_by_label("the answer “Yes”").select_option(label="sighted")
    save()
    page.get_by_role("link", name="Texts of sighted").click()
    page.get_by_label("Context sentence").fill("Picture it.")
    save()

    page.goto(f"/studies/{study.id}/preview")
    go_on(page), go_on(page)
    expect(page.get_by_text("Please answer this question.")).to_be_visible()
    assert_accessible(page)
    page.get_by_label("Yes").check()
    go_on(page), go_on(page)
    expect(page.get_by_text("Picture it.")).to_be_visible()
    expect(page.get_by_label("Clue 1")).to_be_focused()
    assert page.get_by_alt_text("A spaniel").evaluate("image => image.naturalWidth") == 1
    assert_accessible(page)


def test_leaving_unsaved_texts_asks_first_and_saving_does_not(new_page, owner):
    page, asked = new_page(owner), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.goto(f"/studies/{make_study(owner).id}/texts")
    page.get_by_label("Consent", exact=True).fill("We run this study.")
    with page.expect_event("dialog"):
        page.get_by_role("link", name="Preview").click(no_wait_after=True)
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Consent", exact=True)).to_have_value("We run this study.")
    assert asked == ["beforeunload"]
