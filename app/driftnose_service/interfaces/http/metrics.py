"""Prometheus metrics: this process's requests, and the fleet as the database sees it."""

import logging
import time
from collections.abc import Iterator
from functools import cache
from http import HTTPMethod
from typing import get_args

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from driftnose_service.core.service import Service
from driftnose_service.features.devices.schemas import HealthName
from driftnose_service.storage.database import OUTAGES
from driftnose_service.storage.tables import DeviceTable, ProjectTable

BUCKETS = (0.002, 0.01, 0.05, 0.25, 1, 5, 30)  # seconds
BY_DEVICE = {
    "health": "1 for the health that the last refresh found, and 0 for each other",
    "readings": "Readings received",
    "label_changes": "Labels given or taken back",
    "audited_accuracy": "The share of the latest audits that was answered right",
    "overdue_seconds": "How long a due refresh has waited",
    "refresh_seconds": "How long the last refresh took",
    "refresh_failed": "1 if the last refresh failed",
}

_DEVICES = select(
    ProjectTable.name.label("project"),
    *(DeviceTable.name, DeviceTable.health, DeviceTable.reading_count, DeviceTable.label_count),
    *(DeviceTable.audit_scores, DeviceTable.due_at, DeviceTable.refresh_seconds, DeviceTable.error),
).join_from(ProjectTable, DeviceTable)

logger = logging.getLogger("driftnose_service.requests")


class FleetCollector(Collector):
    def __init__(self, service: Service) -> None:
        self.service = service

    def collect(self) -> Iterator[Metric]:
        now = self.service.clock()
        try:
            with self.service.database.read() as session:
                rows, reachable = session.execute(_DEVICES).all(), True
        except OUTAGES:
            rows, reachable = [], False
        yield GaugeMetricFamily("driftnose_database_up", "1 if the database answers", reachable)
        gauges = {n: GaugeMetricFamily(f"driftnose_device_{n}", t) for n, t in BY_DEVICE.items()}
        health = gauges["health"]
        for device in rows:
            labels = {"project": device.project, "device": device.name}
            for state in get_args(HealthName):
                health.add_sample(health.name, labels | {"health": state}, state == device.health)
            values = {
                "readings": device.reading_count,
                "label_changes": device.label_count,
                "audited_accuracy": getattr(device.audit_scores.accuracy, "estimate", None),
                "overdue_seconds": max(0, (now - (device.due_at or now)).total_seconds()),
                "refresh_seconds": device.refresh_seconds,
                "refresh_failed": device.error is not None,
            }
            for name, value in values.items():
                if value is not None:
                    gauges[name].add_sample(gauges[name].name, labels, value)
        yield from gauges.values()


def registry_of(service: Service) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(FleetCollector(service))
    ProcessCollector(registry=registry)
    return registry


class RecordRequests:
    """Times each request. Only the route's pattern is recorded, never what the caller wrote."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry, log: bool) -> None:
        self.app, self.log = app, log
        seconds = Histogram(
            "driftnose_request_seconds",
            "Time to answer a request",
            ("method", "route", "status"),
            registry=registry,
            buckets=BUCKETS,
        )
        self._seconds_of = cache(seconds.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, note_status)
        finally:
            took, route = time.perf_counter() - started, getattr(scope.get("route"), "path", "none")
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
            self._seconds_of(method, route, status).observe(took)
            if self.log:
                fields = {
                    "method": method,
                    "route": route,
                    "status": status,
                    "seconds": round(took, 4),
                }
                fields["caller"] = getattr(scope.get("caller"), "name", None)
                logger.info("request", extra={"fields": fields})
