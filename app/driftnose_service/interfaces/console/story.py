"""The three things that an engineer asks of a device, each answered in a sentence."""

from collections import Counter
from dataclasses import dataclass

from driftnose.files.faults import listed
from driftnose.monitoring.accuracy import is_poor
from driftnose_service.features.devices.schemas import DeviceOut
from driftnose_service.interfaces.console.history import MOVED, History
from driftnose_service.interfaces.console.words import counted, percent, sensor
from driftnose_service.storage.documents import Findings

TRUSTED = 0.8  # the lower end of the audits' interval, for a plain yes


@dataclass(frozen=True)
class Answer:
    sentence: str
    link: str  # its text
    to: str  # one of the places that the page knows


def trust(device: DeviceOut, found: Findings) -> Answer:
    report, audited = found.calibration, device.accuracy
    link = "Read the calibration report", "calibration"
    if device.model_version is None:
        return Answer("Not yet: it has no model of its own.", *link)
    if found.contradicting:
        return Answer("Not until its labels agree: newer ones contradict the earlier.", *link)
    if report and report.unreliable:
        return Answer("No: it cannot tell its own labelled samples apart.", *link)
    doubt = _doubt(device)
    if audited:
        record = f"{percent(audited.estimate)} of its last {counted(audited.of, 'audit')}"
        record += " was" if audited.of == 1 else " were"
        if is_poor(audited):
            return Answer(f"No: only {record} right.", *link)
        if doubt:
            return Answer(f"With care: {record} right, but {doubt}.", *link)
        verdict = "Yes" if audited.low >= TRUSTED else "Not proven yet"
        return Answer(f"{verdict}: {record} right.", *link)
    if report and report.accuracy is not None:
        record = f"it gets {percent(report.accuracy)} of its held-out labels right"
        return Answer(f"Not proven yet: {record}, but {doubt or 'no audit is answered'}.", *link)
    return Answer("Not known: it has neither audits nor enough labels to be tested on.", *link)


def past(device: DeviceOut, events: Counter[str], history: History | None) -> Answer:
    """`events` counts the latest of each kind. A drift that labels kept up with is no event."""
    parts, (name, far) = [], history.furthest(but=device.faults) if history else ("", 0)
    if far >= MOVED:
        parts.append(f"its readings have drifted, by up to {far:.1f} deviations on {sensor(name)}")
    elif events["drift"]:
        parts.append("its readings have drifted since calibration")
    if device.faults:
        faults = [f"{sensor(name)} is {how}" for name, how in device.faults.items()]
        parts.append(f"of its sensors, {listed(faults)}")
    elif events["fault"]:
        parts.append("it had a sensor fault, which is over")
    if happened := [counted(events[k], k) for k in ("replacement", "rollback") if events[k]]:
        parts.append(f"it has had {' and '.join(happened)}")
    if "silent" in device.concerns:
        parts.append("it has fallen silent")
    calm = f"no drift or fault has been found in its {counted(device.readings, 'reading')}"
    sentence = "; ".join(parts) or calm
    return Answer(f"{sentence[0].upper()}{sentence[1:]}.", "See the timeline", "timeline")


def next_step(device: DeviceOut, found: Findings) -> Answer:
    if "silent" in device.concerns:
        return Answer("Check its power and its connection.", "See its last readings", "readings")
    if device.faults:
        names = listed([sensor(name) for name in device.faults])
        return Answer(f"Check {names}, and record any replacement.", "Go to the sensors", "sensors")
    if found.contradicting:
        step = "Correct, exclude or confirm the labels that are in doubt."
        return Answer(step, "Review the labels", "suspects")
    if not found.calibration or not found.calibration.classes:
        return Answer("Give it a few labelled samples of each class.", "Import a file", "files")
    if found.calibration.unreliable:
        step = "Check its labels, and record what the report asks for."
        return Answer(step, "See what to record", "calibration")
    if needs := sorted({name for unmet in device.unused_sensors.values() for name in unmet}):
        step = f"Give it {listed(needs)}, so that it can use all its sensors again."
        return Answer(step, "Go to the sensors", "sensors")
    if device.open_requests:
        step = f"Have its {counted(device.open_requests, 'open request')} answered."
        return Answer(step, "Answer the requests", "label")
    if device.pinned:
        step = "Unpin it once it may serve what it learns again."
        return Answer(step, "Go to the versions", "versions")
    if "unreliable" in device.concerns:
        return Answer("Give it fresh labelled samples of each class.", "Import a file", "files")
    if device.behind:
        step = "Nothing so far, but it has yet to look at its latest readings."
    elif device.accuracy:
        step = "Nothing for now: it will ask when it needs a label."
    else:
        step = "Nothing for now: it will ask for labels, and for the audits that prove it right."
    return Answer(step, "See its answers", "readings")


def _doubt(device: DeviceOut) -> str | None:
    """Why its record may no longer hold."""
    doubts = {
        "silent": "it has fallen silent",
        "faulty": "a sensor is faulty",
        "needs labels": "it is waiting for labels",
        "drifting": "it is drifting",
    }
    return next((doubts[state] for state in device.concerns if state in doubts), None)
