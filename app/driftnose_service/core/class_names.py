"""Resolve class names and ids, following merges."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import bindparam, select

from driftnose.readings import fold
from driftnose_service.core import limits
from driftnose_service.core.errors import Invalid, Location
from driftnose_service.core.roles import MACHINES
from driftnose_service.core.service import Scope
from driftnose_service.storage.tables import ClassTable, ReadingTable
from driftnose_service.storage.walks import Query, walk

_CLASSES = select(ClassTable).filter_by(project_id=bindparam("project")).order_by(ClassTable.id)


class ClassNames:
    """A project's classes. The name or id of a merged class means the class that it went into.

    Readings keep the id that they were labelled with, so a merge rewrites none of them.
    """

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        rows = scope.session.scalars(_CLASSES, {"project": scope.project.id})
        self.by_id = {row.id: row for row in rows}
        self.by_folded = {row.folded: row for row in self.by_id.values()}

    def current(self) -> list[ClassTable]:
        return [row for row in self.by_id.values() if row.merged_into is None]

    def in_use(self) -> list[ClassTable]:
        """Those that some reading is labelled with. The others stay, for the histories' sake."""
        used = {row.merged_into or row.id for row in self.by_id.values() if row.labelled}
        return [row for row in self.current() if row.id in used]

    def get(self, class_id: int) -> ClassTable:
        return self.by_id[self.by_id[class_id].merged_into or class_id]

    def name(self, class_id: int | None) -> str | None:
        return None if class_id is None else self.get(class_id).name

    def given_name(self, class_id: int | None) -> str | None:
        """The name that a label was given under."""
        return None if class_id is None else self.by_id[class_id].name

    def find(self, name: str) -> ClassTable | None:
        row = self.by_folded.get(fold(name))
        return row and self.get(row.id)

    def with_merged(self, *classes: ClassTable) -> list[ClassTable]:
        """These classes and those merged into them, leaving out any that no reading uses."""
        ids = {row.id for row in classes}
        return [r for r in self.by_id.values() if r.labelled and (r.merged_into or r.id) in ids]

    def search(self, query: Query, label: ClassTable) -> Iterator[Any]:
        """Run a query of readings once per id of a class, so that each run uses the index."""
        for row in self.with_merged(label):
            yield from self.scope.session.execute(query.where(ReadingTable.class_id == row.id))

    def walks(
        self, query: Query, among: list[ClassTable], newest_first: bool = False
    ) -> list[Query]:
        """One query in id order for each of these classes and each class merged into them."""
        column = ReadingTable.class_id
        return [walk(query, (column, row.id), newest_first) for row in self.with_merged(*among)]

    def today(self, name: str) -> str:
        """The current name of the class that a stored model calls `name`."""
        return row.name if (row := self.find(name)) else name

    def ensure(self, name: str, at: Location) -> ClassTable:
        """The class of this name. A new one keeps the spelling that it first came with."""
        if found := self.find(name):
            return found
        by_device = self.scope.caller.role in MACHINES
        most = limits.CLASSES_FROM_DEVICES if by_device else limits.CLASSES
        if len(self.current()) >= most:
            whose = " that devices may bring; is it a sample's name?" if by_device else ""
            raise Invalid(f"{name!r} would pass the limit of {most} classes{whose}", at)
        row = ClassTable(project_id=self.scope.project.id, name=name, folded=fold(name))
        self.scope.session.add(row)
        self.scope.session.flush()
        self.by_id[row.id] = self.by_folded[row.folded] = row
        return row
