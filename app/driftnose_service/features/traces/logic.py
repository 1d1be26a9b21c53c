from datetime import timedelta

import numpy as np

from driftnose.features.cutting import find_exposures
from driftnose.features.recipe import Extracted, Recipe
from driftnose.features.transient import REFERENCE_RATE_HZ
from driftnose.files.names import numbered_sensors
from driftnose_service.core import limits
from driftnose_service.core.errors import Invalid, Location, NotFound, TooLarge
from driftnose_service.core.layout import set_dimension, store_settings
from driftnose_service.core.lookups import get_reading
from driftnose_service.core.roles import Caller
from driftnose_service.core.service import Scope, Service
from driftnose_service.features.readings.ingest import key_conflict, store
from driftnose_service.features.traces.rates import with_rates
from driftnose_service.features.traces.schemas import (
    TIMING,
    FeaturesIn,
    FeaturesOut,
    RecordingIn,
    StoredTrace,
    Trace,
    TraceIn,
    TraceOut,
    TracesIn,
)
from driftnose_service.storage.columns import from_blob, to_blob
from driftnose_service.storage.tables import TraceTable


def features_of(trace: FeaturesIn) -> FeaturesOut:
    recipe, names = Recipe(trace.extractor), numbered_sensors(len(trace.samples[0]))
    found = extract(recipe, trace, ("samples",))
    return FeaturesOut(
        features=found.values.tolist(),
        names=recipe.feature_names(names),
        flagged_channels=[names[channel] for channel in found.flagged],
    )


def extract(recipe: Recipe, trace: Trace, at: Location) -> Extracted:
    try:
        return recipe(trace.samples, **{name: getattr(trace, name) for name in TIMING})
    except ValueError as error:
        raise Invalid(f"{error}", at) from None


def store_traces(
    service: Service, project: str, body: TracesIn, caller: Caller
) -> list[StoredTrace]:
    while True:
        # Outside the transaction, so that filtering long traces holds no lock.
        with service.read(project) as scope:
            recipe = scope.settings.recipe()
            traces = with_rates(scope, body.device, body.traces, [t.key for t in body.traces])
            body = body.model_copy(update={"traces": traces})
        found = [extract(recipe, trace, ("traces", i)) for i, trace in enumerate(body.traces)]
        with service.write(project, caller) as scope:
            if scope.settings.recipe() == recipe:
                return _store(scope, body, found) if found else []


def store_recording(
    service: Service, project: str, body: RecordingIn, caller: Caller
) -> list[StoredTrace]:
    if body.exposure or body.recovery:
        raise Invalid("a recording's exposures are found, not given", ("exposure",))
    with service.read(project) as scope:
        recipe, samples = scope.settings.recipe(), body.samples
        [body] = with_rates(scope, body.device, [body], [_piece_key(body, 1)])
    sensing = [c.unit != "context" for c in recipe.channels] or [True] * samples.shape[1]
    if len(sensing) != samples.shape[1]:
        raise Invalid(f"has {samples.shape[1]} columns for {len(sensing)} channels", ("samples",))
    if len(pieces := find_exposures(samples[:, sensing])) > limits.TRACES:
        raise TooLarge(f"holds over {limits.TRACES:,} exposures; send it in parts", ("samples",))
    times = body.times or np.arange(len(samples)) / (body.rate_hz or REFERENCE_RATE_HZ)
    traces: list[TraceIn] = []
    for number, piece in enumerate(pieces, start=1):
        offset = float(times[piece.rows.start] - times[0])
        if not 0 <= offset < 1e9:
            raise Invalid("they must grow, and be in seconds", ("times",))
        own = {
            "samples": body.samples[piece.rows],
            "times": body.times and body.times[piece.rows],
            "key": _piece_key(body, number),
            "measured_at": body.measured_at and body.measured_at + timedelta(seconds=offset),
        }
        traces.append(body.model_copy(update=own))
    cut = TracesIn.model_construct(device=body.device, traces=traces)
    return store_traces(service, project, cut, caller)


def _piece_key(recording: RecordingIn, number: int) -> str | None:
    return recording.key and f"{recording.key}#{number}"


def show(scope: Scope, reading_id: int) -> TraceOut:
    get_reading(scope, reading_id, ("id",))
    if (trace := scope.session.get(TraceTable, reading_id)) is None:
        raise NotFound(f"reading {reading_id} has no trace", ("id",))
    return TraceOut(
        samples=from_blob(trace.samples, trace.channels),
        flagged_channels=_flagged(scope, trace),
        **{name: trace.about[name] for name in (*TIMING, "context")},
    )


def _store(scope: Scope, body: TracesIn, found: list[Extracted]) -> list[StoredTrace]:
    for position, (trace, done) in enumerate(zip(body.traces, found, strict=True)):
        _check_channels(scope, len(trace.samples[0]), done, ("traces", position, "samples"))
    stored = store(
        scope, body.device, body.traces, np.array([f.values for f in found]), ("traces",)
    )
    replies: list[StoredTrace] = []
    for position, (trace, done) in enumerate(zip(body.traces, found, strict=True)):
        reading_id, samples = stored[position]["id"], to_blob(trace.samples)
        if (kept := scope.session.get(TraceTable, reading_id)) is None:
            about = {name: getattr(trace, name) for name in TIMING}
            about |= {"flagged": done.flagged, "context": done.context}
            kept = TraceTable(
                reading_id=reading_id, channels=len(trace.samples[0]), about=about, samples=samples
            )
            scope.session.add(kept)
        elif kept.samples != samples:
            raise key_conflict(("traces", position), trace.key)
        replies.append({**stored[position], "flagged_channels": _flagged(scope, kept)})
    return replies


def _check_channels(scope: Scope, channels: int, done: Extracted, at: Location) -> None:
    size, sensors = len(done.values), scope.settings.sensors
    if scope.project.dimension is None:
        if sensors and len(sensors) != channels:
            raise Invalid(f"has {channels} columns for {len(sensors)} named sensors", at)
        set_dimension(scope, size, at)
        store_settings(scope, sensors=sensors or numbered_sensors(channels))
    check_size(channels, done, scope.project.dimension, at)


def check_size(channels: int, done: Extracted, dimension: int | None, at: Location) -> None:
    if dimension not in (None, size := len(done.values)):
        raise Invalid(
            f"its {channels} columns give {size} features, but this project's readings "
            f"have {dimension}. Each row must be one time step, each column a sensor",
            at,
        )


def _flagged(scope: Scope, trace: TraceTable) -> list[str]:
    names = scope.settings.sensors or []
    if not scope.settings.channels and len(names) != trace.channels:
        names = numbered_sensors(trace.channels)
    return [names[channel] for channel in trace.about["flagged"]]
