"""Commands that work on the database itself, whether or not the service is running."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from driftnose_service.core.roles import Caller
from driftnose_service.interfaces.cli.connections import database_errors, open_service
from driftnose_service.interfaces.cli.options import DatabaseUrl
from driftnose_service.interfaces.cli.terminal import load_config, say

OPERATOR = Caller("operator", "admin")  # whoever can open the database
TokenId = Annotated[int, Argument(min=0, max=2**62, help="As 'token list' shows it.")]

token = Typer(help="Make, list, bind and revoke tokens.", no_args_is_help=True)


@token.command()
def create(
    name: Annotated[str, Argument(help="Whose it is.")],
    role: Annotated[str, Option(help="device, gateway, expert, viewer or admin.")],
    project: Annotated[str | None, Option(show_default="all", help="The one it reaches.")] = None,
    device: Annotated[
        str | None, Option(show_default="the first that it posts as", help="For the role device.")
    ] = None,
    database: DatabaseUrl = None,
) -> None:
    """Print a new token. Once one exists, every call needs one."""
    from driftnose_service.features.access import tokens
    from driftnose_service.features.access.schemas import TokenIn

    with database_errors():
        body = TokenIn(name=name, role=role, project=project, device=device)
        say(tokens.create(open_service(load_config(database=database)), OPERATOR, body).token)


@token.command("list")
def list_tokens(database: DatabaseUrl = None) -> None:
    """Show the tokens, without their secrets."""
    from driftnose_service.features.access import tokens

    for row in tokens.show_all(open_service(load_config(database=database)), OPERATOR).tokens:
        state = f", bound to {row.device}" if row.device else ""
        state += ", revoked" if row.revoked_at else ""
        say(f"{row.id}  {row.name}: {row.role} of {row.project or 'all projects'}{state}")


@token.command()
def bind(id: TokenId, device: str, database: DatabaseUrl = None) -> None:
    """Let a gateway's or a device's token post as this one device alone."""
    from driftnose_service.features.access import tokens
    from driftnose_service.features.access.schemas import Binding

    with database_errors():
        name = Binding(device=device).device
        bound = tokens.bind(open_service(load_config(database=database)), OPERATOR, id, name)
    say(f"Bound: {bound.name}, to {bound.device}")


@token.command()
def revoke(id: TokenId, database: DatabaseUrl = None) -> None:
    """Revoke the token with this id. A running service refuses it within a second."""
    from driftnose_service.features.access import tokens

    with database_errors():
        revoked = tokens.revoke(open_service(load_config(database=database)), OPERATOR, id)
    say(f"Revoked: {revoked.name}")


def backup(
    file: Annotated[Path, Argument(help="A new file.")], database: DatabaseUrl = None
) -> None:
    """Write everything to one SQLite file, while the service runs."""
    from driftnose_service.jobs.backup import back_up
    from driftnose_service.storage.database import Database

    with database_errors(), closing(Database(load_config(database=database).database)) as source:
        back_up(source, file)
    say(f"Written: {file}")


def restore(
    file: Annotated[Path, Argument(help="A backup, or a SQLite database of driftnose.")],
    database: DatabaseUrl = None,
    replace: Annotated[bool, Option("--replace", help="Delete what the database holds.")] = False,
) -> None:
    """Load a backup, whole or not at all. This also moves from SQLite to PostgreSQL."""
    from driftnose_service.jobs import backup as backups
    from driftnose_service.storage.database import Database

    with database_errors(), closing(Database(load_config(database=database).database)) as target:
        backups.restore(file, target, replace)
    say(f"Restored: {file}")
