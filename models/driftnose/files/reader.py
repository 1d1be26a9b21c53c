"""Read any file into parts, each with its records and an account of how it was understood."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from driftnose.files import bosch, packed
from driftnose.files.exports import is_export, read_export
from driftnose.files.faults import Fault, within
from driftnose.files.formats import FOREIGN, head_of, sheets_of
from driftnose.files.kinds import kind_of, step_numbers, wants_traces
from driftnose.files.names import words
from driftnose.files.options import COLUMN_OPTIONS, Answers, Options, Project
from driftnose.files.parsing import Parser
from driftnose.files.questions import (
    ask_about_label_cells,
    ask_about_labels,
    ask_about_sensors,
    preview,
)
from driftnose.files.records import Facts, Part, Readings, Trace, facts_in
from driftnose.files.reshaping import (
    runs_across,
    stacked_columns,
    transposed,
    unstacked,
    with_json_spread,
    with_whole_dates,
)
from driftnose.files.results import read_manifest, read_results
from driftnose.files.roles import answer_keys, lay_out
from driftnose.files.sheet import SUMMARIES, Sheet
from driftnose.files.source import Source
from driftnose.files.tables import read_table
from driftnose.files.times import Times
from driftnose.files.traces import read_traces
from driftnose.files.uci import is_uci, read_uci

SHEET_OPTIONS = {*COLUMN_OPTIONS, "features", "metadata", "roles", "rename", "missing", "day_first"}


def read(
    file: Source | Path | str,
    options: Options | None = None,
    project: Project | None = None,
    listed: Facts | None = None,
) -> list[Part]:
    """A part for each sheet. `listed` is what a manifest says of the file.

    A `Fault`, which is a ValueError, names the file and the line. It is raised here if the layout
    is in doubt, and while a part's records are read if a value is bad.
    """
    source = file if isinstance(file, Source) else Source.on_disk(Path(file))
    options, project = options or Options(), project or Project()
    with within(source.name):
        parts = list(_parts(source, options, project, listed or Facts(0)))
        if all(part.kind == "nothing" for part in parts):
            raise Fault("it is empty" if len(parts) < 2 else "none of its sheets holds readings")
    for part in parts:
        whole = _whole_file(source, part.sheet, options, listed or Facts(0))
        part.records = _completed(part.records, part, source, whole, options)
    return parts


def read_readings(
    file: Source | Path | str, options: Options | None = None
) -> tuple[Readings, list[str]]:
    """All of a file's rows as one table in memory, and the notes on how it was understood."""
    parts = read(file, (options or Options()).model_copy(update={"kind": "table"}))
    if not (blocks := [r for part in parts for r in part.records if isinstance(r, Readings)]):
        raise Fault("it holds no readings", str(file))
    facts = [one for block in blocks for one in block.facts]
    notes = [note for part in parts for note in part.notes]
    notes += [f"line {n} is passed over: {why}" for p in parts for n, why in p.passed_over.lines]
    return Readings(facts, np.concatenate([block.values for block in blocks])), notes


def _parts(source: Source, options: Options, project: Project, listed: Facts) -> Iterator[Part]:
    if source.suffix == bosch.LABELS:
        raise Fault(f"it only names labels; import its {bosch.RAW} file with it")
    if source.suffix == bosch.RAW:
        yield bosch.read_bosch(source, options, project)
    elif source.suffix not in (*packed.READERS, *FOREIGN, ".json") and is_uci(head_of(source)):
        yield read_uci(source, options, project)
    else:
        sheets = list(sheets_of(source))
        if unknown := set(options.sheets) - {name for name, _ in sheets}:
            raise Fault(f"it has no sheet {min(unknown)!r}")
        for name, sheet in sheets:
            if options.sheets and name not in options.sheets:
                yield Part("nothing", iter(()), ["it is not among the --sheet names"], sheet=name)
                continue
            if len(sheets) > 1 and not options.sheets and words(name) in SUMMARIES:
                yield Part("nothing", iter(()), ["it is a summary; --sheet reads it"], sheet=name)
                continue
            with within(f"sheet {name}" if len(sheets) > 1 else ""):
                part = _part(source, sheet, len(sheets) > 1, options, project, listed)
            part.sheet = name if len(sheets) > 1 or options.labels_from == "sheet" else ""
            project = project.changed(part.settings)
            yield part


def _part(
    source: Source,
    sheet: Sheet | None,
    among_others: bool,
    options: Options,
    project: Project,
    listed: Facts,
) -> Part:
    if sheet is None:
        return Part("nothing", iter(()), ["it is empty or hidden, or holds no table"])
    if not sheet.sample:
        if among_others:
            return Part("nothing", iter(()), ["it has only one row"])
        raise Fault("it has a header, and no row below it")
    if is_export(sheet):
        return read_export(sheet, project)
    sheet = _reshaped(sheet, options, project)
    with within(preview=preview(sheet)):
        layout = lay_out(sheet, options, project)
    with within(preview=preview(sheet, layout)):
        parser = Parser(sheet, layout, Times.of(sheet, layout, options, project), options, project)
        if among_others and _is_aside(parser):
            return Part("nothing", iter(()), ["it holds no table of numbers"])
        part = _read_as_its_kind(parser, listed)
    part.notes[:0], part.preview = sheet.notes, preview(sheet, layout)
    part.options |= SHEET_OPTIONS
    part.settings |= _answers(parser, part)
    return part


