from pydantic import BaseModel

from driftnose_service.projects import logic
from driftnose_service.projects.schemas import ProjectChange, ProjectOut
from driftnose_service.web.bodies import api_router
from driftnose_service.web.parameters import PROJECT, ProjectIn, ServiceIn

router = api_router("projects")


class ProjectsOut(BaseModel):
    projects: list[ProjectOut]


@router.get("/v1/projects")
def list_projects(service: ServiceIn) -> ProjectsOut:
    """Every project, oldest first."""
    return ProjectsOut(projects=logic.show_all(service))


@router.put(PROJECT)
def put_project(
    service: ServiceIn, project: ProjectIn, body: ProjectChange | None = None
) -> ProjectOut:
    """Create a project, or change it. Fields that are left out keep their values."""
    return logic.put(service, project, body or ProjectChange())


@router.get(PROJECT)
def get_project(service: ServiceIn, project: ProjectIn) -> ProjectOut:
    """A project's layout, settings and classes."""
    with service.reading(project) as scope:
        return logic.show(scope)
