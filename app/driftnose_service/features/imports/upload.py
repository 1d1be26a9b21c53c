"""Import uploaded files into this service, by the path that `driftnose import` takes."""

import gzip
import shutil
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from pydantic import ValidationError

from driftnose.client import ServiceError
from driftnose_service.core.errors import Invalid, Refusal, TooLarge, invalid
from driftnose_service.core.roles import Caller, Rule
from driftnose_service.core.service import Service
from driftnose_service.features.imports.options import ImportOptions
from driftnose_service.features.imports.run import FileReport, run
from driftnose_service.features.labels import results
from driftnose_service.features.labels.schemas import ResultsIn
from driftnose_service.features.projects import logic as projects
from driftnose_service.features.projects.schemas import ProjectChange
from driftnose_service.features.readings.commits import dry_run
from driftnose_service.features.readings.ingest import store_readings
from driftnose_service.features.readings.schemas import ReadingsIn
from driftnose_service.features.traces.logic import store_traces
from driftnose_service.features.traces.schemas import TracesIn

MOST_FILES = 2000
MOST_UNZIPPED = 2**28  # bytes
DEEPEST = 8  # folders that are kept of a file's path
LONGEST_NAME = 255  # bytes
Upload = tuple[str, IO[bytes]]  # its name, and its content


@dataclass(frozen=True)
class LocalTarget:
    """The few calls that an import makes, without HTTP."""

    service: Service
    caller: Caller
    project: str

    def call(self, method: str, path: str, body: Any = None) -> Any:
        try:
            return self._answer(method, path, body)
        except Refusal as refusal:
            raise ServiceError(
                str(refusal), refusal.status, refusal.location, refusal.cause
            ) from None

    def _answer(self, method: str, path: str, body: Any) -> Any:
        service, project, caller = self.service, self.project, self.caller
        if method == "GET":
            with service.read(project) as scope:
                return projects.show(scope).model_dump()
        if method == "PUT":
            Rule().check(self.caller, project)
            return projects.put(service, project, ProjectChange(**body))
        if path == "/traces":
            return store_traces(service, project, TracesIn.model_validate_json(body), caller)
        if path == "/readings/check":
            return dry_run(service, project, ReadingsIn.model_validate_json(body), caller)
        given = (ResultsIn if path == "/results" else ReadingsIn).model_validate_json(body)
        with service.write(project, caller) as scope:
            if isinstance(given, ResultsIn):
                return results.apply(scope, given).model_dump()
            return store_readings(scope, given)


def import_uploads(target: LocalTarget, files: Sequence[Upload], given: str) -> list[FileReport]:
    """`given` holds the options, as JSON."""
    try:
        options = ImportOptions.model_validate_json(given)
    except ValidationError as error:
        raise Invalid(str(invalid(error.errors())), ("options",)) from None
    options.timezone = options.timezone or "UTC"
    try:
        with TemporaryDirectory() as folder:
            return list(run(_save(files, Path(folder), options), options, target))
    except ServiceError as error:
        raise Refusal(str(error), status=error.status) from None


def _save(files: Sequence[Upload], folder: Path, options: ImportOptions) -> list[Path]:
    paths, room = [], MOST_UNZIPPED
    for name, file in files:
        parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts[-DEEPEST:]
        if (
            not parts
            or ".." in parts
            or not name.isprintable()
            or any(len(p.encode()) > LONGEST_NAME for p in parts)
        ):
            raise Invalid(f"{name[:80]!r} is not usable as a file's name", ("files",))
        if options.labels_from == "folder" and len(parts) < 2:
            raise Invalid(f"{name!r} came without its folder, which is to be its label", ("files",))
        paths.append(path := folder.joinpath(*parts))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as saved:
                shutil.copyfileobj(file, saved)
        except (FileExistsError, NotADirectoryError):
            raise Invalid(f"{name!r} was sent twice", ("files",)) from None
        if path.suffix.lower() == ".gz" and (room := room - _unzipped_size(path, room)) <= 0:
            raise TooLarge("they unzip to over 256 MiB; use driftnose import", ("files",))
    return paths


def _unzipped_size(path: Path, most: int) -> int:
    """Count no further than `most`. A corrupt file is left for its reader to report."""
    with suppress(gzip.BadGzipFile, EOFError, zlib.error), gzip.open(path) as file:
        return file.seek(most)
    return 0
