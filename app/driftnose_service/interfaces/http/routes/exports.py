from typing import Annotated

from fastapi import Header, Response
from fastapi.responses import StreamingResponse

from driftnose_service.core.roles import EVERY_ROLE, allow
from driftnose_service.features.exports.formats import FORMATS, FormatName
from driftnose_service.features.exports.header import model_header
from driftnose_service.features.exports.tables import TableName, open_export
from driftnose_service.interfaces.http.parameters import (
    PROJECT,
    DeviceFilter,
    DeviceIn,
    ProjectIn,
    ServiceIn,
)
from driftnose_service.interfaces.http.routing import api_router

router = api_router("files", PROJECT)


@router.get("/export/{table}.{format}", response_class=Response)
def export_table(
    service: ServiceIn,
    project: ProjectIn,
    table: TableName,
    format: FormatName,
    device: DeviceFilter = None,
) -> Response:
    """Stream readings, the label history, or predictions, as CSV or Parquet."""
    write, media_type = FORMATS[format]
    headers = {"Content-Disposition": f'attachment; filename="{project}-{table}.{format}"'}
    stream = write(open_export(service, project, table, device))
    return StreamingResponse(stream, media_type=media_type, headers=headers)


@router.get(
    "/devices/{device}/model.h",
    response_class=Response,
    responses={304: {"description": "The model is still the one that has this ETag."}},
)
@allow(*EVERY_ROLE)
def export_model(
    service: ServiceIn,
    project: ProjectIn,
    device: DeviceIn,
    if_none_match: Annotated[str, Header(description="The ETag of the last download.")] = "",
) -> Response:
    """The served model as one C header. With the last ETag, 304 unless there is a newer one."""
    with service.read(project) as scope:
        tag, text = model_header(scope, device, if_none_match)
    headers = {"ETag": tag, "Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}
    headers["Content-Disposition"] = 'attachment; filename="model.h"'
    return Response(text, 200 if text else 304, headers, "text/x-c")
