import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import ValidationError
from typer import Argument, Context, Exit, Option

from driftnose import DEFAULT_URL
from driftnose_service.core.heap import tune_heap
from driftnose_service.interfaces.cli.arrow import without_pandas
from driftnose_service.interfaces.cli.connections import client_of
from driftnose_service.interfaces.cli.options import DayFirst, Project, Url
from driftnose_service.interfaces.cli.terminal import fail, printable, progress_bar, say

if TYPE_CHECKING:
    from driftnose.files.sink import Sink
    from driftnose.files.source import Source
    from driftnose_service.features.imports.options import ImportOptions
    from driftnose_service.features.imports.reports import FileReport


def _panel(name: str) -> Any:
    return lambda text, *flags: Option(*flags, help=text, rich_help_panel=name)


labelling, table, trace = _panel("Labels"), _panel("For a table"), _panel("For traces")
Column = Annotated[str | None, table("Its name, or its number from 1.")]
Several = list[str] | None
ROLES = "sensor, context, label, amount, time, sample, key, device, file or metadata"


def import_files(
    context: Context,
    files: Annotated[list[Path], Argument(help="Files, folders or a manifest, oldest first.")],
    project: Project,
    device: Annotated[str, Option(envvar="DRIFTNOSE_DEVICE", help="Which nose.")] = "default",
    url: Url = DEFAULT_URL,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show how each file is read.")] = False,
    kind: Annotated[str | None, Option("--as", help="table, traces or results.")] = None,
    sheets: Annotated[
        Several, Option("--sheet", help="Read only this sheet of a workbook.")
    ] = None,
    measured_at: Annotated[
        str | None, Option(help="For files without times: 2026-03-01T12:00Z.")
    ] = None,
    timezone: Annotated[
        str | None, Option(help="Of times without one.", show_default="local")
    ] = None,
    labels: Annotated[bool, labelling("Send the labels that the files hold.")] = True,
    label: Annotated[str | None, labelling("One label for all that has none.")] = None,
    labels_from: Annotated[str | None, labelling("folder, name or sheet.")] = None,
    gas_names: Annotated[bool, labelling("Name classes 1 to 6 as the UCI set does.")] = False,
    tags: Annotated[Several, labelling("TAG=LABEL, for a Bosch log's tags.", "--tag")] = None,
    label_column: Column = None,
    time_column: Column = None,
    key_column: Column = None,
    sample_column: Column = None,
    features: Annotated[Several, table("A column that is one; repeat for each.")] = None,
    metadata: Annotated[Several, table("A column of numbers that is no feature.")] = None,
    roles: Annotated[Several, table(f"COLUMN=ROLE: {ROLES}.", "--role")] = None,
    rename: Annotated[Several, table("OLD=NEW, for a column.")] = None,
    missing: Annotated[Several, table("A value that means none, such as -200.")] = None,
    day_first: DayFirst = None,
    extractor: Annotated[str | None, trace("transient or steady, for a new project.")] = None,
    time_runs: Annotated[str | None, trace("down or across.")] = None,
    time_unit: Annotated[str | None, trace("s, ms, us or min.")] = None,
    rate_hz: Annotated[float | None, trace("Without a time column.")] = None,
    cut: Annotated[bool | None, trace("Make one trace of each exposure.", "--cut/--no-cut")] = None,
    window_seconds: Annotated[float | None, trace("Make one trace of each such stretch.")] = None,
) -> None:
    """Send files to a running service, which creates the project. Again, they add nothing."""
    from driftnose.files.sink import NotAllowed
    from driftnose.files.source import Source
    from driftnose_service.core.errors import invalid
    from driftnose_service.features.imports.options import ImportOptions
    from driftnose_service.features.imports.remote import RemoteSink
    from driftnose_service.features.imports.reports import total_of

    tune_heap()
    given = {n: v for n, v in context.params.items() if n in ImportOptions.model_fields}
    given |= {name: _pairs(given[name]) for name in ("roles", "rename", "tags")}
    try:
        options = ImportOptions(**{n: v for n, v in given.items() if v not in (None, ())})
        sources = [Source.on_disk(path) for path in dict.fromkeys(_gather(files))]
        is_lone = len(files) == 1 and not files[0].is_dir()
        listed = _listed_in(sources[0], options) if is_lone else ()
        with client_of(project, url) as client, without_pandas():
            reports = _run(sources, listed, options, RemoteSink(client))
            for name in sorted({name for report in reports for name in report.devices}):
                client.call("POST", "/refresh", {"device": name})
    except ValidationError as error:
        fail(invalid(error.errors()))
    except (ValueError, NotAllowed) as error:
        fail(error)
    say(total_of(reports))
    if dry_run:
        say("This was a dry run: nothing was stored.")
    if any(report.error for report in reports):
        raise Exit(1)


def _run(
    sources: list["Source"], listed: Iterable["Source"], options: "ImportOptions", sink: "Sink"
) -> list["FileReport"]:
    """Print each file's report as it comes. A note that repeats is shown only in a dry run."""
    from driftnose_service.features.imports.run import run
    from driftnose_service.features.imports.storing import Listener

    def show(name: str, done: int, total: int | None) -> None:
        bar.update(task, description=printable(name), completed=done, total=total or done + 1)

    def announce(name: str, classes: list[str]) -> None:
        say(f"New classes in {name}: {', '.join(classes)}")

    reports, told = [], set[str]()
    with progress_bar() as bar:
        task = bar.add_task("", total=None)
        for report in run(sources, options, sink, Listener(show, announce), listed):
            if report.error:
                say(f"Error: {report.error}", err=True)
            else:
                say("; ".join(filter(None, [f"{report.file}: {report.summary}", report.tally])))
            notes = [note for note in report.notes if options.dry_run or note not in told]
            for line in (*notes, *report.lines, *report.unmatched):
                say(f"  {line}")
            told.update(notes)
            reports.append(report)
    return reports


def _pairs(given: list[str] | None) -> dict[str, str]:
    if wrong := [pair for pair in given or () if "=" not in pair]:
        fail(f"{wrong[0]!r} has no '='; write it as in MQ2=sensor or 1001=coffee")
    return {name: value for name, _, value in (pair.rpartition("=") for pair in given or ())}


def _gather(given: list[Path]) -> Iterator[Path]:
    """Expand each folder to its files."""
    from driftnose.files.formats import READABLE
    from driftnose.files.source import suffix_of

    for path in given:
        if not path.is_dir():
            yield path
            continue
        inside = sorted((p for p in path.rglob("[!.~]*") if p.is_file()), key=_natural)
        if not any(suffix_of(p) in READABLE for p in inside):
            raise ValueError(f"{path} holds no file of a known kind: {', '.join(READABLE)}")
        for file in inside:
            if suffix_of(file) in READABLE:
                yield file
            else:
                say(f"{file}: passed over, since its format is not known")


def _listed_in(source: "Source", options: "ImportOptions") -> Iterator["Source"]:
    """The files that a lone manifest lists."""
    from driftnose.files.options import Options
    from driftnose.files.reader import read
    from driftnose.files.source import Source

    with suppress(ValueError):  # it is reported when the file is imported
        parts = read(source, Options(day_first=options.day_first))
        entries = [entry for part in parts if part.kind == "manifest" for entry in part.facts()]
        files = dict.fromkeys(Path(source.path.parent, str(entry.file)) for entry in entries)
        yield from [Source.on_disk(f) for f in files if f.is_file() and f != source.path]


def _natural(path: Path) -> str:
    """Puts batch2 before batch10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))
