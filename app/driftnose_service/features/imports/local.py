"""The sink of an upload: this service itself."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from driftnose.files.options import Project
from driftnose.files.records import Facts, Trace
from driftnose.files.sink import Labelled, Match, Probes
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import NotFound, Refusal
from driftnose_service.core.parsing import parse_binary
from driftnose_service.core.roles import Caller, Rule
from driftnose_service.core.service import Service
from driftnose_service.features.imports import bodies, matching
from driftnose_service.features.labels.results import apply
from driftnose_service.features.labels.schemas import ResultsIn
from driftnose_service.features.projects import logic as projects
from driftnose_service.features.projects.schemas import ProjectChange
from driftnose_service.features.readings.ingest import store_readings
from driftnose_service.features.readings.schemas import ReadingsIn
from driftnose_service.features.traces.logic import store_traces
from driftnose_service.features.traces.schemas import TracesIn


@dataclass(frozen=True)
class LocalSink:
    service: Service
    caller: Caller
    name: str  # of the project

    def project(self) -> Project:
        with suppress(NotFound), self.service.read(self.name) as scope:
            aliases = [row.name for row in ClassNames(scope).by_id.values() if row.merged_into]
            settings, read_only = projects.show(scope).model_dump(), self.caller.role != "admin"
            return Project(**settings, aliases=aliases, read_only=read_only)
        return Project()

    def configure(self, settings: Mapping[str, Any]) -> None:
        with _refusals():
            Rule().check(self.caller, self.name)
            projects.put(self.service, self.name, ProjectChange(**settings))

    def match(self, device: str, probes: Probes) -> list[Match]:
        with _refusals(), self.service.read(self.name) as scope:
            return matching.match(replace(scope, caller=self.caller), device, probes)

    def trace_files(self) -> Mapping[int, str]:
        with self.service.read(self.name) as scope:
            return matching.trace_files(scope)

    def store_readings(self, body: bytes) -> None:
        readings = ReadingsIn.model_validate(parse_binary(body, "readings"))
        with _refusals(), self.service.write(self.name, self.caller) as scope:
            store_readings(scope, readings)

    def store_trace(self, device: str, trace: Trace) -> None:
        body = TracesIn.model_validate(bodies.trace_body(device, trace))
        with _refusals():
            store_traces(self.service, self.name, body, self.caller)

    def label(self, results: Sequence[Facts], dry_run: bool) -> Labelled:
        body = ResultsIn.model_validate(bodies.results_body(results, dry_run))
        with _refusals(), self.service.write(self.name, self.caller) as scope:
            return bodies.labelled_of(apply(scope, body).model_dump())


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except Refusal as error:
        raise bodies.translated(error.status, error.cause, error.location) or error from None
