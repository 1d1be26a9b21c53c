"""Sheets that speak of readings held elsewhere: a lab's results, and manifests of files."""

from collections.abc import Iterator

from driftnose.files.faults import Fault, listed
from driftnose.files.options import Role
from driftnose.files.parsing import Parser
from driftnose.files.records import Facts, Part, PassedOver
from driftnose.readings import fold


def read_results(parser: Parser) -> Part:
    layout, passed = parser.layout, PassedOver()
    if not parser.sheet.named and len(layout.names) == 2 and not layout.given:
        layout.roles[:] = ["sample", "label"]
    needed: tuple[Role, ...] = ("sample", "label")
    if missing := [role for role in needed if role not in layout.roles]:
        raise Fault(f"name its --{missing[0]}-column; it has {listed(layout.names)}")

    def records() -> Iterator[Facts]:
        said: dict[str, tuple[int, str]] = {}
        for row in parser.sheet.rows(passed):
            [facts], place = parser.facts(row), f"line {row.line}"
            if not facts.sample:
                raise Fault("the sample's name is missing", place)
            if not facts.label:
                passed.add(row.line, f"{facts.sample} has no result yet")
                continue
            line, earlier = said.setdefault(facts.sample, (row.line, facts.label))
            if fold(earlier) != fold(facts.label):
                cause = f"{facts.sample} is {facts.label} here, and {earlier} in line {line}"
                raise Fault(cause, place)
            yield Facts(row.line, facts.label, facts.amount, facts.sample)

    notes = layout.describe("sample", "label", "amount")
    unused = [n for n, role in enumerate(layout.roles) if role not in (*needed, "amount")]
    notes += [f"not used: {listed(layout.named(unused))}"] if unused else []
    return Part("results", records(), notes, passed)


def read_manifest(parser: Parser) -> Part:
    layout, times, passed = parser.layout, parser.times, PassedOver()
    metadata = sorted([*layout.having("sensor", "context", "amount", "metadata"), *times.undated])

    def records() -> Iterator[Facts]:
        seen = set()
        for row in parser.sheet.rows(passed):
            [facts] = parser.facts(row, metadata)
            name = (facts.file or "").replace("\\", "/")
            if not name.strip("/.") or name in seen:
                cause = f"{name} is listed twice" if name in seen else "the file's name is missing"
                raise Fault(cause, f"line {row.line}")
            seen.add(name)
            facts.file, facts.key = name, None
            facts.measured_at = facts.measured_at and times.zoned(facts.measured_at)
            yield facts

    notes = layout.describe("file", "label", "amount", "time", "sample", "device")
    notes += [f"metadata: {listed(layout.named(metadata))}"] if metadata else []
    return Part("manifest", records(), notes, passed)
