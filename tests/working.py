"""The worker's job, done in a test's own thread."""

from driftnose_service.core.lifecycle import due_devices
from driftnose_service.jobs.refresh.worker import BATCH, refresh_due


def work_off(service):
    """Refresh the next due devices, and say whether there were any."""
    if found := due_devices(service, BATCH, projects=1):
        refresh_due(service, found)
    return bool(found)
