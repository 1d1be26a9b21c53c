from contextlib import suppress
from importlib.util import find_spec
from tempfile import SpooledTemporaryFile

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from driftnose.features.recipe import Recipe
from driftnose.settings import TORCH_MISSING
from driftnose_service.core import lifecycle
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import Conflict, Invalid, NotFound
from driftnose_service.core.layout import check_names, set_dimension
from driftnose_service.core.lookups import devices_of
from driftnose_service.core.service import Scope, Service
from driftnose_service.core.settings import ProjectSettings
from driftnose_service.features.projects.schemas import ProjectChange, ProjectOut
from driftnose_service.features.traces.deriving import Deriver
from driftnose_service.features.traces.recompute import change_recipe
from driftnose_service.storage.tables import Json, ProjectTable

SPOOLED_BYTES = 2**24


def put(service: Service, name: str, change: ProjectChange, create: bool = True) -> ProjectOut:
    """Change the fields that were given. Unless it may `create`, all that they name must exist."""
    with SpooledTemporaryFile(SPOOLED_BYTES) as file:
        deriver = Deriver(file)
        if recipe := _new_recipe(service, name, change):
            deriver.work_ahead(service, name, recipe)
        with service.database.write(name) as session:
            if create and not session.scalar(select(ProjectTable.id).filter_by(name=name)):
                # A concurrent request may create it first.
                with suppress(IntegrityError), session.begin_nested():
                    session.add(ProjectTable(name=name, settings={}, created_at=service.clock()))
            scope = service.scope(session, name, lock=True)
            if not create and change.background_class:
                _check_background(scope, change.background_class)
            _update(scope, change, deriver)
            return show(scope)


def _check_background(scope: Scope, name: str) -> None:
    classes = ClassNames(scope)
    if classes.find(name) not in classes.in_use():
        cause = f"there is no class {name!r}; label some readings with it first"
        raise Invalid(cause, ("background_class",))


def _new_recipe(service: Service, name: str, change: ProjectChange) -> Recipe | None:
    with suppress(NotFound, ValueError), service.read(name) as scope:
        recipe = ProjectSettings.model_validate(_changed(scope, change)).recipe()
        if recipe.sensors or not recipe.channels:
            return None if recipe == scope.settings.recipe() else recipe
    return None


def _changed(scope: Scope, change: ProjectChange) -> Json:
    return scope.project.settings | change.model_dump(exclude_unset=True, exclude={"dimension"})


def _update(scope: Scope, change: ProjectChange, deriver: Deriver) -> None:
    project, devices, given = scope.project, devices_of(scope), _changed(scope, change)
    settings = ProjectSettings.model_validate(given)
    try:
        settings.for_learner()
        recipe = settings.recipe()
    except ValueError as error:
        raise Invalid(str(error)) from None
    if change.adaptation == "wdlfr" and not find_spec("torch"):
        raise Invalid(f"{TORCH_MISSING}", ("adaptation",))
    check_names(settings)
    if change.dimension not in (None, project.dimension) and devices:
        raise Conflict(
            f"the stored readings have {project.dimension} features; "
            "another layout needs another project",
            ("dimension",),
        )
    changed = settings != scope.settings
    learning = settings.for_learner() != scope.settings.for_learner() or any(
        getattr(settings, name) != getattr(scope.settings, name)
        for name in ("sensors", "background_class")
    )
    # The gate must not veto the user's choice of model. WDLFR, which can collapse, stays gated.
    new_kind = settings.classifier != scope.settings.classifier or (
        settings.adaptation != scope.settings.adaptation and settings.adaptation != "wdlfr"
    )
    before = scope.settings.recipe()
    project.settings, scope.settings = given, settings
    if recipe != before:
        change_recipe(scope, before, deriver)
    if recipe.channels and scope.settings.sensors != recipe.sensors:
        raise Invalid("they follow from the channels; change those", ("sensors",))
    if recipe.channels and change.dimension not in (None, project.dimension):
        raise Invalid(f"the channels give {project.dimension} features", ("dimension",))
    if dimension := change.dimension or project.dimension:
        set_dimension(scope, dimension, ("columns" if change.columns else "sensors",))
    for device in devices if changed else ():
        if new_kind:
            lifecycle.learning_corrected(scope, device, "changed settings")
        else:
            lifecycle.inputs_changed(scope, device, "changed settings" if learning else None)


def show(scope: Scope) -> ProjectOut:
    return ProjectOut(
        name=scope.project.name,
        dimension=scope.project.dimension,
        classes=[row.name for row in ClassNames(scope).current()],
        created_at=scope.project.created_at,
        **scope.settings.model_dump(),
    )


def show_all(service: Service) -> list[ProjectOut]:
    with service.database.read() as session:
        rows = session.scalars(select(ProjectTable).order_by(ProjectTable.id))
        return [show(Scope(service, session, row, service.clock())) for row in rows.all()]
