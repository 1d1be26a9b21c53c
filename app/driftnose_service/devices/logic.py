from collections import Counter
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from driftnose_service.devices.lookup import devices_of, get_device
from driftnose_service.queue.requests import open_requests
from driftnose_service.service import Scope
from driftnose_service.storage.tables import DeviceTable


class DeviceOut(BaseModel):
    name: str
    health: Literal["steady", "needs labels"]
    faulty_sensors: list[str]
    open_requests: int
    readings: int
    last_reading_at: datetime | None
    model_version: int | None = Field(description="Null until it has a model of its own.")
    pinned: bool
    behind: bool = Field(description="Something was stored that has not been learned from yet.")
    refreshed_at: datetime | None
    error: str | None = Field(description="Why the last refresh failed, if it did.")


class DevicesOut(BaseModel):
    devices: list[DeviceOut]


def show(scope: Scope, name: str) -> DeviceOut:
    return _describe(get_device(scope, name), len(open_requests(scope, name)))


def show_all(scope: Scope) -> DevicesOut:
    asked = Counter(request.device for request in open_requests(scope))
    return DevicesOut(devices=[_describe(row, asked[row.name]) for row in devices_of(scope)])


def _describe(device: DeviceTable, requests: int) -> DeviceOut:
    return DeviceOut(
        name=device.name,
        health="needs labels" if requests else "steady",
        faulty_sensors=[],
        open_requests=requests,
        readings=device.reading_count,
        last_reading_at=device.last_reading_at,
        model_version=device.served_version,
        pinned=device.pinned,
        behind=device.learned_revision < device.revision,
        refreshed_at=device.refreshed_at,
        error=device.error,
    )
