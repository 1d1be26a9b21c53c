"""The sink of `driftnose import`: a running service, reached through the client."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from driftnose import wire
from driftnose.client import Client, ServiceError
from driftnose.files.options import Project
from driftnose.files.records import Facts, Trace
from driftnose.files.sink import Labelled, Match, NotAllowed, Probes
from driftnose_service.features.imports.bodies import (
    Json,
    labelled_of,
    results_body,
    trace_body,
    translated,
)


class RemoteSink:
    def __init__(self, client: Client) -> None:
        self.client = client

    def project(self) -> Project:
        try:
            project = Project(**self.client.call("GET", ""))
        except ServiceError as error:
            if error.status != 404:
                raise
            return Project()
        with suppress(NotAllowed), _refusals():
            classes = self.client.call("GET", "/classes")["classes"]
            project.aliases = [name for one in classes for name in one["aliases"]]
        return project

    def configure(self, settings: Mapping[str, Any]) -> None:
        with _refusals():
            self.client.configure(**settings)

    def match(self, device: str, probes: Probes) -> list[Match]:
        reply = self._post("/imports/matches", {"device": device, **vars(probes)})
        return [Match(**match) for match in reply["matches"]]

    def trace_files(self) -> Mapping[int, str]:
        with suppress(NotAllowed), _refusals():
            return {
                int(n): f for n, f in self.client.call("GET", "/imports/files")["files"].items()
            }
        return {}

    def store_readings(self, body: bytes) -> None:
        with _refusals():
            self.client.send("POST", "/readings", body, wire.MEDIA_TYPE)

    def store_trace(self, device: str, trace: Trace) -> None:
        self._post("/traces", trace_body(device, trace))

    def label(self, results: Sequence[Facts], dry_run: bool) -> Labelled:
        return labelled_of(self._post("/results", results_body(results, dry_run)))

    def _post(self, path: str, body: Json) -> Any:
        with _refusals():
            return self.client.call("POST", path, body)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except ServiceError as error:
        raise translated(error.status, error.cause, error.location) or error from None
