"""Where an import puts what it has read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Protocol

from driftnose.files.options import Project
from driftnose.files.records import Facts, Trace

Way = Literal["fallback key", "key", "content"]


class Refused(Exception):
    """A sink's refusal of one of the records that it was given, or else of them all."""

    def __init__(self, cause: str, position: int | None = None) -> None:
        super().__init__(cause)
        self.position = position


class NotAllowed(Exception):
    """The caller's role does not permit the call."""


@dataclass(frozen=True)
class Probes:
    """Readings of one device to look for, as columns of equal length."""

    keys: Sequence[str | None]
    fallback_keys: Sequence[str | None]
    digests: Sequence[str | None]  # the `fingerprint` of the values and the sample
    times: Sequence[datetime | None]  # with the digest, they find a reading without a key
    labels: Sequence[str | None]
    amounts: Sequence[float | None]


@dataclass(frozen=True)
class Match:
    """A stored reading that a probe has found."""

    position: int
    reading_id: int
    by: Way
    other_values: bool
    other_label: bool  # or another amount


@dataclass(frozen=True)
class Labelled:
    readings: int  # whose label is new
    unmatched: Mapping[int, str]  # why, by the result's position


class Sink(Protocol):
    """One project. A call stores all that it is given, or raises `Refused` and stores nothing."""

    def project(self) -> Project: ...

    def configure(self, settings: Mapping[str, Any]) -> None:
        """Create the project if need be, and change these settings."""

    def match(self, device: str, probes: Probes) -> list[Match]: ...

    def trace_files(self) -> Mapping[int, str]:
        """The files that the latest traces came from, by the reading's id."""

    def store_readings(self, body: bytes) -> None:
        """Takes the binary form of a post, which names the device."""

    def store_trace(self, device: str, trace: Trace) -> None: ...

    def label(self, results: Sequence[Facts], dry_run: bool) -> Labelled: ...
