from dataclasses import dataclass

import numpy as np

from driftnose.arrays import Floats
from driftnose.features.transient import (
    PER_SENSOR,
    REFERENCE_RATE_HZ,
    TraceFeatures,
    extract,
    feature_names,
)
from driftnose_service import limits
from driftnose_service.errors import Invalid, NotFound
from driftnose_service.projects.logic import set_dimension
from driftnose_service.readings.ingest import key_conflict, store
from driftnose_service.readings.lookup import get_readings
from driftnose_service.service import Scope, Service
from driftnose_service.storage.columns import from_blob, to_blob
from driftnose_service.storage.tables import TraceTable
from driftnose_service.traces.schemas import FeaturesOut, StoredTrace, Trace, TraceOut, TracesIn

MOST_CHANNELS = limits.FEATURES // len(PER_SENSOR)


@dataclass(frozen=True)
class Extracted:
    samples: Floats
    features: TraceFeatures


def features_of(trace: Trace) -> FeaturesOut:
    done = _extract(trace, "samples")
    names = _channel_names(None, done.samples.shape[1])
    return FeaturesOut(
        features=done.features.values.tolist(),
        names=feature_names(names),
        flagged_channels=[names[channel] for channel in done.features.flagged],
    )


def store_traces(service: Service, project: str, body: TracesIn) -> list[StoredTrace]:
    # Before the transaction, so that filtering long traces holds no lock.
    extracted = [_extract(trace, f"traces[{i}]") for i, trace in enumerate(body.traces)]
    with service.writing(project) as scope:
        if not extracted:
            return []
        for position, done in enumerate(extracted):
            _check_channels(scope, done, f"traces[{position}].samples")
        features = np.array([done.features.values for done in extracted])
        stored = store(scope, body.device, body.traces, features, "traces")
        replies: list[StoredTrace] = []
        for position, (trace, done) in enumerate(zip(body.traces, extracted, strict=True)):
            kept = _keep(scope, stored[position]["id"], trace, done)
            if kept.samples != to_blob(done.samples):
                raise key_conflict(f"traces[{position}]", trace.key)
            replies.append({**stored[position], "flagged_channels": _flagged(scope, kept)})
        return replies


def show(scope: Scope, reading_id: int) -> TraceOut:
    get_readings(scope, [reading_id], "id")
    if (trace := scope.session.get(TraceTable, reading_id)) is None:
        raise NotFound(f"id: reading {reading_id} has no trace")
    return TraceOut(
        samples=from_blob(trace.samples, trace.channels).tolist(),
        flagged_channels=_flagged(scope, trace),
        **{name: trace.about[name] for name in ("rate_hz", "exposure", "recovery")},
    )


def _extract(trace: Trace, field: str) -> Extracted:
    samples = np.array(trace.samples)
    if samples.shape[1] > MOST_CHANNELS:
        raise Invalid(
            f"{field}: has {samples.shape[1]} columns, and the limit is {MOST_CHANNELS} sensors; "
            "is it transposed? Each row must be one time step"
        )
    try:
        rate = trace.rate_hz or REFERENCE_RATE_HZ
        return Extracted(samples, extract(samples, rate, trace.exposure, trace.recovery))
    except ValueError as error:
        raise Invalid(f"{field}: {error}") from None


def _check_channels(scope: Scope, done: Extracted, field: str) -> None:
    channels, size = done.samples.shape[1], len(done.features.values)
    sensors = scope.settings.sensors
    if scope.project.dimension is None:
        if sensors and len(sensors) != channels:
            raise Invalid(f"{field}: has {channels} columns for {len(sensors)} named sensors")
        set_dimension(scope, size, field)
        scope.project.settings = scope.project.settings | {
            "sensors": _channel_names(sensors, channels)
        }
    if size != scope.project.dimension:
        raise Invalid(
            f"{field}: its {channels} columns give {size} features, but this project's readings "
            f"have {scope.project.dimension}. Each row must be one time step, each column a sensor"
        )


def _keep(scope: Scope, reading_id: int, trace: Trace, done: Extracted) -> TraceTable:
    """The reading's stored trace, which is this one unless it had one already."""
    if (kept := scope.session.get(TraceTable, reading_id)) is None:
        about = trace.model_dump(include={"rate_hz", "exposure", "recovery"})
        kept = TraceTable(
            reading_id=reading_id,
            channels=done.samples.shape[1],
            about=about | {"flagged": done.features.flagged},
            samples=to_blob(done.samples),
        )
        scope.session.add(kept)
    return kept


def _flagged(scope: Scope, trace: TraceTable) -> list[str]:
    names = _channel_names(scope.settings.sensors, trace.channels)
    return [names[channel] for channel in trace.about["flagged"]]


def _channel_names(sensors: list[str] | None, channels: int) -> list[str]:
    if sensors and len(sensors) == channels:
        return sensors
    return [f"s{number}" for number in range(1, channels + 1)]
