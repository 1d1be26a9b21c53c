"""The reader's options, with those that say where its records go."""

from driftnose.files.options import Options
from driftnose_service.core.fields import DEFAULT_DEVICE, DeviceName, Moment


class ImportOptions(Options):
    """docs/import.md describes each."""

    device: DeviceName = DEFAULT_DEVICE
    dry_run: bool = False
    measured_at: Moment | None = None
