"""Store one file, whole or not at all: every record is checked before the first is sent."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, Any

from pydantic import ValidationError

from driftnose.files.faults import Fault, counted, listed, within
from driftnose.files.options import Project
from driftnose.files.records import Facts, Part, Trace, facts_in
from driftnose.files.sink import NotAllowed, Refused, Sink
from driftnose_service.core import limits
from driftnose_service.core.errors import invalid
from driftnose_service.core.settings import ProjectSettings
from driftnose_service.features.imports.blocks import ahead, joined
from driftnose_service.features.imports.bodies import readings_body
from driftnose_service.features.imports.checks import Checker
from driftnose_service.features.imports.options import ImportOptions
from driftnose_service.features.imports.reports import FileReport
from driftnose_service.features.imports.sifting import Delivery, Sifter, probes_of

LAYOUT = {"columns", "channels", "extractor"}  # a file cannot be stored without these settings


@dataclass(frozen=True)
class Listener:
    progress: Callable[[str, int, int | None], None] = lambda *_: None  # file, rows done, of all
    new_classes: Callable[[str, list[str]], None] = lambda *_: None  # before they are made


@dataclass(frozen=True)
class _Parcel:
    """A delivery that is ready to be sent."""

    device: str
    content: bytes | Trace
    lines: list[int]
    relabelled: list[Facts]

    @classmethod
    def of(cls, delivery: Delivery) -> "_Parcel":
        device, record = delivery.device, delivery.record
        content = record if isinstance(record, Trace) else readings_body(device, record)
        return cls(device, content, _lines(facts_in(record)), delivery.relabelled)


@dataclass
class FileImport:
    sink: Sink
    options: ImportOptions
    listener: Listener
    project: Project  # as it will be once the file is stored
    report: FileReport

    def store(self, parts: list[Part], one_of_several_logs: bool) -> None:
        checker, exists = Checker(self.project), self.project.name is not None
        sifter = Sifter(self.sink if exists else None, self.options.device)
        settings = {name: value for part in parts for name, value in part.settings.items()}
        if self.project.read_only and (layout := sorted(LAYOUT & settings.keys())):
            raise NotAllowed(f"it would set the project's {listed(layout)}, which needs an admin")
        has_classes, self.project = bool(self.project.classes), _changed(self.project, settings)
        with TemporaryFile() as spool:
            deliveries = relabelled = 0
            for delivery in self._checked(parts, checker, sifter):
                if not self.options.dry_run:
                    pickle.dump(_Parcel.of(delivery), spool)
                deliveries, relabelled = deliveries + 1, relabelled + len(delivery.relabelled)
            for part in parts:
                if part.label_doubt and deliveries and (has_classes or one_of_several_logs):
                    raise Fault(part.label_doubt)
                self.report.notes += [part.label_doubt] if part.label_doubt else []
            sheets = [self._results(part, checker) for part in parts if part.kind == "results"]
            self._announce(checker.new_classes)
            self.project.dimension = checker.dimension
            known = sifter.stored + relabelled + len(sifter.corrections)
            if not self.options.dry_run:
                if settings or (deliveries and not exists):
                    self._configure(settings)
                spool.seek(0)
                relabelled = self._send(spool, deliveries, sifter.new + relabelled)
        relabelled += self.label(sifter.corrections)
        self.report.new, self.report.relabelled = sifter.new, relabelled
        self.report.already_stored = max(0, known - relabelled)
        for results in sheets:
            self._apply(results)

    def label(self, results: list[Facts]) -> int:
        """Give stored readings their labels, list the misses, and count the changes."""
        if results and self.project.name is None and self.options.dry_run:
            self.report.notes.append("its results can be matched only once the project exists")
            return 0
        changed = 0
        for start in range(0, len(results), limits.ITEMS):
            with _by_line(_lines(some := results[start : start + limits.ITEMS])):
                outcome = self.sink.label(some, self.options.dry_run)
            changed += outcome.readings
            self.report.unmatched += [
                f"line {some[p].line}: {c}" for p, c in outcome.unmatched.items()
            ]
        return changed

    def _checked(self, parts: list[Part], checker: Checker, sifter: Sifter) -> Iterator[Delivery]:
        counts, labels = Counter[str](), Counter[str]()
        for part in parts:
            for record in (
                () if part.kind in ("results", "manifest") else ahead(joined(part.records))
            ):
                assert not isinstance(record, Facts)
                with within(part.sheet and f"sheet {part.sheet}", preview=part.preview):
                    checker.check(record, self.project)
                    with _by_line(_lines(facts := facts_in(record))):
                        deliveries = list(sifter.sift(record))
                yield from deliveries
                counts["trace" if isinstance(record, Trace) else "reading"] += len(facts)
                labels.update(one.label for one in facts if one.label)
                self.listener.progress(self.report.file, counts.total(), None)
            if part.kind != "results":
                self.report.account_for(part)
        if not counts and any(part.kind == "table" for part in parts):
            raise Fault("every one of its rows is passed over")
        if counts:
            found = ", ".join(counted(count, noun) for noun, count in counts.items())
            self.report.summary = f"{found}, {labels.total()} with a label"
        elif any(part.kind == "traces" for part in parts):
            self.report.summary = "0 traces, since the sensors show no exposure"
        if sheets := [part.sheet for part in parts if part.sheet and part.kind != "nothing"]:
            self.report.notes.append(f"sheets: {listed(sheets, 50)}")
        if labels:
            classes = (f"{name} ({count})" for name, count in labels.most_common())
            self.report.notes.append(f"classes: {listed(classes)}")

    def _results(self, part: Part, checker: Checker) -> list[Facts]:
        results = list[Facts]()
        for facts in part.facts():
            if len(results) == limits.ITEMS:
                raise Fault(f"a result sheet may have {limits.ITEMS:,} rows", f"line {facts.line}")
            results.append(facts)
        checker.check_facts(results)
        checker.add_classes(results)
        self.report.account_for(part)
        return results

    def _apply(self, results: list[Facts]) -> None:
        before, changed = len(self.report.unmatched), self.label(results)
        self.report.relabelled += changed
        summary = (
            f"{len(results)} results, {len(self.report.unmatched) - before} of them unmatched; "
            f"{changed} readings get a new label"
        )
        self.report.summary = "; ".join(filter(None, [self.report.summary, summary]))

    def _announce(self, classes: list[str]) -> None:
        self.report.new_classes, self.project.classes = classes, self.project.classes + classes
        if classes:
            self.listener.new_classes(self.report.file, classes)

    def _configure(self, settings: dict[str, Any]) -> None:
        try:
            with _by_line([]):
                self.sink.configure(settings)
        except NotAllowed:
            if not settings or LAYOUT & settings.keys() or self.project.name is None:
                raise
            self.report.notes.append(f"only an admin's import can set {listed(settings)}")

    def _send(self, spool: IO[bytes], deliveries: int, total: int) -> int:
        """Returns how many labels have changed. A posted label does not replace an expert's."""
        done = relabelled = 0
        for _ in range(deliveries):
            parcel: _Parcel = pickle.load(spool)  # an unnamed file that only we have written
            device, again = parcel.device, parcel.relabelled
            with _by_line(parcel.lines):
                if isinstance(parcel.content, Trace):
                    self.sink.store_trace(device, parcel.content)
                else:
                    self.sink.store_readings(parcel.content)
            if again:
                relabelled += sum(
                    not m.other_label for m in self.sink.match(device, probes_of(again))
                )
            self.report.devices = sorted({*self.report.devices, device})
            self.listener.progress(self.report.file, done := done + len(parcel.lines), total)
        return relabelled


def _changed(project: Project, settings: dict[str, Any]) -> Project:
    try:
        ProjectSettings(**settings)
    except ValidationError as error:
        raise Fault(invalid(error.errors())) from None
    return project.changed(settings)


def _lines(facts: Sequence[Facts]) -> list[int]:
    return [one.line for one in facts]


@contextmanager
def _by_line(lines: Sequence[int]) -> Iterator[None]:
    """Trace a sink's refusal back to the line that caused it."""
    try:
        yield
    except Refused as refusal:
        at = refusal.position
        place = [f"line {lines[at]}"] if lines and at is not None else []
        raise Fault(refusal, *place) from None
