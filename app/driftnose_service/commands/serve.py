from typing import Annotated

from typer import Option

from driftnose_service.commands.terminal import fail, load_config


def serve(
    host: Annotated[str | None, Option(show_default="127.0.0.1", help="Where to listen.")] = None,
    port: Annotated[int | None, Option(show_default="8000", help="The port.")] = None,
    database: Annotated[
        str | None, Option(show_default="driftnose.db", help="A database URL, or a SQLite file.")
    ] = None,
) -> None:
    """Migrate the database, then serve the API and learn in a second process."""
    import uvicorn
    from alembic.util import CommandError
    from sqlalchemy.exc import SQLAlchemyError

    from driftnose_service.application import create_app
    from driftnose_service.refresh.worker import LocalWorker
    from driftnose_service.service import Service
    from driftnose_service.web.guard import is_loopback

    config = load_config(host=host, port=port, database=database)
    if not config.token and not is_loopback(config.host):
        fail(f"listening on {config.host} needs a token; set DRIFTNOSE_TOKEN to a long secret")
    try:
        service = Service(config)
        service.database.migrate()
    except CommandError as error:
        fail(f"the database seems to be from a newer driftnose: {error}")
    except (SQLAlchemyError, ValueError, ImportError) as error:
        fail(f"the database cannot be opened: {getattr(error, 'orig', error)}")
    app = create_app(service, LocalWorker(config))
    uvicorn.run(app, host=config.host, port=config.port, access_log=False)
