"""Lines that name their values, as JSON or as in `MQ2:300, MQ3:410`."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from driftnose.files.cells import UNIT, looks_like_time, looks_numeric
from driftnose.files.faults import Fault
from driftnose.files.names import distinct, hint_of
from driftnose.files.rows import MOST_CELLS, Row, unstamped

Values = dict[str, str]
_NAME = r"[^\W\d][\w.()/%°-]{0,40}(?: [\w.()/%°-]{1,20}){0,3}?"
_VALUE = (
    rf"[-+]?[\d.]+(?:,\d+)?(?:[eE][-+]?\d+)? ?(?:{UNIT})(?![\w:=-])|[^\s,;|]+(?:,\d+(?![\d,]))?"
)
_NEXT_NAME = r"[^\W\d][\w.()/%°-]{0,40}(?: \d+)? *[:=]"  # so what came before it is a title
_PAIR = re.compile(rf"(?<![\w.-])({_NAME}) *[:=][ \t]*(?!{_NEXT_NAME})({_VALUE})")
_LEADING_TIME = re.compile(r"[\d./-]{8,10}[ T][\d:.]+(?:Z|[-+][\d:]+)?|[\d:.]+")
_TRAILING_TIME = re.compile(r"(?<=\S )1\d{9}(?:\d{3}){0,3}$")  # as in InfluxDB's line protocol
_BOOT = re.compile(r":0x[0-9a-f]")  # an ESP32's boot loader prints its registers so


def flattened(value: Any, path: str = "") -> Values:
    """
    >>> flattened({"ANALOG": {"A0": 410}, "v": [1, None]})
    {'ANALOG.A0': '410', 'v.1': '1', 'v.2': ''}
    """
    if not isinstance(value, dict | list):
        return {path: _spelled(value)}
    if len(value) > MOST_CELLS:
        raise Fault(f"a reading has over {MOST_CELLS:,} values")
    inside = value.items() if isinstance(value, dict) else enumerate(value, start=1)
    prefix = path and f"{path[:200]}."
    found: Values = {}
    for name, one in inside:
        if isinstance(one, (dict, list)):
            found |= flattened(one, f"{prefix}{name}")
        else:
            found[f"{prefix}{name}"] = _spelled(one)
    return found


def _spelled(value: Any) -> str:
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return repr(value)  # as `json.dumps` does, in a quarter of the time
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def json_values(text: str) -> Values:
    """The values of the JSON object in a line, which may be a quoted cell of CSV."""
    before, brace, rest = text.partition("{")
    body = (brace + rest).rpartition("}")[0] + "}"
    try:
        found = flattened(from_json(body.replace('""', '"') if before.endswith('"') else body))
    except ValueError:
        return {}
    timed = _line_time(before)
    return timed | found if timed and not any(map(looks_like_time, found.values())) else found


def paired_values(text: str) -> Values:
    if _BOOT.search(text):
        return {}
    pairs = _PAIR.findall(text)
    if len(found := dict(pairs)) < len(pairs):
        names, values = zip(*pairs, strict=True)
        found = dict(zip(distinct(names), values, strict=True))
    return found and _line_time(text) | found


def is_json(lines: list[str]) -> bool:
    """Whether most lines hold a JSON object, and have no numbers in cells beside it."""

    def only_json(line: str) -> bool:
        beside = re.split(r"[,;\t]", re.sub(r"\{.*\}", "", line))
        return bool(json_values(line)) and not any(looks_numeric(c.strip()) for c in beside[1:])

    return 2 * sum(map(only_json, lines)) > len(lines)


def is_paired(lines: list[str]) -> bool:
    """Whether named numbers outnumber those that stand alone."""
    named = alone = 0
    for _, text in map(unstamped, lines):
        named += sum(map(looks_numeric, paired_values(text).values()))
        rest = re.sub(r"= *\S+", "", _PAIR.sub("", text))  # as in `GM102B: 213 = 0.69V`
        alone += sum(map(looks_numeric, re.split(r"[\s,;|]+", rest)[1:]))
        alone += looks_numeric(text.strip())
    return named > alone and 3 * named >= len(lines)


def usual_names(lines: list[str]) -> list[str]:
    """The names that most scans give, in their order. A scan may take several lines."""
    layouts = Counter(tuple(paired_values(unstamped(line)[1])) for line in lines)
    del layouts[()]
    most = max(layouts.values())
    usual = [names for names, count in layouts.items() if 2 * count > most]
    return list(dict.fromkeys(name for names in usual for name in names))


@dataclass(frozen=True)
class Fields:
    """The names of a file's values, and those of them that every reading has."""

    names: list[str]
    usual: set[str]

    @classmethod
    def of(cls, records: list[Values]) -> "Fields":
        counts = Counter(name for record in records for name in record)
        # A board may report its state as often as its sensors.
        sensors = {name for name in counts if hint_of(name) == "sensor"}
        sensing = [record for record in records if not sensors.isdisjoint(record)]
        records = sensing if 4 * len(sensing) > len(records) else records
        numbers = Counter(n for record in records for n, v in record.items() if looks_numeric(v))
        most = max(numbers.values(), default=0)
        return cls(list(counts), {n for n in numbers if 2 * numbers[n] > most} or set(counts))

    def row(self, line: int, values: Values, text: str) -> Row:
        """A line with few of the usual names is a message."""
        if 2 * len(self.usual.intersection(values)) < len(self.usual):
            return Row(line, [text], aside=True)
        if new := set(values).difference(self.names):
            raise Fault(f"{min(new)[:40]!r} is in none of the first lines", f"line {line}")
        return Row(line, [values.get(name, "") for name in self.names])


