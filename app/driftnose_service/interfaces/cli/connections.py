"""How commands reach the service or its database, and explain it when they cannot."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from driftnose_service.core.config import Config
from driftnose_service.interfaces.cli.terminal import fail, load_config

if TYPE_CHECKING:
    from driftnose.client import Client
    from driftnose_service.core.service import Service

ATTEMPTS = 4


@contextmanager
def client_of(project: str, url: str, device: str = "default") -> Iterator["Client"]:
    import httpx

    from driftnose.client import Client, ServiceError

    secret = (token := load_config().token) and token.get_secret_value()
    try:
        with Client(project, device, url=url, token=secret or None, attempts=ATTEMPTS) as client:
            yield client
    except (ServiceError, httpx.InvalidURL, OSError) as error:
        fail(error)


@contextmanager
def database_errors() -> Iterator[None]:
    from alembic.util import CommandError
    from pydantic import ValidationError
    from sqlalchemy.exc import SQLAlchemyError

    from driftnose_service.core.errors import Refusal, invalid
    from driftnose_service.storage.database import outage_cause

    try:
        yield
    except CommandError as error:
        fail(f"the database seems to be from a newer driftnose: {error}")
    except SQLAlchemyError as error:
        fail(f"the database cannot be opened: {outage_cause(error)}")
    except ValidationError as error:
        fail(invalid(error.errors()))
    except (Refusal, ValueError, OSError) as error:
        fail(error)


def open_service(config: Config) -> "Service":
    """Open the service and migrate its database."""
    from driftnose_service.core.service import Service

    with database_errors():
        service = Service(config)
        service.database.migrate()
    return service
