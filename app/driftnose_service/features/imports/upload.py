"""Import uploaded files. They are read where they arrived, so none ever has a name on disk."""

import gzip
import zlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import PurePath, PurePosixPath
from typing import IO

from pydantic import ValidationError

from driftnose.files.faults import Fault
from driftnose.files.sink import NotAllowed, Sink
from driftnose.files.source import Allowance, Source
from driftnose_service.core.errors import Forbidden, Invalid, TooLarge, invalid
from driftnose_service.features.imports.options import ImportOptions
from driftnose_service.features.imports.reports import FileReport
from driftnose_service.features.imports.run import run

MOST_FILES = 2000
MOST_UNZIPPED = 2**28  # bytes
MOST_LINES = 1_048_576  # of one file; as many as a spreadsheet has
UNPACKING_MEMORY, UNPACKING_SECONDS = 640 * 2**20, 300
DEEPEST = 8  # folders that are kept of a file's path
LONGEST_NAME = 255  # bytes
Upload = tuple[str, IO[bytes]]  # its name, and its content


def import_uploads(sink: Sink, files: Sequence[Upload], given: str) -> list[FileReport]:
    """`given` holds the options, as JSON."""
    try:
        options = ImportOptions.model_validate_json(given)
    except ValidationError as error:
        raise Invalid(str(invalid(error.errors())), ("options",)) from None
    options.timezone = options.timezone or "UTC"
    try:
        return list(run(_sources(files, options), options, sink))
    except Fault as fault:
        raise Invalid(str(fault), ("options",)) from None
    except NotAllowed as error:
        raise Forbidden(str(error)) from None


def _sources(files: Sequence[Upload], options: ImportOptions) -> list[Source]:
    allowance = Allowance(MOST_UNZIPPED, MOST_LINES, UNPACKING_MEMORY, UNPACKING_SECONDS)
    sources: dict[PurePath, Source] = {}
    for name, file in files:
        path = _path(name)
        if options.labels_from == "folder" and len(path.parts) < 2:
            raise Invalid(f"{name!r} came without its folder, which is to be its label", ("files",))
        if path in sources:
            raise Invalid(f"{name!r} was sent twice", ("files",))
        if path.suffix.lower() == ".gz":
            allowance.size -= _unzipped_size(file, allowance.size)
            if allowance.size <= 0:
                raise TooLarge("they unzip to over 256 MiB; use driftnose import", ("files",))
        sources[path] = Source(path, partial(_kept_open, file), allowance, sources.get)
    return list(sources.values())


def _kept_open(file: IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(file)


def _path(name: str) -> PurePath:
    parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts[-DEEPEST:]
    too_long = any(len(part.encode()) > LONGEST_NAME for part in parts)
    if not parts or ".." in parts or not name.isprintable() or too_long:
        raise Invalid(f"{name[:80]!r} is not usable as a file's name", ("files",))
    return PurePosixPath(*parts)


def _unzipped_size(file: IO[bytes], most: int) -> int:
    """Count no further than `most`. A corrupt file is left for its reader to report."""
    with gzip.open(file) as content:
        with suppress(gzip.BadGzipFile, EOFError, zlib.error):
            content.seek(most)
        return content.tell()
