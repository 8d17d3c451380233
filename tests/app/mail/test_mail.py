import ssl
from datetime import timedelta

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from app.accounts.models import Role
from app.db.columns import now
from app.db.transactions import db
from app.jobs.queue import process_settings
from app.mail.models import Message, messages
from app.mail.outbox import deliver, notify
from app.mail.smtp import NotSent, send_mail
from app.rounds.models import rounds
from app.rounds.news import tell_teams
from app.rounds.proposals import propose
from app.rounds.tasks import end_finished_rounds
from app.settings import Settings
from satura.errors import InputError
from tests.app.factories import add_list, code_phrases, make_account, make_study, rows, settle
from tests.app.html_forms import open_form
from tests.app.rounds.studies import open_by_hand, paid_study, play
from tests.app.survey.walker import Walker
from tests.harness.servers import wait_until


def delivered(inbox):
    """Empties the inbox once nothing is on its way, giving each message's recipient and subject."""
    settle()
    tell_teams()
    deliver()
    wait_until(lambda: all(each.error or not each.due_at for each in rows(Message)))
    found = sorted((each["To"].partition("@")[0], each["Subject"]) for each in inbox)
    inbox.clear()
    return found


def tell(study, subject="hello"):
    with db.write(study.id) as session:
        notify(session, study.id, subject, Role.CODER, subject, "Çà va?")


def test_coders_hear_of_work_and_researchers_of_the_next_round_once(app, owner, mail_server):
    inbox, study = mail_server(), paid_study(owner, min_lists=3)
    make_account("ben", study, "coder")
    open_by_hand(study, 3, 6)
    play(Walker(app), study, range(3))
    assert delivered(inbox) == []
    end_finished_rounds()
    subject = "Test study: responses to code"
    assert delivered(inbox) == [("ben", subject), ("owner", subject)]
    assert delivered(inbox) == []
    code_phrases(study)
    settle()
    propose(study.id)
    assert delivered(inbox) == [("owner", "Test study: round 2 is ready to open")]
    assert delivered(inbox) == []


def test_researchers_hear_of_a_round_that_does_not_fill(owner, mail_server):
    inbox, study = mail_server(), paid_study(owner)
    open_by_hand(study, 3, 6)
    with db.write() as session:
        session.run(rounds.update().values(opened_at=now() - timedelta(hours=25)))
    assert delivered(inbox) == [("owner", "Test study: round 1 has not filled")]


@pytest.mark.parametrize(
    ("settings", "lists", "is_coded", "subject"),
    [
        ({}, [["barks"]] * 2, False, "responses to code"),
        ({}, [["barks"]] * 2, True, "every concept has stopped"),
        ({}, [[]] * 6, True, "participants skip a concept"),
        ({"participant_budget": 1}, [["barks"]], True, "the budget is spent"),
    ],
)
def test_a_study_without_rounds_says_what_it_needs(
    owner, mail_server, settings, lists, is_coded, subject
):
    study = make_study(owner, ["dog"], min_lists=2, **settings)
    for texts in lists:
        add_list(study, "dog", texts)
    if is_coded and any(lists):
        code_phrases(study)
    assert delivered(mail_server()) == [("owner", f"Test study: {subject}")]


def test_a_message_links_to_the_study_whose_name_stays_text(owner, mail_server):
    inbox, study = mail_server(), make_study(owner, name="Größe\nBcc: x@example.org")
    tell(study)
    wait_until(lambda: deliver() or inbox)
    [message] = inbox
    assert (message["Subject"], message["Bcc"]) == ("Größe Bcc: x@example.org: hello", None)
    link = f"https://norms.example.org/studies/{study.id}"
    assert message.get_content().splitlines()[:3] == ["Çà va?", "", link]


def test_a_refused_message_is_shown_on_progress_and_sent_later(client, owner, mail_server):
    inbox, study = mail_server(), make_study(owner)
    inbox.refusing = True
    tell(study)
    assert delivered(inbox) == []
    assert "SMTP 451" in client.get(f"/studies/{study.id}/progress").text
    inbox.refusing = False
    with db.write() as session:
        session.run(messages.update().values(due_at=now(), error=""))
    assert delivered(inbox) == [("owner", "Test study: hello")]
    assert "SMTP 451" not in client.get(f"/studies/{study.id}/progress").text


def test_anyone_can_stop_their_own_messages(client, owner, mail_server):
    inbox, study = mail_server(), make_study(owner)
    make_account("ben", study, "coder")
    open_form(client, "/account/e-mail").send(wants_mail=None)
    tell(study)
    assert delivered(inbox) == [("ben", "Test study: hello")]


def test_nothing_is_stored_without_a_mail_server(owner):
    tell(make_study(owner))
    assert rows(Message) == []


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_the_password_goes_only_to_a_trusted_server(mail_server, scheme, tmp_path, monkeypatch):
    authority, logins = trustme.CA(), []
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(context)

    def accept(_server, _session, _envelope, _mechanism, login):
        logins.append(tuple(login))
        return AuthResult(success=True)

    inbox = mail_server(
        f"{scheme}://ann%40lab:p%2Fw@localhost",
        authenticator=accept,
        auth_require_tls=scheme == "smtp",
        **{"tls_context" if scheme == "smtp" else "ssl_context": context},
    )
    with pytest.raises(NotSent, match="No trusted"):
        send_mail(process_settings(), "ben@example.org", "Hello", "")
    assert logins == []
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    send_mail(process_settings(), "ben@example.org", "Hello", "")
    assert (logins, len(inbox)) == ([(b"ann@lab", b"p/w")], 1)


def test_a_server_without_encryption_is_not_used_unless_the_setting_says_so(mail_server):
    mail_server("smtp://localhost")
    with pytest.raises(NotSent, match="does not offer the encryption"):
        send_mail(process_settings(), "ben@example.org", "Hello", "")


@pytest.mark.parametrize(
    ("url", "sender", "cause"),
    [
        ("mail.example.org", "a@example.org", "SATURA_SMTP_URL.*write it as"),
        ("smtp+plain://ann:secret@mail.example.org", "a@example.org", "unencrypted"),
        ("smtp://mail.example.org", None, "SATURA_MAIL_FROM.*needs a sender"),
    ],
)
def test_a_wrong_setting_is_explained(url, sender, cause):
    with pytest.raises(InputError, match=cause):
        Settings(smtp_url=url, mail_from=sender)
