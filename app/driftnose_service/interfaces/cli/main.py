"""The driftnose command."""

import typer

from driftnose_service.interfaces.cli.admin import backup, restore, token
from driftnose_service.interfaces.cli.bench import bench, download
from driftnose_service.interfaces.cli.demo import demo
from driftnose_service.interfaces.cli.import_files import import_files
from driftnose_service.interfaces.cli.mqtt import mqtt
from driftnose_service.interfaces.cli.people import label, status
from driftnose_service.interfaces.cli.predict import predict
from driftnose_service.interfaces.cli.serve import serve, worker

app = typer.Typer(
    help="Online drift correction for electronic noses.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    serve,
    demo,
    status,
    label,
    predict,
    mqtt,
    worker,
    backup,
    restore,
    bench,
    download,
):
    app.command()(command)
app.command("import")(import_files)
app.add_typer(token, name="token")


def main() -> None:
    app()
