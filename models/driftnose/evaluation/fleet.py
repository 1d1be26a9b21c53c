"""Several devices in one `Loop`, related as they are in a project of the service."""

from dataclasses import replace

import numpy as np

from driftnose.learner import Learner, Step
from driftnose.loop import Loop
from driftnose.model import Model
from driftnose.readings import OWN, Readings


class Fleet(Loop):
    """Each device has its own model and state, and borrows the others' labels.

    A new device starts from the model and the memory of the newest one before it.
    """

    def __init__(self, learner: Learner) -> None:
        super().__init__(learner)
        self._device: str | None = None
        self._resting: dict[str, tuple[Model | None, Step]] = {}  # as each was left, oldest first
        self._sources: list[int] = []  # for each reading of a resting device, its place there

    def use(self, device: str) -> None:
        """Turn to a device. All calls concern it until the next turn."""
        if self._device not in (None, device):
            step = self.refresh()
            self._resting[str(self._device)] = self.model, step
            self._sources = self._owners()
            if device not in self._resting:
                model, step = [*self._resting.values()][-1]
                inherited = self.learner.method.inherited(step.state)
                self._resting[device] = model, Step(None, None, inherited)
            self.model, self.step = self._resting[device]
        self._device = device

    def _owners(self) -> list[int]:
        return self._sources + [self._number] * (len(self.history) - len(self._sources))

    @property
    def _number(self) -> int:
        return [*self._resting, self._device].index(self._device)

    def _evidence(self) -> Readings:
        shown = super()._evidence()
        owners = np.array(self._owners())[shown.ids]
        own = owners == self._number
        remembered = np.isin(shown.ids, self.learner.method.needs(self.step.state).remembered)
        shown = replace(shown, sources=np.where(own, OWN, owners + 1))
        return shown[own | shown.labelled | remembered].in_order()
