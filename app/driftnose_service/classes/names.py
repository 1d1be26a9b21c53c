"""Which class a name means."""

from sqlalchemy import select, update

from driftnose.readings import fold
from driftnose_service import limits
from driftnose_service.errors import Invalid
from driftnose_service.service import Scope
from driftnose_service.storage.tables import ClassTable, DeviceTable


class ClassNames:
    """A project's classes. The name of a merged class means the class that it went into."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        query = select(ClassTable).where(ClassTable.project_id == scope.project.id)
        self.by_id = {row.id: row for row in scope.session.scalars(query.order_by(ClassTable.id))}
        self.by_folded = {row.folded: row for row in self.by_id.values()}

    def current(self) -> list[ClassTable]:
        return [row for row in self.by_id.values() if row.merged_into is None]

    def name(self, class_id: int | None) -> str | None:
        return None if class_id is None else self.by_id[class_id].name

    def find(self, name: str) -> ClassTable | None:
        row = self.by_folded.get(fold(name))
        return row and self.by_id[row.merged_into or row.id]

    def today(self, name: str) -> str:
        """What a class that a stored model calls `name` is called now."""
        return row.name if (row := self.find(name)) else name

    def ensure(self, name: str, field: str) -> ClassTable:
        """The class of this name. A new one keeps the spelling that it first came with."""
        if found := self.find(name):
            return found
        if len(self.current()) >= limits.CLASSES:
            raise Invalid(f"{field}: {name!r} would pass the limit of {limits.CLASSES} classes")
        row = ClassTable(project_id=self.scope.project.id, name=name, folded=fold(name))
        self.scope.session.add(row)
        self.scope.session.flush()
        # No device has labels of its own for a new class.
        everyone = update(DeviceTable).where(DeviceTable.project_id == row.project_id)
        self.scope.session.execute(everyone.values(borrows=True))
        self.by_id[row.id] = self.by_folded[row.folded] = row
        return row
