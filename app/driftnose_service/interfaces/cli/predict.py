"""The `predict` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from driftnose import DEFAULT_URL
from driftnose.prediction import Prediction
from driftnose_service.interfaces.cli.connections import client_of
from driftnose_service.interfaces.cli.options import Project, Url
from driftnose_service.interfaces.cli.terminal import fail, say

if TYPE_CHECKING:
    from driftnose.client import Client


def predict(
    files: Annotated[list[Path], Argument(help="Traces or tables, as 'import' reads them.")],
    project: Project,
    device: Annotated[str, Option(envvar="DRIFTNOSE_DEVICE", help="Which nose.")] = "default",
    url: Url = DEFAULT_URL,
    kind: Annotated[str | None, Option("--as", help="table or traces.")] = None,
    rate_hz: Annotated[float | None, Option(help="For traces without a time column.")] = None,
    cut: Annotated[bool | None, Option("--cut/--no-cut", help="Answer each exposure.")] = None,
) -> None:
    """Print the answer to each file's traces or rows. Nothing is stored."""
    from driftnose.client import ServiceError

    given, refused = {"kind": kind, "rate_hz": rate_hz, "cut": cut}, False
    with client_of(project, url, device) as client:
        settings = client.call("GET", "")
        for path in files:
            try:
                answers = list(_answers(client, path, given, settings))
            except (ValueError, ServiceError) as error:
                named = str(error).startswith(path.as_posix())
                say(f"Error: {error}" if named else f"Error: {path}: {error}", err=True)
                refused = True
                continue
            for place, answer in answers:
                if answer is None:
                    fail("the project has no model yet; it needs labelled readings")
                where = f"{path}, {place}" if len(answers) > 1 else path
                say(f"{where}: {_worded(answer, settings['amount_unit'])}")
    if refused:
        raise Exit(1)


def _answers(
    client: "Client", path: Path, given: dict[str, Any], settings: dict[str, Any]
) -> Iterator[tuple[str, Prediction | None]]:
    from driftnose.files import options
    from driftnose.files.reader import read
    from driftnose.files.records import Facts, Trace, facts_in

    for part in read(path, options.Options(**given), options.Project(**settings)):
        for record in part.records:
            if isinstance(record, Facts):
                raise ValueError("it holds no readings")
            if isinstance(record, Trace):
                clock = (
                    {"rate_hz": record.rate_hz} if record.times is None else {"times": record.times}
                )
                answers = [client.predict_trace(record.samples, **clock)]
            else:
                answers = client.predict(record.values)
            sheet = f"sheet {part.sheet}, " if part.sheet else ""
            places = (f"{sheet}line {facts.line}" for facts in facts_in(record))
            yield from zip(places, answers, strict=True)


def _worded(answer: Prediction, unit: str | None) -> str:
    words = [f"{answer['label']} ({answer['confidence']:.0%})"]
    if amount := answer["amount"]:
        numbers = amount["value"], amount["low"], amount["high"]
        value, low, high = (f"{float(f'{n:.3g}'):g}" for n in numbers)
        words.append(f"{value} {unit or ''}".strip() + f" ({low} to {high})")
    return ", ".join(words + ["unfamiliar"] * answer["unfamiliar"])
