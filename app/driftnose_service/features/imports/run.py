"""Import files. One that is refused does not stop the others, unless it is a manifest."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from driftnose.files.catalogue import Catalogue
from driftnose.files.faults import Fault, within
from driftnose.files.reader import read
from driftnose.files.records import Facts
from driftnose.files.sink import Sink
from driftnose.files.source import Source
from driftnose_service.features.imports.manifests import label_stored_traces, read_manifest
from driftnose_service.features.imports.options import ImportOptions
from driftnose_service.features.imports.reports import FileReport
from driftnose_service.features.imports.storing import FileImport, Listener
from driftnose_service.features.imports.survey import survey


def run(
    sources: Sequence[Source],
    options: ImportOptions,
    sink: Sink,
    listener: Listener | None = None,
    listed_files: Iterable[Source] = (),
) -> Iterator[FileReport]:
    """Raises a Fault, and stores nothing, if an option cannot take effect on any of the files.

    `listed_files` is iterated, and its files are imported too, only if a source is a manifest.
    """
    project, listener = sink.project(), listener or Listener()
    entries = survey(sources, options, project, listed_files)
    files = [entry for entry in entries if entry.kinds != {"manifest"}]
    manifests, reports = {}, {}
    for entry in (entry for entry in entries if entry.kinds == {"manifest"}):
        path = entry.source.whole_path
        try:
            manifests[path], reports[path] = read_manifest(entry, project)
        except Fault as fault:
            yield _refusal(entry.source, fault)
            return
    catalogue = Catalogue(manifests, paths := [entry.source.whole_path for entry in files])
    for path, report in reports.items():
        job = FileImport(sink, options, listener, project, report)
        yield label_stored_traces(job, catalogue.unmatched[path])

    folders, several_logs = _telling_folders(paths), sum(e.has_stock_labels for e in files) > 1
    for entry in files:
        source = entry.source
        job = FileImport(sink, options, listener, project, FileReport(file=source.name))
        try:
            with within(source.name):
                if entry.doubt:
                    raise entry.doubt
                listed = catalogue.entry_of(source.whole_path) or Facts(0)
                if entry.kinds == {"traces"} and (folder := folders.get(source.whole_path)):
                    listed = replace(listed, metadata=listed.metadata | {"folder": folder})
                parts = entry.parts or read(source, entry.options, project, listed)
                job.store(parts, several_logs)
        except Fault as fault:
            yield _refusal(source, fault)
            project = project if options.dry_run else sink.project()
        else:
            yield job.report
            project = job.project if options.dry_run else sink.project()


def _refusal(source: Source, fault: Fault) -> FileReport:
    return FileReport(file=source.name, error=str(fault), preview=fault.preview)


def _telling_folders(paths: list[PurePath]) -> dict[PurePath, str]:
    """For files that share their name: the folders that tell them apart."""
    namesakes, folders = defaultdict(list), dict[PurePath, str]()
    for path in paths:
        namesakes[path.name].append(path)
    for group in namesakes.values():
        shared = len(PurePath(os.path.commonpath([path.parent for path in group])).parts)
        folders |= {path: "/".join(path.parent.parts[shared:]) for path in group}
    return folders
