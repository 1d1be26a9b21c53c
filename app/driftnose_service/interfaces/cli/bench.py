import re
import shlex
import signal
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.console import Console
from rich.table import Table
from rich.text import Text
from typer import Argument, Context, Option, echo

from driftnose_service.interfaces.cli.options import DayFirst
from driftnose_service.interfaces.cli.terminal import fail, load_config, progress_bar, say

if TYPE_CHECKING:
    from driftnose.datasets.batches import Columns, Dataset
    from driftnose.evaluation.scores import Result

UCI_FOLDER = Path("data/uci-drift")
TABLES = {".csv", ".tsv", ".xlsx"}
Column = Annotated[str | None, Option(help="Its name.", rich_help_panel="For a table")]


def bench(
    context: Context,
    data: Annotated[
        list[Path] | None,
        Argument(
            help="Folders of batchN.dat files; CSV, TSV or xlsx tables; or folders of tables.",
            show_default=str(UCI_FOLDER),
        ),
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(
            help="Settings joined by +, frozen, margin, or module:Class.",
            show_default="auto, al-dc-er+elm",
        ),
    ] = None,
    protocol: Annotated[
        list[str] | None, Option(help="See docs/bench.md.", show_default="held-out-1")
    ] = None,
    labels: Annotated[
        list[int] | None, Option(min=0, help="Labels a batch.", show_default="20")
    ] = None,
    amounts: Annotated[
        bool, Option("--amounts", help="Give amounts with the labels, and score the estimates.")
    ] = False,
    papers: Annotated[bool, Option("--papers", help="Rebuild both papers' tables.")] = False,
    seeds: Annotated[int, Option(min=1, max=100, help="How many shuffles.")] = 3,
    out: Annotated[Path, Option(help="Where the report and CSV files go.")] = Path("bench-results"),
    url: Annotated[
        str | None, Option(help="A running service to score, in projects that are then deleted.")
    ] = None,
    label_column: Column = None,
    batch_column: Column = None,
    date_column: Column = None,
    group_column: Column = None,
    ignore: Annotated[
        list[str] | None, Option(help="A column that is no feature.", rich_help_panel="For a table")
    ] = None,
    period: Annotated[
        str | None, Option(help="day, week, month or year.", rich_help_panel="For a table")
    ] = None,
    day_first: DayFirst = None,
) -> None:
    """Compare drift methods on fair splits. --method, --protocol and --labels can be repeated."""
    from httpx import InvalidURL
    from threadpoolctl import threadpool_limits

    from driftnose.client import ServiceError
    from driftnose.datasets.batches import Columns
    from driftnose.evaluation.bench import PAPERS, check, grid, has_amounts, run
    from driftnose.evaluation.remote import Address
    from driftnose.evaluation.report import render
    from driftnose.evaluation.scores import Trial
    from driftnose.evaluation.tables import write_tables

    trials = list(PAPERS) if papers else []
    if method or protocol or labels or not papers:
        chosen = grid(
            protocol or ["held-out-1"], method or ["auto", "al-dc-er+elm"], labels or [20]
        )
        trials = list(dict.fromkeys([*trials, *chosen]))
    named = (label_column, batch_column, date_column, group_column)
    sys.path.append(str(Path.cwd()))  # where a user's own method is likely to lie
    service = None
    if url:
        service = Address(url, token.get_secret_value() if (token := load_config().token) else None)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    try:
        datasets = _read(data or [UCI_FOLDER], Columns(*named, ignore or (), period, day_first))
        for dataset in datasets:
            check(dataset, trials)
        if amounts and not any(map(has_amounts, datasets)):
            raise ValueError("--amounts needs a column of amounts, and no data set has one")
        out.mkdir(parents=True, exist_ok=True)
        with progress_bar() as progress, threadpool_limits(1):
            batches = sum(len(dataset.batches) - 1 for dataset in datasets)
            task = progress.add_task("", total=len(trials) * seeds * batches)

            def advance(trial: Trial) -> None:
                progress.update(task, advance=1, description=f"{trial.protocol} {trial.method}")

            results = [
                r
                for one in datasets
                for r in run(one, trials, range(seeds), advance, service, amounts)
            ]
        write_tables(out, results)
        report = render(datasets, results, _command(context))
        (out / "report.html").write_text(report, encoding="utf-8")
    except (ValueError, OSError, ServiceError, InvalidURL) as error:
        fail(error)
    _print(results)
    echo(f"The report is {out / 'report.html'}.")


def _read(paths: list[Path], columns: "Columns") -> list["Dataset"]:
    from driftnose.datasets.batches import read_folder, read_table

    datasets: dict[str, Dataset] = {}
    for path in (table for given in paths for table in _tables(given) or [given]):
        is_table = path.suffix and not path.is_dir()
        dataset = read_table(path, columns) if is_table else read_folder(path)
        if datasets.setdefault(dataset.name, dataset) is not dataset:
            raise ValueError(f"two data sets are named {dataset.name}; rename one")
        for note in dataset.notes:
            say(f"{dataset.name}: {note}", err=True)
    return list(datasets.values())


def _tables(folder: Path) -> list[Path]:
    """The tables in a folder, unless it is a data set itself."""
    if any(folder.glob("batch1.dat*")):
        return []
    return sorted(path for path in folder.glob("*") if TABLES & set(map(str.lower, path.suffixes)))


def _command(context: Context) -> str:
    """The command line that repeats this run, without a password that the URL may hold."""
    words = ["driftnose", "bench"]
    for parameter in context.command.params:
        value = context.params[str(parameter.name)]
        if value is None or value == parameter.default:
            continue
        if isinstance(value, bool):
            words += parameter.opts if value else parameter.secondary_opts
            continue
        flag = [name for name in parameter.opts if name.startswith("-")]
        for one in value if isinstance(value, list | tuple) else [value]:
            words += [*flag, re.sub(r"://[^/]*@", "://", str(one))]
    return shlex.join(words)


def _print(results: list["Result"]) -> None:
    header = ("protocol", "method", "labels", "accuracy", "± 95 %", "macro-F1", "calibration error")
    _print_table(header, [result.summary().values() for result in results])
    if gauged := [result for result in results if result.amounts]:
        echo()
        _print_table(
            (*header[:3], "amount error", "± 95 %", "covered"),
            [
                [*[*r.summary().values()][:3], *r.amount_summary().values(), r.dataset]
                for r in gauged
            ],
        )


def _print_table(header: Sequence[str], rows: Iterable[Iterable[str | float | None]]) -> None:
    table = Table(*header, "data set", box=None)
    for row in rows:
        cells = (f"{v:.2f}" if isinstance(v, float) else v for v in row)
        table.add_row(*(Text(cell or "") for cell in cells))
    Console(width=140).print(table)


def download(
    folder: Annotated[Path, Argument(help="Where the ten files go.")] = UCI_FOLDER,
    url: Annotated[str | None, Option(help="A mirror of the UCI archive's zip file.")] = None,
) -> None:
    """Fetch the UCI Gas Sensor Array Drift set, and check its SHA-256 sums."""
    from driftnose.datasets import download as uci

    try:
        fetched = uci.download(folder, url or uci.URL)
    except (ValueError, OSError) as error:
        fail(error)
    echo(f"{'Fetched' if fetched else 'Already there'}: {folder}. Cite Vergara et al. (2012).")
