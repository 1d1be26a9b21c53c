from dataclasses import replace

from fastapi import Request
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from driftnose_service.core.errors import Invalid, Unavailable
from driftnose_service.core.roles import POSTERS, allow
from driftnose_service.features.imports import matching
from driftnose_service.features.imports.local import LocalSink
from driftnose_service.features.imports.matching import MatchesOut, ProbesIn, TraceFilesOut
from driftnose_service.features.imports.reports import FileReport, total_of
from driftnose_service.features.imports.upload import MOST_FILES, import_uploads
from driftnose_service.interfaces.http.parameters import PROJECT, CallerIn, ProjectIn, ServiceIn
from driftnose_service.interfaces.http.routing import api_router

router = api_router("files", PROJECT)

# Read by hand, since FastAPI's own forms stop at 1,000 files and hide why a body was refused.
FORM = {
    "type": "object",
    "required": ["files"],
    "properties": {
        "files": {"type": "array", "items": {"type": "string", "format": "binary"}},
        "options": {"type": "string", "description": "JSON, with the options of driftnose import."},
    },
}


class ImportOut(BaseModel):
    files: list[FileReport]
    total: str


@router.post(
    "/imports",
    openapi_extra={"requestBody": {"content": {"multipart/form-data": {"schema": FORM}}}},
)
@allow("expert")
async def upload_files(
    request: Request, service: ServiceIn, caller: CallerIn, project: ProjectIn
) -> ImportOut:
    """Import files, each whole or not at all. One that is refused has an `error`."""
    try:
        async with request.form(max_files=MOST_FILES) as form:
            sent = [file for file in form.getlist("files") if isinstance(file, UploadFile)]
            if not (files := [(file.filename, file.file) for file in sent if file.filename]):
                raise Invalid("send at least one, as multipart/form-data", ("files",))
            sink = LocalSink(service, caller, project)
            options = str(form.get("options") or "{}")
            reports = await run_in_threadpool(import_uploads, sink, files, options)
    except OSError as error:
        raise Unavailable(f"the upload cannot be kept on disk: {error.strerror}") from None
    return ImportOut(files=reports, total=total_of(reports))


@router.post("/imports/matches")
@allow(*POSTERS)
def match_readings(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, body: ProbesIn
) -> MatchesOut:
    """Say which of these readings are stored, and whether their values or labels differ."""
    with service.read(project) as scope:
        found = matching.match(replace(scope, caller=caller), body.device, body.probes())
    return MatchesOut(matches=found)


@router.get("/imports/files")
def list_trace_files(service: ServiceIn, project: ProjectIn) -> TraceFilesOut:
    """The files that the traces among the latest 20,000 readings were imported from."""
    with service.read(project) as scope:
        return TraceFilesOut(files=matching.trace_files(scope))
