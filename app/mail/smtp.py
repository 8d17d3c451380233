"""Hands one e-mail to the SMTP server that the settings name."""

import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import unquote, urlsplit

from app.settings import SMTP_PORTS, Settings

_TIMEOUT_SECONDS = 20


class NotSent(Exception):
    """The message is for the researcher, and never holds the password."""


def send_mail(settings: Settings, recipient: str, subject: str, body: str) -> None:
    url, trusted = urlsplit(settings.smtp_url or ""), ssl.create_default_context()
    address = url.hostname or "", url.port or SMTP_PORTS[url.scheme]
    try:
        message = _message(settings.mail_from or "", recipient, subject, body)
        with (
            smtplib.SMTP_SSL(*address, timeout=_TIMEOUT_SECONDS, context=trusted)
            if url.scheme == "smtps"
            else smtplib.SMTP(*address, timeout=_TIMEOUT_SECONDS)
        ) as server:
            if url.scheme == "smtp":
                server.starttls(context=trusted)
            if url.username:
                server.login(unquote(url.username), unquote(url.password or ""))
            server.send_message(message, to_addrs=[recipient])
    except (OSError, ValueError) as error:
        raise NotSent(_explained(error)) from None


def _message(sender: str, recipient: str, subject: str, body: str) -> EmailMessage:
    message = EmailMessage()
    message["From"], message["To"] = f"Satura <{sender}>", recipient
    message["Subject"] = " ".join(subject.split())
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=sender.rpartition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(body, cte="quoted-printable")
    return message


def _explained(error: Exception) -> str:
    match error:
        case smtplib.SMTPAuthenticationError():
            return "The mail server did not accept the user name and password."
        case smtplib.SMTPRecipientsRefused():
            return "The mail server did not accept the address."
        case smtplib.SMTPResponseException():
            return f"The mail server refused the message (SMTP {error.smtp_code})."
        case smtplib.SMTPNotSupportedError():
            return "The mail server does not offer the encryption or sign-in that was asked for."
        case ssl.SSLError():
            return "No trusted, encrypted connection to the mail server could be made."
        case ValueError():
            return "An address or the password holds a character that e-mail cannot carry."
    return "The mail server could not be reached."
