"""Match the entries of manifests to files."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PurePath

from driftnose.files.faults import Fault
from driftnose.files.records import Facts

Ending = tuple[str, ...]


class Catalogue:
    """Gives each entry to the file whose path ends most like it.

    Only endings count, since folders get moved and an upload may come without them. An entry may
    leave out the file's suffix.
    """

    def __init__(
        self, manifests: Mapping[PurePath, list[Facts]], files: Iterable[PurePath]
    ) -> None:
        self._files = Counter(ending for path in set(files) for ending in _spellings(path))
        self._entries: dict[Ending, list[tuple[PurePath, Facts]]] = defaultdict(list)
        self.unmatched: dict[PurePath, list[Facts]] = {path: [] for path in manifests}
        for path, entries in manifests.items():
            for entry in entries:
                endings = _endings(path.parent / str(entry.file))
                if shared := next((e for e in endings if e in self._files), None):
                    self._entries[shared].append((path.parent, entry))
                else:
                    self.unmatched[path].append(entry)

    def entry_of(self, path: PurePath) -> Facts | None:
        if not (ending := next((e for e in _spellings(path) if e in self._entries), None)):
            return None
        (folder, entry), *others = self._entries[ending]
        above = path.parents[min(len(ending), len(path.parents)) - 1]
        if others:
            cause = "lists several of this name; keep its folder"
        elif len(ending) < len(PurePath(str(entry.file)).parts) and above != folder:
            cause = f"lists {entry.file}, but this one is in {above.name}"
        elif self._files[ending] > 1:
            cause = f"lists {entry.file}, which fits several files; add its folder there"
        else:
            return entry
        raise Fault(f"the manifest {cause}")


def _spellings(path: PurePath) -> list[Ending]:
    return _endings(path) + (_endings(path.with_suffix("")) if path.suffix else [])


def _endings(path: PurePath) -> list[Ending]:
    """From the whole path down to the file's name."""
    parts = PurePath(os.path.normpath(path).casefold()).parts
    return [parts[start:] for start in range(len(parts))]
