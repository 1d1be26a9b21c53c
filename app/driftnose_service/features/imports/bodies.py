"""The reader's records as the API takes them, and the API's answers as a sink gives them."""

from collections.abc import Sequence
from itertools import compress
from operator import attrgetter
from typing import Any

from pydantic_core import to_json

from driftnose import wire
from driftnose.files.records import Facts, Readings, Trace
from driftnose.files.sink import Labelled, NotAllowed, Refused
from driftnose_service.core.errors import Location, Refusal

Json = dict[str, Any]

_AS_THEY_ARE = ("key", "sample", "label", "measured_at", "metadata")


def readings_body(device: str, readings: Readings) -> bytes:
    rest = {"device": device, "readings": _fields(readings.facts)}
    return wire.encode(to_json(rest), readings.values)


def trace_body(device: str, trace: Trace) -> Json:
    clock = {"rate_hz": trace.rate_hz} if trace.times is None else {"times": trace.times.tolist()}
    given = {name: value for name, value in clock.items() if value}
    one = {"samples": trace.samples.tolist(), **given, **_fields([trace.facts])[0]}
    return {"device": device, "traces": [one]}


def results_body(results: Sequence[Facts], dry_run: bool) -> Json:
    def target(facts: Facts) -> Json:
        return {"reading_id": facts.reading_id} if facts.reading_id else {"sample": facts.sample}

    return {
        "labels": [{**target(f), "label": f.label, **_amount(f)} for f in results],
        "dry_run": dry_run,
    }


def labelled_of(reply: Json) -> Labelled:
    misses = [*reply["unmatched"], *reply["corrected"]]
    return Labelled(reply["labelled_readings"], {row["position"]: row["cause"] for row in misses})


def translated(status: int | None, cause: str, location: Location) -> Exception | None:
    """A refusal as a sink states it. None if it is no fault of the file's."""
    if status == 403:
        return NotAllowed(cause)
    match location:
        case _ if status not in (404, 409, 413, 422):
            return None
        case (_, int(position), *within):
            return Refused(str(Refusal(cause, (*within,))), position)
    return Refused(str(Refusal(cause, location)))


def _fields(facts: Sequence[Facts]) -> list[Json]:
    """Goes by columns, since most are empty."""
    rows = list(map(_amount, facts))
    for name in _AS_THEY_ARE:
        column = list(map(attrgetter(name), facts))
        for position in compress(range(len(rows)), column):
            rows[position][name] = column[position]
    return rows


def _amount(facts: Facts) -> Json:
    """Without a label it is of no class, and stays in the metadata."""
    return {"amount": facts.amount} if facts.label and facts.amount is not None else {}
