"""Sheets with one reading a row."""

from collections.abc import Iterator

from driftnose.files.faults import Fault, counted, listed
from driftnose.files.keys import Keys
from driftnose.files.parsing import Parser
from driftnose.files.records import Part, PassedOver, Readings


def read_table(parser: Parser) -> Part:
    layout, times, passed = parser.layout, parser.times, PassedOver()
    features = _features(parser)
    for n in layout.having("sensor", "context"):
        layout.roles[n] = "metadata" if layout.roles[n] == "sensor" else "context"
    for n in features:
        layout.roles[n] = "sensor"
    metadata = sorted([*layout.having("metadata", "context", "amount", "file"), *times.undated])

    def records() -> Iterator[Readings]:
        keys = Keys()
        for rows, values in parser.values(features, passed):
            block = keys.fill(Readings(parser.facts(rows, metadata), values))
            for facts in block.facts:
                facts.measured_at = facts.measured_at and times.zoned(facts.measured_at)
            yield block

    names = layout.named(features)
    notes = [f"{counted(len(features), 'feature')}: {listed(names)}"]
    notes += layout.describe("label", "amount", "time", "key", "sample", "device")
    if kept := [n for n in layout.having("metadata", "context", "file") if layout.names[n]]:
        notes.append(f"metadata: {listed(layout.named(kept))}")
    [first] = times.moments(parser.sheet.head[0])
    if first:
        notes.append(f"first time: {times.zoned(first).isoformat()}")
    elif times.undated:
        notes.append("its times are no dates")
    learned = {"columns": names} if parser.sheet.named and not parser.project.columns else {}
    return Part("table", records(), notes, passed, columns=names, settings=learned)


def _features(parser: Parser) -> list[int]:
    layout, project = parser.layout, parser.project
    features = layout.having("sensor")
    if project.columns and parser.sheet.named:
        features = layout.positions(project.columns)
        if unfit := [n for n in features if layout.roles[n] != "sensor"]:
            raise Fault(f"{listed(layout.named(unfit))} is one of the project's features")
    elif project.dimension == len(layout.having("sensor", "context")):
        features = layout.having("sensor", "context")
    if not features:
        cause = f"it has no column of a sensor's numbers among {listed(layout.names)}"
        raise Fault(f"{cause}; name each with --features")
    if project.dimension not in (None, len(features)):
        raise Fault(
            f"it has {len(features)} features ({listed(layout.named(features))}), and the "
            f"project's readings have {project.dimension}"
        )
    return features
