"""The only way from a data set to a method, so that no hidden label can reach it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from driftnose.arrays import Floats, Ints, Names
from driftnose.datasets.batches import Batch
from driftnose.evaluation.contestant import Contestant


@dataclass(frozen=True)
class View:
    """The calibration and the pool, in the space in which the method finally saw them."""

    calibration: Batch
    calibration_space: Floats
    pool_space: Floats  # in the order of the posted rows


class Expert:
    """Holds the hidden labels, and gives one only for a posted reading that is asked for."""

    def __init__(
        self, method: Contestant, calibration: Batch, order: Ints, amounts: bool = False
    ) -> None:
        self.method, self.calibration = method, calibration
        self.gauges = amounts and hasattr(method, "predict_amount")
        self.amounts: list[float] = []  # by id
        self.truth: list[str] = []  # by id
        self.devices: list[str] = []  # by id
        self.in_turn: list[str] = []  # the devices of the latest post, the next to be asked first
        self.at_lab: list[list[int]] = []  # claimed requests, a list for each post
        self.calibration_ids = self.post(calibration, order, labelled=True)
        self.given = set(self.calibration_ids)
        self.predict(calibration, order[:1])  # a service would have refreshed by now

    def post(self, batch: Batch, rows: Ints, labelled: bool = False) -> dict[int, int]:
        """Returns {id: row}."""
        ids: dict[int, int] = {}
        for places in self._each_device(batch.devices[rows]):
            own = rows[places]
            ids.update(enumerate(own.tolist(), start=len(self.truth)))
            self.truth += batch.labels[own].tolist()
            self.devices += batch.devices[own].tolist()
            self.amounts += batch.amounts[own].tolist()
            if labelled:
                self.method.add(
                    batch.features[own], batch.labels[own], **self._told(batch.amounts[own])
                )
            else:
                self.method.add(batch.features[own])
        self.in_turn = list(dict.fromkeys(batch.devices[rows].tolist()))
        return ids

    def requests(self, count: int, needed_only: bool) -> list[int]:
        """Up to `count` ids, from the next device in turn that has any."""
        for _ in range(len(self.in_turn)):
            self.in_turn.append(self.in_turn.pop(0))
            self._optional("use", self.in_turn[-1])
            asked = [int(reading) for reading in self.method.ask(count, needed_only=needed_only)]
            for reading in asked:
                if reading in self.given or not 0 <= reading < len(self.truth):
                    raise ValueError(
                        f"the method asked for {reading}, which is no unlabelled reading"
                    )
            if asked:
                return asked[:count]
        return []

    def answer(self, ids: list[int]) -> list[int]:
        """Label these readings, which are all of one device."""
        if ids := [reading for reading in ids if reading not in self.given]:
            self.given.update(ids)
            self._optional("use", self.devices[ids[0]])
            labels, amounts = (
                np.array([own[i] for i in ids]) for own in (self.truth, self.amounts)
            )
            self.method.teach(np.array(ids), labels, **self._told(amounts))
        return ids

    def answer_late(self, count: int, delay: int) -> list[int]:
        """Answer what was claimed `delay` calls ago, and claim up to `count` needed requests."""
        answered = self.answer(self.at_lab.pop(0)) if len(self.at_lab) >= delay else []
        self.at_lab.append(asked := self.requests(count, needed_only=True))
        if asked:
            self._optional("claim", np.array(asked))
        return answered

    def predict(self, batch: Batch, rows: Ints) -> Names:
        said = np.empty(len(rows), dtype=object)
        for places in self._each_device(batch.devices[rows]):
            own = np.asarray(self.method.predict(batch.features[rows[places]]), dtype=str)
            if own.shape != places.shape:
                raise ValueError(f"the method gave {own.shape} answers for {len(places)} readings")
            said[places] = own
        return said.astype(str)

    def confidence(self, batch: Batch, rows: Ints) -> Floats:
        """The probability of each answer; NaN if the method gives none."""
        sure = np.full(len(rows), np.nan)
        for places in self._each_device(batch.devices[rows]):
            if (odds := self._optional("predict_proba", batch.features[rows[places]])) is not None:
                sure[places] = np.max(odds, axis=1)
        return sure

    def estimates(self, batch: Batch, rows: Ints) -> Floats:
        """Each amount and its interval, as (n, 3); NaN where the method gives none."""
        said = np.full((len(rows), 3), np.nan)
        for places in self._each_device(batch.devices[rows]) if self.gauges else ():
            own = np.asarray(self._optional("predict_amount", batch.features[rows[places]]), float)
            if own.shape not in (places.shape, (len(places), 3)):
                raise ValueError(f"the method gave {own.shape} amounts for {len(places)} readings")
            said[places, 0 if own.ndim == 1 else slice(None)] = own
        return said

    def view(self, ids: dict[int, int]) -> View | None:
        old, new = (
            self._optional("embed", np.array(sorted(rows, key=rows.__getitem__)))
            for rows in (self.calibration_ids, ids)
        )
        return None if old is None else View(self.calibration, old, new)

    def _told(self, amounts: Floats) -> dict[str, Floats]:
        return {"amounts": amounts} if self.gauges else {}

    def _each_device(self, devices: Names) -> Iterator[Ints]:
        """Turn the method to each of these devices, and yield the places that name it."""
        for device in dict.fromkeys(devices.tolist()):
            self._optional("use", device)
            yield np.flatnonzero(devices == device)

    def _optional(self, verb: str, argument: object) -> Any:
        return getattr(self.method, verb)(argument) if hasattr(self.method, verb) else None
