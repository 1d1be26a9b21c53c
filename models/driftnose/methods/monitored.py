"""A paper's method, with the default learner beside it to watch the device's health."""

from dataclasses import dataclass, replace

from driftnose.bundle import Bundle
from driftnose.history import Needs
from driftnose.methods.base import Fit, Method, Task


@dataclass(frozen=True)
class Monitored:
    """The model is the `method`'s alone. Drift and suspect labels are found by the `monitor`.

    Health therefore means the same under all settings.
    """

    method: Method
    monitor: Method

    def needs(self, state: Bundle) -> Needs:
        """The monitor makes do with these readings, so that it cannot change the model."""
        return self.method.needs(state)

    def inherited(self, state: Bundle) -> Bundle:
        return self.method.inherited(state)

    def rewound(self, state: Bundle) -> Bundle:
        return self.method.rewound(self.monitor.rewound(state))

    def fit(self, task: Task) -> Fit:
        fit, found = self.method.fit(task), self.monitor.fit(task)
        state = {**found.state, **fit.state}
        return replace(
            fit, state=state, drift=found.drift, moved=found.moved, suspects=found.suspects
        )
