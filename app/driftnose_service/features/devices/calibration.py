"""A device's calibration report, as its last refresh left it."""

from driftnose.monitoring.calibration import Calibration
from driftnose_service.core.lookups import get_device
from driftnose_service.core.service import Scope
from driftnose_service.features.devices.schemas import CalibrationOut
from driftnose_service.features.devices.sensors import sensor_names

NOT_YET = "The report comes with this device's next refresh."


def show(scope: Scope, name: str) -> CalibrationOut:
    found, sensors = get_device(scope, name).findings.calibration, sensor_names(scope)
    report = found or Calibration()
    named = len(report.importance) == len(sensors)
    return CalibrationOut(
        accuracy=report.accuracy,
        unreliable=report.unreliable,
        classes=report.classes,
        confusion=report.confusion,
        sensors=dict(zip(sensors, report.importance, strict=True)) if named else {},
        amounts=report.amounts,
        advice=report.advice(sensors if named else []) if found else [NOT_YET],
    )
