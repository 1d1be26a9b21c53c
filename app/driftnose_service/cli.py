"""The driftnose command."""

import typer

from driftnose_service.commands.bench import bench, download
from driftnose_service.commands.import_files import import_files
from driftnose_service.commands.serve import serve

app = typer.Typer(
    help="Online drift correction for electronic noses.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serve)
app.command("import")(import_files)
app.command()(bench)
app.command()(download)


def main() -> None:
    app()
