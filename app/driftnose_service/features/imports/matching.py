"""Look for stored readings on behalf of an import."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, model_validator
from sqlalchemy import select

from driftnose.files.keys import fingerprint
from driftnose.files.sink import Match, Probes, Way
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.fields import (
    DEFAULT_DEVICE,
    Body,
    DeviceName,
    Items,
    Moment,
    Name,
    Number,
    examples,
)
from driftnose_service.core.service import Scope
from driftnose_service.features.readings.keys import ids_by_key
from driftnose_service.storage.columns import from_blob
from driftnose_service.storage.lists import is_among
from driftnose_service.storage.tables import DeviceTable, ReadingTable, TraceTable
from driftnose_service.storage.walks import walk

LATEST_READINGS = 20_000  # among which a manifest finds its traces
Digest = Annotated[str, Field(max_length=64)]


class ProbesIn(Body):
    model_config = examples(
        {
            "keys": ["run-7"],
            "fallback_keys": [None],
            "digests": [None],
            "times": [None],
            "labels": ["air"],
            "amounts": [None],
        }
    )

    device: DeviceName = DEFAULT_DEVICE
    keys: Items[Name | None]
    fallback_keys: Items[Name | None]
    digests: Items[Digest | None]
    times: Items[Moment | None]
    labels: Items[Name | None]
    amounts: Items[Number | None]

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if len({len(column) for column in vars(self.probes()).values()}) > 1:
            raise ValueError("the lists must be of one length")
        return self

    def probes(self) -> Probes:
        return Probes(
            self.keys, self.fallback_keys, self.digests, self.times, self.labels, self.amounts
        )


class MatchesOut(BaseModel):
    matches: list[Match]


class TraceFilesOut(BaseModel):
    files: dict[int, str] = Field(description="By the reading's id.")


def match(scope: Scope, device_name: str, probes: Probes) -> list[Match]:
    """By the fallback key, else by the key, else by the time and the digest."""
    scope.caller.check_device(device_name)
    named = select(DeviceTable.id).filter_by(project_id=scope.project.id, name=device_name)
    if (device_id := scope.session.scalar(named)) is None:
        return []
    table, classes, execute = ReadingTable, ClassNames(scope), scope.session.execute
    query = select(
        table.id,
        table.key,
        table.measured_at,
        table.sample,
        table.class_id,
        table.amount,
        table.features,
    )
    keys = list(filter(None, {*probes.keys, *probes.fallback_keys}))
    ids = ids_by_key(scope.session.connection(), {device_id: keys})
    by_key = {row.key: row for row in execute(query.where(is_among(table.id, ids))).all()}
    keyless = query.where(table.device_id == device_id, table.key.is_(None))
    by_content = {
        (row.measured_at, fingerprint(from_blob(row.features, 1), row.sample)): row
        for row in execute(keyless.where(table.measured_at.in_(set(probes.times) - {None})))
    }
    if not by_key and not by_content:
        return []
    matches = []
    for position, probe in enumerate(zip(*vars(probes).values(), strict=True)):
        key, fallback, digest, time, label, amount = probe
        ways: dict[Way, Any] = {
            "fallback key": by_key.get(fallback),
            "key": by_key.get(key),
            "content": by_content.get((time, digest)),
        }
        if way := next(filter(ways.get, ways), None):
            row = ways[way]
            values = from_blob(row.features, 1)
            clashes = digest and digest not in (fingerprint(values, s) for s in (row.sample, None))
            relabels = label and (
                classes.today(label) != classes.name(row.class_id)
                or amount not in (None, row.amount)
            )
            matches.append(Match(position, row.id, way, bool(clashes), bool(relabels)))
    return matches


def trace_files(scope: Scope) -> dict[int, str]:
    readings = select(ReadingTable.id, ReadingTable.details).limit(LATEST_READINGS)
    latest = walk(
        readings, (ReadingTable.project_id, scope.project.id), newest_first=True
    ).subquery()
    traced = select(TraceTable.reading_id).where(TraceTable.reading_id == latest.c.id).exists()
    return {
        reading_id: "/".join(str(details[part]) for part in ("folder", "file") if part in details)
        for reading_id, details in scope.session.execute(select(latest).where(traced))
        if details and "file" in details
    }
