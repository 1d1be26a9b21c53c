"""driftnose's own exports, whose columns need no inference."""

from collections.abc import Iterator

from pydantic_core import from_json

from driftnose.files.cells import parse_number, parse_time
from driftnose.files.decimals import Numbers, mark_of
from driftnose.files.faults import Fault, counted, listed, within
from driftnose.files.keys import Keys
from driftnose.files.options import Project
from driftnose.files.records import Facts, Part, PassedOver, Readings
from driftnose.files.roles import Layout
from driftnose.files.sheet import Sheet
from driftnose.spreadsheet import unescaped

IDENTITY = ["reading_id", "device", "key", "sample", "measured_at"]
FACTS = [*IDENTITY, "received_at", "label", "metadata"]
AMOUNT = "amount"  # follows them, in a project that has amounts
SIXTH_COLUMNS = {"received_at", "created_at", "label"}  # of readings, labels and predictions


def is_export(sheet: Sheet) -> bool:
    sixth = sheet.names[len(IDENTITY) :][:1]
    return sheet.names[: len(IDENTITY)] == IDENTITY and bool(SIXTH_COLUMNS.intersection(sixth))


def read_export(sheet: Sheet, project: Project) -> Part:
    if sheet.names[: len(FACTS)] != FACTS:
        raise Fault("it is an export of labels or predictions; import the export of readings")
    first = len(FACTS) + (sheet.names[len(FACTS) :][:1] == [AMOUNT])
    columns = [_feature_name(unescaped(name)) for name in sheet.names[first:]]
    order = Layout(columns, [], set()).positions(project.columns or columns)
    features, passed, keys = [first + n for n in order], PassedOver(), Keys()

    def facts_of(line: int, *cells: str) -> Facts:
        _, device, key, sample, time, _, label, metadata = (
            cell if cell in project.classes else unescaped(cell) for cell in cells[: len(FACTS)]
        )
        with within(f"line {line}"):
            moment, details = parse_time(time, False), from_json(metadata or "{}")
            amount = "".join(cells[len(FACTS) :]).replace(",", ".")
            how_much = parse_number(amount) if amount else None
        return Facts(
            line, label or None, how_much, sample or None, device, moment, details, key or None
        )

    def records() -> Iterator[Readings]:
        mark = mark_of(sheet, features)
        for block in sheet.blocks(passed):
            values = Numbers(sheet.names, mark).parse(block, features)
            facts = map(facts_of, block.lines, *map(block.column, range(first)))
            yield keys.fill(Readings(list(facts), values))

    notes = [f"an export of readings, with {counted(len(order), 'feature')}: {listed(columns)}"]
    learned = {} if project.dimension else {"columns": project.columns or columns}
    return Part("table", records(), notes, passed, columns=columns, settings=learned)


def _feature_name(name: str) -> str:
    """An export writes `feature label` for a feature whose name is taken."""
    return bare if (bare := name.removeprefix("feature ")) in (*FACTS, AMOUNT) else name