def _reshaped(sheet: Sheet, options: Options, project: Project) -> Sheet:
    is_table = options.kind or project.columns or project.dimension == len(sheet.names)
    may_be_trace = wants_traces(options, project) or not is_table
    if options.time_runs == "across" or (
        not options.time_runs and may_be_trace and runs_across(sheet)
    ):
        return transposed(sheet)
    sheet = with_whole_dates(with_json_spread(sheet))
    if not options.features and (columns := stacked_columns(sheet)):
        day_first = project.answers.day_first if options.day_first is None else options.day_first
        return unstacked(sheet, *columns, day_first)
    return sheet


def _is_aside(parser: Parser) -> bool:
    """Whether it is a workbook's cover, legend or the like."""
    sheet, roles = parser.sheet, set(parser.layout.roles)
    if "file" in roles or roles >= {"sample", "label"}:
        return False
    listing = (
        len(sheet.names) == 2
        and not sheet.numeric[0]
        and not (sheet.named and roles & {"label", "time"})
    )
    return listing or not any(sheet.numeric)


def _read_as_its_kind(parser: Parser, listed: Facts) -> Part:
    options, project, kind = parser.options, parser.project, kind_of(parser)
    if kind in ("manifest", "results"):
        return read_manifest(parser) if kind == "manifest" else read_results(parser)
    sensors = len(parser.layout.having("sensor"))
    if is_first := not project.names and project.dimension != sensors:
        ask_about_sensors(parser, kind == "traces")
    if options.labels and "label" in parser.layout.roles:
        ask_about_label_cells(parser)
    elif not (listed.label or options.given & {"labels", "label", "labels_from"}):
        ask_about_labels(parser, kind == "traces", is_first)
    if kind == "table":
        return read_table(parser)
    for n in step_numbers(parser):
        parser.layout.roles[n] = "metadata"
    if parser.layout.counter == 0 and not (parser.sheet.named or options.rate_hz):
        parser.layout.roles[0] = "time"  # 0, 1, 2 before a recording's values are its seconds
        parser.times = Times.of(parser.sheet, parser.layout, options, project)
    return read_traces(parser, listed.measured_at or options.measured_at)


def _answers(parser: Parser, part: Part) -> dict[str, Any]:
    """The setting by which the project remembers the options, if they are new to it."""
    options, before, names = parser.options, parser.project.answers, parser.layout.names
    given = options.model_dump(include=options.given & part.options & set(Answers.model_fields))
    said = {name: r for name, r in options.column_roles.items() if name not in options.features}
    given["roles"] = before.roles | answer_keys(parser.sheet, said, names)
    given["rename"] = before.rename | answer_keys(parser.sheet, options.rename, names)
    given["missing"] = list(dict.fromkeys([*before.missing, *options.missing]))
    after = before.model_copy(update=given)
    return {} if after == before else {"import_answers": after.model_dump(exclude_defaults=True)}


def _whole_file(source: Source, sheet: str, options: Options, listed: Facts) -> Facts:
    """The facts of all records that do not have their own."""
    label = options.label
    if options.labels_from == "folder":
        label = source.whole_path.parent.name
    elif options.labels_from == "name":  # lemon.7f3a.csv, lemon_02.csv and lemon2.csv
        label = re.sub(r"([\s_-]\d.*|\d+)$", "", source.path.name.partition(".")[0])
    elif options.labels_from == "sheet":
        label = sheet.strip()
    return replace(
        listed,
        label=listed.label or label or options.label,
        measured_at=listed.measured_at or options.measured_at,
    )


def _completed(
    records: Iterator[Readings | Trace | Facts],
    part: Part,
    source: Source,
    whole: Facts,
    options: Options,
) -> Iterator[Readings | Trace | Facts]:
    origin = {"file": source.path.name, "sheet": part.sheet}
    with within(source.name, part.sheet and f"sheet {part.sheet}", preview=part.preview):
        for record in records:
            if isinstance(record, Trace):
                record.facts.metadata = record.facts.metadata | {
                    k: v for k, v in origin.items() if v
                }
            for facts in () if isinstance(record, Facts) else facts_in(record):
                facts.label = (facts.label or whole.label) if options.labels else None
                facts.amount = whole.amount if facts.amount is None else facts.amount
                facts.sample = facts.sample or whole.sample
                facts.device = facts.device or whole.device
                facts.measured_at = facts.measured_at or whole.measured_at
                if whole.metadata:
                    facts.metadata = whole.metadata | facts.metadata
            yield record
