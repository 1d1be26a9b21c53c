import re
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import Field

from driftnose.charts.plots import PLOTLY
from driftnose.files.formats import READABLE
from driftnose.files.options import Role
from driftnose_service.core import limits
from driftnose_service.core.errors import Forbidden, Unauthorised
from driftnose_service.core.fields import Body, DeviceName
from driftnose_service.core.roles import MACHINES, allow
from driftnose_service.features.classes import logic as classes
from driftnose_service.features.devices.schemas import HealthName
from driftnose_service.interfaces.console import browsing, fleet, labelling, report, runs
from driftnose_service.interfaces.console.browsing import Text
from driftnose_service.interfaces.console.device import profile
from driftnose_service.interfaces.console.forms import settings_form
from driftnose_service.interfaces.console.rendering import render
from driftnose_service.interfaces.http.guard import COOKIE
from driftnose_service.interfaces.http.parameters import (
    CallerIn,
    Cursor,
    DeviceFilter,
    DeviceIn,
    IdIn,
    ProjectIn,
    ServiceIn,
)
from driftnose_service.interfaces.http.routing import Route

pages = APIRouter(route_class=Route, include_in_schema=False)


@pages.get("/")
@allow("viewer", "expert", any_project=True)
def start(
    request: Request,
    service: ServiceIn,
    caller: CallerIn,
    search: Annotated[str, Query(max_length=limits.NAME_LENGTH)] = "",
    health: HealthName | Literal[""] = "",
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    content = fleet.overview(service, caller, search, health, page)
    return render(request, "start.html", search=search, health=health, number=page, **content)


@pages.get("/projects/{project}")
def settings(request: Request, service: ServiceIn, project: ProjectIn) -> Response:
    with service.read(project) as scope:
        form = settings_form(scope.settings)
        listed = [one for one in classes.show_all(scope).classes if one.labelled_readings]
    return render(
        request, "settings.html", project=project, section="settings", form=form, classes=listed
    )


@pages.get("/projects/{project}/files")
def files(request: Request, service: ServiceIn, project: ProjectIn) -> Response:
    with service.read(project) as scope:
        return render(
            request,
            "files.html",
            has_layout=bool(scope.project.dimension),
            project=project,
            section="files",
            readable=READABLE,
            roles=get_args(Role),
        )


@pages.get("/projects/{project}/label")
@allow("expert")
def label(
    request: Request, service: ServiceIn, project: ProjectIn, device: DeviceFilter = None
) -> Response:
    with service.read(project):
        return render(request, "label.html", project=project, section="label", device=device)


@pages.get("/projects/{project}/label/changes")
@allow("expert")
def label_changes(
    request: Request,
    service: ServiceIn,
    project: ProjectIn,
    device: DeviceName,
    since: Cursor = None,
) -> Response:
    with service.read(project) as scope:
        return render(request, "changes.html", **labelling.changes(scope, device, since or 0))


@pages.get("/projects/{project}/label/{id}")
@allow("expert")
def label_card(
    request: Request, service: ServiceIn, project: ProjectIn, id: IdIn, device: DeviceFilter = None
) -> Response:
    with service.read(project) as scope:
        return render(request, "card.html", project=project, **labelling.card(scope, id, device))


@pages.get("/projects/{project}/devices/{device}")
def device_page(
    request: Request,
    service: ServiceIn,
    project: ProjectIn,
    device: DeviceIn,
    events: Cursor = None,
    versions: Cursor = None,
) -> Response:
    with service.read(project) as scope:
        return render(
            request, "device.html", project=project, **profile(scope, device, events, versions)
        )


@pages.get("/projects/{project}/devices/{device}/calibration")
def calibration(
    request: Request, service: ServiceIn, project: ProjectIn, device: DeviceIn
) -> Response:
    with service.read(project) as scope:
        return render(request, "calibration.html", project=project, **report.of(scope, device))


@pages.get("/projects/{project}/episodes")
def episodes(
    request: Request,
    service: ServiceIn,
    project: ProjectIn,
    device: Text = None,
    before: Cursor = None,
) -> Response:
    with service.read(project) as scope:
        content = runs.episodes(scope, device, before)
    return render(request, "episodes.html", project=project, section="episodes", **content)


@pages.get("/projects/{project}/exclusions")
def exclusions(
    request: Request,
    service: ServiceIn,
    project: ProjectIn,
    device: Text = None,
    before: Cursor = None,
) -> Response:
    with service.read(project) as scope:
        content = runs.exclusions(scope, device, before)
    return render(request, "exclusions.html", project=project, section="exclusions", **content)


@pages.get("/projects/{project}/readings")
def readings(
    request: Request,
    service: ServiceIn,
    project: ProjectIn,
    query: Annotated[browsing.Filter, Query()],
) -> Response:
    with service.read(project) as scope:
        content = browsing.listing(scope, query)
    return render(request, "readings.html", project=project, section="readings", **content)


@pages.get("/projects/{project}/readings/{id}")
def reading(request: Request, service: ServiceIn, project: ProjectIn, id: IdIn) -> Response:
    with service.read(project) as scope:
        content = labelling.reading_details(scope, id)
    return render(request, "reading.html", project=project, section="readings", **content)


class SignIn(Body):
    token: str = Field(max_length=limits.NOTE_LENGTH)


@pages.get("/signin")
def sign_in_page(request: Request, next: str = "/") -> Response:
    """It leads on only to a path of this service."""
    is_own = re.fullmatch(r"/(?!/)[^\\\s]*", next) and next.isprintable()
    return render(request, "signin.html", next=next if is_own else "/")


@pages.post("/signin", status_code=204)
async def sign_in(request: Request, service: ServiceIn, body: SignIn) -> Response:
    if not (caller := await service.keyring.identify(secret := body.token.strip())):
        raise Unauthorised("That token is wrong, or has been revoked.")
    if caller.role in MACHINES:
        raise Forbidden(
            "That is a device's token. The console needs a viewer's, expert's or admin's."
        )
    secure = request.headers.get("origin", str(request.url)).startswith("https:")
    reply = Response(status_code=204)
    reply.set_cookie(COOKIE, secret, httponly=True, samesite="strict", secure=secure)
    return reply


@pages.delete("/signin", status_code=204)
def sign_out() -> Response:
    reply = Response(status_code=204)
    reply.delete_cookie(COOKIE)
    return reply


@pages.get("/docs")
def docs(request: Request) -> Response:
    return render(request, "docs.html")


@pages.get("/static/plotly.js")
def plotly() -> Response:
    return FileResponse(str(PLOTLY), headers={"Cache-Control": "max-age=86400"})