def json_rows(lines: Iterable[str], fields: Fields) -> Iterator[Row]:
    """A broken line is taken to be cut off only before the first reading or after the last."""
    begun, broken = False, 0
    for line, (stamp, text) in enumerate(map(unstamped, lines), start=1):
        if (values := json_values(text)) and broken:
            raise Fault("it is not valid JSON", f"line {broken}")
        begun |= bool(values)
        broken = broken or (line if begun and not values and '{"' in text else 0)
        yield fields.row(line, values, text)._replace(stamp=stamp)


def paired_rows(lines: Iterable[str], names: list[str]) -> Iterator[Row]:
    """A scan ends when a name comes again. A first or last one that lacks names is cut off."""
    scan: Values = {}
    start, is_first, unended = Row(0, []), True, False

    def finished(may_be_cut: bool) -> Row:
        if may_be_cut and len(scan) < len(names):
            return start._replace(aside=True)
        return Row(start.line, [scan.get(name, "") for name in names], start.stamp, unended)

    for line, (stamp, text) in enumerate(map(unstamped, lines), start=1):
        found = paired_values(text)
        values = {name: found[name] for name in names if name in found}
        if all(map(looks_like_time, values.values())):
            yield Row(line, [text.strip("-=*_ \n")], aside=True)  # a mere rule counts as blank
            continue
        if len(found) > len(values) and not is_first:  # the first line may begin within a name
            yield Row(line, [f"{name}: {found[name]}" for name in found.keys() - names], aside=True)
        if scan and (names[0] in values or not scan.keys().isdisjoint(values)):
            yield finished(is_first)
            scan, is_first = {}, False
        start = start if scan else Row(line, [text], stamp)
        scan, unended = scan | values, not text.endswith("\n")
    if scan:
        yield finished(True)


def _line_time(text: str) -> Values:
    """Its name is none that a board gives to its own clock."""
    match = _LEADING_TIME.match(text.lstrip('"')) or _TRAILING_TIME.search(text)
    timed = match and (looks_like_time(match[0]) or match[0].isdigit())
    return {"line time": match[0]} if match and timed else {}
