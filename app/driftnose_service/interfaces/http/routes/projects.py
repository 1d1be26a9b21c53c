from pydantic import BaseModel

from driftnose_service.core.roles import EVERY_ROLE, allow
from driftnose_service.features.projects import deletion, logic
from driftnose_service.features.projects.schemas import ProjectChange, ProjectOut
from driftnose_service.interfaces.http.parameters import PROJECT, CallerIn, ProjectIn, ServiceIn
from driftnose_service.interfaces.http.routing import api_router

router = api_router("projects")


class ProjectsOut(BaseModel):
    projects: list[ProjectOut]


@router.get("/v1/projects")
@allow(*EVERY_ROLE, any_project=True)
def list_projects(service: ServiceIn, caller: CallerIn) -> ProjectsOut:
    """Every project that the token reaches, oldest first."""
    return ProjectsOut(projects=[one for one in logic.show_all(service) if caller.sees(one.name)])


@router.put(PROJECT)
def put_project(
    service: ServiceIn, project: ProjectIn, body: ProjectChange | None = None
) -> ProjectOut:
    """Create a project, or change it. Fields that are left out keep their values."""
    return logic.put(service, project, body or ProjectChange())


@router.patch(PROJECT)
def change_project(service: ServiceIn, project: ProjectIn, body: ProjectChange) -> ProjectOut:
    """Like PUT, but the project must exist, and so must a `background_class` that is named."""
    return logic.put(service, project, body, create=False)


@router.get(PROJECT)
@allow(*EVERY_ROLE)
def get_project(service: ServiceIn, project: ProjectIn) -> ProjectOut:
    """A project's layout, settings and classes."""
    with service.read(project) as scope:
        return logic.show(scope)


@router.delete(PROJECT, status_code=204)
def delete_project(service: ServiceIn, project: ProjectIn) -> None:
    """Delete a project with all its devices, for good, and revoke its tokens."""
    with service.write(project) as scope:
        deletion.delete_project(scope)
    service.keyring.forget()
