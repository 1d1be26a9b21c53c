"""Logs of Bosch's BME688 and BME690 boards: `.bmerawdata`, with its `.bmelabelinfo`."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import Any

RAW, LABELS = ".bmerawdata", ".bmelabelinfo"
MOST_BYTES = 2**29  # the board starts a new file before 300 MB
CLOCK_SET_AFTER = 1_577_836_800  # 2020; a board without a clock writes 0
CONTEXT = {"temperature": "temperature", "humidity": "relative_humidity", "pressure": "pressure"}
Row = dict[str, Any]


@dataclass(frozen=True)
class Scan:
    """Every sensor once through its heater profile."""

    row: int  # of the data block, from 1, at which it was complete
    key: str
    resistances: list[float]  # ohms, sensor by sensor and step by step
    measured_at: datetime | None
    label: str | None  # none if the label changed during the scan
    metadata: dict[str, Any]


@dataclass(frozen=True)
class BoschLog:
    sensors: list[str]
    columns: list[str]  # they name the heater profile, since other profiles measure other things
    scans: list[Scan]
    notes: list[str]


def read_bosch(path: Path) -> BoschLog:
    """Where heater profiles differ in length, a scan holds the faster sensors' latest cycles."""
    log, info = _load(path), path.with_suffix(LABELS)
    try:
        labels = _load(info)["labelInformation"] if info.exists() else []
        return _read(log, {label["labelTag"]: label for label in labels}, path.name)
    except (KeyError, TypeError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"{path.name} is not laid out as a Bosch log: {cause}") from None


def _load(path: Path) -> Any:
    if not 0 < (size := path.stat().st_size) <= MOST_BYTES:
        raise ValueError(f"{path.name} is {'over 512 MiB' if size else 'empty'}")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path.name} is cut off or is not JSON: {error}") from None


def _read(log: Any, labels: dict[int, Row], name: str) -> BoschLog:
    config, body = log["configBody"], log["rawDataBody"]
    steps = {p["id"]: len(p["temperatureTimeVectors"]) for p in config["heaterProfiles"]}
    used = [s for s in config["sensorConfigurations"] if s.get("active", True)]
    profiles = dict(sorted((s["sensorIndex"], s["heaterProfile"]) for s in used))
    keys = [column["key"] for column in body["dataColumns"]]

    running: dict[int, list[Row]] = {sensor: [] for sensor in profiles}
    complete: dict[int, list[Row]] = {}
    scans = []
    for number, values in enumerate(body["dataBlock"], start=1):
        if len(values) != len(keys):
            raise ValueError(f"{name}, data row {number}: {len(values)} values, not {len(keys)}")
        row = dict(zip(keys, values, strict=True))
        if (sensor := row["sensor_index"]) not in profiles:
            continue
        cycle, step = running[sensor], row["heater_profile_step_index"]
        if row.get("error_code") or step != len(cycle):
            cycle.clear()
        if not row.get("error_code") and step == len(cycle):
            cycle.append(row)
        if len(cycle) == steps[profiles[sensor]]:
            complete[sensor], running[sensor] = cycle, []
        if len(complete) == len(profiles):
            rows = [row for sensor in profiles for row in complete.pop(sensor)]
            scans.append(_scan(number, rows, log["rawDataHeader"], labels))

    columns = [f"sensor {s} {p} step {n}" for s, p in profiles.items() for n in range(steps[p])]
    if not scans:
        raise ValueError(
            f"{name} holds no complete scan: it has {len(body['dataBlock'])} rows, and a scan "
            f"needs all {len(columns)} steps of its {len(profiles)} sensors"
        )
    notes = [f"heater profiles: {', '.join(dict.fromkeys(profiles.values()))}"]
    notes += [f"{len(body['dataBlock']) - len(scans) * len(columns)} rows are part of no scan"]
    notes += [] if labels else [f"no {LABELS} file lies beside it, so no scan has a label"]
    return BoschLog([f"sensor {sensor}" for sensor in profiles], columns, scans, notes)


def _scan(number: int, rows: list[Row], header: Row, labels: dict[int, Row]) -> Scan:
    last = max(rows, key=lambda row: row["timestamp_since_poweron"])
    tags, clock = {row.get("label_tag", 0) for row in rows}, last["real_time_clock"]
    tag = tags.pop() if len(tags) == 1 else 0
    label = labels.get(tag, {}) if tag else {}
    metadata = {name: round(median(row[key] for row in rows), 2) for name, key in CONTEXT.items()}
    metadata |= {"board": header["boardId"]} | ({"label_tag": tag} if tag else {})
    if description := label.get("labelDescription", "").strip():
        metadata["description"] = description
    return Scan(
        number,
        f"{header['seedPowerOnOff']}-{last['timestamp_since_poweron']}",
        [row["resistance_gassensor"] for row in rows],
        datetime.fromtimestamp(clock, UTC) if CLOCK_SET_AFTER < clock < 2**32 else None,
        label.get("labelName"),
        metadata,
    )
