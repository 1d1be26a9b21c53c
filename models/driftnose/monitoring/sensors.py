"""Notice dead, stuck and saturated sensors, and carry on without them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from driftnose.arrays import Bools, Floats, lower_quantile, squared_distances, thin
from driftnose.model import Model
from driftnose.readings import Place, Readings
from driftnose.scaling import Scaling

WINDOW = 20  # latest readings, nearly all of which must show a fault
NEARLY_ALL = 0.9
DEAD = 0.05  # of the smallest responses that a sensor used to give
LOWEST, DULL = 0.02, 0.2  # and it must be this share of what all but the lowest readings gave
SEEN_AGAIN = 5  # readings of every class, after which a new or recovered sensor is used
REPEATED = 0.2  # a sensor is known to rest at a value that this share of a class's labels have
NEVER: Place = (-1e300, 0)

Fault = Literal["dead", "stuck", "saturated"]


@dataclass(frozen=True)
class Rig:
    """`sensors` equal blocks of features; without it, every feature is watched by itself."""

    sensors: int | None = None
    replaced: Mapping[int, float] = field(default_factory=dict)  # {sensor: when, in seconds}
    background: str | None = None  # the class in which every sensor may rest at one value

    def blocks(self, dimension: int) -> np.ndarray[Any, Any]:
        """The features of each sensor, as (sensors, features a sensor)."""
        return np.arange(dimension).reshape(self.sensors or dimension, -1)


@dataclass(frozen=True)
class Outage:
    """A sensor's values from `start` to `end` say nothing about it as it is now."""

    start: Place
    end: Place | None = None  # None while the fault lasts
    fault: Fault | None = None
    in_use: bool = False  # again, with its values during the outage filled in

    def covers(self, readings: Readings) -> Bools:
        inside = readings.since(*self.start) & ~readings.borrowed
        if self.end is None:
            return inside
        return (inside & ~readings.since(*self.end)) | (readings.borrowed & (self.start == NEVER))

    def unmet(self, own: Readings, served: Model) -> dict[str, int]:
        """How many more readings of each class the sensor must meet before it is used again."""
        said = served.predict(own.features[~self.covers(own)])
        short = {str(name): SEEN_AGAIN - int((said == name).sum()) for name in served.classes}
        return {name: count for name, count in short.items() if count > 0}


@dataclass(frozen=True)
class Watch:
    outages: dict[int, Outage]
    blocks: np.ndarray[Any, Any]
    frozen: dict[int, Fault] = field(default_factory=dict)  # most sensors at once, if any
    hidden_until: int = -1  # the readings up to this id that showed the faults may be hidden

    @classmethod
    def load(cls, saved: Mapping[str, Any], blocks: np.ndarray[Any, Any]) -> "Watch":
        outages = {
            int(sensor): Outage(tuple(start), end and tuple(end), fault, in_use)
            for sensor, (start, end, fault, in_use) in saved.get("outages", {}).items()
        }
        outages = outages if saved.get("sensors") == len(blocks) else {}
        return cls(outages, blocks, hidden_until=saved.get("hidden_until", -1))

    def save(self) -> dict[str, Any]:
        outages = {str(sensor): [*vars(outage).values()] for sensor, outage in self.outages.items()}
        return {"sensors": len(self.blocks), "outages": outages, "hidden_until": self.hidden_until}

    @property
    def faults(self) -> dict[int, Fault]:
        return self.frozen | {s: outage.fault for s, outage in self.outages.items() if outage.fault}

    @property
    def ignored(self) -> list[int]:
        """The features that a model must not use. If all would be, none is."""
        sensors = sorted(sensor for sensor, outage in self.outages.items() if not outage.in_use)
        return self.blocks[sensors].ravel().tolist() if len(sensors) < len(self.blocks) else []

    def unused(self, readings: Readings, served: Model | None) -> dict[int, dict[str, int]]:
        """The new or recovered sensors that are not yet used, and what each has still to meet."""
        return {
            sensor: outage.unmet(readings[~readings.borrowed], served) if served else {}
            for sensor, outage in self.outages.items()
            if outage.end and not outage.in_use
        }

    def advance(self, readings: Readings, rig: Rig, served: Model | None) -> "Watch":
        outages, own = dict(self.outages), readings[~readings.borrowed]
        for sensor, time in rig.replaced.items():
            known = outages.get(sensor)
            if sensor < len(self.blocks) and (not known or (known.end or known.start) < (time, 0)):
                outages[sensor] = Outage(NEVER, (time, 0))
        found = _find_faults(own, self.blocks, outages)
        for sensor in {*found, *outages}:
            outage = outages.get(sensor)
            if sensor in found:
                start, fault = found[sensor]
                outages[sensor] = Outage(min(start, outage.start if outage else start), None, fault)
            elif outage and outage.end is None:
                if (own.ids > self.hidden_until).sum() >= (WINDOW if self.hidden_until >= 0 else 1):
                    outages[sensor] = Outage(outage.start, own.place(-1))
            elif outage and not outage.in_use and served and not outage.unmet(own, served):
                outages[sensor] = replace(outage, in_use=True)
        return replace(
            self, outages=outages, frozen=_find_freeze(readings, self.blocks, rig, served)
        )

    def repair(self, readings: Readings) -> Readings:
        """Blank the ignored features, and fill past outages from the most similar sound reading."""
        if not self.outages:
            return readings
        features = readings.features.copy()
        features[:, self.ignored] = 0
        lost = {s: outage.covers(readings) for s, outage in self.outages.items() if outage.in_use}
        if (bad := np.any([np.zeros(len(readings), bool), *lost.values()], axis=0)).any():
            sound = thin(np.flatnonzero(~bad), 1000)
            others = np.delete(features, self.blocks[list(lost)].ravel(), axis=1)
            z, twin = Scaling.fit(others)(others), np.arange(len(readings))
            if len(sound):
                twin[bad] = sound[squared_distances(z[bad], z[sound]).argmin(1)]
            for sensor, rows in lost.items():
                columns = self.blocks[sensor]
                features[np.ix_(rows, columns)] = features[np.ix_(twin[rows], columns)]
        return replace(readings, features=features)


