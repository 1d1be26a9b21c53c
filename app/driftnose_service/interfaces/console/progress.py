"""How far a device's learning has come, so that a page can wait for it and then show the result."""

from dataclasses import dataclass

from driftnose_service.storage.tables import DeviceTable


@dataclass(frozen=True)
class Progress:
    """Both count revisions. A page is out of date until `done` reaches its `wanted`."""

    done: int
    wanted: int


def progress_of(*devices: DeviceTable) -> Progress:
    done = sum(max(device.learned_revision, device.failed_revision) for device in devices)
    return Progress(done, sum(device.revision for device in devices))
