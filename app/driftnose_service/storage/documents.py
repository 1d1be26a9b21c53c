"""The shapes of what is stored as JSON. A new field needs a default, so that older rows load."""

from dataclasses import dataclass, field
from typing import Literal

from driftnose.episodes import Tracker
from driftnose.monitoring.accuracy import Rate
from driftnose.monitoring.calibration import Calibration
from driftnose.monitoring.sensors import Fault

VerdictName = Literal["passed", "refused", "pinned", "no labels"]
EventKind = Literal[
    "health",
    "drift",
    "fault",
    "recovery",
    "replacement",
    "contradiction",
    "rollback",
    "pin",
    "exclusion",
]


@dataclass(frozen=True)
class Outcome:
    """The verdict on a refresh's candidate model, with its reasons."""

    verdict: VerdictName
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class Findings:
    """What the last refresh found. Sensors go by their names."""

    drifting: bool = False
    drift_began: int = 0  # the id of the reading that began the latest drift
    faults: dict[str, Fault] = field(default_factory=dict)
    moved: dict[str, float] = field(default_factory=dict)  # in deviations of the features
    suspects: list[int] = field(default_factory=list)  # readings whose labels are doubted
    calibration: Calibration | None = None
    wants_labels: bool = False  # it asked for some, and not all have been answered
    contradicting: list[int] = field(default_factory=list)  # those that overturn earlier labels
    unused: dict[str, dict[str, int]] = field(default_factory=dict)  # {sensor: {class: needed}}


@dataclass(frozen=True)
class AuditScores:
    accuracy: Rate | None = None
    missed_events: Rate | None = None
    false_alarms: Rate | None = None
    amount_error: float | None = None
    amounts_covered: Rate | None = None


@dataclass
class Track:
    tracker: Tracker = field(default_factory=Tracker)
    episode_id: int | None = None  # the row of its episode
    raised: bool = False  # that episode's start has been announced


@dataclass
class Tracking:
    """Where a device's readings stand in relation to episodes."""

    live: Track = field(default_factory=Track)
    backlog: Track = field(default_factory=Track)
    readings: int = 0  # in all of its episodes
