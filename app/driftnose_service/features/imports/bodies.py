"""The reader's records as the API takes them, and the API's answers as a sink gives them."""

from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from driftnose import wire
from driftnose.files.records import Facts, Readings, Trace
from driftnose.files.sink import Labelled, NotAllowed, Refused
from driftnose_service.core.errors import Location, Refusal

Json = dict[str, Any]

_AS_THEY_ARE = ("key", "sample", "label", "measured_at", "metadata")


def readings_body(device: str, readings: Readings) -> bytes:
    rest = {"device": device, "readings": [_fields(facts) for facts in readings.facts]}
    return wire.encode(to_json(rest), readings.values)


def trace_body(device: str, trace: Trace) -> Json:
    clock = {"rate_hz": trace.rate_hz} if trace.times is None else {"times": trace.times.tolist()}
    given = {name: value for name, value in clock.items() if value}
    one = {"samples": trace.samples.tolist(), **given, **_fields(trace.facts)}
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


def _fields(facts: Facts) -> Json:
    given = {name: value for name in _AS_THEY_ARE if (value := getattr(facts, name))}
    return given | _amount(facts)


def _amount(facts: Facts) -> Json:
    """Without a label it is of no class, and stays in the metadata."""
    return {"amount": facts.amount} if facts.label and facts.amount is not None else {}
