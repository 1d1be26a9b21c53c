"""Files in the layout of the UCI Gas Sensor Array Drift sets (ids 224 and 270)."""

import re
from collections.abc import Iterator

from driftnose.files.blocks import in_blocks
from driftnose.files.cells import parse_label, parse_number
from driftnose.files.decimals import Numbers
from driftnose.files.faults import Fault, within
from driftnose.files.keys import Keys
from driftnose.files.names import numbered_sensors
from driftnose.files.options import Options, Project
from driftnose.files.records import Facts, Part, PassedOver, Readings
from driftnose.files.rows import Row
from driftnose.files.source import Source

SENSORS, FEATURES_A_SENSOR = 16, 8
_READING = re.compile(r"\s*([^\s:]+\s+)?1:[^\s:]+(\s+2:|\s*$)")

# The classes of the UCI files. The count tables of both papers list them in another order.
GASES = {
    "1": "ethanol",
    "2": "ethylene",
    "3": "ammonia",
    "4": "acetaldehyde",
    "5": "acetone",
    "6": "toluene",
}


def is_uci(head: list[str]) -> bool:
    return any(map(_READING.match, head[:20]))


def read_uci(source: Source, options: Options, project: Project) -> Part:
    """Lines of `[label[;concentration]] 1:value 2:value ...`, below a title if there is one."""
    width, passed = len(next(_rows(source, PassedOver())).cells) - 1, PassedOver()
    names, keys = GASES if options.gas_names else {}, Keys()

    def facts_of(line: int, cell: str) -> Facts:
        written, _, concentration = cell.partition(";")
        with within(f"line {line}"):
            amount = parse_number(concentration) if concentration else None
        label, metadata = parse_label(written), {} if amount is None else {"concentration": amount}
        return Facts(line, label and names.get(label, label), amount, metadata=metadata)

    def records() -> Iterator[Readings]:
        for block in in_blocks(_rows(source, passed), 1 + width):
            values = Numbers(()).parse(block, range(1, width + 1))
            yield keys.fill(Readings(list(map(facts_of, block.lines, block.column(0))), values))

    part = Part("table", records(), [f"the UCI layout, {width} features"], passed)
    part.options = {"gas_names"}
    if width == SENSORS * FEATURES_A_SENSOR and not project.sensors:
        part.settings["sensors"] = numbered_sensors(SENSORS)
    return part


def _rows(source: Source, passed: PassedOver) -> Iterator[Row]:
    """Each reading's label, and then its values."""
    numbers: list[str] = []
    for line, text in enumerate(source.lines(), start=1):
        if not (cells := text.partition("#")[0].split()) or not (numbers or _READING.match(text)):
            if text.strip():
                passed.add(line, repr(text.strip()[:60]))
            continue
        label = "" if ":" in cells[0] else cells.pop(0)
        numbers = numbers or [str(n) for n in range(1, len(cells) + 1)]
        parts = ":".join(cells).split(":")
        if parts[::2] != numbers or len(parts) != 2 * len(cells):
            raise Fault(_flaw(cells, len(numbers)), f"line {line}")
        yield Row(line, [label, *parts[1::2]])


def _flaw(cells: list[str], width: int) -> str:
    for number, cell in enumerate(cells, start=1):
        if cell.split(":")[:-1] != [str(number)]:
            return f"expected '{number}:value', found {cell[:40]!r}"
    return f"it has {len(cells)} values, the first reading {width}"
