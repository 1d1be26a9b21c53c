"""A bounded sample of a device's life, cut into periods, for the device page's charts."""

from collections.abc import Container
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Self

import numpy as np
from sqlalchemy import select

from driftnose.arrays import Floats, Ints, Names, thin
from driftnose.scaling import Scaling
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.service import Scope
from driftnose_service.features.devices.sensors import sensor_names
from driftnose_service.interfaces.console import samples
from driftnose_service.storage.tables import DeviceTable, ExclusionTable, ReadingTable

MOST_SENSORS, FEATURES_A_SENSOR = 32, 8
SINGLED_OUT = 60  # excluded readings, which a sample would mostly miss
MOVED = 1.0  # deviations; a sensor that has moved so far has drifted, however slowly
USUAL = 0.9  # of the periods
BASELINE = 20  # a class's first readings, from which its drift is measured


@dataclass(frozen=True)
class History:
    readings: list[ReadingTable]  # in the order of measurement
    names: Names  # the label of each, or else its first answer, or else ""
    excluded: set[int]
    sensors: list[str]  # the faulty ones, and then those that moved most
    scaled: Floats  # (readings, sensors, some of a sensor's features)
    background: str | None

    @classmethod
    def of(cls, scope: Scope, device: DeviceTable) -> Self | None:
        singled = select(ExclusionTable.reading_id).filter_by(device_id=device.id, lifted_at=None)
        singled = singled.order_by(ExclusionTable.reading_id.desc()).limit(SINGLED_OUT)
        found = {*samples.over_time(scope, device), *samples.by_id(scope, singled)}
        if not (readings := sorted(found, key=lambda reading: (reading.measured_at, reading.id))):
            return None
        classes, sensors = ClassNames(scope), sensor_names(scope)
        faults, moved = device.findings.faults, device.findings.moved
        ranks = [(name not in faults, -moved.get(name, 0), n) for n, name in enumerate(sensors)]
        shown = [n for *_, n in sorted(ranks)[:MOST_SENSORS]]
        blocks = samples.features_of(scope, readings).reshape(len(readings), len(sensors), -1)
        blocks = blocks[:, shown][:, :, thin(np.arange(blocks.shape[2]), FEATURES_A_SENSOR)]
        features, background = blocks.reshape(len(readings), -1), scope.settings.background_class
        return cls(
            readings,
            np.array([_class_of(classes, reading) for reading in readings]),
            samples.excluded(scope, readings),
            [sensors[n] for n in shown],
            Scaling.fit(features)(features).reshape(blocks.shape),
            background and classes.today(background),
        )

    @cached_property
    def periods(self) -> list[Ints]:
        rows = np.arange(len(self.readings))
        return np.array_split(rows, max(1, len(rows) // samples.A_WINDOW))

    @cached_property
    def times(self) -> list[datetime]:
        """The middle of each period."""
        return [self.readings[rows[len(rows) // 2]].measured_at for rows in self.periods]

    @cached_property
    def shifts(self) -> Floats:
        """(periods, sensors): how far readings lie from the first of their class, in deviations.

        A monitor is judged by its background, since its gases come in any amount.
        """
        counted = np.array([reading.id not in self.excluded for reading in self.readings])
        if (self.names == self.background).any():
            counted &= self.names == self.background
        offsets = self.scaled.copy()
        for name in set(self.names[counted].tolist()):
            own = counted & (self.names == name)
            offsets[own] -= self.scaled[own][:BASELINE].mean(0)
        shifts = np.full((len(self.periods), len(self.sensors)), np.nan)
        for period, rows in enumerate(self.periods):
            if len(own_rows := rows[counted[rows]]):
                shifts[period] = np.abs(offsets[own_rows].mean(0)).mean(1)
        return shifts

    def furthest(self, but: Container[str]) -> tuple[str, float]:
        """The sensor that has strayed furthest, and how far, leaving out its rarest extremes."""
        reach = np.quantile(np.nan_to_num(self.shifts), USUAL, axis=0)
        reach *= [name not in but for name in self.sensors]
        return self.sensors[reach.argmax()], float(reach.max())

    def measured_by(self, moment: datetime) -> datetime:
        """Where the measurements stood at this time of the service's clock.

        Files and backlogs come long after they were measured, and so does what they set off.
        """
        earlier = [reading for reading in self._as_received if reading.received_at <= moment]
        last = earlier[-1] if earlier else self._as_received[0]
        return last.measured_at + min(moment - last.received_at, self._end - last.measured_at)

    @cached_property
    def _as_received(self) -> list[ReadingTable]:
        return sorted(self.readings, key=lambda reading: reading.id)

    @property
    def _end(self) -> datetime:
        return self.readings[-1].measured_at


def _class_of(classes: ClassNames, reading: ReadingTable) -> str:
    said = reading.prediction and classes.today(reading.prediction["label"])
    return classes.name(reading.class_id) or said or ""
