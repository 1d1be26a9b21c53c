"""What is known of a whole file: from a manifest, its folder, its name, or the options."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

from driftnose.datasets.sheets import open_sheet
from driftnose_service.imports.columns import lay_out
from driftnose_service.imports.kinds import MOST_NOTES, is_sheet
from driftnose_service.imports.options import ImportOptions
from driftnose_service.imports.parsed import Json, Source
from driftnose_service.imports.spelling import Spelling

Manifest = dict[PurePosixPath, Json]


def read_manifest(path: Path, options: ImportOptions) -> Manifest | None:
    """None unless it is a sheet whose `file` column names files, beside few numbers."""
    if not is_sheet(path) or options.kind == "table":
        return None
    source = Source(
        path, ImportOptions(day_first=options.day_first, timezone=options.timezone), {}, {}
    )
    try:
        layout = lay_out(source, sheet := open_sheet(path))
    except ValueError:
        return None  # the fault is reported when the file's turn comes
    if "file" not in layout.roles or not sheet.sample or len(layout.numbers) > MOST_NOTES:
        return None
    spelling, manifest = Spelling.of(source, sheet, layout), {}
    others = [n for n, name in enumerate(layout.names) if name and n not in layout.roles.values()]
    for row in sheet.rows:
        name = PurePosixPath(row[1][layout.roles["file"]].replace("\\", "/"))
        if not name.name or name in manifest:
            cause = f"{name} is listed twice" if name.name else "the file's name is missing"
            raise source.fault(f"line {row[0]}", cause)
        facts = spelling.facts(row, others)
        manifest[name] = {k: v for k, v in facts.items() if k not in ("written_time", "key")}
    return manifest


class Catalogue:
    """Finds a file in the manifests by the end of its path. It never opens what they name."""

    def __init__(self, manifests: dict[Path, Manifest]) -> None:
        self._by_name = defaultdict(list)
        for path, manifest in manifests.items():
            for name, facts in manifest.items():
                self._by_name[name.name.casefold()].append((path.parent / name, facts))

    def facts_of(self, path: Path, options: ImportOptions) -> Json:
        facts: Json = {"label": options.label, "measured_at": options.measured_at}
        if options.labels_from == "folder":
            facts["label"] = path.absolute().parent.name
        elif options.labels_from == "name":  # lemon.7f3a.csv, lemon_02.csv and lemon2.csv
            facts["label"] = re.sub(r"([\s_-]\d.*|\d+)$", "", path.name.partition(".")[0]) or None
        entries = self._by_name.get(path.name.casefold(), [])
        shared = [_shared_ending(path.absolute(), listed.absolute()) for listed, _ in entries]
        if shared.count(max(shared, default=0)) > 1:
            raise ValueError(
                f"{path.name}: the manifest lists several of this name; keep its folder"
            )
        if entries:
            facts |= entries[shared.index(max(shared))][1]
        return {name: value for name, value in facts.items() if value is not None}


def _shared_ending(one: Path, other: Path) -> int:
    pairs = zip(reversed(one.parts), reversed(other.parts), strict=False)
    return next(
        (n for n, (a, b) in enumerate(pairs) if a.casefold() != b.casefold()), len(one.parts)
    )
