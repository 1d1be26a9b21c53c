"""Sort a file's records into those that are new, those to relabel and those already stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from driftnose.files.faults import Fault
from driftnose.files.keys import fingerprint
from driftnose.files.records import Facts, Readings, Trace, facts_in
from driftnose.files.sink import Match, Probes, Sink

Digests = dict[str | None, str | None]  # of the rows that the file has given so far, by key


@dataclass(frozen=True)
class Delivery:
    """What is to be sent for one device."""

    device: str
    record: Readings | Trace
    relabelled: list[Facts]  # those of its readings that are stored, with another label


@dataclass
class Sifter:
    sink: Sink | None  # None while the project does not exist
    default_device: str
    new: int = 0
    stored: int = 0
    corrections: list[Facts] = field(default_factory=list)  # labels for readings without a key
    _seen: dict[str, Digests] = field(default_factory=dict)  # by device

    def sift(self, record: Readings | Trace) -> Iterator[Delivery]:
        by_device = defaultdict(list)
        for position, facts in enumerate(facts_in(record)):
            by_device[facts.device or self.default_device].append(position)
        for device, positions in by_device.items():
            own = _select(record, positions)
            sent, relabelled = self._sift(device, facts_in(own), _digests(own))
            if sent:
                yield Delivery(device, _select(own, sent), relabelled)

    def _sift(
        self, device: str, rows: list[Facts], digests: list[str | None]
    ) -> tuple[list[int], list[Facts]]:
        found = self.sink.match(device, probes_of(rows, digests)) if self.sink else []
        matches, sent, relabelled = {match.position: match for match in found}, [], []
        seen = self._seen.setdefault(device, {})
        for position, (facts, digest) in enumerate(zip(rows, digests, strict=True)):
            match = matches.get(position)
            if match and match.by == "fallback key":
                facts.key = facts.fallback_key
            elif facts.key_is_weak and (
                facts.key in seen or (match and _is_chance(position, matches))
            ):
                facts.key, match = facts.fallback_key, None
            if match and match.other_values:
                cause = f"key: {facts.key!r} already names a reading with other values"
                raise Fault(cause, f"line {facts.line}")
            if _is_repeat(facts, digest, seen) or (match and not match.other_label):
                self.stored += 1
            elif not match:
                self.new += 1
                sent.append(position)
            elif match.by == "content":
                facts.reading_id = match.reading_id
                self.corrections.append(facts)
            else:
                sent.append(position)
                relabelled.append(facts)
        return sent, relabelled


def _is_chance(at: int, matches: dict[int, Match]) -> bool:
    """Whether a row without a time only happens to equal one of another sheet or file.

    It is taken for a stored reading if a row next to it is stored too.
    """
    return at > 0 and at - 1 not in matches and at + 1 not in matches


def _is_repeat(facts: Facts, digest: str | None, seen: Digests) -> bool:
    """Whether the same file has given this key already."""
    repeats = facts.key in seen
    if seen.setdefault(facts.key, digest) != digest:
        cause = f"the key {facts.key!r} was used above, for other values"
        raise Fault(cause, f"line {facts.line}")
    if facts.key_is_weak:
        seen[facts.fallback_key] = digest
    return repeats


def probes_of(rows: Sequence[Facts], digests: Sequence[str | None] = ()) -> Probes:
    return Probes(
        [facts.key for facts in rows],
        [facts.fallback_key for facts in rows],
        digests or [None] * len(rows),
        [facts.measured_at if facts.fallback_key else None for facts in rows],
        [facts.label for facts in rows],
        [facts.amount for facts in rows],
    )


def _digests(record: Readings | Trace) -> list[str | None]:
    """A trace's key, and that of a row without a time, is itself a digest."""
    if isinstance(record, Trace):
        return [None]
    rows = zip(record.facts, record.values, strict=True)
    return [None if f.key_is_weak else fingerprint(values, f.sample) for f, values in rows]


def _select(record: Readings | Trace, positions: list[int]) -> Readings | Trace:
    if isinstance(record, Trace) or len(positions) == len(record.facts):
        return record
    return Readings([record.facts[p] for p in positions], record.values[positions])
