"""Read a manifest, and apply it to traces that were stored before it came."""

from collections import defaultdict
from pathlib import PurePath

from driftnose.files.catalogue import Catalogue
from driftnose.files.faults import Fault, within
from driftnose.files.options import Project
from driftnose.files.reader import read
from driftnose.files.records import Facts
from driftnose_service.features.imports.checks import Checker
from driftnose_service.features.imports.reports import FileReport
from driftnose_service.features.imports.storing import FileImport
from driftnose_service.features.imports.survey import Entry


def read_manifest(entry: Entry, project: Project) -> tuple[list[Facts], FileReport]:
    report, listed = FileReport(file=entry.source.name), list[Facts]()
    with within(entry.source.name):
        for part in read(entry.source, entry.options, project):
            listed += part.facts()
            report.account_for(part)
        Checker(project).check_facts(listed)
    report.summary = f"a manifest of {len(listed)} files"
    return listed, report


def label_stored_traces(job: FileImport, entries: list[Facts]) -> FileReport:
    """`entries` are those whose files did not come with the manifest."""
    stored, here = defaultdict(list), PurePath("manifest")
    for reading_id, name in job.sink.trace_files().items() if entries and job.project.name else ():
        if PurePath(name).name:
            stored[PurePath(name)].append(reading_id)
    catalogue, results = Catalogue({here: entries}, stored), []
    causes = {entry.line: "matches no file, and no stored trace" for entry in entries}
    for path, ids in stored.items():
        try:
            entry = catalogue.entry_of(path)
        except Fault:
            continue
        if entry and len(ids) > 1:
            causes[entry.line] = "fits several stored traces; import the manifest with its files"
        elif entry:
            del causes[entry.line]
            results.append(Facts(entry.line, entry.label, entry.amount, reading_id=ids[0]))
    report = job.report
    report.unmatched += [
        f"line {e.line}: {e.file} {causes[e.line]}" for e in entries if e.line in causes
    ]
    if results := [one for one in results if one.label and job.options.labels]:
        report.notes.append(f"{len(results)} of its files are stored already, and take only labels")
        try:
            with within(report.file):
                report.relabelled = job.label(results)
        except Fault as fault:
            report.error = str(fault)
    return report
