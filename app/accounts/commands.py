from pathlib import Path

import click

from app.operations.commands import data_option
from satura.commands.console import say
from satura.errors import InputError


@click.command()
@data_option
@click.argument("email")
def reset_password(data: Path | None, email: str) -> None:
    """Give the account with this address a new password, and sign it out everywhere."""
    from app.accounts.forms import MIN_PASSWORD_LENGTH
    from app.accounts.services import find_account, set_password
    from app.db.transactions import db
    from app.operations.migrations import connect_to_existing
    from app.settings import Settings

    connect_to_existing(Settings(data=data))
    with db.read() as session:
        account = find_account(session, email)
    if account is None:
        raise InputError(f"No account has the address {email}.")
    password = click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    if len(password) < MIN_PASSWORD_LENGTH:
        raise InputError(f"A password needs at least {MIN_PASSWORD_LENGTH} characters.")
    set_password(account.id, password)
    say(f"The password of {account.email} is changed.")
