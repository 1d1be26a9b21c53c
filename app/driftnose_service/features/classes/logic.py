from pydantic import BaseModel, Field

from driftnose.readings import fold
from driftnose_service.core import lifecycle
from driftnose_service.core.class_names import ClassNames
from driftnose_service.core.errors import NotFound
from driftnose_service.core.fields import Body, Name, examples
from driftnose_service.core.lookups import devices_of
from driftnose_service.core.service import Scope
from driftnose_service.storage.tables import new_stamp


class Merge(Body):
    model_config = examples({"name": "ethanl", "into": "ethanol"})

    name: Name = Field(description="The class that is to go.")
    into: Name = Field(description="The class that takes its readings, or a new name.")


class ClassOut(BaseModel):
    name: str
    labelled_readings: int
    aliases: list[str] = Field(description="Names that were merged into it, and still mean it.")


class ClassesOut(BaseModel):
    classes: list[ClassOut]


def show_all(scope: Scope) -> ClassesOut:
    names = ClassNames(scope)
    return ClassesOut(
        classes=[
            ClassOut(
                name=row.name,
                labelled_readings=sum(part.labelled for part in names.with_merged(row)),
                aliases=[old.name for old in names.by_id.values() if old.merged_into == row.id],
            )
            for row in names.current()
        ]
    )


def merge(scope: Scope, body: Merge) -> ClassesOut:
    names = ClassNames(scope)
    if (source := names.find(body.name)) is None:
        raise NotFound(f"there is no class {body.name!r}", ("name",))
    target = names.ensure(body.into, ("into",))
    if target is source:
        # Another spelling, or one of the class's own earlier names: that becomes its name.
        target = names.by_folded[fold(body.into)]
        target.name, target.merged_into, target.merged_at = body.into, None, None
    if target is not source:
        for row in names.by_id.values():
            if row is source or row.merged_into == source.id:
                row.merged_into, row.merged_at = target.id, row.merged_at or scope.now
    scope.project.stamp = new_stamp()
    for device in devices_of(scope):
        lifecycle.learning_corrected(scope, device, "merged or renamed classes")
    return show_all(scope)
