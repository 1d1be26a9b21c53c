"""Give a trace that states no rate its project's usual one."""

from collections.abc import Sequence
from itertools import zip_longest
from statistics import median_low
from typing import TypeVar

import numpy as np
from sqlalchemy import select

from driftnose_service.core.lookups import find_device
from driftnose_service.core.service import Scope
from driftnose_service.features.readings.keys import ids_by_key
from driftnose_service.features.traces.schemas import Trace
from driftnose_service.storage.lists import is_among
from driftnose_service.storage.tables import Json, ReadingTable, TraceTable
from driftnose_service.storage.walks import walk

SEARCHED, COUNTED = 500, 9  # of the project's latest readings, and of their traces

AnyTrace = TypeVar("AnyTrace", bound=Trace)


def with_rates(
    scope: Scope, device: str, traces: Sequence[AnyTrace], keys: Sequence[str | None] = ()
) -> list[AnyTrace]:
    """The rate is stored with the trace, so its features can be made again in the same way.

    A trace that is sent again, as its entry in `keys` shows, gets the rate that it got before.
    """
    if all(trace.rate_hz or trace.times for trace in traces):
        return list(traces)
    usual, earlier = _usual_rate(scope), _stored_rates(scope, device, keys)
    return [
        t if t.rate_hz or t.times else t.model_copy(update={"rate_hz": earlier.get(key, usual)})
        for t, key in zip_longest(traces, keys)
    ]


def _stored_rates(
    scope: Scope, device_name: str, keys: Sequence[str | None]
) -> dict[str | None, float | None]:
    if not (any(keys) and (device := find_device(scope, device_name))):
        return {}
    ids = ids_by_key(scope.session.connection(), {device.id: list(filter(None, keys))})
    query = select(ReadingTable.key, TraceTable.about).join(TraceTable)
    rows = scope.session.execute(query.where(is_among(ReadingTable.id, ids)))
    return {key: about["rate_hz"] for key, about in rows}


def _usual_rate(scope: Scope) -> float | None:
    """The median of the latest traces' rates. None, which means 100 Hz, if most have none."""
    ids = select(ReadingTable.id).limit(SEARCHED)
    latest = walk(ids, (ReadingTable.project_id, scope.project.id), newest_first=True)
    query = select(TraceTable.about).where(TraceTable.reading_id.in_(latest))
    found = scope.session.scalars(query.order_by(TraceTable.reading_id.desc()).limit(COUNTED)).all()
    rates = [rate for about in found if (rate := _rate_of(about))]
    return median_low(rates) if 2 * len(rates) > len(found) else None


def _rate_of(about: Json) -> float | None:
    if not (times := about["times"]):
        return about["rate_hz"]
    step = np.median(np.diff(times)) or (times[-1] - times[0]) / (len(times) - 1)
    return float(1 / step) if step > 0 else None
