"""The running service, and the transactions in which every feature does its work."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from driftnose_service.core.batching import Batcher, Job, Key, Result
from driftnose_service.core.config import Config
from driftnose_service.core.errors import NotFound
from driftnose_service.core.keyring import Keyring
from driftnose_service.core.roles import ANYONE, Caller
from driftnose_service.core.served import ModelCache
from driftnose_service.core.settings import ProjectSettings
from driftnose_service.storage.database import Database
from driftnose_service.storage.tables import ProjectTable

# Built once, since building a statement takes longer than running it.
_PROJECT = select(ProjectTable).where(ProjectTable.name == bindparam("name"))
_LOCKED_PROJECT = _PROJECT.with_for_update()


@dataclass
class Service:
    config: Config
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)
    wake_worker: Callable[[], None] = lambda: None
    models: ModelCache = field(default_factory=ModelCache)

    def __post_init__(self) -> None:
        self.database = Database(self.config.database)
        self.keyring = Keyring(self.config, self.database)
        self._batchers: dict[object, Batcher[Any, Any, Any]] = {}

    def batched(
        self,
        work: Callable[["Service", Key, list[Job]], Sequence[Result | Exception]],
        patience: float = 0,
    ) -> Batcher[Key, Job, Result]:
        """This service's batcher for `work`."""
        if work not in self._batchers:
            self._batchers[work] = Batcher(partial(work, self), patience)
        return self._batchers[work]

    @contextmanager
    def read(self, project: str) -> Iterator["Scope"]:
        with self.database.read() as session:
            yield self.scope(session, project)

    @contextmanager
    def write(self, project: str, caller: Caller = ANYONE) -> Iterator["Scope"]:
        """A transaction that holds the project's row lock.

        A project thus has one writer at a time on PostgreSQL as on SQLite: its ids and revisions
        commit in order, and checking before writing is safe.
        """
        with self.database.write(project) as session:
            yield self.scope(session, project, lock=True).called_by(caller)

    def scope(self, session: Session, name: str, lock: bool = False) -> "Scope":
        project = session.scalar(_LOCKED_PROJECT if lock else _PROJECT, {"name": name})
        if project is None:
            raise NotFound(f"there is none named {name!r}", ("project",))
        return Scope(self, session, project, self.clock())


@dataclass
class Scope:
    """One transaction in one project."""

    service: Service
    session: Session
    project: ProjectTable
    now: datetime
    caller: Caller = ANYONE

    @cached_property
    def settings(self) -> ProjectSettings:
        return ProjectSettings.model_validate(self.project.settings)

    def called_by(self, caller: Caller) -> "Scope":
        """The same transaction, with the settings that have been read, for another caller."""
        scope = copy(self)
        scope.caller = caller
        return scope
