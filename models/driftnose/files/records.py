"""What the reader makes of a file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from driftnose.arrays import Floats
from driftnose.files.faults import Preview

MOST_LISTED = 50


@dataclass(slots=True)
class Facts:
    """All that a file says of one reading, trace or result, apart from its sensors' values."""

    line: int
    label: str | None = None
    amount: float | None = None  # the number beside the label, such as a concentration
    sample: str | None = None
    device: str | None = None
    measured_at: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    key: str | None = None
    fallback_key: str | None = None  # only beside a key that was made up; see `keys.Keys`
    key_is_weak: bool = False  # another reading may have the same one by chance
    file: str | None = None  # in a manifest: the file that these facts are of
    reading_id: int | None = None  # in place of a sample: the reading that a result is for


@dataclass(frozen=True)
class Readings:
    """Some consecutive rows of a table."""

    facts: list[Facts]
    values: Floats  # (rows, features)


@dataclass(frozen=True)
class Trace:
    facts: Facts
    samples: Floats  # (steps, channels)
    times: Floats | None = None  # seconds after the first step
    rate_hz: float | None = None


def facts_in(record: Readings | Trace) -> list[Facts]:
    return record.facts if isinstance(record, Readings) else [record.facts]


@dataclass
class PassedOver:
    """The lines that give no record: how many there are, and the first of them with the reason."""

    count: int = 0
    lines: list[tuple[int, str]] = field(default_factory=list)

    def add(self, line: int, reason: str) -> None:
        self.count += 1
        if len(self.lines) < MOST_LISTED:
            self.lines.append((line, reason[:100]))


@dataclass
class Part:
    """One sheet of a file. Its records are read once, and notes are added meanwhile."""

    kind: Literal["table", "traces", "results", "manifest", "nothing"]
    records: Iterator[Readings | Trace | Facts]
    notes: list[str]  # how it was understood
    passed_over: PassedOver = field(default_factory=PassedOver)
    sheet: str = ""  # its name, where the file has several
    columns: list[str] = field(default_factory=list)  # the names of its features or channels
    settings: dict[str, Any] = field(default_factory=dict)  # what the project learns from it
    options: set[str] = field(default_factory=set)  # those that can take effect on it
    preview: Preview | None = None
    label_doubt: str | None = None  # why its labels may mean something else in other files

    def facts(self) -> Iterator[Facts]:
        """The records of a result sheet or a manifest."""
        return (record for record in self.records if isinstance(record, Facts))
