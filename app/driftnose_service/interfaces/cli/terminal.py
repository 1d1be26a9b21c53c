"""How commands report progress and failure."""

import sys
from collections.abc import Mapping
from typing import Any, NoReturn

import typer
from pydantic import ValidationError
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from driftnose_service.core.config import Config


def fail(message: object) -> NoReturn:
    say(f"Error: {message}", err=True)
    raise typer.Exit(1)


def progress_bar() -> Progress:
    """It shows only on a terminal, and goes when it is done."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        redirect_stdout=sys.stdout.isatty(),
    )


def load_config(**options: Any) -> Config:
    """Load the configuration. Given options override the environment."""
    try:
        return Config(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        fail("; ".join(_sentence(fault) for fault in error.errors()))


def _sentence(fault: Mapping[str, Any]) -> str:
    """Describe the error without the value, which may be a secret."""
    return ": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])


def say(text: str, err: bool = False) -> None:
    """Print without control characters, which the names of files and devices may contain."""
    typer.echo(printable(text), err=err)


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in text)
