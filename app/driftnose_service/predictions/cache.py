"""Loaded models, kept by version. A version never changes, so an entry is never stale."""

import threading
from collections import OrderedDict

from sqlalchemy import select
from sqlalchemy.orm import Session

from driftnose.model import Model
from driftnose_service.storage.tables import VersionTable

MOST_BYTES = 256 * 2**20


class ModelCache:
    def __init__(self) -> None:
        self._entries: OrderedDict[int, tuple[Model, int]] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, session: Session, version: int) -> Model:
        with self._lock:
            if version not in self._entries:
                query = select(VersionTable.model).where(VersionTable.id == version)
                stored = session.execute(query).scalar_one()
                self._entries[version] = Model.from_bytes(stored), len(stored)
                self._bytes += len(stored)
                while self._bytes > MOST_BYTES and len(self._entries) > 1:
                    self._bytes -= self._entries.popitem(last=False)[1][1]
            self._entries.move_to_end(version)
            return self._entries[version][0]