def faint_levels(features: Floats) -> Floats:
    """For each feature, the size under which it seems dead, from a device's readings in order."""
    healthy = np.abs(features[thin(np.arange(max(1, len(features) // 4)), 300)])
    return DEAD * lower_quantile(healthy, 0.1)


def suspect_sensors(features: Floats, faint: Floats, blocks: np.ndarray[Any, Any]) -> list[int]:
    """Those that show a sign of a fault in nearly all of the latest readings (n, d)."""
    if len(features) < WINDOW:
        return []
    return np.flatnonzero(_signs(features[-WINDOW:], faint, blocks).mean(0) >= NEARLY_ALL).tolist()


def _signs(features: Floats, faint: Floats, blocks: np.ndarray[Any, Any]) -> Bools:
    """(readings, sensors): most of a sensor's features are frozen or faint."""
    lifeless = _at_latest_value(features) | (np.abs(features) < faint)
    return 2 * lifeless[:, blocks].sum(2) > blocks.shape[1]


def _at_latest_value(features: Floats) -> Bools:
    return features == np.sort(features[-WINDOW:], axis=0)[WINDOW // 2]


def _find_faults(
    own: Readings, blocks: np.ndarray[Any, Any], outages: Mapping[int, Outage]
) -> dict[int, tuple[Place, Fault]]:
    if len(own) < WINDOW:
        return {}
    faint = faint_levels(values := own.features)
    if not (suspects := suspect_sensors(values, faint, blocks)):
        return {}
    if 2 * len(suspects) > len(blocks):  # clean air, or a freeze of the whole device
        return {s: (o.start, o.fault) for s, o in outages.items() if o.fault and s in suspects}

    found: dict[int, tuple[Place, Fault]] = {}
    signs, frozen = _signs(values, faint, blocks), _at_latest_value(values[-WINDOW:])
    for sensor in suspects:
        sign, outage = signs[:, sensor], outages.get(sensor)
        start = int(np.r_[0, np.cumsum(0.5 - sign)].argmax())
        if outage and outage.end and own.since(*outage.end).sum() < WINDOW:
            continue  # too soon to judge the new or recovered sensor
        if start and not (outage and outage.fault):
            # A sensor may rest at one value for a gas that it does not smell, or in steady air.
            if sign[:start].mean() > 1 - NEARLY_ALL:
                continue
            # One that has grown dull with age is faint too, but has been so before.
            block = np.abs(values[:, blocks[sensor]])
            lowest = lower_quantile(block[:start], LOWEST)
            lifeless = frozen[:, blocks[sensor]] | (block[-WINDOW:] < DULL * lowest)
            if lifeless.mean() <= 0.5:
                continue
        found[sensor] = own.place(start), _kind(values[:, blocks[sensor]], start)
    return found


def _find_freeze(
    readings: Readings, blocks: np.ndarray[Any, Any], rig: Rig, served: Model | None
) -> dict[int, Fault]:
    """Most sensors hold exactly one value, and the nose is not known to rest there."""
    latest = readings[np.flatnonzero(~readings.borrowed)[-WINDOW:]]
    if len(latest) < WINDOW or served is None or latest.labelled.all():
        return {}
    value = np.sort(latest.features, axis=0)[None, WINDOW // 2]
    held = (latest.features == value)[:, blocks].all(2).mean(0) >= NEARLY_ALL
    if 2 * held.sum() <= len(blocks):
        return {}
    # A strong gas can drive sensors to the end of their range, and a coarse converter repeats.
    for name in readings.classes:
        known = readings.features[readings.labels == name]
        held &= (known == value)[:, blocks].all(2).sum(0) < max(2, REPEATED * len(known))
    resting = served.predict(value)[0] == rig.background and not served.unfamiliar(value)[0]
    if 2 * held.sum() <= len(blocks) or resting:
        return {}
    return {
        s: "stuck" if value[0, blocks[s]].any() else "dead" for s in np.flatnonzero(held).tolist()
    }


def _kind(block: Floats, start: int) -> Fault:
    now = np.abs(block[-WINDOW:]).min(0)
    if not start:
        return "stuck" if now.any() else "dead"
    before = np.abs(block[:start])
    if (now <= DEAD * lower_quantile(before, 0.5)).mean() > 0.5:
        return "dead"
    high = lower_quantile(before, 0.99)
    return "saturated" if (now >= high).mean() > 0.5 else "stuck"
