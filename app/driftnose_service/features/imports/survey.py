"""Look at all files before any is stored, so that their order does not decide how they are read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from driftnose.files import bosch
from driftnose.files.faults import Fault, Preview, listed
from driftnose.files.kinds import MOST_NOTES, KindInDoubt
from driftnose.files.names import column_key
from driftnose.files.options import TRACE_OPTIONS, Options, Project, flag
from driftnose.files.reader import SHEET_OPTIONS, read
from driftnose.files.records import Part
from driftnose.files.source import Source

SELECTIVE = {*SHEET_OPTIONS, *TRACE_OPTIONS, "gas_names", "tags"}  # only some files can use these


@dataclass
class Entry:
    source: Source
    options: Options
    kinds: set[str] = field(default_factory=set)  # of its parts; none if it cannot be read
    columns: frozenset[str] = frozenset()
    usable: set[str] = field(default_factory=set)  # options
    may_be_results: bool = False
    has_stock_labels: bool = False
    doubt: KindInDoubt | None = None
    parts: list[Part] | None = None  # of a lone file, which then need not be laid out again


def survey(
    sources: Sequence[Source], options: Options, project: Project, listed_files: Iterable[Source]
) -> list[Entry]:
    """The files in the order to store them in: as given, but with result sheets last."""
    entries = [_look_at(source, options, project, len(sources) == 1) for source in sources]
    if any("manifest" in entry.kinds for entry in entries):
        entries += [_look_at(source, options, project) for source in listed_files]
    if any(entry.source.suffix == bosch.RAW for entry in entries):
        entries = [entry for entry in entries if entry.source.suffix != bosch.LABELS]
    usable = {name for entry in entries for name in entry.usable}
    if all(entry.kinds for entry in entries) and (idle := options.given & SELECTIVE - usable):
        raise Fault(f"{listed(map(flag, sorted(idle)))} cannot take effect on these files")
    if options.labels_from == "sheet" and all(e.kinds and "sheet" not in e.usable for e in entries):
        raise Fault("--labels-from sheet cannot take effect, since no file is a workbook")
    _agree_on_kinds(entries)
    return sorted(entries, key=lambda entry: (entry.kinds == {"results"}, entry.may_be_results))


def _look_at(source: Source, options: Options, project: Project, alone: bool = False) -> Entry:
    try:
        parts = read(source, options, project)
        return replace(_entry(source, options, parts), parts=parts if alone else None)
    except KindInDoubt as doubt:
        return Entry(source, options, columns=_columns(doubt.preview), doubt=doubt)
    except Fault:  # it is reported when the file's turn comes
        pass
    # Options that name the columns of the readings do not apply to the sheets beside them.
    plain = Options(day_first=options.day_first, timezone=options.timezone)
    with suppress(Fault):
        if options.given - plain.given:
            entry = _entry(source, plain, read(source, plain, project))
            if entry.kinds <= {"manifest", "results"}:
                entry.usable = set()
                return entry
    return Entry(source, options)


def _entry(source: Source, options: Options, parts: list[Part]) -> Entry:
    parts = [part for part in parts if part.kind != "nothing"]
    roles = {role for part in parts if part.preview for role in part.preview.roles}
    return Entry(
        source,
        options,
        {part.kind for part in parts},
        _columns(parts[0].preview),
        {name for part in parts for name in (*part.options, *["sheet"] * bool(part.sheet))},
        roles >= {"sample", "label"} and len(parts[0].columns) <= MOST_NOTES,
        any(part.label_doubt for part in parts),
    )


def _columns(preview: Preview | None) -> frozenset[str]:
    return frozenset(map(column_key, preview.columns if preview else ()))


def _agree_on_kinds(entries: list[Entry]) -> None:
    """Files with the same columns are of one kind. Those in doubt follow the rest."""
    groups = defaultdict(list)
    for entry in entries:
        if entry.columns and (entry.doubt or entry.kinds in ({"table"}, {"traces"})):
            groups[entry.columns].append(entry)
    for group in groups.values():
        votes = Counter(kind for entry in group for kind in entry.kinds)
        for entry in group if votes else ():
            if votes["table"] > votes["traces"] > 0:
                entry.doubt = KindInDoubt("some of these files look like recordings, others not")
            elif entry.kinds != {kind := "table" if votes["table"] > votes["traces"] else "traces"}:
                entry.options = entry.options.model_copy(update={"kind": kind})
                entry.kinds, entry.doubt = {kind}, None
