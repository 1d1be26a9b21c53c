"""Logs of Bosch's BME688 and BME690 boards: `.bmerawdata`, with its `.bmelabelinfo`."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from statistics import median
from typing import Any

import numpy as np
from pydantic_core import from_json

from driftnose.files.faults import Fault, counted, listed
from driftnose.files.options import Options, Project
from driftnose.files.records import Facts, Part, PassedOver, Readings
from driftnose.files.source import Source

RAW, LABELS = ".bmerawdata", ".bmelabelinfo"
MOST_BYTES = 2**29  # the board starts a new file before 300 MB
CLOCK_SET_AFTER = 1_577_836_800  # 2020; a board without a clock writes 0
CONTEXT = {"temperature": "temperature", "humidity": "relative_humidity", "pressure": "pressure"}
SCANS_A_BLOCK = 1000
_STOCK_NAME = re.compile(r"(Specimen|Button) [\d+]+")  # the board gives these anew in each log
Json = dict[str, Any]


def read_bosch(source: Source, options: Options, project: Project) -> Part:
    """A reading is one scan: every sensor once through its heater profile, in ohms."""
    log, whole = _load(source)
    try:
        part = _read(log, _labels(source), whole, options, project)
    except (KeyError, TypeError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise Fault(
            f"it is {'not laid out as a Bosch log' if whole else 'cut off'}: {cause}"
        ) from None
    part.notes += [] if whole else ["the log is cut off; its whole scans are kept"]
    return part


def _load(source: Source) -> tuple[Any, bool]:
    """Its content as far as it goes, and whether that is all of it."""
    if source.path.suffix.lower() == ".gz":
        raise Fault("unzip a Bosch log first")
    with source.open() as file:
        content = file.read(MOST_BYTES + 1)
    if not 0 < len(content) <= MOST_BYTES:
        raise Fault(f"it is {'over 512 MiB' if content else 'empty'}")
    content = content.removeprefix(b"\xef\xbb\xbf").rstrip(b"\0")
    try:
        return from_json(content), True
    except ValueError as error:
        if "EOF" not in str(error):
            raise Fault(f"it is not JSON: {error}") from None
    return from_json(content, allow_partial=True), False


def _labels(source: Source) -> dict[int, Json]:
    """A log that rolled over into another file may have its labels beside the first one."""
    first = source.path.with_name(re.sub(r"_File_\d+(?=\.)", "_File_1", source.path.name))
    found = filter(
        None, (source.sibling(path.with_suffix(LABELS)) for path in (first, source.path))
    )
    entries = [entry for info in found for entry in _load(info)[0]["labelInformation"]]
    return {entry["labelTag"]: entry for entry in entries}


def _read(
    log: Json, labels: dict[int, Json], whole: bool, options: Options, project: Project
) -> Part:
    config, body, header = log["configBody"], log["rawDataBody"], log["rawDataHeader"]
    steps = {p["id"]: len(p["temperatureTimeVectors"]) for p in config["heaterProfiles"]}
    used = [s for s in config["sensorConfigurations"] if s.get("active", True)]
    profiles = dict(sorted((s["sensorIndex"], s["heaterProfile"]) for s in used))
    # The columns name the heater profile, since other profiles measure other things.
    columns = [f"sensor {s} {p} step {n}" for s, p in profiles.items() for n in range(steps[p])]
    heating = f"heater profiles: {', '.join(dict.fromkeys(profiles.values()))}"
    data = body["dataBlock"] if whole else body["dataBlock"][:-1]
    keys, lengths = (
        [c["key"] for c in body["dataColumns"]],
        {s: steps[p] for s, p in profiles.items()},
    )
    facts, resistances = [], []
    for number, rows in _scans(data, keys, lengths):
        facts.append(_facts(number, rows, header, labels, options))
        resistances.append([float(row["resistance_gassensor"]) for row in rows])
    if not facts:
        raise Fault(
            f"it holds no complete scan: it has {len(data)} rows, and a scan needs all "
            f"{len(columns)} steps of its {len(profiles)} sensors"
        )
    if project.columns not in (None, columns):
        cause = "its sensors or heater profiles are not the project's, so it needs another project"
        raise Fault(f"{cause} ({heating})")

    stretches = (slice(n, n + SCANS_A_BLOCK) for n in range(0, len(facts), SCANS_A_BLOCK))
    part = Part(
        "table",
        (Readings(facts[rows], np.array(resistances[rows])) for rows in stretches),
        [f"a Bosch log, {len(columns)} resistances a scan", heating],
        PassedOver(len(data) - len(facts) * len(columns)),
        columns=columns,
    )
    part.notes += [f"{counted(part.passed_over.count, 'row')} are part of no scan"]
    if not project.columns:
        part.settings["columns"] = columns
        if not project.sensors and not len(columns) % len(profiles):
            part.settings["sensors"] = [f"sensor {sensor}" for sensor in profiles]
    _explain_tags(part, facts, options, header.get("counterFileLimit", 1) > 1)
    return part


def _scans(
    data: list[Any], keys: list[str], steps: dict[int, int]
) -> Iterator[tuple[int, list[Json]]]:
    """Each scan's last row number and its rows. It holds the faster sensors' latest cycles."""
    running: dict[int, list[Json]] = {sensor: [] for sensor in steps}
    complete: dict[int, list[Json]] = {}
    for number, values in enumerate(data, start=1):
        if len(values) != len(keys):
            raise Fault(f"{len(values)} values, not {len(keys)}", f"data row {number}")
        row = dict(zip(keys, values, strict=True))
        if (sensor := row["sensor_index"]) not in steps:
            continue
        cycle, step = running[sensor], row["heater_profile_step_index"]
        if row.get("error_code") or step != len(cycle):
            cycle.clear()
        if not row.get("error_code") and step == len(cycle):
            cycle.append(row)
        if len(cycle) == steps[sensor]:
            complete[sensor], running[sensor] = cycle, []
        if len(complete) == len(steps):
            yield number, [row for sensor in steps for row in complete.pop(sensor)]


def _facts(
    number: int, rows: list[Json], header: Json, labels: dict[int, Json], options: Options
) -> Facts:
    """A scan during which the tag changed has no label."""
    last = max(rows, key=lambda row: row["timestamp_since_poweron"])
    tags, clock = {row.get("label_tag", 0) for row in rows}, last["real_time_clock"]
    tag = tags.pop() if len(tags) == 1 else None
    about = labels.get(tag, {}) if tag else {}
    metadata = {name: round(median(row[key] for row in rows), 2) for name, key in CONTEXT.items()}
    metadata |= {"board": header["boardId"]} | ({"label_tag": tag} if tag else {})
    if description := about.get("labelDescription", "").strip():
        metadata["description"] = description
    return Facts(
        number,
        None if tag is None else options.tags.get(tag, about.get("labelName")),
        measured_at=datetime.fromtimestamp(clock, UTC) if CLOCK_SET_AFTER < clock < 2**32 else None,
        metadata=metadata,
        key=f"{header['seedPowerOnOff']}-{last['timestamp_since_poweron']}",
    )


def _explain_tags(part: Part, facts: list[Facts], options: Options, rolled_over: bool) -> None:
    tagged = {one.metadata["label_tag"]: one for one in facts if "label_tag" in one.metadata}
    part.options = {"tags"} if options.tags.keys() & {0, *tagged} else set()
    if lost := [str(tag) for tag, one in tagged.items() if not one.label]:
        where = "of this log's first file" if rolled_over else "beside it"
        part.notes.append(
            f"its tags {listed(lost)} have no label, since no {LABELS} file {where} names them; "
            f"import that with it, or give --tag {lost[0]}=NAME"
        )
    stock = {
        tag: f"{one.label} ({one.metadata.get('description', 'not described')})"
        for tag, one in tagged.items()
        if tag not in options.tags and _STOCK_NAME.fullmatch(one.label or "")
    }
    if stock and options.labels:
        part.label_doubt = (
            f"{listed(stock.values())} means something else in each log; say what it is here "
            f"with --tag {min(stock)}=NAME, or give --no-labels"
        )
